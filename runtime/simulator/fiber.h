// Stacks that take turns on one thread of the host.
#ifndef GPUOPT_RUNTIME_SIMULATOR_FIBER_H
#define GPUOPT_RUNTIME_SIMULATOR_FIBER_H

#include <stddef.h>

/// Where a suspended fiber continues.
typedef void *gpuopt_sim_fiber;

/// A fiber that will call `entry(argument)`, which must not return.
gpuopt_sim_fiber gpuopt_sim_make_fiber(char *stack, size_t bytes, void (*entry)(void *),
                                       void *argument);

/// Suspends the caller into `*from` and continues `to`.
void gpuopt_sim_switch(gpuopt_sim_fiber *from, gpuopt_sim_fiber to);

#endif
