// The arrays of a problem, with guard elements on both sides.

#ifndef GPUOPT_RUNNER_DATA_H
#define GPUOPT_RUNNER_DATA_H

#include "plan.h"

enum { GUARD_ELEMENTS = 64 };

/// One array in several versions. Each points to the first guard element, and holds `bytes`.
struct buffer {
  const struct array *array;
  struct extent extent;
  const enum gpuopt_values *values; ///< For each field.
  size_t bytes;
  char *initial;
  char *expected; ///< After the C.
  char *actual;   ///< After the run in progress.
  /// If `varies`, for each number: its finite extremes over the noisy runs, and in its first byte
  /// of `seen`, which classes of numbers those runs gave.
  char *low, *high, *seen;
  bool varies;
};

/// A problem's data, in shared memory.
struct data {
  const struct problem *problem;
  long index;
  bool has_reference;
  long noisy_runs;
  /// Why the C failed, in words that follow "the C"; empty if it did not.
  char failure[256];
  /// Whether that is because `gpuopt_inputs` or a size entry failed.
  bool lacks_inputs;
  /// The same for undefined behaviour that it was let past, and whether that was an overflow.
  char tolerated[256];
  bool only_overflows;
  /// The fields that have milder values than the problem asks for, or null.
  const char *narrowed;
  /// For each site of the plan, also after a `failure`.
  bool *reached;
  struct buffer buffers[];
};

/// Makes the seeded random inputs of the plan's problem `index`, then lets the user's
/// `gpuopt_inputs` edit them. `values` has an entry for each field of each array. If the user's
/// code fails, the result has a `failure`.
struct data *make_data(long index, const enum gpuopt_values *values);
void free_data(struct data *data);

/// How far past the start of a version element 0 lies.
size_t origin(const struct buffer *buffer);

/// Stores the pointers that a function takes to each `actual`.
void list_actual(const struct data *data, void **arrays);
/// The same, and resets each to `initial`.
void reset_actual(struct data *data, void **arrays);

/// For `gpuopt_inputs`: replaces an array by one of `count` random elements.
void *gpuopt_resize(const void *array, long count);

#endif
