// A schedule may pass through an illegal state: the skew mends what the exchange broke.
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | gpuopt-opt --mlir-print-local-scope | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %rows = transform.gpuopt.raise %root function "rows" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.rebase %rows[0] "i" to 1 : !transform.any_op
    %drift = transform.gpuopt.raise %root function "drift" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.reorder %drift[0] ["j", "i"] : !transform.any_op
    transform.gpuopt.reindex %drift[0] ["j", "i"] by "{ [j, i] -> [i + j, i] }" : !transform.any_op
    transform.yield
  }
}

// CHECK-LABEL: @rows
// CHECK: schedule "[n] -> { [i] -> [(-2 + i)] }"
// CHECK: schedule "[n] -> { [i, j] -> [(-2 + i), (j)] }"

// CHECK-LABEL: @drift
// CHECK-NOT: illegal_since
// CHECK: schedule "{ [i, j] -> [(i + j), (i)] }"
