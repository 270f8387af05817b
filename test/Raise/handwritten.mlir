// RUN: gpuopt-opt %s --gpuopt-raise --gpuopt-raise | FileCheck %s

// CHECK-LABEL: func.func @matvec(
// CHECK-SAME:    %arg0: memref<?xi8> {gpuopt.argument = #gpuopt.argument<value = "A", element_bytes = 4>}
// CHECK-SAME:    %arg3: i64 {gpuopt.argument = #gpuopt.argument<value = "A_size0">}
// CHECK-SAME:    <"A", !c.pointer<!c.scalar<"float">>>
// CHECK:       %[[ACC:.*]] = gpuopt.temporary "acc" sizes() : memref<?xf32>
// CHECK:       gpuopt.loop "row"
// CHECK:         gpuopt.statement [0]
// CHECK:         gpuopt.loop "j"
// CHECK:           gpuopt.statement [1] domain "[A_size0] -> { [row, j] : 0 <= row < A_size0 and 0 <= j <= 63 }"
// CHECK:             gpuopt.load %[[ACC]] "{ [row, j] -> [(row)] }" update add
// CHECK:         gpuopt.statement [2]
func.func @matvec(%A: memref<?x64xf32> {gpuopt.name = "A"}, %x: memref<64xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = memref.dim %A, %c0 : memref<?x64xf32>
  affine.for %i = 0 to %rows {
    %sum = affine.for %j = 0 to 64 iter_args(%acc = %zero) -> f32 {
      %a = affine.load %A[%i, %j] : memref<?x64xf32>
      %b = affine.load %x[%j] : memref<64xf32>
      %product = arith.mulf %a, %b : f32
      %next = arith.addf %acc, %product : f32
      affine.yield %next : f32
    }
    affine.store %sum, %y[%i] : memref<?xf32>
  } {gpuopt.name = "row"}
  return
}

// CHECK-LABEL: func.func @largest(
// CHECK-SAME:    is_result = true
// CHECK-SAME:    -> !c.scalar<"int">
// CHECK:       gpuopt.loop "i"
// CHECK:         gpuopt.load {{.*}} "{ [i] -> [(floor((i)/2))] }"
// CHECK:         gpuopt.store {{.*}} update max
func.func @largest(%n: index, %x: memref<100xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %result = scf.for %i = %c0 to %n step %c1 iter_args(%best = %zero) -> i32 {
    %half = affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%i)
    %value = memref.load %x[%half] : memref<100xi32>
    %next = arith.maxsi %best, %value : i32
    scf.yield %next : i32
  }
  return %result : i32
}

// CHECK-LABEL: func.func @parallel(
// CHECK:       gpuopt.statement [0] domain "{ [i, j] : 0 <= i <= 3 and 0 <= j <= 7 }"
// CHECK:       gpuopt.statement [1] domain "{ [i, j] : 0 <= i <= 1 and 0 <= j <= 5 }"
func.func @parallel(%a: memref<4x8xf32>, %x: f32) {
  affine.parallel (%i, %j) = (0, 0) to (4, 8) {
    affine.store %x, %a[%i, %j] : memref<4x8xf32>
  }
  scf.forall (%i, %j) in (2, 6) {
    memref.store %x, %a[%i, %j] : memref<4x8xf32>
  }
  return
}
