// AMD GPUs, through HIP's module API.
#define _GNU_SOURCE
#include "backend.h"
#include "driver_files.h"

#include <stdio.h>
#include <string.h>

static struct {
  int (*init)(unsigned flags);
  const char *(*get_error_string)(int error);
  int (*get_device)(int *device);
  int (*set_device)(int device);
  int (*get_device_properties)(void *properties, int device);
  int (*launch)(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                unsigned block_y, unsigned block_z, unsigned shared_bytes, void *stream,
                void **arguments, void **extra);
} driver;

static const gpuopt_import imports[] = {
    {"hipInit", &driver.init, false},
    {"hipGetErrorString", &driver.get_error_string, false},
    {"hipGetDevice", &driver.get_device, false},
    {"hipSetDevice", &driver.set_device, true},
    {"hipGetDeviceProperties", &driver.get_device_properties, false},
    {"hipModuleLaunchKernel", &driver.launch, false},
    {"hipModuleLoadData", &gpuopt_hip.load_module, false},
    {"hipModuleUnload", &gpuopt_hip.unload_module, true},
    {"hipModuleGetFunction", &gpuopt_hip.find_function, false},
    {"hipMalloc", &gpuopt_hip.allocate, false},
    {"hipFree", &gpuopt_hip.release, false},
    {"hipMemcpyHtoD", &gpuopt_hip.upload, false},
    {"hipMemcpyDtoH", &gpuopt_hip.download, false},
    {"hipMemcpyHtoDAsync", &gpuopt_hip.upload_in_stream, true},
    {"hipMemcpyDtoHAsync", &gpuopt_hip.download_in_stream, true},
    {"hipMemsetD8Async", &gpuopt_hip.fill_in_stream, true},
    {"hipMemGetInfo", &gpuopt_hip.measure_memory, true},
    {"hipHostMalloc", &gpuopt_hip.allocate_pinned, true},
    {"hipEventSynchronize", &gpuopt_hip.synchronize_event, true},
    {"hipStreamSynchronize", &gpuopt_hip.synchronize, false},
    {"hipMemGetAddressRange", &gpuopt_hip.find_allocation, true},
    {"hipEventCreateWithFlags", &gpuopt_hip.create_event, false},
    {"hipEventRecord", &gpuopt_hip.record_event, false},
    {"hipEventQuery", &gpuopt_hip.query_event, false},
    {"hipStreamWaitEvent", &gpuopt_hip.wait_for_event, true},
    {"hipModuleGetGlobal", &gpuopt_hip.find_global, true},
    {"hipMemcpyDtoDAsync", &gpuopt_hip.copy_in_stream, true},
    {"hipStreamIsCapturing", &gpuopt_hip.is_capturing, true},
    {"hipThreadExchangeStreamCaptureMode", &gpuopt_hip.exchange_capture_mode, true},
    {"hipMallocAsync", &gpuopt_hip.allocate_in_stream, true},
    {"hipFreeAsync", &gpuopt_hip.release_in_stream, true},
    {"hipHostRegister", &gpuopt_hip.register_host, true},
    {"hipHostGetDevicePointer", &gpuopt_hip.map_host, true},
};

static const char *describe(int error) { return driver.get_error_string(error); }

/// A device's number serves as the handle of its context.
static int get_context(void **handle) {
  int device = 0;
  int error = driver.get_device(&device);
  *handle = (void *)(intptr_t)device;
  return error;
}

static int set_context(void *handle) { return driver.set_device((int)(intptr_t)handle); }

static bool start(char problem[PROBLEM_BYTES]) {
  const char *const files[] = {HIP_FILES, NULL};
  if (!gpuopt_load_driver(files, imports, sizeof imports / sizeof *imports, problem))
    return false;
  gpuopt_hip.set_context = driver.set_device ? set_context : NULL;
  int error = driver.init(0);
  if (error)
    snprintf(problem, PROBLEM_BYTES, "HIP does not start (%s)", describe(error));
  return !error;
}

static int enter(void *stream, uint64_t *context) {
  (void)stream;
  int device = 0;
  int error = driver.get_device(&device);
  *context = (uint64_t)device;
  return error;
}

/// The layout of hipDeviceProp_t changes between versions, but it always begins with the product's
/// name and later holds the architecture's, as in `gfx90a:xnack-`.
static int chip(char name[CHIP_NAME_BYTES]) {
  enum { PRODUCT_NAME_BYTES = 256 };
  _Alignas(16) char properties[8192] = {0};
  int device = 0;
  int error = driver.get_device(&device);
  if (!error)
    error = driver.get_device_properties(properties, device);
  const char *found =
      memmem(properties + PRODUCT_NAME_BYTES, sizeof properties - PRODUCT_NAME_BYTES, "gfx", 3);
  if (!found)
    found = "unknown";
  snprintf(name, CHIP_NAME_BYTES, "%.*s", (int)strcspn(found, ":"), found);
  return error;
}

static int fit(const gpuopt_image *image, const char *chip_name) {
  return strcmp(image->target, chip_name) == 0;
}

/// Passes the arguments as one buffer, each at its natural alignment: the way that HIP documents.
static int launch(const gpuopt_call *call, const gpuopt_step *step) {
  enum { BUFFER_POINTER = 1, BUFFER_SIZE = 2, END = 3 };
  size_t count = strlen(step->kernel->argument_bytes), used = 0;
  uint64_t buffer[count + 1];
  memset(buffer, 0, sizeof buffer);
  for (size_t i = 0; i < count; i++) {
    size_t bytes = (size_t)(step->kernel->argument_bytes[i] - '0');
    used = (used + bytes - 1) / bytes * bytes;
    memcpy((char *)buffer + used, step->arguments[i], bytes);
    used += bytes;
  }
  void *extra[] = {(void *)BUFFER_POINTER, buffer, (void *)BUFFER_SIZE, &used, (void *)END};
  const uint32_t *grid = step->grid, *block = step->block;
  return driver.launch(step->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                       step->shared_bytes, call->stream, NULL, extra);
}

gpuopt_backend gpuopt_hip = {.kind = BACKEND_HIP,
                             .start = start,
                             .get_context = get_context,
                             .enter = enter,
                             .chip = chip,
                             .fit = fit,
                             .describe = describe,
                             .launch = launch};
