#include "Order.h"

using namespace mlir;

namespace gpuopt::scheduling {

void adoptScheduleAsOrder(NestOp nest) {
  for (StatementOp statement : statementsIn(nest)) {
    isl::pw_multi_aff schedule = scheduleOf(statement);
    isl::space space = schedule.space().domain();
    auto placeOf = [&](Operation *node) {
      return poly::constant(space, std::distance(node->getBlock()->begin(), node->getIterator()));
    };
    SmallVector<isl::pw_aff> times;
    for (auto [loop, index] : llvm::zip_equal(loopsAround(statement), poly::results(schedule)))
      times.append({placeOf(loop), index});
    times.push_back(placeOf(statement));
    statement.setOrder(poly::print(poly::tuple(space, times)));
  }
}

LogicalResult checkNewNumber(NestOp nest, int64_t firstNumber, Location loc) {
  for (StatementOp statement : statementsIn(nest))
    for (int64_t number : statement.getNumbers())
      if (number >= firstNumber)
        return emitError(loc) << "new statements need numbers above " << number;
  return success();
}

} // namespace gpuopt::scheduling
