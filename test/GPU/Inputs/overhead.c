/* The host's time in axpy_device, against cuLaunchKernel of an empty kernel with like parameters.
 */
#include "suite.h"

#include <time.h>

/* A batch fits in the stream's queue, so no call waits for the GPU. */
enum { BATCH = 200, BATCHES = 301, MOST_EXTRA_NS = 2000 };

static const char empty_kernel[] =
    ".version 6.3\n.target sm_75\n.address_size 64\n"
    ".entry empty(.param .u32 n, .param .u32 a, .param .u64 x, .param .u64 y) { ret; }\n";

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static int median(int times[BATCHES]) {
  qsort(times, BATCHES, sizeof *times, by_value);
  return times[BATCHES / 2];
}

void overhead(void) {
  int n = 128, a = 1, zeros[128] = {0};
  int *x = device_copy(zeros, sizeof zeros), *y = device_copy(zeros, sizeof zeros);
  void *stream = create_stream(), *arguments[] = {&n, &a, &x, &y};
  CUmodule module;
  CUfunction function;
  CUDA(DRIVER(cuModuleLoadData)(&module, empty_kernel));
  CUDA(DRIVER(cuModuleGetFunction)(&function, module, "empty"));
  __typeof__(&cuLaunchKernel) launch = DRIVER(cuLaunchKernel);

  int bare[BATCHES], ours[BATCHES];
  for (int batch = 0; batch < BATCHES; batch++) {
    for (int is_bare = 0; is_bare < 2; is_bare++) {
      wait_for(stream);
      long start = now_ns();
      for (int i = 0; i < BATCH; i++)
        EXPECT(is_bare ? !launch(function, 1, 1, 1, 32, 1, 1, 0, stream, arguments, NULL)
                       : !axpy_device(n, a, x, y, stream));
      (is_bare ? bare : ours)[batch] = (int)((now_ns() - start) / BATCH);
    }
  }
  wait_for(stream);
  printf("a bare launch takes %d ns, and axpy_device %d ns\n", median(bare), median(ours));
  EXPECT(median(ours) - median(bare) <= MOST_EXTRA_NS);
}
