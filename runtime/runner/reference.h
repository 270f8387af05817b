// Runs the original C, always in a process of its own: on random inputs it may crash or not end.

#ifndef GPUOPT_RUNNER_REFERENCE_H
#define GPUOPT_RUNNER_REFERENCE_H

#include "data.h"

typedef int call_function(enum gpuopt_entry entry, void *function, long problem, void **arrays,
                          void *stream);

/// `gpuopt_call` of the pack's reference.so.
extern call_function *call;

void load_references(void);

/// Sets `expected`. A timed problem on which the C is too slow is left without a reference.
void run_reference(struct data *data);

/// Widens `low` and `high` by one run of the noisy reference, unless enough have been made.
bool add_noisy_run(struct data *data);

#endif
