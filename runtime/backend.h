// What the runtime needs of a GPU driver. CUDA's driver API and HIP agree on most signatures, so
// those entries are the driver's own functions. Each returns 0, or the driver's error code.
#ifndef GPUOPT_RUNTIME_BACKEND_H
#define GPUOPT_RUNTIME_BACKEND_H

#include "gpuopt_runtime.h"
#include "tensor.h"
#include "texture.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Values that the two drivers share.
enum {
  DRIVER_OUT_OF_MEMORY = 2,
  DRIVER_EVENT_WITHOUT_TIMING = 2,
  DRIVER_CAPTURE_RELAXED = 2,
  DRIVER_HOST_MAPPED = 2,
  DRIVER_STREAM_NON_BLOCKING = 1,
  DRIVER_STREAM_PER_THREAD = 2,
  CHIP_NAME_BYTES = 64,
  PROBLEM_BYTES = 256
};

/// One launch of a kernel.
typedef struct {
  const gpuopt_kernel *kernel;
  void *function;
  uint32_t grid[3], block[3];
  unsigned shared_bytes;
  void **arguments;
} gpuopt_step;

/// A graph is made from a draft, whose nodes are launches. `append` is null unless all are there.
typedef struct {
  int (*create_draft)(void **draft, unsigned flags);
  /// Adds a node after `*last_node`, which may be null, and sets that to the new one.
  int (*append)(void *draft, void **last_node, const gpuopt_step *step);
  int (*instantiate)(void **graph, void *draft, unsigned long long flags);
  int (*destroy_draft)(void *draft);
  int (*launch)(void *graph, void *stream);
  int (*destroy)(void *graph);
} gpuopt_graph_calls;

typedef struct gpuopt_backend {
  /// Is the same in every library of the process.
  enum { BACKEND_CUDA, BACKEND_HIP, BACKEND_SIMULATOR } kind;
  /// Loads and starts the driver, or says why there is no GPU to use. Null if there is no driver.
  bool (*start)(char problem[PROBLEM_BYTES]);
  bool is_started;
  /// Makes a context current if the thread has none, and gives a number that no other context has.
  int (*enter)(void *stream, uint64_t *context);
  /// Names the current context's chip as targets are named.
  int (*chip)(char name[CHIP_NAME_BYTES]);
  /// Is 0 if the chip cannot run the image, and otherwise higher for a better fit.
  int (*fit)(const gpuopt_image *image, const char *chip);
  /// The null-terminated targets of `gpuopt build`, less those with a suffix.
  const char *const *targets;
  const char *(*describe)(int error);
  int (*launch)(const gpuopt_call *call, const gpuopt_step *step);

  int (*load_module)(void **module, const void *code);
  int (*find_function)(void **function, void *module, const char *name);
  int (*allocate)(char **memory, size_t bytes);
  int (*release)(char *memory);
  int (*upload)(char *device, const void *host, size_t bytes);
  int (*download)(void *host, const char *device, size_t bytes);
  int (*synchronize)(void *stream);

  // The rest may be null. Without events, a launch is complete when it returns.
  int (*get_context)(void **handle);
  int (*set_context)(void *handle);
  /// Turns the thread to the GPU of this rank of the node, unless the program has chosen one.
  int (*take_device)(int rank);
  /// Sets `*function` if the kernel has a version whose atomics need memory that `is_coarse`.
  int (*find_coarse)(void **function, void *module, const void *code, const char *kernel);
  bool (*is_coarse)(const void *memory, uint64_t context);
  int (*unload_module)(void *module);
  int (*measure_memory)(size_t *free_bytes, size_t *total_bytes);
  int (*upload_in_stream)(char *device, const void *host, size_t bytes, void *stream);
  int (*download_in_stream)(void *host, const char *device, size_t bytes, void *stream);
  int (*fill_in_stream)(char *device, unsigned char value, size_t bytes, void *stream);
  int (*allocate_pinned)(char **memory, size_t bytes, unsigned flags);
  int (*synchronize_event)(void *event);
  int (*allow_shared_bytes)(void *function, unsigned bytes);
  int (*find_allocation)(char **base, size_t *bytes, const char *inside);
  int (*create_stream)(void **stream, unsigned flags);
  int (*create_event)(void **event, unsigned flags);
  int (*record_event)(void *event, void *stream);
  int (*query_event)(void *event);
  int (*wait_for_event)(void *stream, void *event, unsigned flags);
  int (*find_global)(char **memory, size_t *bytes, void *module, const char *name);
  int (*copy_in_stream)(char *to, const char *from, size_t bytes, void *stream);
  int (*identify_stream)(void *stream, uint64_t *id);
  int (*is_capturing)(void *stream, int *status);
  int (*exchange_capture_mode)(int *mode);
  int (*allocate_in_stream)(char **memory, size_t bytes, void *stream);
  int (*release_in_stream)(char *memory, void *stream);
  int (*register_host)(void *host, size_t bytes, unsigned flags);
  int (*map_host)(char **device, void *host, unsigned flags);
  /// The other two are used only after this one has succeeded.
  int (*get_texture_limits)(gpuopt_texture_limits *limits);
  int (*create_texture)(uint64_t *handle, const gpuopt_texture_layout *layout);
  int (*destroy_texture)(uint64_t handle);
  int (*encode_tensor)(gpuopt_tensor_map *map, char *start, const gpuopt_tensor_layout *layout);
  gpuopt_graph_calls graphs;
} gpuopt_backend;

/// A function of a driver, and the pointer to store it in.
typedef struct {
  const char *name;
  void *slot;
  bool optional;
} gpuopt_import;

/// Opens the one of the null-terminated `files` that is loaded already, or else the first that
/// exists, and fills the slots. On failure it returns false and says why in `problem`.
bool gpuopt_load_driver(const char *const *files, const gpuopt_import *imports, size_t count,
                        char problem[PROBLEM_BYTES]);

#endif
