/* Time loops, whose launches the runtime turns into graphs. */
#include "suite.h"

#include "march.h"

enum { N = 300, CALLS = 4 };

void reference_march(int steps, int n, unsigned *a, unsigned *b);

static void march_and_compare(int steps, void *stream) {
  unsigned expected[2][N] = {0}, found[2][N] = {0};
  unsigned *device = device_copy(found, sizeof found);
  for (int call = 0; call < CALLS; call++) {
    reference_march(steps, N, expected[0], expected[1]);
    ON_DEVICE(march, steps, N, device, device + N, stream);
  }
  wait_for(stream);
  device_read(found, device, sizeof found);
  device_free(device);
  reference_march(steps, N, expected[0], expected[1]);
  ON_HOST(march, steps, N, found[0], found[1]);
  EXPECT(memcmp(found, expected, sizeof found) == 0);
}

void launch_chains(void) {
  void *stream = create_stream();
  // The last makes more batches than are remembered, while their graphs still run.
  const int steps[] = {4, 5, 7, 34, 35, SCALED(1000, 70), SCALED(5000, 1)};
  for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
    march_and_compare(steps[i], stream);
    march_and_compare(steps[i], NULL);
  }
}
