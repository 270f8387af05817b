// The range of x ends at the lesser of a constant and a multiple of the cap, which overflows.

// RUN: gpuopt check %s --function first_column --arg cap=9223372036854775807 | FileCheck %s
// CHECK: first_column matches the C

void first_column(long cap, const double x[3][20000], double y[3]) {
  for (int i = 0; i < 3 && i < cap; i++)
    y[i] = x[i][0];
}
