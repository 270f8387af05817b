// A statement that adds products to one element, taken apart for the matrix units.

#ifndef GPUOPT_ANALYSIS_MULTIPLYADD_H
#define GPUOPT_ANALYSIS_MULTIPLYADD_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt {

struct Factor {
  bool isComplex() const;

  /// Without the conversion that widens it to the accumulator's type, if the units do that.
  mlir::Value value;
  bool isUnsigned = false;
};

struct ProductTerm {
  std::array<Factor, 2> factors;
  bool isSubtracted = false;
};

struct MultiplyAdd {
  /// The scalar type of the factors, or of their parts.
  mlir::Type factorType() const;
  /// Then each term has at least one complex factor.
  bool isComplex() const;

  LoadOp old;
  StoreOp store;
  llvm::SmallVector<ProductTerm, 2> terms;
};

/// On failure it appends the cause, and a way out, to the diagnostic that `refuse` starts.
mlir::FailureOr<MultiplyAdd>
matchMultiplyAdd(StatementOp statement, Precision precision,
                 llvm::function_ref<mlir::InFlightDiagnostic()> refuse);

/// The ops directly in the statement's body that `value` is computed by, in their order.
llvm::SmallVector<mlir::Operation *> sliceOf(StatementOp statement, mlir::Value value);

} // namespace gpuopt

#endif
