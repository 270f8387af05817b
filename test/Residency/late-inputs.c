// A large input that only a later kernel reads travels while the earlier kernels run.
// RUN: %cc -O1 %s %on_mock -o %t && %t

#include "device.h"
#include "expect.h"
#include "regions.h"

enum { N = (1 << 20) + 5 };
static long small[3] = {7, 8, 9}, large[N], to[N + 3];

static void join(long amount) {
  for (long i = 0; i < N; i++)
    large[i] = i + amount;
  gpuopt_region_join(3, small, N, large, to);
}

static bool holds(long amount) {
  return to[2] == 9 && to[3] == amount + 1 && to[N / 2 + 3] == N / 2 + amount + 1 &&
         to[N + 2] == N + amount;
}

int main(void) {
  regions_stand_alone = 1;
  join(0);
  EXPECT(holds(0) && device.overtaking == sizeof large);

  // A copy that fails after the first launch leaves the output as it was.
  long launches = device.launches;
  for (long step = 1; device.launches == launches || last_status == 0; step++) {
    EXPECT(step < 20);
    launches = device.launches;
    device.failing_call = device.calls + step;
    to[0] = -1;
    join(0);
    EXPECT(last_status == 0 ? to[0] == 7 : to[0] == -1);
  }
  device.failing_call = 0;

  // The same goes for a region.
  regions_stand_alone = 0;
  {
    FRAME;
    join(5);
  }
  EXPECT(holds(5));
}
