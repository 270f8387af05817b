// Tiles begin at the lower bound, and a stage keeps spanning the whole of a tiled loop.
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | gpuopt-opt --mlir-print-local-scope | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %rows = transform.gpuopt.raise %root function "rows" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.stage %rows[1] "j" array "x" in shared : !transform.any_op
    transform.gpuopt.tile %rows[1] "j" by 4 control "jj" {strided} : !transform.any_op
    transform.gpuopt.tile %rows[1] "i" by 8 control "ii" : !transform.any_op
    %drift = transform.gpuopt.raise %root function "drift" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.tile %drift[0] "j" by 2 control "jj" {control_inside} : !transform.any_op
    transform.yield
  }
}

// CHECK-LABEL: @rows
// CHECK-NOT: illegal_since
// CHECK: gpuopt.loop "ii" {
// CHECK-NEXT: gpuopt.loop "i" {
// CHECK-NEXT: schedule "[n] -> { [i] -> [(floor((-3 + i)/8)), (i)] }"
// CHECK: gpuopt.loop "jj" attributes {stages = [#gpuopt.stage<array = "x"
// CHECK-NEXT: gpuopt.loop "j" {

// CHECK-LABEL: @drift
// CHECK: gpuopt.loop "j" {
// CHECK-NEXT: gpuopt.loop "jj" {
// CHECK-NEXT: schedule "{ [i, j] -> [(i), ((j) mod 2), (floor((j)/2))] }"
