// A function with host code has no IR of its own. Its sketch is one function with its arguments,
// from which sizes and arrays can be chosen as for any other. It is a hint and never runs: the C
// alone says what is right, and the runner lengthens the arrays that prove too short.

#ifndef GPUOPT_HARNESS_SKETCH_H
#define GPUOPT_HARNESS_SKETCH_H

#include "gpuopt/Driver/Build.h"

namespace gpuopt {

/// Two functions with the same arguments, outside any module.
struct Sketch {
  mlir::OwningOpRef<mlir::func::FuncOp> imported, scheduled;
};

Sketch sketchOf(const RecipeResult &recipe);

/// Visits the numbers and pointers in a value of a C type, with paths such as `.box.x[1]`.
using PartVisitor = llvm::function_ref<void(const std::string &path, mlir::Type, int64_t offset)>;
void forEachPart(mlir::Type type, PartVisitor visit, const std::string &path = "",
                 int64_t offset = 0);

/// What a pointer leads to, below all arrays.
mlir::Type pointeeOf(mlir::Type pointer);
/// 0 if it is not known.
int64_t sizeOf(mlir::Type type);

} // namespace gpuopt

#endif
