/* Times stencil7 as a program sees it, with arrays from malloc: run [SIZE]... */
#include "stencil7.h"

#include <cuda_runtime_api.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__typeof__(stencil7) stencil7_in_c;

static int n;
static size_t bytes;
static double *in, *out, *expected, *on_device;

static void require(int holds, const char *what) {
  if (holds)
    return;
  fprintf(stderr, "error: %s\n", what);
  exit(1);
}

static void run_c(void) { stencil7_in_c(n, n, n, 0.4, 0.1, in, expected); }
static void run_gpuopt(void) { stencil7(n, n, n, 0.4, 0.1, in, out); }
static void run_copies(void) {
  require(cudaMemcpy(on_device, in, bytes, cudaMemcpyHostToDevice) == cudaSuccess &&
              cudaMemcpy(out, on_device, bytes, cudaMemcpyDeviceToHost) == cudaSuccess,
          "a copy failed");
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median of the calls after the first. */
static double time_of(void (*run)(void)) {
  enum { LEAST_CALLS = 5, MOST_CALLS = 201, BUDGET_MS = 300 };
  double times[MOST_CALLS], spent = 0;
  int calls = 0;
  for (run(); calls < LEAST_CALLS || (calls < MOST_CALLS && spent < BUDGET_MS); calls++) {
    double start = milliseconds();
    run();
    spent += times[calls] = milliseconds() - start;
  }
  qsort(times, calls, sizeof *times, compare);
  return times[calls / 2];
}

static void report(const char *variant, double time, double copies) {
  printf("stencil7_%-4d %-16s %10.3f ms %7.3f x the copies\n", n, variant, time, time / copies);
}

static void clear(double *grid) {
  for (size_t i = 0; i < bytes / sizeof *grid; i++)
    grid[i] = -1;
}

static void check(void) {
  for (size_t i = 0; i < bytes / sizeof *out; i++)
    require(fabs(out[i] - expected[i]) < 1e-12, "the result differs from the C's");
}

static void measure(void) {
  bytes = sizeof(double) * n * n * n;
  in = malloc(bytes), out = malloc(bytes), expected = malloc(bytes);
  require(in && out && expected && cudaMalloc((void **)&on_device, bytes) == cudaSuccess,
          "no memory, or no GPU");
  for (size_t i = 0; i < bytes / sizeof *in; i++)
    in[i] = (double)(i * 2654435761U % 1009) / 1009;
  clear(expected);
  double copies = time_of(run_copies);
  report("pageable_copies", copies, copies);
  report("one_core", time_of(run_c), copies);
  clear(out);
  report("gpuopt", time_of(run_gpuopt), copies);
  check();
  clear(out);
  require(gpuopt_keep(in, bytes) == 0 && gpuopt_keep(out, bytes) == 0, stencil7_last_error());
  report("gpuopt_kept", time_of(run_gpuopt), copies);
  require(gpuopt_release(in) == 0 && gpuopt_release(out) == 0, stencil7_last_error());
  check();
  free(in), free(out), free(expected), cudaFree(on_device);
}

int main(int argc, char **argv) {
  char *usual[] = {"", "64", "128", "256", "512", NULL};
  for (char **size = (argc > 1 ? argv : usual) + 1; *size; size++) {
    n = (int)strtol(*size, NULL, 10);
    require(n > 0 && n <= 2048, "a size must be from 1 to 2048");
    measure();
  }
}
