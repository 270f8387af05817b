// Sibling nests follow a mapping by name, and a sum may be mapped once it is permitted.
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | gpuopt-opt --mlir-print-local-scope | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %rows = transform.gpuopt.raise %root function "rows" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.map %rows[1] as "sums" blocks ["i"] threads ["j"] : !transform.any_op
    transform.gpuopt.reduce %rows[1] "j" by tree : !transform.any_op
    %drift = transform.gpuopt.raise %root function "drift" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.map %drift[0] as "all" blocks [] threads [["i", "j"]] : !transform.any_op
    %siblings = transform.gpuopt.raise %root function "siblings" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.map %siblings[0] as "both" blocks ["t"] threads ["i"] : !transform.any_op
    transform.yield
  }
}

// CHECK-LABEL: @rows
// CHECK-NOT: illegal_since
// CHECK: #gpuopt.permit<id = 0, loops = "{ [i, j] -> [(i), (j)] }", combining = tree

// CHECK-LABEL: @drift
// CHECK: illegal_since
// CHECK-NEXT: gpuopt.loop "i" {{.*}} dim = tx, origin
// CHECK-NEXT: gpuopt.loop "j" {{.*}} dim = tx, position = 1

// CHECK-LABEL: @siblings
// CHECK: gpuopt.loop "t" {{.*}}kernel = "both", dim = bx
// CHECK-COUNT-2: gpuopt.loop "i" {{.*}}kernel = "both", dim = tx
