/* A stand-in for libamdhip64.so. HIP's header gives it the real signatures and constants. It finds
 * the kernel's arguments at the offsets in MOCK_LAYOUT, which the test reads from the code object.
 */
#include "mock_device.h"

#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

#include "backend.h"

#pragma clang diagnostic ignored "-Wunused-parameter"

_Static_assert(hipErrorOutOfMemory == (int)DRIVER_OUT_OF_MEMORY, "");
_Static_assert(hipEventDisableTiming == DRIVER_EVENT_WITHOUT_TIMING, "");
_Static_assert(hipStreamCaptureModeRelaxed == (int)DRIVER_CAPTURE_RELAXED, "");
_Static_assert(hipStreamCaptureStatusNone == 0, "");

hipError_t hipInit(unsigned flags) {
  EXPECT(hipStreamPerThread == (hipStream_t)DRIVER_STREAM_PER_THREAD);
  return fails("init") ? hipErrorNoDevice : hipSuccess;
}
const char *hipGetErrorString(hipError_t error) { return "mock failure"; }
hipError_t hipGetDevice(int *device) { return *device = 0, hipSuccess; }
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  memset(properties, 0, sizeof *properties);
  strcpy(properties->name, "a product that is no gfx000");
  snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s:sramecc+:xnack-",
           getenv("MOCK_CHIP"));
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *code) {
  enum { ELF_FLAGS_OFFSET = 48 };
  printf("machine %#x\n", ((const unsigned char *)code)[ELF_FLAGS_OFFSET]);
  return *module = (hipModule_t)1, mock_load(code);
}
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  EXPECT(strcmp(name, "window_0") == 0);
  return *function = (hipFunction_t)1, hipSuccess;
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void **arguments, void **extra) {
  EXPECT(!arguments && extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER &&
         extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == HIP_LAUNCH_PARAM_END);
  FILE *layout = fopen(getenv("MOCK_LAYOUT"), "r");
  char *at[4];
  size_t offset = 0, bytes = 0;
  for (int i = 0; i < 4; i++) {
    EXPECT(fscanf(layout, " .offset: %zu .size: %zu", &offset, &bytes) == 2);
    at[i] = (char *)extra[1] + offset;
  }
  fclose(layout);
  EXPECT(*(size_t *)extra[3] == offset + bytes);
  return mock_launch(grid_x, shared_bytes, stream, *(int *)at[0], *(int **)at[1], *(int *)at[2],
                     *(int **)at[3]);
}

hipError_t hipMalloc(void **memory, size_t bytes) { return mock_allocate(memory, bytes); }
hipError_t hipFree(void *memory) { return mock_free(memory); }
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, void *from, size_t bytes) {
  return mock_copy("upload", to, from, bytes);
}
hipError_t hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t bytes) {
  return mock_copy("download", to, from, bytes);
}
hipError_t hipStreamSynchronize(hipStream_t stream) {
  printf("synchronize\n");
  return fails("synchronize");
}
hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  return *event = (hipEvent_t)1, hipSuccess;
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { return hipSuccess; }
hipError_t hipEventQuery(hipEvent_t event) { return hipSuccess; }
