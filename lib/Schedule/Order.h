#ifndef GPUOPT_LIB_SCHEDULE_ORDER_H
#define GPUOPT_LIB_SCHEDULE_ORDER_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt::scheduling {

/// Makes the schedule the original order. A legal one is as good an order as the C's.
void adoptScheduleAsOrder(NestOp nest);

/// Refuses `firstNumber` as the number of a new statement unless all present ones lie below it.
mlir::LogicalResult checkNewNumber(NestOp nest, int64_t firstNumber, mlir::Location loc);

} // namespace gpuopt::scheduling

#endif
