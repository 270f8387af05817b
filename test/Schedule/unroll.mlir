// An inner loop is only marked. An outer one is jammed, which can break a dependence.
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | gpuopt-opt --mlir-print-local-scope | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %rows = transform.gpuopt.raise %root function "rows" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.unroll %rows[1] "j" by 5 jam : !transform.any_op
    transform.gpuopt.unroll %rows[1] "i" by 2 jam : !transform.any_op
    %drift = transform.gpuopt.raise %root function "drift" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.unroll %drift[0] "i" by 2 jam : !transform.any_op
    %siblings = transform.gpuopt.raise %root function "siblings" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.unroll %siblings[0] "i" by 100 : !transform.any_op
    transform.gpuopt.vectorize %siblings[1] "i" : !transform.any_op
    transform.gpuopt.pipeline %siblings[0] "t" stages 2 : !transform.any_op
    transform.yield
  }
}

// CHECK-LABEL: @rows
// CHECK-NOT: illegal_since
// CHECK: gpuopt.loop "i" {
// CHECK-NEXT: gpuopt.loop "i.copy" attributes {unroll = 0 : i64}
// CHECK-NEXT: gpuopt.statement [0]
// CHECK: gpuopt.loop "j" attributes {unroll = 5 : i64}
// CHECK-NEXT: gpuopt.loop "i.copy" attributes {unroll = 0 : i64}

// CHECK-LABEL: @drift
// CHECK: illegal_since

// CHECK-LABEL: @siblings
// CHECK: gpuopt.loop "t" attributes {pipeline = 2 : i64}
// CHECK-NEXT: gpuopt.loop "i" attributes {unroll = 0 : i64}
// CHECK: gpuopt.loop "i" attributes {vectorize}
