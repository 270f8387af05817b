// Reordering distributes an imperfect nest, and an illegal order is laid to its command.
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | gpuopt-opt --mlir-print-local-scope | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %rows = transform.gpuopt.raise %root function "rows" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.stage %rows[1] "i" array "x" in registers : !transform.any_op
    transform.gpuopt.reorder %rows[1] ["j"] : !transform.any_op
    %drift = transform.gpuopt.raise %root function "drift" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.reorder %drift[0] ["j", "i"] : !transform.any_op
    transform.gpuopt.rename %drift[0] "i" to "row" : !transform.any_op
    transform.yield
  }
}

// CHECK-LABEL: @rows
// CHECK-NOT: illegal_since
// CHECK: gpuopt.loop "i" {
// CHECK-NEXT: gpuopt.statement [0]
// CHECK: gpuopt.loop "j" {
// CHECK-NEXT: gpuopt.loop "i" attributes {stages
// CHECK-NEXT: gpuopt.statement [1] {{.*}} schedule "{ [i, j] -> [(j), (i)] }"

// CHECK-LABEL: @drift
// CHECK: illegal_since = loc("{{.*}}reorder.mlir":11:5)
// CHECK-NEXT: gpuopt.loop "j"
// CHECK-NEXT: gpuopt.loop "row"
