/* The library beside the CUDA runtime, and in contexts that come and go. */
#include "suite.h"

#include <sys/wait.h>

void runtime_context(void) {
  // The library comes first, and the runtime then finds its own context current.
  solve_on_host(100, 1);
  CUcontext first = current_context(), primary;
  CUDA(cudaSetDevice(0));
  CUDA(DRIVER(cuDevicePrimaryCtxRetain)(&primary, 0));
  EXPECT(first == primary && current_context() == primary);

  // The kernel is ordered between the runtime's own work in the stream.
  enum { N = 1 << 22 };
  int *x, *y, *result;
  cudaStream_t stream = create_stream();
  CUDA(cudaMallocHost((void **)&result, N * sizeof *result));
  CUDA(cudaMallocManaged((void **)&x, N * sizeof *x, cudaMemAttachGlobal));
  CUDA(cudaMallocAsync((void **)&y, N * sizeof *y, stream));
  CUDA(cudaMemsetAsync(x, 1, N * sizeof *x, stream));
  CUDA(cudaMemsetAsync(y, 2, N * sizeof *y, stream));
  ON_DEVICE(axpy, N, 3, x, y, stream);
  CUDA(cudaMemcpyAsync(result, y, N * sizeof *y, cudaMemcpyDeviceToHost, stream));
  wait_for(stream);
  for (int i = 0; i < N; i++)
    EXPECT(result[i] == 0x05050505);
  solve(2, stream);
  CUDA(cudaGetLastError());
}

/* A new context often gets the handle of the one before. */
void own_contexts(void) {
  solve(1, NULL);
  CUcontext primary = current_context();
  for (int round = 0; round < 3; round++) {
    CUcontext own = create_context();
    solve(round + 2, NULL);
    EXPECT(current_context() == own);
    CUDA(DRIVER(cuCtxDestroy)(own));
    solve(round + 5, NULL);
    EXPECT(current_context() == primary);
  }
}

static void expect_device(int expected) {
  int device;
  CUDA(cudaGetDevice(&device));
  EXPECT(device == expected);
}

static int count_devices(void) {
  int count;
  CUDA(cudaGetDeviceCount(&count));
  return count;
}

void current_device(void) {
  int count = count_devices();
  printf("%d device(s)%s\n", count, count < 2 ? ", so no change of device is tested" : "");
  for (int i = 2 * count - 1; i >= 0; i--) {
    CUDA(cudaSetDevice(i % count));
    solve(i, create_stream());
    expect_device(i % count);
  }
}

void device_reset(void) {
  int last = count_devices() - 1;
  CUDA(cudaSetDevice(last));
  for (int round = 0; round < 2; round++) {
    solve(round, NULL);
    // First the library is the one to wake the device, and then the runtime.
    CUDA(cudaDeviceReset());
    if (round == 1)
      CUDA(cudaFree(NULL));
    solve(round + 2, NULL);
    expect_device(last);
  }
}

static void in_child(bool has_gpu) {
  if (fork() == 0) {
    int x = 1, y = 2, status = axpy_host(1, 1, &x, &y);
    EXPECT(has_gpu
               ? status == GPUOPT_SUCCESS && y == 3
               : status == GPUOPT_ERROR_NO_DEVICE && y == 2 && strstr(axpy_last_error(), "fork"));
    _exit(0);
  }
  int status;
  EXPECT(wait(&status) > 0 && status == 0);
}

void after_fork(void) {
  int x = 1, y = 2;
  in_child(true);
  ON_HOST(axpy, 1, 1, &x, &y);
  in_child(false);
  ON_HOST(axpy, 1, 1, &x, &y);
  EXPECT(y == 4);
}
