#include "ArrayEnds.h"

#include "BodyEdits.h"
#include "Extremes.h"

using namespace mlir;

namespace gpuopt {

Value clampSubscript(ImplicitLocOpBuilder &builder, ArrayOp array, Value subscript, int64_t dim) {
  auto index = [&](int64_t value) { return arith::ConstantIndexOp::create(builder, value); };
  Value last = arith::SubIOp::create(builder, array.getSizes()[dim], index(1));
  if (auto cast = subscript.getDefiningOp<arith::IndexCastOp>();
      cast && cast.getIn().getType().isInteger(32)) {
    subscript = cast.getIn();
    last = castInteger(builder, arith::MinSIOp::create(builder, last, index(INT32_MAX)),
                       builder.getI32Type());
  }
  Value first = arith::ConstantOp::create(builder, builder.getZeroAttr(last.getType()));
  subscript = arith::MinSIOp::create(builder, subscript, last);
  subscript = arith::MaxSIOp::create(builder, subscript, first);
  return castInteger(builder, subscript, builder.getIndexType());
}

Value passesDeclaredSize(ImplicitLocOpBuilder &builder, StatementOp filling) {
  Value any = arith::ConstantIntOp::create(builder, 0, 1);
  Value yes = arith::ConstantIntOp::create(builder, 1, 1);
  for (const Access &read : accessesIn(filling)) {
    if (!read.isIndirect())
      continue;
    Value passes = arith::XOrIOp::create(builder, isWithinDeclaredSize(builder, read), yes);
    for (Operation *op = read.op; op->getParentOp() != filling; op = op->getParentOp()) {
      auto branch = cast<scf::IfOp>(op->getParentOp());
      Value isTaken = branch.getCondition();
      if (op->getBlock() != branch.thenBlock())
        isTaken = arith::XOrIOp::create(builder, isTaken, yes);
      passes = arith::AndIOp::create(builder, passes, isTaken);
    }
    any = arith::OrIOp::create(builder, any, passes);
  }
  return any;
}

} // namespace gpuopt
