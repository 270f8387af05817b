// What `fast_math` permits in a statement that reads a window: moving arithmetic from each point
// to its row or its cell. Both rewrites leave the old ops behind.

#ifndef GPUOPT_PLAN_WINDOW_REGROUP_H
#define GPUOPT_PLAN_WINDOW_REGROUP_H

#include "mlir/IR/Value.h"

namespace gpuopt {

using ValueTest = llvm::function_ref<bool(mlir::Value)>;

/// Adds the terms of `sum` that are fixed for a row first, if it has several.
void addRowTermsFirst(mlir::Value sum, ValueTest isRow);

/// Turns `a + (h - key) * b`, however it is written, into `(a - key * b) + h * b`, where `key` is
/// `h` rounded to an integer and a cell decides `a` and `b`. That errs like one more rounding of
/// `h`.
void foldKeyIntoLines(mlir::Value key, ValueTest isCell);

} // namespace gpuopt

#endif
