// A collapsed loop has one iterator and one parameter. An array gets a plain view where it is
// contiguous along the loops, and otherwise one that code generation takes apart.
// RUN: gpuopt-opt %s --transform-interpreter | gpuopt-opt | FileCheck %s
// RUN: gpuopt-opt %s --transform-interpreter --gpuopt-codegen | FileCheck %s --check-prefix=CODE

// CHECK-LABEL: func @copy
// CHECK-SAME: %[[M:[^:]*]]: index, %[[N:[^:]*]]: index, %[[LD:[^:]*]]: index
// CHECK: %[[ROWS:.*]] = arith.maxsi %[[M]], %c0
// CHECK: %[[COLUMNS:.*]] = arith.maxsi %[[N]], %c0
// CHECK: %[[COUNT:.*]] = arith.muli %[[ROWS]], %[[COLUMNS]]
// CHECK: %[[DIVISOR:.*]] = arith.maxsi %[[N]], %c1
// CHECK: %[[BOX:.*]] = gpuopt.array "x" %{{.*}}[%c4] sizes(%[[M]], %[[DIVISOR]]) strides(%[[LD]], %c4)
// CHECK: %[[X:.*]] = memref.collapse_shape %[[BOX]] {{\[\[}}0, 1]]
// CHECK: %[[Y:.*]] = gpuopt.array "y" %{{.*}}[%c0] sizes(%{{[0-9]+}}) strides(%c4)
// CHECK: gpuopt.nest ["m", "n", "e_count"] (%[[M]], %[[N]], %[[COUNT]])
// CHECK-NEXT: gpuopt.loop "e"
// CHECK-NEXT: domain "[e_count] -> { [e] : 0 <= e < e_count }"
// CHECK-SAME: order "{{.*}}{ [e] -> [(0), (e), (0)] }" schedule "{{.*}}{ [e] -> [(e)] }"
// CHECK: gpuopt.load %[[X]] "{ [e] -> [(e)] }"
// CHECK: gpuopt.store %{{.*}}, %[[Y]] "{ [e] -> [(e)] }"

// CODE: gpu.launch
// CODE: %[[J:.*]] = arith.remui %[[E:.*]], %[[N:.*]] : index
// CODE: %[[I:.*]] = arith.divui %[[E]], %[[N]]
// CODE: memref.load %{{.*}}[%[[I]], %[[J]]]
// CODE-NOT: arith.divui
// CODE: memref.store
module attributes {transform.with_named_sequence} {
  func.func @copy(%m: index, %n: index, %ld: index, %from: memref<?xi8>, %to: memref<?xi8>) {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %row = arith.muli %n, %c4 : index
    %x = gpuopt.array "x" %from[%c0] sizes(%m, %ld) strides(%ld, %c4)
        : memref<?xi8> -> memref<?x?xf32>
    %y = gpuopt.array "y" %to[%c0] sizes(%m, %n) strides(%row, %c4)
        : memref<?xi8> -> memref<?x?xf32>
    gpuopt.nest ["m", "n"] (%m, %n) context "{ : }" {
      gpuopt.loop "i" {
        gpuopt.loop "j" {
          gpuopt.statement [0] domain "[m, n] -> { [i, j] : 0 <= i < m and 0 <= j < n }"
              order "{ [i, j] -> [0, i, 0, j, 0] }" schedule "{ [i, j] -> [(i), (j)] }" {
          ^bb0(%i: index, %j: index):
            %0 = gpuopt.load %x "{ [i, j] -> [(i), (j + 1)] }" : memref<?x?xf32>
            gpuopt.store %0, %y "{ [i, j] -> [(i), (j)] }" : memref<?x?xf32>
          }
        }
      }
    }
    return
  }

  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %nest = transform.gpuopt.raise %root : (!transform.any_op) -> !transform.any_op
    transform.gpuopt.collapse %nest[0] ["i", "j"] into "e" : !transform.any_op
    transform.gpuopt.map %nest[0] as "copy" blocks ["e"] threads [] : !transform.any_op
    transform.yield
  }
}
