// NVIDIA GPUs, through the driver API.
#include "cuda_textures.h"
#include "driver_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  ATTRIBUTE_CAPABILITY_MAJOR = 75,
  ATTRIBUTE_CAPABILITY_MINOR = 76,
  ATTRIBUTE_MAX_DYNAMIC_SHARED_BYTES = 8
};
enum {
  ERROR_STUB_LIBRARY = 34,
  ERROR_ILLEGAL_ADDRESS = 700,
  ERROR_LAUNCH_TIMEOUT = 702,
  ERROR_ASSERT = 710,
  ERROR_HARDWARE_STACK = 714,
  ERROR_LAUNCH_FAILED = 719
};

typedef struct {
  void *function;
  uint32_t grid[3], block[3];
  unsigned shared_bytes;
  void **arguments, **extra, *kernel, *context;
} kernel_node;

static struct {
  int (*init)(unsigned flags);
  int (*get_error_string)(int error, const char **text);
  int (*count_devices)(int *count);
  int (*get_device)(int *device, int ordinal);
  int (*get_device_attribute)(int *value, int attribute, int device);
  int (*retain_primary_context)(void **context, int device);
  int (*get_context_device)(int *device);
  int (*get_context_id)(void *context, uint64_t *id);
  int (*get_stream_context)(void *stream, void **context);
  int (*set_function_attribute)(void *function, int attribute, int value);
  int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,
                void **arguments, void **extra);
  int (*add_kernel_node)(void **node, void *draft, void *const *after, size_t count,
                         const kernel_node *parameters);
  int (*encode_tensor)(void *map, int type, uint32_t rank, void *start, const uint64_t *sizes,
                       const uint64_t *strides, const uint32_t *tile, const uint32_t *steps,
                       int interleaving, int swizzle, int promotion, int filling);
} driver;

static const gpuopt_import imports[] = {
    {"cuInit", &driver.init, false},
    {"cuGetErrorString", &driver.get_error_string, false},
    {"cuDeviceGetCount", &driver.count_devices, true},
    {"cuDeviceGet", &driver.get_device, false},
    {"cuDeviceGetAttribute", &driver.get_device_attribute, false},
    {"cuDevicePrimaryCtxRetain", &driver.retain_primary_context, false},
    {"cuCtxGetCurrent", &gpuopt_cuda.get_context, false},
    {"cuCtxSetCurrent", &gpuopt_cuda.set_context, false},
    {"cuCtxGetDevice", &driver.get_context_device, false},
    {"cuCtxGetId", &driver.get_context_id, true},
    {"cuStreamGetCtx", &driver.get_stream_context, true},
    {"cuFuncSetAttribute", &driver.set_function_attribute, false},
    {"cuLaunchKernel", &driver.launch, false},
    {"cuModuleLoadData", &gpuopt_cuda.load_module, false},
    {"cuModuleUnload", &gpuopt_cuda.unload_module, true},
    {"cuModuleGetFunction", &gpuopt_cuda.find_function, false},
    {"cuMemAlloc_v2", &gpuopt_cuda.allocate, false},
    {"cuMemFree_v2", &gpuopt_cuda.release, false},
    {"cuMemcpyHtoD_v2", &gpuopt_cuda.upload, false},
    {"cuMemcpyDtoH_v2", &gpuopt_cuda.download, false},
    {"cuMemcpyHtoDAsync_v2", &gpuopt_cuda.upload_in_stream, true},
    {"cuMemcpyDtoHAsync_v2", &gpuopt_cuda.download_in_stream, true},
    {"cuMemsetD8Async", &gpuopt_cuda.fill_in_stream, true},
    {"cuMemGetInfo_v2", &gpuopt_cuda.measure_memory, true},
    {"cuMemHostAlloc", &gpuopt_cuda.allocate_pinned, true},
    {"cuEventSynchronize", &gpuopt_cuda.synchronize_event, true},
    {"cuStreamCreate", &gpuopt_cuda.create_stream, true},
    {"cuStreamSynchronize", &gpuopt_cuda.synchronize, false},
    {"cuMemGetAddressRange_v2", &gpuopt_cuda.find_allocation, true},
    {"cuEventCreate", &gpuopt_cuda.create_event, false},
    {"cuEventRecord", &gpuopt_cuda.record_event, false},
    {"cuEventQuery", &gpuopt_cuda.query_event, false},
    {"cuStreamWaitEvent", &gpuopt_cuda.wait_for_event, true},
    {"cuModuleGetGlobal_v2", &gpuopt_cuda.find_global, true},
    {"cuMemcpyDtoDAsync_v2", &gpuopt_cuda.copy_in_stream, true},
    {"cuStreamGetId", &gpuopt_cuda.identify_stream, true},
    {"cuStreamIsCapturing", &gpuopt_cuda.is_capturing, true},
    {"cuThreadExchangeStreamCaptureMode", &gpuopt_cuda.exchange_capture_mode, true},
    {"cuMemAllocAsync", &gpuopt_cuda.allocate_in_stream, true},
    {"cuMemFreeAsync", &gpuopt_cuda.release_in_stream, true},
    {"cuMemHostRegister_v2", &gpuopt_cuda.register_host, true},
    {"cuMemHostGetDevicePointer_v2", &gpuopt_cuda.map_host, true},
    {"cuTexObjectCreate", &gpuopt_cuda_textures.create, true},
    {"cuTexObjectDestroy", &gpuopt_cuda.destroy_texture, true},
    {"cuDeviceGetTexture1DLinearMaxWidth", &gpuopt_cuda_textures.get_length, true},
    {"cuTensorMapEncodeTiled", &driver.encode_tensor, true},
    {"cuGraphCreate", &gpuopt_cuda.graphs.create_draft, true},
    {"cuGraphAddKernelNode_v2", &driver.add_kernel_node, true},
    {"cuGraphInstantiateWithFlags", &gpuopt_cuda.graphs.instantiate, true},
    {"cuGraphDestroy", &gpuopt_cuda.graphs.destroy_draft, true},
    {"cuGraphLaunch", &gpuopt_cuda.graphs.launch, true},
    {"cuGraphExecDestroy", &gpuopt_cuda.graphs.destroy, true},
};

