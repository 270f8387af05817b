// Chooses the `gpuopt.array` through which each reference reaches memory.

#ifndef GPUOPT_LIB_RAISE_VIEWS_H
#define GPUOPT_LIB_RAISE_VIEWS_H

#include "References.h"
#include "gpuopt/Dialect/ProgramOps.h"

namespace gpuopt::raising {

/// The views whose elements need not lie in memory in the order of their subscripts.
using UnorderedViews = llvm::DenseSet<mlir::Value>;

/// Makes the subscripts of every array lie within its sizes, in as many dimensions as they show.
UnorderedViews chooseViews(Prologue &prologue, References &references);

/// Moves the references to a one-dimensional array that have run-time strides to further views.
void delinearize(Prologue &prologue, ArrayOp array, llvm::ArrayRef<Reference *> references,
                 UnorderedViews &unordered);

/// An unbounded view of the same memory as `array`, and with its name.
ArrayOp addView(Prologue &prologue, ArrayOp array, mlir::Value offset, mlir::ValueRange sizes,
                mlir::ValueRange strides);

} // namespace gpuopt::raising

#endif
