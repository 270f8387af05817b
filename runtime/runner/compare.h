// Judges each number that a variant gives against the C's, and against those of the noisy runs.

#ifndef GPUOPT_RUNNER_COMPARE_H
#define GPUOPT_RUNNER_COMPARE_H

#include "data.h"

/// What the comparisons of one array were worth.
struct tally {
  long results;        ///< The numbers that the C changed.
  long nonfinite;      ///< Those of them that are NaN or infinite.
  long zeros;          ///< Those of them that are real zeros.
  long unjudged;       ///< The numbers that differ, where the tolerance is as wide as the values.
  const char *example; ///< The first of those.
};

/// Extends `low`, `high` and `seen` to hold the numbers of `version`.
void widen_extremes(struct buffer *buffer, const char *version);

/// Describes the first number of `actual` that rounding cannot explain, or returns null. Adds to
/// the `unjudged` of each array's tally.
const char *find_difference(struct data *data, struct tally *tallies);

/// Adds to the `results`, `nonfinite` and `zeros` of each array's tally.
void count_results(const struct data *data, struct tally *tallies);

#endif
