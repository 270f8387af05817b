// Only the bytes that the function touches are copied, and only those it writes are stored.
// RUN: %window sim > %t.mlir && gpuopt build %t.mlir -o %t
// RUN: %cc %s -I%t %t/libwindow.a -lm -o %t/test
// RUN: env GPUOPT_STRICT=1 GPUOPT_TRACE=1 %t/test 2>&1 | FileCheck %s --match-full-lines

#include "expect.h"
#include "window.h"

int main(void) {
  const int page = PAGE_INTS;
  int *a = fenced(1), *b = fenced(1);

  // CHECK: gpuopt: copy a to-device 12
  // CHECK-NEXT: gpuopt: launch window_gpu grid=3,1,1 block=1,1,1
  // CHECK-NEXT: gpuopt: copy b to-host 12
  window(-3, 0, 1, a + page, b + page);
  EXPECT(b[page - 4] == page - 4 && b[page - 3] == page - 2 && b[page - 1] == page);

  // Both pointers lie in the page before their arrays.
  // CHECK: gpuopt: launch window_gpu grid=2,1,1 block=1,1,1
  window(5, 7, 1, a - 5, b - 5);
  EXPECT(b[0] == 1 && b[1] == 2 && b[2] == 2);

  // The page between the two written elements cannot be written.
  // CHECK: gpuopt: launch window_gpu grid=2,1,1 block=1,1,1
  int *gappy = fenced(3);
  EXPECT(mprotect(gappy + page, page * sizeof(int), PROT_READ) == 0);
  window(0, 2, 2 * page, a + 70, gappy);
  for (int i = 0; i < 3 * page; i++)
    EXPECT(gappy[i] == (i == 0 ? 71 : i == 2 * page ? 72 : i));

  // Neighbours do not overlap.
  // CHECK: gpuopt: launch window_gpu grid=4,1,1 block=1,1,1
  window(0, 4, 1, a, a + 4);
  EXPECT(a[3] == 3 && a[4] == 1 && a[7] == 4 && a[8] == 8);

  // CHECK-NEXT: gpuopt: copy b to-host 16
  // CHECK-NOT: gpuopt
  window(0, 0, 1, NULL, NULL);
  window(0, -5, 1, NULL, NULL);
}
