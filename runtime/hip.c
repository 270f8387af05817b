// AMD GPUs, through HIP's module API.
#define _GNU_SOURCE
#include "driver_files.h"
#include "internal.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

enum { ERROR_NOT_READY = 600 };

/// hipPointerAttribute_t. The numbers in `type` have changed between versions.
typedef struct {
  int type, device;
  void *on_device, *on_host;
  int is_managed;
  unsigned flags;
} pointer_attributes;

// clang-format off
/// The functions that are entries of the back end: HIP's name, the entry, whether it is optional,
/// its parameters and their names.
#define ENTRIES(X)                                                                                 \
  X(hipModuleLoadData, load_module, false, (void **a, const void *b), (a, b))                      \
  X(hipModuleUnload, unload_module, true, (void *a), (a))                                          \
  X(hipModuleGetFunction, find_function, false, (void **a, void *b, const char *c), (a, b, c))     \
  X(hipModuleGetGlobal, find_global, true,                                                         \
    (char **a, size_t *b, void *c, const char *d), (a, b, c, d))                                   \
  X(hipMalloc, allocate, false, (char **a, size_t b), (a, b))                                      \
  X(hipFree, release, false, (char *a), (a))                                                       \
  X(hipMallocAsync, allocate_in_stream, true, (char **a, size_t b, void *c), (a, b, c))            \
  X(hipFreeAsync, release_in_stream, true, (char *a, void *b), (a, b))                             \
  X(hipHostMalloc, allocate_pinned, true, (char **a, size_t b, unsigned c), (a, b, c))             \
  X(hipHostRegister, register_host, true, (void *a, size_t b, unsigned c), (a, b, c))              \
  X(hipHostGetDevicePointer, map_host, true, (char **a, void *b, unsigned c), (a, b, c))           \
  X(hipMemGetInfo, measure_memory, true, (size_t *a, size_t *b), (a, b))                           \
  X(hipMemGetAddressRange, find_allocation, true, (char **a, size_t *b, const char *c), (a, b, c)) \
  X(hipMemcpyHtoDAsync, upload_in_stream, false,                                                   \
    (char *a, const void *b, size_t c, void *d), (a, b, c, d))                                     \
  X(hipMemcpyDtoHAsync, download_in_stream, false,                                                 \
    (void *a, const char *b, size_t c, void *d), (a, b, c, d))                                     \
  X(hipMemcpyDtoDAsync, copy_in_stream, true,                                                      \
    (char *a, const char *b, size_t c, void *d), (a, b, c, d))                                     \
  X(hipMemsetD8Async, fill_in_stream, true,                                                        \
    (char *a, unsigned char b, size_t c, void *d), (a, b, c, d))                                   \
  X(hipStreamCreateWithFlags, create_stream, true, (void **a, unsigned b), (a, b))                 \
  X(hipStreamSynchronize, synchronize, false, (void *a), (a))                                      \
  X(hipStreamWaitEvent, wait_for_event, true, (void *a, void *b, unsigned c), (a, b, c))           \
  X(hipStreamIsCapturing, is_capturing, true, (void *a, int *b), (a, b))                           \
  X(hipThreadExchangeStreamCaptureMode, exchange_capture_mode, true, (int *a), (a))                \
  X(hipEventCreateWithFlags, create_event, false, (void **a, unsigned b), (a, b))                  \
  X(hipEventRecord, record_event, false, (void *a, void *b), (a, b))                               \
  X(hipEventQuery, query_event, false, (void *a), (a))                                             \
  X(hipEventSynchronize, synchronize_event, true, (void *a), (a))

/// Those that only this file calls.
#define OTHERS(X)                                                                                  \
  X(hipRuntimeGetVersion, get_version, true, (int *a), (a))                                        \
  X(hipInit, init, false, (unsigned a), (a))                                                       \
  X(hipGetDeviceCount, count_devices, true, (int *a), (a))                                         \
  X(hipGetDevice, get_device, false, (int *a), (a))                                                \
  X(hipSetDevice, set_device, true, (int a), (a))                                                  \
  X(hipGetDeviceProperties, get_properties, false, (void *a, int b), (a, b))                       \
  X(hipDevicePrimaryCtxGetState, get_state, true, (int a, unsigned *b, int *c), (a, b, c))         \
  X(hipPointerGetAttributes, get_attributes, true, (pointer_attributes *a, const void *b), (a, b)) \
  X(hipModuleLaunchKernel, launch_kernel, false,                                                   \
    (void *a, unsigned b, unsigned c, unsigned d, unsigned e, unsigned f, unsigned g, unsigned h,  \
     void *i, void **j, void **k), (a, b, c, d, e, f, g, h, i, j, k))
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses,readability-identifier-naming)
#define DECLARE(name, entry, optional, parameters, arguments) int(*entry) parameters;
static struct {
  const char *(*get_error_string)(int error);
  int (*get_last_error)(void);
  ENTRIES(DECLARE)
  OTHERS(DECLARE)
} driver;

#define IMPORT(name, entry, optional, parameters, arguments) {#name, &driver.entry, optional},
static const gpuopt_import imports[] = {{"hipGetErrorString", &driver.get_error_string, false},
                                        {"hipGetLastError", &driver.get_last_error, true},
                                        OTHERS(IMPORT) ENTRIES(IMPORT)};

