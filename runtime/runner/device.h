// The driver calls that timing needs. CUDA's and HIP's have the same shapes, and return 0 for
// success. On the simulator, device memory is host memory and events read the clock.

#ifndef GPUOPT_RUNNER_DEVICE_H
#define GPUOPT_RUNNER_DEVICE_H

#include <stddef.h>

struct device {
  char name[128];
  void *stream;
  int (*allocate)(void **memory, size_t bytes);
  int (*upload)(void *to, const void *from, size_t bytes);
  int (*download)(void *to, const void *from, size_t bytes);
  int (*synchronize)(void *stream);
  int (*create_event)(void **event, unsigned flags);
  int (*record)(void *event, void *stream);
  int (*elapsed_ms)(float *ms, void *start, void *end);
};

/// Opens the first GPU of the plan's platform, once for each process, or dies.
const struct device *open_device(void);

#endif
