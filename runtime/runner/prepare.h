#ifndef GPUOPT_RUNNER_PREPARE_H
#define GPUOPT_RUNNER_PREPARE_H

#include "data.h"

/// Makes the data of each problem of the plan, and runs the C on it. A problem that is left with a
/// `failure` is set aside. Dies if that leaves nothing ordinary to check, or nothing to time.
struct data **prepare_problems(void);

/// The data of a problem as the plan describes it, whatever the C makes of that. Dies on a failure.
struct data *make_planned_data(long index);

#endif
