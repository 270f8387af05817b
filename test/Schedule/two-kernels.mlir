// A sibling with a mapping of its own takes its own copy of a shared block loop.
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | gpuopt-opt --mlir-print-local-scope | FileCheck %s

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %siblings = transform.gpuopt.raise %root function "siblings" : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.map %siblings[0] as "first" blocks ["t"] threads ["i"] : !transform.any_op
    transform.gpuopt.map %siblings[1] as "second" blocks ["i"] threads ["t"] : !transform.any_op
    transform.yield
  }
}

// CHECK-LABEL: @siblings
// CHECK-NOT: illegal_since
// CHECK: gpuopt.loop "t" {{.*}}kernel = "first", dim = bx
// CHECK-NEXT: gpuopt.loop "i" {{.*}}kernel = "first", dim = tx
// CHECK: gpuopt.loop "t" {{.*}}kernel = "second", dim = tx
// CHECK-NEXT: gpuopt.loop "i" {{.*}}kernel = "second", dim = bx
