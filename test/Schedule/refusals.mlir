// A refusal is silenceable, and leaves the nest as it was. test/Recipe checks the messages.
// RUN: gpuopt-opt %S/Inputs/nests.mlir -o %t.before
// RUN: gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter -o %t.after
// RUN: diff %t.before %t.after

// RUN: sed 's/(suppress)/(propagate)/' %s > %t.mlir
// RUN: not gpuopt-opt %S/Inputs/nests.mlir --transform-preload-library=transform-library-paths=%t.mlir \
// RUN:   --transform-interpreter 2>&1 | FileCheck %s
// CHECK: error: there is no statement 2

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %rows = transform.gpuopt.raise %root function "rows" : (!transform.any_op) -> !transform.any_op
    transform.sequence %rows : !transform.any_op failures(suppress) {
    ^bb0(%nest: !transform.any_op):
      transform.gpuopt.tile %nest[2] "i" by 8 control "ii" : !transform.any_op
      transform.gpuopt.tile %nest[0] "j" by 8 control "jj" : !transform.any_op
      transform.gpuopt.tile %nest[0] "i" by 8 control "j" : !transform.any_op
      transform.gpuopt.tile %nest[0] "i" by -8 control "ii" : !transform.any_op
      transform.gpuopt.reorder %nest[1] ["j", "j"] : !transform.any_op
      transform.gpuopt.reindex %nest[1] ["i", "j"] by "{ [i, j] -> [i + j, i + j] }" : !transform.any_op
      transform.gpuopt.reindex %nest[1] ["i"] by "{ [i] -> [i, i] }" : !transform.any_op
      transform.gpuopt.fuse %nest[1, 0] "j" : !transform.any_op
      transform.gpuopt.distribute %nest[1, 0] "j" : !transform.any_op
      transform.gpuopt.split %nest[1] "j" where "j < 5" numbering 1 : !transform.any_op
      transform.gpuopt.peel %nest[1] "j" by 12 numbering 2 : !transform.any_op
      transform.gpuopt.vectorize %nest[0] "i" : !transform.any_op
      transform.gpuopt.stage %nest[1] "j" array "z" in shared : !transform.any_op
      transform.gpuopt.place %nest array "y" in constant : !transform.any_op
      transform.gpuopt.reduce %nest[1] "i" by tree : !transform.any_op
      transform.gpuopt.known %nest "n > 3 && n < 2" : !transform.any_op
    }
    transform.yield
  }
}
