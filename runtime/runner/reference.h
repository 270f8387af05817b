// Runs the original C, always in a process of its own: on random inputs it may crash or not end.

#ifndef GPUOPT_RUNNER_REFERENCE_H
#define GPUOPT_RUNNER_REFERENCE_H

#include "watch.h"

typedef int call_function(enum gpuopt_entry entry, void *function, long problem, void **arrays,
                          void *stream);

/// `gpuopt_call` of the pack's reference.so.
extern call_function *call;

void load_reference(void);

/// Sets either `expected` and `reached`, or `failure`. A timed problem on which the C is too slow
/// gets neither.
void run_reference(struct data *data, enum tolerance tolerance);

/// Widens `low` and `high` by some more runs of the noisy reference, unless enough have been made.
bool add_noisy_runs(struct data *data);

#endif
