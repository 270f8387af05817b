#include "Alarms.h"

#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace gpuopt {

static Value cellFor(NestOp nest, Location loc, StringRef what) {
  for (ArrayOp array : nest->getBlock()->getOps<ArrayOp>())
    if (auto alarm = array.getBase().getDefiningOp<AlarmOp>();
        alarm && alarm.getWhat() == what && array->isBeforeInBlock(nest))
      return array;
  ImplicitLocOpBuilder prologue(loc, nest);
  Value memory = AlarmOp::create(
      prologue, MemRefType::get({ShapedType::kDynamic}, prologue.getI8Type()), what);
  return ArrayOp::create(prologue, MemRefType::get({}, prologue.getI32Type()), "alarm", memory,
                         arith::ConstantIndexOp::create(prologue, 0), ValueRange(), ValueRange(),
                         /*bounded=*/true, nullptr, nullptr, nullptr);
}

void raiseAlarm(OpBuilder &builder, Location loc, NestOp nest, StringRef what) {
  UpdateOp::create(builder, loc, Type(), builder.getAttr<UpdateAttr>(Operator::bit_or),
                   arith::ConstantIntOp::create(builder, loc, 1, 32), cellFor(nest, loc, what),
                   ValueRange());
}

LogicalResult lowerAssertions(NestOp nest) {
  nest.walk([&](cf::AssertOp check) {
    logDecision(check.getLoc(), "the kernel tests: {0}", check.getMsg());
    OpBuilder builder(check);
    if (!matchPattern(check.getArg(), m_Zero()))
      builder = scf::IfOp::create(builder, check.getLoc(), check.getArg(), /*withElseRegion=*/true)
                    .getElseBodyBuilder();
    raiseAlarm(builder, check.getLoc(), nest, check.getMsg());
    check.erase();
  });
  return success();
}

} // namespace gpuopt
