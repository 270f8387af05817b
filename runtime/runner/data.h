// The arrays of a problem, with guard elements on both sides.

#ifndef GPUOPT_RUNNER_DATA_H
#define GPUOPT_RUNNER_DATA_H

#include "plan.h"

enum { GUARD_ELEMENTS = 64 };

/// One array in several versions. Each points to the first guard element, and holds `bytes`.
struct buffer {
  const struct array *array;
  struct extent extent;
  size_t bytes;
  char *initial;
  char *expected;   ///< After the C.
  char *actual;     ///< After the run in progress.
  char *low, *high; ///< The extremes of each number over the noisy runs, if `varies`.
  bool varies;
};

/// A problem's data, in shared memory.
struct data {
  const struct problem *problem;
  long index;
  bool has_reference;
  long noisy_runs;
  struct buffer buffers[];
};

/// Makes the seeded random inputs of the plan's problem `index`, then lets the user's
/// `gpuopt_inputs` edit them.
struct data *make_data(long index);

/// How far past the start of a version element 0 lies.
size_t origin(const struct buffer *buffer);

/// Resets each `actual` to `initial`, and stores the pointers that a function takes to them.
void reset_actual(struct data *data, void **arrays);

// For `gpuopt_inputs`.

/// Replaces an array by one of `count` random elements.
void *gpuopt_resize(const void *array, long count);
/// Uniform in [0, limit), or 0 if that is empty.
long gpuopt_random(long limit);

#endif
