// Formulas and names, as the text of another language.

#ifndef GPUOPT_HOST_FORMULAS_H
#define GPUOPT_HOST_FORMULAS_H

#include "Prototype.h"

namespace gpuopt::bindings {

struct Notation {
  /// Null leaves names as C has them.
  std::function<std::string(llvm::StringRef)> name = nullptr;
  /// The functions that stand for `/` and `%`, unless the language has those as C does.
  llvm::StringRef quotient = {}, remainder = {};
};

std::string print(const Formula &formula, const Notation &notation = {});

/// Each name once, in the order of their first uses.
std::vector<std::string> namesIn(const Formula &formula);

/// Whether the formula is `a * name + b`, where `a` and `b` do not depend on `name`.
bool isLinearIn(const Formula &formula, llvm::StringRef name);

/// Visits the numbers and pointers that a call passes by value, with their names in C: `n`, `A`,
/// `box.x`, `planes.data[1]`.
void forEachLeaf(const Prototype &prototype,
                 llvm::function_ref<void(const std::string &, const CVariable &)> visit);

} // namespace gpuopt::bindings

#endif
