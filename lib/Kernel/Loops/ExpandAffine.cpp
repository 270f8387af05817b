// Expands affine maps into `arith` ops. Unlike upstream's lowering it keeps each division a single
// op, which later passes can reason about.

#include "Analysis/StaticRanges.h"

#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace gpuopt {
#define GEN_PASS_DEF_EXPANDAFFINE
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

struct Expander {
  ImplicitLocOpBuilder builder;
  Ranges &ranges;
  ValueRange operands;
  unsigned numDims;

  Value expand(AffineExpr expr) {
    if (auto constant = dyn_cast<AffineConstantExpr>(expr))
      return arith::ConstantIndexOp::create(builder, constant.getValue());
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      return operands[dim.getPosition()];
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      return operands[numDims + symbol.getPosition()];

    auto binary = cast<AffineBinaryOpExpr>(expr);
    if (expr.getKind() == AffineExprKind::CeilDiv)
      return expand((binary.getLHS() + binary.getRHS() - 1).floorDiv(binary.getRHS()));
    Value lhs = expand(binary.getLHS());
    Value rhs = expand(binary.getRHS());
    if (expr.getKind() == AffineExprKind::Add)
      return arith::AddIOp::create(builder, lhs, rhs);
    if (expr.getKind() == AffineExprKind::Mul)
      return arith::MulIOp::create(builder, lhs, rhs);
    return divide(lhs, rhs, expr.getKind() == AffineExprKind::Mod);
  }

  Value divide(Value lhs, Value rhs, bool remainder) {
    if (ranges.of(lhs).low >= 0)
      return remainder ? arith::RemUIOp::create(builder, lhs, rhs).getResult()
                       : arith::DivUIOp::create(builder, lhs, rhs);
    int64_t divisor = getConstantIntValue(rhs).value_or(0);
    if (remainder && llvm::isPowerOf2_64(divisor))
      return arith::AndIOp::create(builder, lhs,
                                   arith::ConstantIndexOp::create(builder, divisor - 1));
    Value quotient = arith::FloorDivSIOp::create(builder, lhs, rhs);
    if (!remainder)
      return quotient;
    return arith::SubIOp::create(builder, lhs, arith::MulIOp::create(builder, quotient, rhs));
  }
};

/// Leaves the launch's own ids as the only way to ask where a thread is.
void normalizeIds(gpu::LaunchOp launch) {
  auto pick = [](gpu::KernelDim3 values, gpu::Dimension dimension) {
    return std::array{values.x, values.y, values.z}[static_cast<unsigned>(dimension)];
  };
  launch.walk([&](Operation *op) {
    if (auto id = dyn_cast<gpu::ThreadIdOp>(op))
      id.replaceAllUsesWith(pick(launch.getThreadIds(), id.getDimension()));
    else if (auto id = dyn_cast<gpu::BlockIdOp>(op))
      id.replaceAllUsesWith(pick(launch.getBlockIds(), id.getDimension()));
    else if (auto size = dyn_cast<gpu::BlockDimOp>(op))
      size.replaceAllUsesWith(pick(launch.getBlockSize(), size.getDimension()));
    else if (auto size = dyn_cast<gpu::GridDimOp>(op))
      size.replaceAllUsesWith(pick(launch.getGridSize(), size.getDimension()));
  });
  for (gpu::Dimension dimension : {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z}) {
    auto replace = [&](gpu::KernelDim3 ids, gpu::KernelDim3 sizes, gpu::KernelDim3 hostSizes) {
      Value size = pick(hostSizes, dimension);
      pick(sizes, dimension).replaceAllUsesWith(size);
      if (isOneInteger(size)) {
        logDecision(launch.getLoc(), "an id along {0} is always 0",
                    gpu::stringifyDimension(dimension));
        OpBuilder builder(launch);
        pick(ids, dimension)
            .replaceAllUsesWith(arith::ConstantIndexOp::create(builder, launch.getLoc(), 0));
      }
    };
    replace(launch.getBlockIds(), launch.getGridSize(), launch.getGridSizeOperandValues());
    replace(launch.getThreadIds(), launch.getBlockSize(), launch.getBlockSizeOperandValues());
  }
}

struct ExpandAffine : gpuopt::impl::ExpandAffineBase<ExpandAffine> {
  void runOnOperation() override {
    getOperation().walk(normalizeIds);
    Ranges ranges;
    getOperation().walk([&](Operation *op) {
      AffineMap map = TypeSwitch<Operation *, AffineMap>(op)
                          .Case<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
                              [](auto typed) { return typed.getMap(); })
                          .Default(AffineMap());
      if (!map)
        return;
      Expander expander{{op->getLoc(), op}, ranges, op->getOperands(), map.getNumDims()};
      Value result = expander.expand(map.getResult(0));
      for (AffineExpr expr : map.getResults().drop_front()) {
        Value next = expander.expand(expr);
        result = isa<affine::AffineMinOp>(op)
                     ? arith::MinSIOp::create(expander.builder, result, next).getResult()
                     : arith::MaxSIOp::create(expander.builder, result, next);
      }
      op->getResult(0).replaceAllUsesWith(result);
    });
    cleanUp(getOperation());
  }
};

} // namespace
