// Checks and times one variant. A trial may crash or hang, so its result lies in shared memory.

#ifndef GPUOPT_RUNNER_TRIAL_H
#define GPUOPT_RUNNER_TRIAL_H

#include "evidence.h"

enum outcome { SKIPPED, RUNNING, PASSED, WRONG, FAILED, CRASHED, HUNG };

struct result {
  enum outcome outcome;
  long problem;        ///< The last one that was begun.
  bool blames_machine; ///< FAILED for want of the right GPU, or of memory.
  long samples;
  double median_ms, least_ms;
  char message[512], gpu[128];
};

/// Leaves `result` as PASSED, WRONG or FAILED. After FAILED, the process may have lost its GPU.
/// SIGALRM ends the process if a call takes longer than the plan allows.
void run_trial(const struct variant *variant, struct data **problems, struct result *result,
               struct evidence *evidence);

#endif
