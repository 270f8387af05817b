// The commands that concern the whole function.
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | gpuopt-opt --mlir-print-local-scope | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %rows = transform.gpuopt.raise %root function "rows" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.known %rows "n >= 16" : !transform.any_op
    transform.gpuopt.size %rows array "x" elements "12" : !transform.any_op
    transform.gpuopt.size %rows array "x" elements "8" : !transform.any_op
    transform.gpuopt.size %rows array "unknown" elements "8" : !transform.any_op
    transform.gpuopt.place %rows array "x" in texture {linear_filter} : !transform.any_op
    transform.gpuopt.fast_math %rows : !transform.any_op
    transform.yield
  }
}

// CHECK-LABEL: @rows
// CHECK-SAME: #gpuopt.size<elements = "12"
// CHECK-SAME: gpuopt.fast_math
// CHECK: gpuopt.array "x" {{.*}} in texture {gpuopt.linear_filter, placement_origin
// CHECK: gpuopt.require %{{.*}}, "n >= 16"
// CHECK-NEXT: context "[n] -> {  : n >= 16 }"