/// Since ROCm 7 a thread's last error outlasts later calls. Ours are handled or reported here, and
/// would make the program's next test of a launch fail. An error of its own stays if we have none.
static int withdraw(int error) {
  if (error && error != ERROR_NOT_READY && driver.get_last_error)
    driver.get_last_error();
  return error;
}

#define DEFINE(name, entry, optional, parameters, arguments)                                       \
  static int entry parameters { return withdraw(driver.entry arguments); }
ENTRIES(DEFINE)
OTHERS(DEFINE)

#define OFFER(name, entry, optional, parameters, arguments)                                        \
  gpuopt_hip.entry = driver.entry ? entry : NULL;
// NOLINTEND(bugprone-macro-parentheses,readability-identifier-naming)

static const char *describe(int error) { return driver.get_error_string(error); }

/// A device's number serves as the handle of its context.
static int get_context(void **handle) {
  int device = 0;
  int error = get_device(&device);
  *handle = (void *)(intptr_t)device;
  return error;
}

static int set_context(void *handle) { return set_device((int)(intptr_t)handle); }

static bool start(char problem[PROBLEM_BYTES]) {
  const char *const files[] = {HIP_FILES, NULL};
  if (!gpuopt_load_driver(files, imports, sizeof imports / sizeof *imports, problem))
    return false;
  ENTRIES(OFFER)
  gpuopt_hip.set_context = driver.set_device ? set_context : NULL;
  int version = 0;
  if (driver.get_version && get_version(&version) == 0 && version < HIP_OLDEST) {
    snprintf(problem, PROBLEM_BYTES, "HIP %d.%d is too old; " HIP_ADVICE, HIP_MAJOR(version),
             HIP_MINOR(version));
    return false;
  }
  int error = init(0);
  if (error)
    snprintf(problem, PROBLEM_BYTES, "HIP does not start (%s)", describe(error));
  return !error;
}

/// Every thread begins on device 0, so only that device's use tells that the program means it.
static int take_device(int rank) {
  static _Thread_local bool has_chosen;
  if (has_chosen || !driver.set_device || !driver.count_devices)
    return 0;
  int device = 0, count = 1, is_used = 0;
  unsigned flags;
  int error = get_device(&device);
  if (!error)
    error = count_devices(&count);
  if (!error && driver.get_state)
    error = get_state(0, &flags, &is_used);
  if (!error && device == 0 && !is_used && count > 1)
    error = set_device(rank % count);
  has_chosen = !error;
  return error;
}

static int enter(void *stream, uint64_t *context) {
  (void)stream;
  int device = 0;
  int error = get_device(&device);
  *context = (uint64_t)device;
  return error;
}

/// The layout of hipDeviceProp_t changes between versions, but it always begins with the product's
/// name and later holds the architecture's, as in `gfx90a:xnack-`.
static int chip(char name[CHIP_NAME_BYTES]) {
  enum { PRODUCT_NAME_BYTES = 256 };
  _Alignas(16) char properties[8192] = {0};
  int device = 0;
  int error = get_device(&device);
  if (!error)
    error = get_properties(properties, device);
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

// hipMemcpyHtoD and hipMemcpyDtoH invalidate every stream capture in the process, in any mode.
static int upload(char *device, const void *host, size_t bytes) {
  int error = upload_in_stream(device, host, bytes, NULL);
  return error ? error : synchronize(NULL);
}

static int download(void *host, const char *device, size_t bytes) {
  int error = download_in_stream(host, device, bytes, NULL);
  return error ? error : synchronize(NULL);
}

/// Looks in the code object first, since asking in vain would cost the program its last error.
static int find_coarse(void **function, void *module, const void *code, const char *kernel) {
  char name[strlen(kernel) + sizeof HIP_COARSE_SUFFIX + 1];
  name[0] = '\0';
  snprintf(name + 1, sizeof name - 1, "%s" HIP_COARSE_SUFFIX, kernel);
  bool exists = memmem(code, ((const Elf64_Ehdr *)code)->e_shoff, name, sizeof name);
  return exists ? find_function(function, module, name + 1) : 0;
}

/// Fine-grained memory has an address on the host, or the flags that it was allocated with.
static bool is_coarse(const void *memory, uint64_t context) {
  pointer_attributes found = {0};
  return driver.get_attributes && get_attributes(&found, memory) == 0 && found.on_device &&
         !found.on_host && !found.is_managed && found.flags == 0 && found.device == (int)context;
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
  return launch_kernel(step->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                       step->shared_bytes, call->stream, NULL, extra);
}

static const char *const targets[] = {"gfx900",  "gfx906",  "gfx908",  "gfx90a",  "gfx942",
                                      "gfx950",  "gfx1030", "gfx1031", "gfx1032", "gfx1100",
                                      "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151",
                                      "gfx1200", "gfx1201", NULL};

gpuopt_backend gpuopt_hip = {.kind = BACKEND_HIP,
                             .start = start,
                             .get_context = get_context,
                             .take_device = take_device,
                             .enter = enter,
                             .chip = chip,
                             .fit = fit,
                             .targets = targets,
                             .describe = describe,
                             .upload = upload,
                             .download = download,
                             .find_coarse = find_coarse,
                             .is_coarse = is_coarse,
                             .launch = launch};
