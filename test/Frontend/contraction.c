// Where the C forbids contraction, no sum or product may fuse, on any target.

// RUN: gpuopt-translate --import-c %s --function f | FileCheck %s
// RUN: gpuopt-translate --import-c %s --function f -ffp-contract=off \
// RUN:   | FileCheck %s --check-prefix=OFF

// RUN: rm -rf %t && gpuopt build %s --function rounded --target gfx942 -o %t
// RUN: llvm-objdump -d %t/rounded.gfx942.hsaco \
// RUN:   | FileCheck %s --check-prefix=AMD --implicit-check-not='{{fma|mac_f|mad_f|min_f}}'
// AMD: v_{{(pk_)?}}mul_f32
// RUN: %if cuda %{ gpuopt build %s --function rounded --target sm_90 -o %t && \
// RUN:   FileCheck %s --check-prefix=PTX --implicit-check-not='{{fma\.|min\.f}}' \
// RUN:     < %t/rounded.sm_90.ptx %}
// PTX-DAG: mul.rn.f32 {{.*}}, 0f40400000;
// PTX-DAG: mul.rn.f32 {{.*}}, 0f40A00000;
// PTX-DAG: add.rn.f32 {{.*}}, 0fC0000000;

static float fusing(float x, float y) {
#pragma STDC FP_CONTRACT ON
  return x * y;
}

static float strict(float x, float y) {
#pragma clang fp contract(off)
  return x * y;
}

// CHECK-LABEL: @f(
// OFF-LABEL: @f(
void f(float *a, float x, float y) {
  // CHECK: arith.mulf {{[^{]*}} {gpuopt.exact}
  // CHECK: arith.addf {{[^{]*$}}
  // OFF: arith.addf {{[^{]*}} {gpuopt.exact}
  a[0] = strict(x, y) + x;
  {
#pragma STDC FP_CONTRACT OFF
    // CHECK: arith.mulf {{[^{]*$}}
    // CHECK: arith.subf {{[^{]*}} {gpuopt.exact}
    // OFF: arith.mulf {{[^{]*$}}
    a[1] -= fusing(x, y);
  }
  // CHECK: arith.mulf {{[^{]*$}}
  // OFF: arith.mulf {{[^{]*}} {gpuopt.exact}
  a[2] = x * y;
}

void rounded(int n, const float *a, float (*y)[5], float _Complex *z) {
  for (int i = 0; i < n; i++) {
    y[i][0] = strict(a[i], 3) + 1;
    y[i][1] = (float)((double)a[i] * 5) - 1;
    // A GPU's minimum would give -0 for -0.
    y[i][4] = a[i] < 0 ? a[i] : 0;
    {
#pragma STDC FP_CONTRACT OFF
      float square = a[i] * a[i];
      y[i][2] = square - 2;
      y[i][3] += fusing(a[i], 7);
      z[i] = z[i] * z[i] + z[i];
    }
  }
}
