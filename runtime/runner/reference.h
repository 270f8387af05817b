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

/// Runs the watched C on the arrays that `place` chooses, and keeps no result.
void run_probe(struct data *data, void (*place)(struct data *, void **arrays), long limit_ms);

/// Drops what host code prints to a file descriptor. Returns a copy of it as it was.
int silence(int descriptor);

/// Widens `low` and `high` by some more runs of the noisy reference, unless enough have been made.
bool add_noisy_runs(struct data *data);

#endif
