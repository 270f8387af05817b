// The simulator stops a fetch that leaves its row, which a GPU would answer quietly.
// RUN: gpuopt build %S/Inputs/lookup.lua --target sim -o %t
// RUN: clang %s -I%t %t/liblookup.a -lm -o %t/test
// RUN: %t/test 8 7 && %t/test 7 6
// RUN: not --crash %t/test 8 8 2>&1 | FileCheck %s --check-prefix=ROW

// ROW: lookup.c:3:{{.*}}: error: out-of-bounds access
// ROW: lookup_k_texture_2d,

#include "lookup.h"

#include <stdlib.h>

int main(int argc, char **argv) {
  int w = atoi(argv[1]), column[2] = {0, atoi(argv[2])};
  _Alignas(256) float table[16] = {0}, out[2];
  table[2 * w - 1] = 5;
  lookup_device(2, w, (void *)table, column, out, NULL);
  return out[1] != 5;
}
