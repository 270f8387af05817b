// Writes formulas with C++'s operators, each of which builds one op.
#ifndef GPUOPT_KERNEL_MATH_TERM_H
#define GPUOPT_KERNEL_MATH_TERM_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <limits>

namespace gpuopt::kernel {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A real number, an integer or a truth value. A `double` beside it takes its type.
struct Term {
  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;

  Term like(Term other) const { return other; }
  Term like(double number) const {
    mlir::Type type = value.getType();
    mlir::TypedAttr constant = isReal()
                                   ? mlir::TypedAttr(builder->getFloatAttr(type, number))
                                   : builder->getIntegerAttr(type, static_cast<int64_t>(number));
    return {builder, mlir::arith::ConstantOp::create(*builder, constant)};
  }

  bool isReal() const { return llvm::isa<mlir::FloatType>(value.getType()); }

  template <typename OpT>
  Term apply(auto... others) const {
    return {builder, OpT::create(*builder, value, like(others).value...)};
  }
  template <typename OpT>
  Term convert(mlir::Type type) const {
    return {builder, OpT::create(*builder, type, value)};
  }
  Term compare(mlir::arith::CmpFPredicate predicate, auto other) const {
    return {builder, mlir::arith::CmpFOp::create(*builder, predicate, value, like(other).value)};
  }

  Term operator+(auto y) const {
    return isReal() ? apply<mlir::arith::AddFOp>(y) : apply<mlir::arith::AddIOp>(y);
  }
  Term operator-(auto y) const {
    return isReal() ? apply<mlir::arith::SubFOp>(y) : apply<mlir::arith::SubIOp>(y);
  }
  Term operator*(auto y) const { return apply<mlir::arith::MulFOp>(y); }
  Term operator/(auto y) const { return apply<mlir::arith::DivFOp>(y); }
  Term operator-() const { return apply<mlir::arith::NegFOp>(); }
  Term operator<(auto y) const { return compare(mlir::arith::CmpFPredicate::OLT, y); }
  Term operator>(auto y) const { return compare(mlir::arith::CmpFPredicate::OGT, y); }
  Term operator&(Term y) const { return apply<mlir::arith::AndIOp>(y); }
  Term operator|(Term y) const { return apply<mlir::arith::OrIOp>(y); }
  Term operator!() const { return apply<mlir::arith::XOrIOp>(-1); }
};

Term choose(Term test, Term ifTrue, auto ifFalse) {
  return {test.builder, mlir::arith::SelectOp::create(*test.builder, test.value, ifTrue.value,
                                                      ifTrue.like(ifFalse).value)};
}

inline Term magnitude(Term x) { return x.apply<mlir::math::AbsFOp>(); }
inline Term withSignOf(Term size, Term sign) { return size.apply<mlir::math::CopySignOp>(sign); }
inline Term isZero(Term x) { return x.compare(mlir::arith::CmpFPredicate::OEQ, 0); }
inline Term isEitherNaN(Term x, Term y) { return x.compare(mlir::arith::CmpFPredicate::UNO, y); }
inline Term isNaN(Term x) { return isEitherNaN(x, x); }
inline Term isFinite(Term x) { return magnitude(x) < infinity; }
inline Term isInfinite(Term x) {
  return magnitude(x).compare(mlir::arith::CmpFPredicate::OEQ, infinity);
}

} // namespace gpuopt::kernel

#endif
