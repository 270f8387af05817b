// The branches for infinities are not counted, and do not make the counts depend on data.

// RUN: gpuopt explain %s --function squares --arg n=1000 \
// RUN:   | FileCheck %s --implicit-check-not='Data decides'
// CHECK: Arithmetic 5 kflop

void squares(int n, const float _Complex *z, float _Complex *square) {
  for (int i = 0; i < n; i++)
    square[i] = z[i] * z[i];
}
