#ifndef GPUOPT_DIALECT_SPECULATION_H
#define GPUOPT_DIALECT_SPECULATION_H

#include "mlir/IR/Operation.h"

namespace gpuopt {

/// Whether `op` may run where the program would not have run it, on any operands: it only computes
/// values, without regions, and cannot trap. Those values may then be poison.
///
/// Ask this and not `mlir::isPure`, which holds for a remainder by zero.
bool canSpeculate(mlir::Operation *op);

/// Lets a division or remainder divide by 1 where it would trap, for one that is moved out of the
/// C's guard all the same. Other ops stay as they are.
void preventTrap(mlir::Operation *op);

} // namespace gpuopt

#endif
