// Asks the scheduler's library, recipes/auto/remedies.lua, what might make a kernel faster.

#ifndef GPUOPT_RECIPE_REMEDIES_H
#define GPUOPT_RECIPE_REMEDIES_H

#include "mlir/IR/BuiltinOps.h"

namespace gpuopt {

struct Symptom {
  /// The name of a function in that file.
  std::string kind;
  /// Positions in `statementsIn` of the nest, and in `accessesIn` of that statement.
  unsigned statement = 0, access = 0;
  /// The bytes that a thread moves at once.
  int64_t width = 0;
  std::string kernel = {};
  /// Those of a block, and the blocks that a multiprocessor holds.
  int64_t threads = 0, residentBlocks = 0;
};

struct Remedy {
  /// Completes "try ...".
  std::string idea;
  /// For the end of the recipe.
  std::string lines;
};

/// They are only proposals, the likeliest first, and may be illegal. After an error there are none.
std::vector<Remedy> proposeRemedies(mlir::ModuleOp scheduled, const Symptom &symptom);

} // namespace gpuopt

#endif
