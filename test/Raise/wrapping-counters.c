// With -fwrapv, a signed counter may wrap around too.

// RUN: mkdir -p %t
// RUN: echo '[{"directory": "%t", "file": "%s", "arguments": ["cc", "-fwrapv", "-c", "%s"]}]' \
// RUN:   > %t/compile_commands.json
// RUN: python3 %S/Inputs/calls.py %s %t -p %t

#include <limits.h>

// ON DEVICE: (40, 3, 2) (-5, 1, 0)
// FALLS BACK: (40, INT_MAX, 2) (40, -0x40000001, 2) (40, 3, INT_MAX)
void wraps(int n, int step, int ahead, const long *x, long *y) {
  for (int i = 0; i < 4; i++) {
    long s = 0;
    for (int j = i; j < n; j += step)
      s += j;
    for (int j = i; j + ahead < n; j++)
      s += x[8 + (j & 7)];
    y[i] = s;
  }
}
