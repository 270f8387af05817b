// RUN: gpuopt-opt %s | gpuopt-opt | FileCheck %s

transform.sequence failures(propagate) {
^bb0(%root: !transform.any_op):
  // CHECK: transform.gpuopt.raise %{{.*}} function "f"
  %n = transform.gpuopt.raise %root function "f" : (!transform.any_op) -> !transform.any_op
  // CHECK-NEXT: transform.gpuopt.tile %{{.*}}[0] "i" by 8 control "ii" across ["t"] {control_inside, strided} :
  transform.gpuopt.tile %n[0] "i" by 8 control "ii" across ["t"] {control_inside, strided} : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.reorder %{{.*}}[0] ["j", "i"] :
  transform.gpuopt.reorder %n[0] ["j", "i"] : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.collapse %{{.*}}[0] ["i", "j"] into "e" :
  transform.gpuopt.collapse %n[0] ["i", "j"] into "e" : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.reindex %{{.*}}[0, 1] ["i"] by "{ [i] -> [-i] }" :
  transform.gpuopt.reindex %n[0, 1] ["i"] by "{ [i] -> [-i] }" : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.rebase %{{.*}}[0] "i" to -3 :
  transform.gpuopt.rebase %n[0] "i" to -3 : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.rename %{{.*}}[0] "i" to "row" :
  transform.gpuopt.rename %n[0] "i" to "row" : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.fuse %{{.*}}[0, 1] "i" :
  transform.gpuopt.fuse %n[0, 1] "i" : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.distribute %{{.*}}[0, 1] "i" :
  transform.gpuopt.distribute %n[0, 1] "i" : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.split %{{.*}}[0] "i" where "i < n" numbering 2 :
  transform.gpuopt.split %n[0] "i" where "i < n" numbering 2 : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.peel %{{.*}}[0] "i" by -1 numbering 3 :
  transform.gpuopt.peel %n[0] "i" by -1 numbering 3 : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.unroll %{{.*}}[0] "i" by 4 jam :
  transform.gpuopt.unroll %n[0] "i" by 4 jam : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.vectorize %{{.*}}[0] "i" :
  transform.gpuopt.vectorize %n[0] "i" : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.pipeline %{{.*}}[0] "i" stages 3 :
  transform.gpuopt.pipeline %n[0] "i" stages 3 : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.map %{{.*}}[0] as "k" blocks {{\[}}["a", "b"], "c"] threads [] :
  transform.gpuopt.map %n[0] as "k" blocks [["a", "b"], "c"] threads [] : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.stage %{{.*}}[0] "i" array "x" in shared {padding = -16 : i64, transposed} :
  transform.gpuopt.stage %n[0] "i" array "x" in shared {padding = -16 : i64, transposed} : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.place %{{.*}} array "x" in constant :
  transform.gpuopt.place %n array "x" in constant : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.reduce %{{.*}}[0] "i" by atomic :
  transform.gpuopt.reduce %n[0] "i" by atomic : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.assume_parallel %{{.*}}[0] "i" :
  transform.gpuopt.assume_parallel %n[0] "i" : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.known %{{.*}} "n > 3" :
  transform.gpuopt.known %n "n > 3" : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.size %{{.*}} array "x" elements "row[n]" :
  transform.gpuopt.size %n array "x" elements "row[n]" : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.specialize %{{.*}} ["m", "n"] to [4, 8] :
  transform.gpuopt.specialize %n ["m", "n"] to [4, 8] : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.launch_bounds %{{.*}} "k" blocks 2 :
  transform.gpuopt.launch_bounds %n "k" blocks 2 : !transform.any_op
  // CHECK-NEXT: transform.gpuopt.fast_math %{{.*}} :
  transform.gpuopt.fast_math %n : !transform.any_op
}
