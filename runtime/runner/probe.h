// Host code may use more of an array than its regions tell, so the C is asked.

#ifndef GPUOPT_RUNNER_PROBE_H
#define GPUOPT_RUNNER_PROBE_H

#include "data.h"

/// Runs the watched C with room around the arrays, and widens the extents of the plan's problem to
/// what it uses. Returns whether `data` has proved too short.
bool probe_extents(struct data *data);

/// Whether a probe is running, and the address lies in its room. If so, that is noted.
bool is_in_room(const char *address);

#endif
