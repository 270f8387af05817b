// The part that satisfies the condition keeps its number, wherever it has to run.
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | gpuopt-opt --mlir-print-local-scope | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %rows = transform.gpuopt.raise %root function "rows" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.split %rows[1] "j" where "j >= 5" numbering 2 : !transform.any_op
    %drift = transform.gpuopt.raise %root function "drift" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.peel %drift[0] "i" by -2 numbering 1 : !transform.any_op
    transform.yield
  }
}

// CHECK-LABEL: @rows
// CHECK-NOT: illegal_since
// CHECK: gpuopt.statement [2] domain "[n] -> { [i, j] : 3 <= i < n and 0 <= j <= 4 }"
// CHECK: gpuopt.statement [1] domain "[n] -> { [i, j] : 3 <= i < n and 5 <= j <= 11 }"

// CHECK-LABEL: @drift
// CHECK-NOT: illegal_since
// CHECK: gpuopt.statement [0] domain "{ [i, j] : 0 < i <= 6 and
// CHECK: gpuopt.statement [1] domain "{ [i, j] : 7 <= i <= 8 and
