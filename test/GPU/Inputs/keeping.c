/* Memory that stays on the device between calls, and copies that take several threads. `axpy` and
 * `number` come from two libraries. */
#include "number.h"
#include "suite.h"

#include <pthread.h>

enum { N = SCALED(3 << 20, 3000), THREADS = 4, SHARE = N / THREADS, ROUNDS = SCALED(50, 3) };
static int x[N], y[N];

static void fill(void) {
  for (int i = 0; i < N; i++)
    x[i] = i % 1000, y[i] = 5;
}

/* Each thread has its own part of one block, and reads the first element of that. */
static void *work(void *number) {
  long first = SHARE * (long)number;
  for (int round = 1; round <= ROUNDS; round++) {
    axpy(SHARE, 1, x + first, y + first);
    EXPECT(gpuopt_to_host(y + first + 1, sizeof *y) == 0);
    EXPECT(y[first + 1] == 5 + round * x[first + 1]);
  }
  return NULL;
}

void kept_memory(void) {
  fill();
  // The last calls use more of `y` than is kept.
  EXPECT(gpuopt_keep(x, sizeof x) == 0 && gpuopt_keep(y, sizeof y - 400) == 0);
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++)
    EXPECT(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
  for (int i = 0; i < THREADS; i++)
    EXPECT(pthread_join(threads[i], NULL) == 0);
  number(1, 1, N, (void *)y);
  EXPECT(y[N / 2] == 5 && y[N - 1] == 5 + ROUNDS * x[N - 1] + N);

  int *on_device = gpuopt_device_address(y + 2), cell;
  EXPECT(on_device && !gpuopt_device_address(&cell));
  device_read(&cell, on_device, sizeof cell);
  EXPECT(cell == 5 + ROUNDS * 2 + 3);
  y[2] = 0;
  EXPECT(gpuopt_to_device(y + 2, sizeof *y) == 0);
  ON_DEVICE(axpy, 1, 7, gpuopt_device_address(x + 2), on_device, NULL);
  wait_for(NULL);
  EXPECT(gpuopt_release(x) == 0 && gpuopt_release(y) == 0 && !gpuopt_device_address(y));
  for (int i = 0; i < N; i++)
    EXPECT(y[i] == (i == 2 ? 14 : 5 + ROUNDS * x[i] + i + 1));
}

void large_copies(void) {
  for (int n = N; n > 0; n = n / 3 - 1) {
    fill();
    axpy(n - 1, 2, x + 1, y);
    for (int i = 0; i < N; i++)
      EXPECT(y[i] == (i < n - 1 ? 5 + 2 * x[i + 1] : 5));
  }
}

#ifndef SIMULATED
static void *fetch(void *unused) {
  EXPECT(gpuopt_to_host(y, sizeof y) == 0 && !current_context());
  return unused;
}

/* Kept memory follows the calls from context to context, and is fetched from any thread. */
void kept_in_contexts(void) {
  fill();
  EXPECT(gpuopt_keep(y, sizeof y) == 0);
  axpy(N, 1, x, y);
  CUcontext other = create_context();
  axpy(N, 1, x, y);
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, fetch, NULL) == 0 && pthread_join(thread, NULL) == 0);
  EXPECT(y[N - 1] == 5 + 2 * x[N - 1] && current_context() == other);

  // What only the device has ends with its context, and the program is told.
  CUDA(DRIVER(cuCtxPopCurrent)(&other));
  axpy(N, 1, x, y);
  CUDA(cudaDeviceReset());
  EXPECT(gpuopt_release(y) == GPUOPT_ERROR_DEVICE);
  axpy(N, 1, x, y);
  EXPECT(y[N - 1] == 5 + 3 * x[N - 1]);
}
#endif
