// Large arrays travel through pinned memory, and only what the kernels write is stored.
// RUN: %cc -O1 %s %on_mock -o %t && %t

#include "device.h"
#include "expect.h"
#include "regions.h"

enum { PITCH = 1024, ROWS = 801, N = PITCH * ROWS, WIDTH = 500 };

static long *a, *b;

static void fill(void) {
  for (long i = 0; i < N; i++)
    a[i] = i, b[i] = -1;
  device.uploaded = device.downloaded = device.pinned_copies = 0;
}

/* The second half of a row is a page of its own. */
static void protect_gap(int protection) {
  if (sysconf(_SC_PAGESIZE) == 4096)
    EXPECT(mprotect(b + 300 * PITCH + PITCH / 2, 4096, protection) == 0);
}

int main(void) {
  a = aligned_alloc(4096, N * sizeof *a), b = aligned_alloc(4096, N * sizeof *b);
  regions_stand_alone = 1;
  fill();
  add(N - 3, a + 1, 5, b + 2);
  EXPECT(device.pinned_copies > 4 && device.uploaded == device.downloaded);
  for (long i = 0; i < N; i++)
    EXPECT(b[i] == (i < 2 || i == N - 1 ? -1 : i + 4));

  // Rows that are written in full go one way.
  fill(), protect_gap(PROT_READ);
  box(ROWS, WIDTH, PITCH, b);
  EXPECT(device.uploaded == 0 && device.downloaded <= N * 8 && device.pinned_copies > 0);
  for (long i = 0; i < N; i++)
    EXPECT(b[i] == (i % PITCH < WIDTH ? i / PITCH + i % PITCH : -1));

  // So it is where the rows are not known, with the snapshot on either side, and for kept memory.
  for (int way = 0; way < 3; way++) {
    protect_gap(PROT_READ | PROT_WRITE), fill(), protect_gap(PROT_READ);
    device.capacity = way == 1 ? N * 12 : N * 64;
    EXPECT(way != 2 || gpuopt_keep(b, N * sizeof *b) == 0);
    bump(ROWS, PITCH, b);
    EXPECT(last_status == 0 && gpuopt_release(b) == 0);
    for (long i = 0; i < N; i++)
      EXPECT(b[i] == (i % PITCH ? -1 : 1));
  }

  // Whichever step fails, the call either says so or is right.
  protect_gap(PROT_READ | PROT_WRITE);
  for (long step = 1; step == 1 || device.failed; step += 7) {
    fill();
    device.failed = NULL, device.failing_call = device.calls + step;
    add(N, a, 0, b);
    for (long i = 0; i < N && last_status == 0; i += 1000)
      EXPECT(b[i] == i);
  }
}
