/* Each failure gives a clear error, leaves the arrays alone, and lets a later call succeed. */
#include "foreign.h"
#include "suite.h"

enum { N = 16 << 20 };
static int x[N], y[N];

static void expect_error(int status, int expected, const char *text, const char *cause) {
  printf("status %d: %s\n", status, text);
  EXPECT(status == expected && strstr(text, cause));
}

static void fill(int n) {
  for (int i = 0; i < n; i++)
    x[i] = i, y[i] = 5;
}

static void expect_y(int n, int factor) {
  for (int i = 0; i < n; i++)
    EXPECT(y[i] == 5 + factor * i);
}

static void fails(int n, int expected, const char *cause) {
  fill(n);
  int status = axpy_host(n, 2, x, y);
  expect_error(status, expected, axpy_last_error(), cause);
  expect_y(n, 0);
}

static void succeeds(int n) {
  fill(n);
  ON_HOST(axpy, n, 2, x, y);
  expect_y(n, 2);
}

void out_of_memory(void) {
  succeeds(10);
  exhaust_memory();
  fails(N, GPUOPT_ERROR_OUT_OF_MEMORY, "cannot allocate device memory for 'x': out of memory");
  release_memory();
  succeeds(SCALED(N, 1000));
}

/* `foreign` is built for a chip that this machine does not have. */
void no_matching_chip(void) {
  int cell = 5;
  int status = foreign_host(1, &cell);
  expect_error(status, GPUOPT_ERROR_NO_DEVICE, foreign_last_error(),
               SCALED("--target sm_", "gfx900"));
  EXPECT(cell == 5 && *axpy_last_error() == '\0');
  succeeds(10);
}

#ifndef SIMULATED
/* `run` puts the folder EMPTY_DRIVER first on the library path, with an empty libcuda.so.1. */
void no_driver(void) {
  fails(10, GPUOPT_ERROR_NO_DEVICE, "its driver cannot be loaded");
  EXPECT(chdir(getenv("EMPTY_DRIVER")) == 0 && unlink("libcuda.so.1") == 0);
  succeeds(10);
}

/* A kernel cannot be launched in another context's stream. */
void failed_launch(void) {
  CUstream foreign_stream;
  create_context();
  CUDA(DRIVER(cuStreamCreate)(&foreign_stream, CU_STREAM_NON_BLOCKING));
  CUDA(DRIVER(cuCtxPopCurrent)(&(CUcontext){0}));

  fill(10);
  int *device_x = device_copy(x, 10 * sizeof *x), *device_y = device_copy(y, 10 * sizeof *y);
  int status = axpy_device(10, 2, device_x, device_y, foreign_stream);
  expect_error(status, GPUOPT_ERROR_DEVICE, axpy_last_error(), "cannot launch 'axpy_gpu': ");
  device_read(y, device_y, 10 * sizeof *y);
  expect_y(10, 0);

  ON_DEVICE(axpy, 10, 2, device_x, device_y, NULL);
  device_read(y, device_y, 10 * sizeof *y);
  expect_y(10, 2);
}

/* After a fault the driver need not work again, even when it has been reset. */
void kernel_fault(void) {
  succeeds(10);
  ON_DEVICE(axpy, 10, 2, (int *)4096, (int *)8192, NULL);
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  fill(10);
  EXPECT(axpy_host(10, 2, x, y) != GPUOPT_SUCCESS);
  printf("%s\n", axpy_last_error());
  EXPECT(strstr(axpy_last_error(), "illegal memory access"));
  expect_y(10, 0);

  if (cudaDeviceReset() == cudaSuccess && cudaFree(NULL) == cudaSuccess)
    succeeds(10);
  else
    printf("this driver does not recover from a fault\n");
}
#endif
