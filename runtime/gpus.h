// What all libraries of the process share in one context: memory that waits for later calls.
#ifndef GPUOPT_RUNTIME_GPUS_H
#define GPUOPT_RUNTIME_GPUS_H

#include "internal.h"

/// Device memory for copies of host memory. It serves one stream, which orders its users.
typedef struct gpuopt_buffer {
  struct gpuopt_buffer *next;
  char *memory;
  long bytes;
  uint64_t stream;
} gpuopt_buffer;

/// It lasts as long as the process, and so points into no library.
typedef struct gpuopt_gpu {
  struct gpuopt_gpu *next;
  int kind;
  uint64_t context;
  void *handle;
  pthread_mutex_t lock;
  gpuopt_buffer *idle; ///< The most recently used comes first.
  long idle_count, idle_bytes, most_idle_bytes;
  struct gpuopt_lane *idle_lanes;
  /// For uploads beside kernels, with the event by which it follows a call's stream.
  void *second_stream, *handover;
} gpuopt_gpu;

/// The context must be current.
gpuopt_gpu *gpuopt_find_gpu(gpuopt_call *call, const gpuopt_backend *backend, uint64_t context);
/// Returns the driver's error code, with `*buffer` null unless that is 0.
int gpuopt_take_buffer(gpuopt_call *call, long bytes, gpuopt_buffer **buffer);
/// Sets `*buffer`, which may be null already, to null. Any context may be current.
void gpuopt_return_buffer(const gpuopt_backend *backend, gpuopt_gpu *gpu, gpuopt_buffer **buffer);

/// What a call and its thread were connected to before they turned to another GPU.
typedef struct {
  const gpuopt_backend *backend;
  gpuopt_gpu *gpu;
  void *stream, *context;
  bool has_switched;
} gpuopt_visit;

/// The second must follow the first in any case.
bool gpuopt_begin_visit(gpuopt_call *call, const gpuopt_backend *backend, gpuopt_gpu *gpu,
                        gpuopt_visit *visit);
void gpuopt_end_visit(gpuopt_call *call, const gpuopt_visit *visit);

#endif
