// What unrolling will do to a loop of a kernel.

#ifndef GPUOPT_PLAN_LOOPKINDS_H
#define GPUOPT_PLAN_LOOPKINDS_H

#include "gpuopt/Dialect/NestOps.h"

namespace gpuopt {

/// Whether the index of `loop` picks a register, so that only unrolling keeps the buffer in them.
bool indexesRegisters(LoopOp loop);

/// Whether `loop` is long, and is partly unrolled to have several global accesses in flight.
bool isStream(LoopOp loop);

/// Whether `loop` gains from having all its iterations.
bool isSmall(LoopOp loop);

} // namespace gpuopt

#endif
