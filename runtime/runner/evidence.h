// What the runs of a variant covered, and where they proved nothing.

#ifndef GPUOPT_RUNNER_EVIDENCE_H
#define GPUOPT_RUNNER_EVIDENCE_H

#include "compare.h"

/// It is gathered and printed by the process that runs the variant.
struct evidence {
  /// For each problem: null if it was compared, and otherwise why it was not.
  const char **set_aside;
  /// For each array.
  struct tally *tallies;
  /// Whether the library reports its launches. It names its kernels at the first.
  bool sees_launches;
  long kernel_count;
  const char **kernels;
  bool *launched;
};

/// The scalars of a problem, and what is special about its arrays.
const char *describe_run(const struct data *data);

/// Prints a line for each run, and what the runs reached.
void print_coverage(const struct evidence *evidence, struct data **problems);

/// Prints a warning for each way in which the runs proved little, and returns how many.
long print_doubts(struct evidence *evidence, struct data **problems);

#endif
