// Truth values, and the operators that evaluate only some of their operands.

#include "Lowering.h"

using namespace mlir;

namespace gpuopt::frontend {

Place Lowering::chosenPlace(const clang::ConditionalOperator *expr) {
  Value test = condition(expr->getCond());
  if (std::optional<int64_t> known = constantOf(test))
    return place(*known ? expr->getTrueExpr() : expr->getFalseExpr());
  Place first = memory.placeIf(test, [&] { return place(expr->getTrueExpr()); });
  Place second = memory.placeIf(logicalNot(b, test), [&] { return place(expr->getFalseExpr()); });
  return memory.either(test, first, second);
}

Value Lowering::conjunction(Value first, function_ref<Value()> second) {
  return memory
      .choose(
          first, [&] { return RValue{second()}; },
          [&] { return RValue{b.integer(b.getI1Type(), 0)}; })[0]
      .number;
}

Value Lowering::comparison(const Binary &test) {
  if (!actsAsPointer(test.lhs->getType())) {
    b.scalarType(test.lhs->getType());
    Number lhs = number(test.lhs);
    return compare(b, test.op, lhs, number(test.rhs));
  }
  Place lhs = pointer(test.lhs), rhs = pointer(test.rhs);
  if (clang::BinaryOperator::isEqualityOp(test.op) && (!lhs.object || !rhs.object)) {
    Value differ = memory.isNonNull(lhs.object ? lhs : rhs);
    return test.op == clang::BO_NE ? differ : logicalNot(b, differ);
  }
  Value distance = memory.order(lhs, rhs);
  return compare(b, test.op, {distance, b.ast.LongTy}, {b.index(0), b.ast.LongTy});
}

Value Lowering::condition(const Expr *expr) {
  expr = essence(expr);
  At at(b, expr->getExprLoc());
  if (expr->getType()->isPointerType())
    return memory.isNonNull(pointer(expr));
  if (Attribute folded = fold(b, expr))
    return isNonZero(b, constant(b, folded));
  if (const auto *cast = dyn_cast<clang::ImplicitCastExpr>(expr);
      cast && cast->getCastKind() == clang::CK_IntegralToBoolean)
    return condition(cast->getSubExpr());
  if (const auto *op = dyn_cast<clang::UnaryOperator>(expr);
      op && op->getOpcode() == clang::UO_LNot)
    return logicalNot(b, condition(op->getSubExpr()));
  const auto *op = dyn_cast<clang::BinaryOperator>(expr);
  if (op && op->isComparisonOp())
    return comparison(*asBinary(op));
  if (!op || !op->isLogicalOp())
    return isNonZero(b, number(expr).value);
  Value first = condition(op->getLHS());
  if (op->getOpcode() == clang::BO_LAnd)
    return conjunction(first, [&] { return condition(op->getRHS()); });
  return memory
      .choose(
          first, [&] { return RValue{b.integer(b.getI1Type(), 1)}; },
          [&] { return RValue{condition(op->getRHS())}; })[0]
      .number;
}

} // namespace gpuopt::frontend
