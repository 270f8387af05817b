// A false assumption runs the original C, or is an error that leaves the arrays alone.
// RUN: %window sim > %t.mlir && gpuopt build %t.mlir -o %t
// RUN: %cc %s -I%t %t/libwindow.a -lm -o %t/test
// RUN: env GPUOPT_TRACE=1 %t/test fallback 2>&1 | FileCheck %s --check-prefix=FALLBACK
// RUN: env GPUOPT_STRICT=1 not --crash %t/test error 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=ERROR,STRICT

// Without a source there is nothing to fall back to.
// RUN: %window sim --no-source > %t.bare.mlir && gpuopt build %t.bare.mlir -o %t
// RUN: %cc %s -I%t %t/libwindow.a -lm -o %t/test
// RUN: not --crash %t/test error 2>&1 | FileCheck %s --check-prefixes=ERROR,BARE

// FALLBACK: gpuopt: warning: window: 'b' is written and overlaps 'a'; running the original C
// FALLBACK-NOT: gpuopt:

// ERROR: device: 'b' is written and overlaps 'a'{{$}}
// STRICT: host: the assumption `step > 0` does not hold, and GPUOPT_STRICT forbids
// BARE: host: the assumption `step > 0` does not hold, and there is no C to run instead
// ERROR: gpuopt: error: window: 'b' is written and overlaps 'a'

#include "expect.h"
#include "window.h"

#include <fenv.h>
#include <pthread.h>
#include <string.h>

static void *expect_no_error(void *unused) {
  EXPECT(strcmp(window_last_error(), "") == 0);
  return unused;
}

int main(int argc, char **argv) {
  int x[4] = {10, 0, 0, 0}, y[4] = {0};
  if (argc > 1 && strcmp(argv[1], "fallback") == 0) {
    window(0, 3, 1, x, x + 1);
    EXPECT(x[3] == 13);
    EXPECT(window_host(0, 4, -1, x, y + 3) == 0 && y[3] == 11 && y[0] == 14);
    return 0;
  }
  EXPECT(window_device(0, 3, 1, x, x + 1, NULL) == GPUOPT_ERROR_ASSUMPTION);
  fprintf(stderr, "device: %s\n", window_last_error());
  EXPECT(window_host(0, 4, -1, x, y + 3) == GPUOPT_ERROR_ASSUMPTION);
  fprintf(stderr, "host: %s\n", window_last_error());
  fesetround(FE_TOWARDZERO);
  EXPECT(window_host(0, 4, 1, x, y) == GPUOPT_ERROR_ASSUMPTION);
  EXPECT(strstr(window_last_error(), "does not round to nearest"));
  fesetround(FE_TONEAREST);
  EXPECT(x[1] == 0 && y[3] == 0);
  pthread_t other;
  EXPECT(pthread_create(&other, NULL, expect_no_error, NULL) == 0 && !pthread_join(other, NULL));
  window(0, 3, 1, x, x + 1);
}
