// Some of upstream's folds change results, whatever an op's flags are. All folding of the user's
// arithmetic asks here first.

#ifndef GPUOPT_DIALECT_FOLDING_H
#define GPUOPT_DIALECT_FOLDING_H

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace gpuopt {

/// Whether upstream folds `op` only to what C computes. It takes `(z + w) - w`, `z + 0`, `z * 1`
/// and `clog(cexp(z))` for `z`, and `atan2(0, 0)` for NaN.
inline bool foldsExactly(mlir::Operation *op) {
  namespace complex = mlir::complex;
  if (llvm::isa_and_present<complex::ComplexDialect>(op->getDialect()))
    return llvm::isa<complex::ConstantOp, complex::CreateOp, complex::ReOp, complex::ImOp,
                     complex::NegOp, complex::ConjOp>(op);
  return !llvm::isa<mlir::math::Atan2Op>(op);
}

} // namespace gpuopt

#endif