static const char *describe(int error) {
  // That library cannot even describe its error.
  if (error == ERROR_STUB_LIBRARY)
    return "this libcuda.so.1 is the toolkit's stub; take its folder off the library path";
  const char *text = NULL;
  return driver.get_error_string(error, &text) == 0 && text ? text : "unknown CUDA error";
}

static int append_to_graph(void *draft, void **last_node, const gpuopt_step *step) {
  kernel_node node = {
      .function = step->function, .shared_bytes = step->shared_bytes, .arguments = step->arguments};
  memcpy(node.grid, step->grid, sizeof node.grid);
  memcpy(node.block, step->block, sizeof node.block);
  void *previous = *last_node;
  return driver.add_kernel_node(last_node, draft, previous ? &previous : NULL, previous ? 1 : 0,
                                &node);
}

static bool start(char problem[PROBLEM_BYTES]) {
  const char *const files[] = {CUDA_FILES, NULL};
  if (!gpuopt_load_driver(files, imports, sizeof imports / sizeof *imports, problem))
    return false;
  // It is the newest of the graph functions.
  gpuopt_cuda.graphs.append = driver.add_kernel_node ? append_to_graph : NULL;
  int error = driver.init(0);
  if (error)
    snprintf(problem, PROBLEM_BYTES, "the CUDA driver does not start (%s)", describe(error));
  return !error;
}

/// Whether a kernel's fault has spoilt the context, so that every call in it fails.
static bool is_fault(int error) {
  return error == ERROR_ILLEGAL_ADDRESS || error == ERROR_LAUNCH_TIMEOUT || error == ERROR_ASSERT ||
         (error >= ERROR_HARDWARE_STACK && error <= ERROR_LAUNCH_FAILED);
}

/// The stream's context, or else the one that the CUDA runtime would choose.
static int default_context(void *stream, void **context) {
  if (stream && driver.get_stream_context && driver.get_stream_context(stream, context) == 0)
    return 0;
  int device;
  int error = driver.get_device(&device, 0);
  return error ? error : driver.retain_primary_context(context, device);
}

static int take_device(int rank) {
  void *context = NULL;
  int count = 1, device, error = gpuopt_cuda.get_context(&context);
  if (error || context || !driver.count_devices || (error = driver.count_devices(&count)) ||
      (error = driver.get_device(&device, count > 0 ? rank % count : 0)) ||
      (error = driver.retain_primary_context(&context, device)))
    return error;
  return gpuopt_cuda.set_context(context);
}

