/* Many calls: at once, and one after another. `mix` comes from a static library, and `axpy` from a
 * shared one. */
#include "suite.h"

#include <malloc.h>
#include <pthread.h>

enum { THREADS = SCALED(16, 4), STREAMS = 4, ROUNDS = SCALED(10, 3) };

/* Each stream has other weights, and all take turns in the one constant bank. */
static void *work(void *number) {
  int seed = 100 * (int)(long)number;
  // The library's first call in this thread finds no context.
  solve_on_host(MOST_MIXED, seed);
  void *streams[STREAMS] = {NULL, SCALED(cudaStreamPerThread, NULL), create_stream(),
                            create_stream()};
  for (int round = 0; round < ROUNDS; round++) {
    problem *problems[STREAMS];
    for (int s = 0; s < STREAMS; s++, seed++)
      problems[s] = create_problem(1 + seed * 7919 % MOST_MIXED, seed);
    for (int repeat = 0; repeat < SCALED(20, 2); repeat++)
      for (int s = 0; s < STREAMS; s++)
        start_problem(problems[s], streams[s]);
    int x = seed, y = 1;
    axpy(1, 2, &x, &y);
    EXPECT(y == 2 * seed + 1);
    for (int s = 0; s < STREAMS; s++)
      finish_problem(problems[s], streams[s]);
  }
  return NULL;
}

void threads_and_streams(void) {
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++)
    EXPECT(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
  for (int i = 0; i < THREADS; i++)
    EXPECT(pthread_join(threads[i], NULL) == 0);
}

static long host_bytes_in_use(void) {
  struct mallinfo2 heap = mallinfo2();
  return (long)(heap.uordblks + heap.hblkhd);
}

void no_leak(void) {
  enum { WARM_UP = 3000, CALLS = 100000 };
  problem *p = create_problem(SCALED(1000, 3), 1);
  void *stream = create_stream();
  int x = 1, y = 0;
  // A small allocation keeps the driver from unmapping the page of the copies after each call.
  device_copy(&x, sizeof x);
  long host = 0, device = 0;
  for (int i = 0; i < WARM_UP + CALLS; i++) {
    if (i == WARM_UP)
      host = host_bytes_in_use(), device = (long)device_bytes_in_use();
    ON_HOST(axpy, 1, 1, &x, &y);
    if (i % SCALED(1, 200) == 0)
      start_problem(p, stream);
    if (i % SCALED(100, 500) == 0)
      solve_on_host(SCALED(1000, 3), i);
  }
  wait_for(stream);
  host = host_bytes_in_use() - host, device = (long)device_bytes_in_use() - device;
  printf("after %d calls: %ld more bytes on the host, %ld on the device\n", CALLS, host, device);
  // The smallest leak in each call would take 3 MB of the host, or 25 MB of the device.
  EXPECT(y == WARM_UP + CALLS && host < SCALED(1 << 20, 1 << 14) && device < 8 << 20);
  finish_problem(p, stream);
}
