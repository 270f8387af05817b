#include "Spans.h"

#include "Polynomial.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace gpuopt::raising {

static arith::IndexCastUIOp spanAsIndex(Value lower, Value upper) {
  if (auto sum = upper.getDefiningOp<arith::AddIOp>(); sum && sum.getLhs() == lower)
    upper = sum.getRhs();
  else if (!isZeroInteger(lower))
    return nullptr;
  auto cast = upper.getDefiningOp<arith::IndexCastUIOp>();
  return cast && cast.getIn().getType().isInteger(64) ? cast : nullptr;
}

Value statedSpan(Value lower, Value upper) {
  arith::IndexCastUIOp cast = spanAsIndex(lower, upper);
  return cast ? cast.getIn() : nullptr;
}

bool isNarrow(Value bound, int depthLeft) {
  if (std::optional<int64_t> literal = getConstantIntValue(bound))
    return llvm::isInt<40>(*literal);
  Operation *op = depthLeft > 0 ? bound.getDefiningOp() : nullptr;
  return widthOf(bound) <= 32 ||
         (isa_and_nonnull<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp,
                          arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MaxSIOp,
                          arith::DivSIOp>(op) &&
          llvm::all_of(op->getOperands(),
                       [&](Value operand) { return isNarrow(operand, depthLeft - 1); }));
}

Value emitSpan(OpBuilder &builder, Location loc, Value lower, Value upper) {
  if (arith::IndexCastUIOp span = spanAsIndex(lower, upper))
    return span;
  if (!isNarrow(lower) || !isNarrow(upper))
    upper = builder.createOrFold<arith::MaxSIOp>(loc, upper, lower);
  return builder.createOrFold<arith::SubIOp>(loc, upper, lower);
}

void countSpansFromZero(Operation *root) {
  root->walk([](scf::ForOp loop) {
    Value lower = loop.getLowerBound();
    arith::IndexCastUIOp span = spanAsIndex(lower, loop.getUpperBound());
    if (!span || getConstantIntValue(lower) == 0)
      return;
    ImplicitLocOpBuilder b(loop.getLoc(), loop);
    loop.setLowerBound(arith::ConstantIndexOp::create(b, 0));
    loop.setUpperBound(span);
    b.setInsertionPointToStart(loop.getBody());
    auto position = arith::AddIOp::create(b, loop.getInductionVar(), lower);
    loop.getInductionVar().replaceAllUsesExcept(position, position);
  });
}

} // namespace gpuopt::raising
