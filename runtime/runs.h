// A value for every address, stored as the runs of equal values that are not 0.
#ifndef GPUOPT_RUNTIME_RUNS_H
#define GPUOPT_RUNTIME_RUNS_H

#include "internal.h"

typedef struct {
  gpuopt_extent bytes;
  long value;
} gpuopt_run;

typedef struct {
  gpuopt_run *sorted;
  long count, capacity;
} gpuopt_runs;

static const gpuopt_extent gpuopt_everything = {LONG_MIN, LONG_MAX};

/// The longest run that holds the address. Its value may be 0.
gpuopt_run gpuopt_run_at(const gpuopt_runs *runs, long address);
/// The run with which `bytes` begin, cut to them.
gpuopt_run gpuopt_first_run(const gpuopt_runs *runs, gpuopt_extent bytes);
bool gpuopt_assign(gpuopt_call *call, gpuopt_runs *runs, gpuopt_extent bytes, long value);
/// Whether any of the bytes has one of the values, which are bits of `set`.
bool gpuopt_has_any(const gpuopt_runs *runs, gpuopt_extent bytes, unsigned set);
void gpuopt_free_runs(gpuopt_runs *runs);

/// The body may assign to the bytes of `run`.
#define FOR_EACH_RUN(run, runs, extent)                                                            \
  for (gpuopt_run run = gpuopt_first_run(runs, extent); !gpuopt_is_nothing((run).bytes);           \
       (run) = gpuopt_first_run(runs, (gpuopt_extent){(run).bytes.end, (extent).end}))

#endif
