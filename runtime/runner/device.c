#include "device.h"

#include "../driver_files.h"
#include "plan.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int host_allocate(void **memory, size_t bytes) { return posix_memalign(memory, 256, bytes); }

static int host_copy(void *to, const void *from, size_t bytes) {
  memcpy(to, from, bytes);
  return 0;
}

static int host_synchronize(void *stream) {
  (void)stream;
  return 0;
}

static int host_create_event(void **event, unsigned flags) {
  (void)flags;
  return host_allocate(event, sizeof(struct timespec));
}

static int host_record(void *event, void *stream) {
  (void)stream;
  return clock_gettime(CLOCK_MONOTONIC, event);
}

static int host_elapsed_ms(float *ms, void *start, void *end) {
  const struct timespec *from = start, *to = end;
  *ms = (float)(to->tv_sec - from->tv_sec) * 1e3f + (float)(to->tv_nsec - from->tv_nsec) * 1e-6f;
  return 0;
}

static void *driver;
static bool is_hip;

static void *find(const char *cuda_name, const char *hip_name) {
  void *function = dlsym(driver, is_hip ? hip_name : cuda_name);
  if (!function)
    die("%s", dlerror());
  return function;
}

static void require(int status) {
  if (status)
    die("no usable GPU: the %s driver reports error %d", is_hip ? "HIP" : "CUDA", status);
}

static void open_gpu(struct device *device) {
  is_hip = strcmp(plan.platform, "amd") == 0;
  const char *const hip_files[] = {HIP_FILES, NULL}, *const cuda_files[] = {CUDA_FILES, NULL};
  for (const char *const *file = is_hip ? hip_files : cuda_files; *file && !driver; file++)
    driver = dlopen(*file, RTLD_NOW);
  if (!driver)
    die("no GPU driver: %s; --pack DIR writes a folder to run elsewhere", dlerror());

  int ordinal;
  require(((int (*)(unsigned))find("cuInit", "hipInit"))(0));
  require(((int (*)(int *, int))find("cuDeviceGet", "hipDeviceGet"))(&ordinal, 0));
  if (!is_hip) {
    void *context;
    require(((int (*)(void **, int))find("cuDevicePrimaryCtxRetain", ""))(&context, ordinal));
    require(((int (*)(void *))find("cuCtxSetCurrent", ""))(context));
  }
  int (*get_name)(char *, int, int) = find("cuDeviceGetName", "hipDeviceGetName");
  require(get_name(device->name, sizeof device->name, ordinal));
  int (*create_stream)(void **, unsigned) = find("cuStreamCreate", "hipStreamCreateWithFlags");
  require(create_stream(&device->stream, 0));

  device->allocate = find("cuMemAlloc_v2", "hipMalloc");
  device->upload = find("cuMemcpyHtoD_v2", "hipMemcpyHtoD");
  device->download = find("cuMemcpyDtoH_v2", "hipMemcpyDtoH");
  device->synchronize = find("cuStreamSynchronize", "hipStreamSynchronize");
  device->create_event = find("cuEventCreate", "hipEventCreateWithFlags");
  device->record = find("cuEventRecord", "hipEventRecord");
  device->elapsed_ms = find("cuEventElapsedTime", "hipEventElapsedTime");
}

const struct device *open_device(void) {
  static struct device device = {.name = "simulator",
                                 .allocate = host_allocate,
                                 .upload = host_copy,
                                 .download = host_copy,
                                 .synchronize = host_synchronize,
                                 .create_event = host_create_event,
                                 .record = host_record,
                                 .elapsed_ms = host_elapsed_ms};
  if (!driver && strcmp(plan.platform, "simulator") != 0)
    open_gpu(&device);
  return &device;
}