static int enter(void *stream, uint64_t *id) {
  void *context = NULL;
  int error = gpuopt_cuda.get_context(&context);
  // A handle outlives its context's modules, but an id is never used again.
  *id = (uintptr_t)context;
  if (error || (context && !driver.get_context_id))
    return error;
  if (context) {
    error = driver.get_context_id(context, id);
    if (!error || is_fault(error))
      return error;
  }

  // There is no context, or cudaDeviceReset has left the primary one inactive.
  int device;
  if (context && driver.get_context_device(&device) == 0)
    error = driver.retain_primary_context(&context, device);
  else
    error = default_context(stream, &context);
  if (!error)
    error = gpuopt_cuda.set_context(context);
  *id = (uintptr_t)context;
  return error || !driver.get_context_id ? error : driver.get_context_id(context, id);
}

static int chip(char name[CHIP_NAME_BYTES]) {
  int device, major = 0, minor = 0;
  int error = driver.get_context_device(&device);
  if (!error)
    error = driver.get_device_attribute(&major, ATTRIBUTE_CAPABILITY_MAJOR, device);
  if (!error)
    error = driver.get_device_attribute(&minor, ATTRIBUTE_CAPABILITY_MINOR, device);
  snprintf(name, CHIP_NAME_BYTES, "sm_%d%d", major, minor);
  return error;
}

/// PTX runs on all later chips, and a cubin on later ones of its major version. Code for `sm_90a`
/// runs on that chip alone, and code for `sm_100f` within its major version.
static int fit(const gpuopt_image *image, const char *chip_name) {
  char *suffix;
  int wanted = (int)strtol(image->target + strlen("sm_"), &suffix, 10);
  int present = (int)strtol(chip_name + strlen("sm_"), NULL, 10);
  bool needs_same_major = !image->is_ptx || *suffix == 'f';
  if (wanted > present || (*suffix == 'a' && wanted != present) ||
      (needs_same_major && wanted / 10 != present / 10))
    return 0;
  enum { CUBIN_BONUS = 1 << 20 };
  return (image->is_ptx ? 0 : CUBIN_BONUS) + 2 * wanted + (*suffix != '\0');
}

static int launch(const gpuopt_call *call, const gpuopt_step *step) {
  const uint32_t *grid = step->grid, *block = step->block;
  return driver.launch(step->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                       step->shared_bytes, call->stream, step->arguments, NULL);
}

static int allow_shared_bytes(void *function, unsigned bytes) {
  return driver.set_function_attribute(function, ATTRIBUTE_MAX_DYNAMIC_SHARED_BYTES, (int)bytes);
}

static int get_texture_limits(gpuopt_texture_limits *limits) {
  int device;
  int error = driver.get_context_device(&device);
  return error ? error : gpuopt_cuda_texture_limits(limits, device, driver.get_device_attribute);
}

static const char *const targets[] = {"sm_75",  "sm_80",  "sm_86",  "sm_87",  "sm_88",
                                      "sm_89",  "sm_90",  "sm_100", "sm_103", "sm_110",
                                      "sm_120", "sm_121", NULL};

static int encode_tensor(gpuopt_tensor_map *map, char *start, const gpuopt_tensor_layout *layout) {
  enum { TYPE_TF32 = 11, SWIZZLE_128_BYTES = 3, PROMOTE_128_BYTES = 2, ERROR_NOT_SUPPORTED = 801 };
  static const uint32_t steps[GPUOPT_MAX_TENSOR_RANK] = {1, 1, 1, 1, 1};
  if (!driver.encode_tensor)
    return ERROR_NOT_SUPPORTED;
  // The unsigned types of 1, 2 and 4 bytes are numbered 0, 1 and 2.
  int type = layout->rounds ? TYPE_TF32 : (int)layout->element_bytes / 2;
  return driver.encode_tensor(map, type, layout->rank, start, layout->sizes, layout->strides + 1,
                              layout->tile, steps, 0, SWIZZLE_128_BYTES, PROMOTE_128_BYTES, 0);
}

gpuopt_backend gpuopt_cuda = {.kind = BACKEND_CUDA,
                              .start = start,
                              .take_device = take_device,
                              .enter = enter,
                              .chip = chip,
                              .fit = fit,
                              .targets = targets,
                              .describe = describe,
                              .launch = launch,
                              .encode_tensor = encode_tensor,
                              .allow_shared_bytes = allow_shared_bytes,
                              .get_texture_limits = get_texture_limits,
                              .create_texture = gpuopt_cuda_create_texture};
