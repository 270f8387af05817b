#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Support/Widths.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

/// 0 traps, and so does -1 under the least signed dividend.
static bool isSafeDivisor(Value divisor) {
  if (auto clamped = divisor.getDefiningOp<arith::MaxSIOp>())
    return getConstantIntValue(clamped.getRhs()).value_or(0) > 0;
  int64_t constant = getConstantIntValue(divisor).value_or(0);
  return constant != 0 && constant != -1;
}

static bool dividesSigned(Operation *op) {
  return isa<arith::DivSIOp, arith::RemSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp>(op);
}

static bool divides(Operation *op) {
  return dividesSigned(op) || isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op);
}

bool gpuopt::canSpeculate(Operation *op) {
  if (divides(op))
    return isSafeDivisor(op->getOperand(1));
  return op->getNumRegions() == 0 && op->getNumResults() > 0 && isPure(op);
}

void gpuopt::preventTrap(Operation *op) {
  if (!divides(op) || canSpeculate(op))
    return;
  Value divisor = op->getOperand(1);
  Type type = divisor.getType();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantOp::create(b, b.getIntegerAttr(type, value));
  };
  auto equals = [&](Value value, int64_t other) -> Value {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, value, number(other));
  };
  Value traps = equals(divisor, 0);
  if (dividesSigned(op)) {
    int64_t least = llvm::minIntN(widthOf(type));
    Value overflows =
        arith::AndIOp::create(b, equals(divisor, -1), equals(op->getOperand(0), least));
    traps = arith::OrIOp::create(b, traps, overflows);
  }
  op->setOperand(1, arith::SelectOp::create(b, traps, number(1), divisor));
}
