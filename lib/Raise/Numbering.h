// The numbers by which recipes name statements.

#ifndef GPUOPT_RAISE_NUMBERING_H
#define GPUOPT_RAISE_NUMBERING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace gpuopt::raising {

/// Gives the assignments inside loops the numbers of their statements.
void numberAssignments(mlir::func::FuncOp function);

} // namespace gpuopt::raising

#endif
