// Where the announcements go.
// RUN: %cc -O1 -S -emit-llvm %s -o - | gpuopt-translate --announce-host-accesses | FileCheck %s
// RUN: not gpuopt-translate --announce-host-accesses %s 2>&1 | FileCheck %s --check-prefix=NO-IR
// NO-IR: error: cannot read '{{.*}}announce.c'

#include "regions.h"

#include <math.h>
#include <stdio.h>

void elsewhere(long *a);

// Outside frames, a function stays as it is.
// CHECK-LABEL: define {{.*}} @last(
// CHECK-NOT: gpuopt
// CHECK: ret
__attribute__((noinline)) long last(long n, const long *a) { return a[n - 1]; }

// CHECK-LABEL: define {{.*}} @exact(
// CHECK: call {{.*}} @gpuopt_region_bump(
// CHECK: call {{.*}} @last.announcing(
// CHECK: [[AT:%[0-9]+]] = call ptr @gpuopt_announce(ptr %1, i64 8, i32 2)
// CHECK-NEXT: store i64 {{.*}}, ptr [[AT]]
void exact(long n, long *a) {
  FRAME;
  gpuopt_region_bump(n, 1, a);
  *a = last(n, a);
}

// The loop's line is tested before it, and only the indirect access within.
// CHECK-LABEL: define {{.*}} @loop(
// CHECK: call void @gpuopt_move_window({{.*}}, i32 0)
// CHECK: phi i64
// CHECK-NOT: gpuopt
// CHECK: call void @gpuopt_move_window({{.*}}, i64 8, i32 1)
// CHECK-NOT: gpuopt_move_window
void loop(long n, const int *at, long *a) {
  FRAME;
  gpuopt_region_bump(n, 1, a);
  for (long i = 0; i < n; i++)
    a[at[i]] = i;
}

// CHECK-LABEL: define {{.*}} @calls(
// CHECK-NOT: gpuopt_suspend
// CHECK: call ptr @gpuopt_announce_string(ptr %1)
// CHECK-NEXT: @printf(
// CHECK-NEXT: call void @gpuopt_hand_over(ptr %2, i32 1)
// CHECK-NEXT: [[FRAME:%[0-9]+]] = call ptr @gpuopt_suspend(i32 1)
// CHECK-NEXT: @elsewhere(
// CHECK-NEXT: call void @gpuopt_resume(ptr [[FRAME]])
// CHECK: @gpuopt_suspend(
// CHECK-NEXT: @printf(
void calls(double x, const char *name, long *a, int *count) {
  FRAME;
  printf("%s %g\n", name, exp(x));
  elsewhere(a);
  printf("%n", count);
}
