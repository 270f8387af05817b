// Truth values, and the operators that evaluate only some of their operands.

#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::frontend {

/// Whether `op` is harmless and cheap where the C would not have run it.
static bool canRunUnguarded(Operation &op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return load.getIndices().empty();
  // These give poison for operands that a guard is there to exclude.
  if (isa<arith::ShLIOp, arith::ShRSIOp, arith::ShRUIOp, arith::FPToSIOp, arith::FPToUIOp>(op))
    return false;
  if (isa<arith::RemSIOp, arith::RemUIOp>(op))
    return constantOf(op.getOperand(1)).value_or(0) > 0;
  if (isa<math::MathDialect>(op.getDialect()))
    return isa<math::AbsFOp, math::AbsIOp>(op);
  return !op.getNumRegions() && isPure(&op);
}

static Value select(Emitter &b, Value test, Value whenTrue, Value whenFalse) {
  if (whenTrue.getType().isInteger(1) && constantOf(whenFalse) == 0)
    return arith::AndIOp::create(b, test, whenTrue);
  if (whenTrue.getType().isInteger(1) && constantOf(whenTrue) == -1)
    return arith::OrIOp::create(b, test, whenFalse);
  return arith::SelectOp::create(b, test, whenTrue, whenFalse);
}

/// The numbers and subscripts in a value.
static SmallVector<Value *> partsOf(RValue &value) {
  SmallVector<Value *> parts;
  for (Scalar &scalar : value) {
    if (scalar.number)
      parts.push_back(&scalar.number);
    for (Level &level : scalar.pointer.levels)
      llvm::append_range(parts, llvm::make_pointer_range(level.subscripts));
  }
  return parts;
}

RValue Lowering::choose(Value test, function_ref<RValue()> whenTrue,
                        function_ref<RValue()> whenFalse) {
  if (std::optional<int64_t> known = constantOf(test))
    return *known ? whenTrue() : whenFalse();

  // The types of the results are known only once the arms are built.
  auto draft = scf::IfOp::create(b, TypeRange(), test, /*addThenBlock=*/true, true);
  std::array<RValue, 2> arms;
  for (unsigned arm : {0, 1}) {
    b.setInsertionPointToEnd(&draft->getRegion(arm).front());
    arms[arm] = arm == 0 ? whenTrue() : whenFalse();
    for (Scalar &scalar : arms[arm])
      if (scalar.pointer.object)
        scalar.pointer = memory.linear(scalar.pointer);
    scf::YieldOp::create(b, llvm::to_vector(llvm::make_pointee_range(partsOf(arms[arm]))));
  }
  b.setInsertionPointAfter(draft);
  for (auto [first, second] : llvm::zip(arms[0], arms[1]))
    if (!pointIntoSameArray(first.pointer, second.pointer))
      b.refuse("'?:' chooses between pointers into different arrays; choose between the elements, "
               "as in 'c ? a[i] : b[i]'");

  SmallVector<Value> results;
  if (llvm::all_of(draft.thenBlock()->without_terminator(), canRunUnguarded) &&
      llvm::all_of(draft.elseBlock()->without_terminator(), canRunUnguarded)) {
    for (Block *arm : {draft.thenBlock(), draft.elseBlock()})
      while (!llvm::hasSingleElement(*arm))
        arm->front().moveBefore(draft);
    for (auto [first, second] : llvm::zip(partsOf(arms[0]), partsOf(arms[1])))
      results.push_back(select(b, test, *first, *second));
  } else {
    auto guarded = scf::IfOp::create(b, draft.thenYield().getOperandTypes(), test,
                                     /*addThenBlock=*/false, false);
    guarded.getThenRegion().takeBody(draft.getThenRegion());
    guarded.getElseRegion().takeBody(draft.getElseRegion());
    llvm::append_range(results, guarded.getResults());
  }
  draft.erase();
  for (auto [part, result] : llvm::zip(partsOf(arms[0]), results))
    *part = result;
  return arms[0];
}

Value Lowering::conjunction(Value first, function_ref<Value()> second) {
  return choose(
             first, [&] { return RValue{second()}; },
             [&] { return RValue{b.integer(b.getI1Type(), 0)}; })[0]
      .number;
}

Value Lowering::comparison(const clang::BinaryOperator *expr) {
  if (!expr->getLHS()->getType()->isPointerType()) {
    b.scalarType(expr->getLHS()->getType());
    Number lhs = number(expr->getLHS());
    return compare(b, expr->getOpcode(), lhs, number(expr->getRHS()));
  }
  Place lhs = pointer(expr->getLHS()), rhs = pointer(expr->getRHS());
  if (expr->isEqualityOp() && (!lhs.object || !rhs.object)) {
    Value differ = memory.isNonNull(lhs.object ? lhs : rhs);
    return expr->getOpcode() == clang::BO_NE ? differ : logicalNot(b, differ);
  }
  Value distance = memory.distance(lhs, rhs);
  return compare(b, expr->getOpcode(), {distance, b.ast.LongTy}, {b.index(0), b.ast.LongTy});
}

Value Lowering::condition(const Expr *expr) {
  expr = expr->IgnoreParens();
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
    return comparison(op);
  if (!op || !op->isLogicalOp())
    return isNonZero(b, number(expr).value);
  Value first = condition(op->getLHS());
  if (op->getOpcode() == clang::BO_LAnd)
    return conjunction(first, [&] { return condition(op->getRHS()); });
  return choose(
             first, [&] { return RValue{b.integer(b.getI1Type(), 1)}; },
             [&] { return RValue{condition(op->getRHS())}; })[0]
      .number;
}

} // namespace gpuopt::frontend
