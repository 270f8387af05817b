/* Device memory and streams: the CUDA runtime's, or the host's for the simulator. */
#include "suite.h"

#ifdef SIMULATED
#include <sys/resource.h>

void *device_copy(const void *host, size_t bytes) {
  void *memory;
  EXPECT(posix_memalign(&memory, 256, bytes) == 0);
  return memcpy(memory, host, bytes);
}
void device_read(void *host, const void *device, size_t bytes) { memcpy(host, device, bytes); }
void device_free(void *memory) { free(memory); }
void *create_stream(void) { return NULL; }
void wait_for(void *stream) { (void)stream; }
size_t device_bytes_in_use(void) { return 0; }

static struct rlimit old_limit;

void exhaust_memory(void) {
  EXPECT(getrlimit(RLIMIT_AS, &old_limit) == 0);
  EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){0, old_limit.rlim_max}) == 0);
}
void release_memory(void) { EXPECT(setrlimit(RLIMIT_AS, &old_limit) == 0); }

#else
#include <dlfcn.h>

void expect_success(int error, const char *call, const char *file, int line) {
  if (error)
    fprintf(stderr, "%s:%d: %s: error %d\n", file, line, call, error), exit(1);
}

void *find_in_driver(const char *name) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  EXPECT(driver && dlsym(driver, name));
  return dlsym(driver, name);
}

CUcontext current_context(void) {
  CUcontext context;
  CUDA(DRIVER(cuCtxGetCurrent)(&context));
  return context;
}

CUcontext create_context(void) {
  // This version has the same parameters in every toolkit.
  CUresult (*create)(CUcontext *, unsigned, CUdevice) = find_in_driver("cuCtxCreate_v2");
  CUcontext context;
  CUdevice device;
  CUDA(DRIVER(cuInit)(0));
  CUDA(DRIVER(cuDeviceGet)(&device, 0));
  CUDA(create(&context, 0, device));
  return context;
}

void *device_copy(const void *host, size_t bytes) {
  void *memory;
  CUDA(cudaMalloc(&memory, bytes));
  CUDA(cudaMemcpy(memory, host, bytes, cudaMemcpyHostToDevice));
  // The copy is only staged so far, and the suite's streams do not wait for the default one.
  wait_for(NULL);
  return memory;
}
void device_read(void *host, const void *device, size_t bytes) {
  CUDA(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
}
void device_free(void *memory) { CUDA(cudaFree(memory)); }
void *create_stream(void) {
  cudaStream_t stream;
  CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}
void wait_for(void *stream) { CUDA(cudaStreamSynchronize(stream)); }
size_t device_bytes_in_use(void) {
  size_t available, total;
  CUDA(cudaMemGetInfo(&available, &total));
  return total - available;
}

static void *hoard[256];
static size_t hoarded;

void exhaust_memory(void) {
  for (size_t bytes = 1UL << 36; bytes >= 1 << 22; bytes /= 2)
    while (hoarded < sizeof hoard / sizeof *hoard && cudaMalloc(&hoard[hoarded], bytes) == 0)
      hoarded++;
  EXPECT(cudaGetLastError() == cudaErrorMemoryAllocation);
}
void release_memory(void) {
  while (hoarded)
    device_free(hoard[--hoarded]);
}
#endif
