// Values of a prologue as polynomials in the function's named sizes, for those who describe them to
// the user. No generated code rests on them, since they hold only where all sizes are large.

#ifndef GPUOPT_ANALYSIS_SIZES_H
#define GPUOPT_ANALYSIS_SIZES_H

#include "gpuopt/Support/BasicPolynomial.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace gpuopt {

struct SizeProduct {
  /// Sorted.
  std::vector<std::string> names;

  SizeProduct operator*(const SizeProduct &other) const;
  /// By degree, so that a polynomial's last term leads.
  std::strong_ordering operator<=>(const SizeProduct &other) const;
  bool operator==(const SizeProduct &other) const = default;
};

using SizePolynomial = BasicPolynomial<SizeProduct>;

size_t degreeOf(const SizePolynomial &polynomial);
/// -1, 0 or 1 where all sizes are large, if that does not depend on which is the largest.
std::optional<int> signOf(const SizePolynomial &polynomial);
/// The quotient and the remainder. The divisor's sign must be positive.
std::pair<SizePolynomial, SizePolynomial> longDivide(SizePolynomial dividend,
                                                     const SizePolynomial &divisor);
/// As C.
std::string spellSize(const SizePolynomial &polynomial);

/// Follows the prologue's arithmetic for the case that all sizes are large, so no loop is empty.
class SizeEvaluator {
public:
  using Maybe = std::optional<SizePolynomial>;

  /// A rough one gives only the order of magnitude, and therefore knows more operations.
  explicit SizeEvaluator(bool isRough = false) : isRough(isRough) {}

  void name(mlir::Value argument, const std::string &label) {
    known[argument] = SizePolynomial({{label}}, 1);
  }
  Maybe evaluate(mlir::Value value);

  /// The greater or the lesser of two, if that is known.
  static Maybe extreme(const Maybe &a, const Maybe &b, bool wantsGreater);

private:
  Maybe compute(mlir::Operation *op);
  Maybe apply(mlir::AffineExpr expr, mlir::affine::AffineApplyOp op);
  Maybe select(mlir::arith::SelectOp op);

  bool isRough;
  llvm::DenseMap<mlir::Value, Maybe> known;
};

} // namespace gpuopt

#endif
