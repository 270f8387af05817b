// Rows that are written in full only travel back, and the bytes between them are left alone.
// RUN: rm -rf %t && gpuopt build %s -DKERNEL --function boxes --quiet -o %t
// RUN: %cc %s -I%t %t/libboxes.a -lm -o %t/test
// RUN: env GPUOPT_STRICT=1 GPUOPT_TRACE=1 %t/test 2>&1 | grep copy | FileCheck %s

#ifndef KERNEL
#include "boxes.h"
#include "expect.h"

#include <string.h>

#define boxes reference
#endif

void boxes(int n, int step, int *inner, int *strided, int *triangle) {
  for (int z = 1; z < n - 1; z++)
    for (int y = 1; y < n - 1; y++)
      for (int x = 2; x < n; x++)
        inner[(z * n + y) * n + x] = -x;
  for (int i = 0; i < n; i++)
    strided[i * step] = -i;
  for (int y = 0; y < n; y++)
    for (int x = 0; x <= y; x++)
      triangle[y * n + x] = -y;
}

#ifndef KERNEL
#undef boxes

static void compare(int n, int step) {
  static int ours[3][1000], theirs[3][1000];
  for (int i = 0; i < 3000; i++)
    ours[i / 1000][i % 1000] = theirs[i / 1000][i % 1000] = i;
  boxes(n, step, ours[0], ours[1] + 500, ours[2]);
  reference(n, step, theirs[0], theirs[1] + 500, theirs[2]);
  EXPECT(memcmp(ours, theirs, sizeof ours) == 0);
}

int main(void) {
  // Only the triangle is no box.
  // CHECK-NOT: to-device
  // CHECK: copy triangle to-device 400
  // CHECK-NOT: to-device
  // CHECK-COUNT-3: to-host
  compare(10, 7);
  for (int n = 0; n < 6; n++)
    for (int step = -2; step < 3; step += step == -1 ? 2 : 1)
      compare(n, step);
}
#endif
