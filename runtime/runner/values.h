// The seeded random numbers that arrays are filled with.

#ifndef GPUOPT_RUNNER_VALUES_H
#define GPUOPT_RUNNER_VALUES_H

#include "plan.h"

void seed_values(long seed);

void fill_field(char *cell, const struct field *field, enum gpuopt_values values,
                const struct problem *problem);

/// Such as "zeros and ties".
const char *describe_values(enum gpuopt_values values);

/// Uniform in [0, limit), or 0 if that is empty. `gpuopt_inputs` calls it too.
long gpuopt_random(long limit);

#endif
