// Scalar ops as C expressions that give the same bits and have no undefined behaviour. Where an
// op's result is poison, or it would divide by zero, the expression gives some value.

#ifndef GPUOPT_HOST_CEXPRESSIONS_H
#define GPUOPT_HOST_CEXPRESSIONS_H

#include "mlir/IR/Operation.h"

#include <string>

namespace gpuopt::host {

/// The C type that holds values of `type`, or "" if there is none. Integers are signed, an `i1` is
/// an `int` that is 0 or 1, and a memref is a `char *`.
llvm::StringRef typeName(mlir::Type type);

/// A name or a literal with its type, reinterpreted as unsigned and at least as wide as an `int`.
std::string asUnsigned(mlir::Type type, llvm::StringRef operand);

/// A literal that can be the operand of any operator, or "" if `op` is not a constant.
std::string literal(mlir::Operation *op);

/// One expression for each result of `op`, or none if it is not a scalar op that C can express.
llvm::SmallVector<std::string> translateScalarOp(mlir::Operation *op,
                                                 llvm::ArrayRef<std::string> operands);

} // namespace gpuopt::host

#endif
