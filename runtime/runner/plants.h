// Stores the sizes and pointers that a function finds in its arrays.

#ifndef GPUOPT_RUNNER_PLANTS_H
#define GPUOPT_RUNNER_PLANTS_H

#include "plan.h"

/// `holders` and `targets` have element 0 of each array: where to store, and what to point to.
void plant_numbers(const struct problem *problem, void *const *holders);
void plant_pointers(const struct problem *problem, void *const *holders, void *const *targets,
                    bool with_nulls);
/// Lets the pointers to `sources` lead to the `holders` again, as far moved as the function left
/// them.
void replant_pointers(const struct problem *problem, void *const *holders, void *const *sources);

#endif
