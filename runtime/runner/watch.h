// What the watched reference calls; see protocol.h. It runs in a process of its own, which ends at
// the first fault that is not tolerated.

#ifndef GPUOPT_RUNNER_WATCH_H
#define GPUOPT_RUNNER_WATCH_H

#include "data.h"

/// The faults that the C is let past: the reference then wraps, or does what the processor does.
enum tolerance { NO_FAULTS, OVERFLOWS, ALL_IT_SURVIVES };

/// `reached` is the reference's, or null. The C's variables will lie below `stack_top`.
void start_watch(struct data *data, enum tolerance tolerance, const bool *reached,
                 const void *stack_top);

/// Records what the C reached, and why it failed if it did. Ends the process.
__attribute__((noreturn)) void stop_watch(const char *failure);

void gpuopt_fault(enum gpuopt_fault fault, const char *place);
void gpuopt_access(const char *address, int writes, const char *place);

extern long gpuopt_fuel;

#endif
