// launch KERNEL BLOCKS THREADS_X THREADS_Y [unknown|overlap|unaligned]
//
// Runs a kernel of two arrays of 256 integers, `in` = 1, 2, 3, ... and `out` = 0, and prints `out`.
#include "simulator/simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const gpuopt_sim_module gpuopt_kernels;

enum { COUNT = 256, BYTES = COUNT * sizeof(int) };

int main(int argc, char **argv) {
  const char *mode = argc > 5 ? argv[5] : "";
  int *in = gpuopt_sim_allocate(2 * BYTES), *out = gpuopt_sim_allocate(2 * BYTES);
  for (int i = 0; i < COUNT; ++i)
    in[i] = i + 1, out[i] = 0;
  if (strcmp(mode, "overlap") == 0)
    out = in + 1;
  if (strcmp(mode, "unaligned") == 0)
    ++in;

  gpuopt_sim_range ranges[] = {{in, 0, BYTES, "in"}, {out, 0, BYTES, "out"}};
  uint32_t grid[] = {atoi(argv[2]), 1, 1}, block[] = {atoi(argv[3]), atoi(argv[4]), 1};
  const char *problem =
      gpuopt_sim_launch(gpuopt_sim_find(&gpuopt_kernels, argv[1]), grid, block,
                        (void *[]){&in, &out}, ranges, strcmp(mode, "unknown") == 0 ? 0 : 2);
  if (problem) {
    puts(problem);
    return 1;
  }
  for (int i = 0; i < COUNT; ++i)
    printf("%d: %d\n", i, out[i]);
}
