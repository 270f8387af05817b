#ifndef GPUOPT_PLAN_MATRIX_REQUEST_H
#define GPUOPT_PLAN_MATRIX_REQUEST_H

#include "Matrix/Coarsening.h"
#include "gpuopt/Plan/TileProduct.h"

namespace gpuopt {

/// One `tensorize`, while the kernel still has a thread for each point.
class Request {
public:
  Request(const KernelShape &shape, StatementOp statement)
      : shape(shape), statement(statement),
        mark(statement->getAttrOfType<TensorizeAttr>(attr::tensorize)) {}

  mlir::InFlightDiagnostic refuse() const;
  /// Checks that it is a product of a factor for each row and one for each column.
  mlir::LogicalResult check(const Coarsening &coarsening);

  /// Whether the factor along `side` is contiguous along the sum.
  bool isAlongSum(const Coarsening &coarsening, size_t side) const;
  /// Whether a bound of the sum follows the row or the column.
  bool isTriangular(const Coarsening &coarsening) const;
  /// The statement's indices, with 0 for the loops of the sum, as a function of those around them.
  isl::pw_multi_aff firstTerm() const;
  /// Strip-mines the innermost loop of the sum.
  void divideSlab(int64_t depth);

  const KernelShape &shape;
  StatementOp statement;
  TensorizeAttr mark;
  MultiplyAdd sum;
  /// The outermost loop of the sum that runs on the units without a break.
  LoopOp top;
  int64_t stages = 0;
  bool holdsLeft = false;

private:
  void simplifyBody();
  mlir::LogicalResult findSumLoops();
  mlir::LogicalResult orientFactors(const Coarsening &coarsening);
  mlir::LogicalResult checkDomain(const Coarsening &coarsening) const;
  mlir::LogicalResult checkWrites() const;
  mlir::LogicalResult takeMarks();
};

} // namespace gpuopt

#endif
