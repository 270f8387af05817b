// Every atomic operator works on every type, and atomics do not race with one another.
//
// RUN: %lower=sim %inputs/atomics.mlir | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator %s %t.o -o %t && %t | FileCheck %s --match-full-lines
#include "simulator/simulator.h"

#include <stdio.h>

extern const gpuopt_sim_module gpuopt_kernels;

typedef union {
  int8_t i8;
  int16_t i16;
  int32_t i32;
  int64_t i64;
  float f32;
  double f64;
} cell;

int main(void) {
  struct {
    cell i8[9], i16[9], i32[9], i64[9], f32[4], f64[4];
  } all, *out = &all;
  for (int i = 0; i < 9; ++i)
    all.i8[i].i8 = all.i16[i].i16 = all.i32[i].i32 = all.i64[i].i64 = -3;
  for (int i = 0; i < 4; ++i)
    all.f32[i].f32 = all.f64[i].f64 = -0.5;
  if (gpuopt_sim_launch(gpuopt_sim_find(&gpuopt_kernels, "atomics"), (uint32_t[]){1, 1, 1},
                        (uint32_t[]){4, 1, 1}, (void *[]){&out, &out}, NULL, 0))
    return 1;

  // CHECK:      7 7 7 7
  // CHECK-NEXT: -72 -72 -72 -72
  // CHECK-NEXT: -3 -3 -3 -3
  // CHECK-NEXT: 4 4 4 4
  // CHECK-NEXT: 1 1 1 1
  // CHECK-NEXT: -3 -3 -3 -3
  // CHECK-NEXT: 0 0 0 0
  // CHECK-NEXT: -1 -1 -1 -1
  // CHECK-NEXT: -7 -7 -7 -7
  for (int i = 0; i < 9; ++i)
    printf("%d %d %d %d\n", all.i8[i].i8, all.i16[i].i16, all.i32[i].i32, (int)all.i64[i].i64);
  // CHECK-NEXT: 9.5 9.5
  // CHECK-NEXT: -12 -12
  // CHECK-NEXT: -0.5 -0.5
  // CHECK-NEXT: 4 4
  for (int i = 0; i < 4; ++i)
    printf("%g %g\n", all.f32[i].f32, all.f64[i].f64);
}
