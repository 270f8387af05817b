#ifndef GPUOPT_ANALYSIS_CHOICE_H
#define GPUOPT_ANALYSIS_CHOICE_H

#include "mlir/IR/Value.h"

#include <optional>

namespace gpuopt {

/// A result of a `select` or of an `scf.if`.
struct Choice {
  mlir::Value taken(bool holds) const { return holds ? ifTrue : ifFalse; }

  mlir::Value condition;
  mlir::Value ifTrue;
  mlir::Value ifFalse;
};

std::optional<Choice> asChoice(mlir::Value value);

} // namespace gpuopt

#endif
