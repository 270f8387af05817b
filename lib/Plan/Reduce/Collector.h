#ifndef GPUOPT_PLAN_REDUCE_COLLECTOR_H
#define GPUOPT_PLAN_REDUCE_COLLECTOR_H

#include "Delivery.h"
#include "Reductions.h"

namespace gpuopt {

/// Lets each thread collect its share of a reduction that has a layout.
mlir::LogicalResult collectInRegisters(const KernelShape &shape, Reduction &reduction,
                                       Delivery &delivery);

} // namespace gpuopt

#endif
