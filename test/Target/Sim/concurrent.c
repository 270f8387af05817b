// Launches from several threads of the host do not disturb one another.
//
// RUN: sed s/WARP/32/ %inputs/threads.mlir | %lower=sim \
// RUN:   | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator %s %t.o -o %t && %t
#include "simulator/simulator.h"

#include <threads.h>

extern const gpuopt_sim_module gpuopt_kernels;

enum { HOST_THREADS = 4, BLOCKS = 64, BLOCK = 128, COUNT = BLOCKS * BLOCK };

static int numbers[COUNT];

static int run(void *result) {
  int *in = numbers, *out = result;
  if (gpuopt_sim_launch(gpuopt_sim_find(&gpuopt_kernels, "reverse"), (uint32_t[]){BLOCKS, 1, 1},
                        (uint32_t[]){BLOCK, 1, 1}, (void *[]){&in, &out}, NULL, 0))
    return 1;
  for (int i = 0; i < COUNT; ++i)
    if (out[i] != (i ^ (BLOCK - 1)))
      return 1;
  return 0;
}

int main(void) {
  static int results[HOST_THREADS][COUNT];
  for (int i = 0; i < COUNT; ++i)
    numbers[i] = i;
  thrd_t threads[HOST_THREADS];
  for (int i = 0; i < HOST_THREADS; ++i)
    if (thrd_create(&threads[i], run, results[i]) != thrd_success)
      return 1;
  int failures = 0;
  for (int i = 0; i < HOST_THREADS; ++i) {
    int failed = 1;
    thrd_join(threads[i], &failed);
    failures += failed;
  }
  return failures;
}
