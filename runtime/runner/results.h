// The JSON file of a run's results. Each result is one line of it.

#ifndef GPUOPT_RUNNER_RESULTS_H
#define GPUOPT_RUNNER_RESULTS_H

#include "trial.h"

/// Ends the run if the file holds anything but results. This is the rule of Support/Outputs.h, for
/// a machine that has no gpuopt.
void protect_users_file(const char *path);
/// Writes the file in one go. `results` has an entry for each variant of the plan.
void write_results(const char *path, const struct result *results, bool checked_at_timed_size);

/// Starts the file of a tuning pack, or goes on with it. It is valid JSON after every step.
void open_results(const char *path);
/// Whether the file had a result for this variant when it was opened.
bool has_earlier_result(const struct variant *variant);
/// Works in forked processes too.
void append_result(const struct variant *variant, const struct result *result,
                   bool checked_at_timed_size);

#endif
