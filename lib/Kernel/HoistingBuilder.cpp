#include "HoistingBuilder.h"

using namespace mlir;

namespace gpuopt::kernel {

Value Emitter::constant(int64_t value, Type type) {
  Value &result = constants[{type, APInt(64, value)}];
  if (!result) {
    OpBuilder builder(launch);
    result = arith::ConstantOp::create(builder, launch.getLoc(), IntegerAttr::get(type, value));
  }
  return result;
}

Value Emitter::index(int64_t value) { return constant(value, IndexType::get(launch.getContext())); }

Value Emitter::add(Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  return binary<arith::AddIOp>(lhs, rhs);
}

Value Emitter::multiply(Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  return binary<arith::MulIOp>(lhs, rhs);
}

Value Emitter::build(StringRef name, Value lhs, Value rhs) {
  auto canLeave = [&](Operation *op) {
    return isDefinedOutside(lhs, op) && isDefinedOutside(rhs, op);
  };
  Operation *point = canLeave(launch) ? launch.getOperation() : user;
  while (point != launch && canLeave(point->getParentOp())) {
    // A full tile should not pay for what only the edge tile needs.
    auto branch = dyn_cast<scf::IfOp>(point->getParentOp());
    if (branch && branch.elseBlock() && !branch.elseBlock()->without_terminator().empty())
      break;
    point = point->getParentOp();
  }
  Value &result = built[{point->getBlock(), name.data(), lhs, rhs}];
  if (!result) {
    OpBuilder builder(point);
    OperationState state(user->getLoc(), name, {lhs, rhs}, lhs.getType());
    result = builder.create(state)->getResult(0);
  }
  return result;
}

} // namespace gpuopt::kernel
