// Distribution and fusion, here of statements that depend on one another.
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | gpuopt-opt --mlir-print-local-scope | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %rows = transform.gpuopt.raise %root function "rows" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.distribute %rows[0, 1] "i" : !transform.any_op
    %siblings = transform.gpuopt.raise %root function "siblings" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.fuse %siblings[1, 0] "i" : !transform.any_op
    transform.yield
  }
}

// CHECK-LABEL: @rows
// CHECK-NOT: illegal_since
// CHECK: gpuopt.loop "i"
// CHECK-NEXT: gpuopt.statement [0]
// CHECK: gpuopt.loop "i"
// CHECK-NEXT: gpuopt.loop "j"

// CHECK-LABEL: @siblings
// CHECK-NOT: illegal_since
// CHECK: gpuopt.statement [0]
// CHECK-NOT: gpuopt.loop
// CHECK: gpuopt.statement [1]
