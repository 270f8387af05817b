#ifndef GPUOPT_RUNNER_COMPARE_H
#define GPUOPT_RUNNER_COMPARE_H

#include "data.h"

/// Extends `low` and `high` to hold `actual`.
void widen_extremes(struct buffer *buffer);

/// Describes the first number of `actual` that rounding cannot explain, or returns null.
const char *find_difference(struct data *data);

/// Whether the C changed any array.
bool has_effect(const struct data *data);

#endif
