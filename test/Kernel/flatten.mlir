// RUN: gpuopt-opt %s --gpuopt-unroll --gpuopt-simplify-indices --gpuopt-flatten | FileCheck %s

!bytes = memref<?xi8>

// The copies of a shared access differ by constants.
// CHECK-LABEL: @copy
// CHECK: workgroup(%{{.*}} : memref<1088xi8, #gpu.address_space<workgroup>>)
// CHECK-COUNT-1: arith.divui
// CHECK-NOT: arith.divui
// CHECK: gpuopt.write %{{.*}}[%[[BASE:.*]]] align 4
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[BASE]], %c136
// CHECK-NEXT: gpuopt.write %{{.*}}[%[[NEXT]]] align 4
func.func @copy(%x: f32) {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
             workgroup(%tile : memref<16x17xf32, #gpu.address_space<workgroup>>) {
    scf.for %i = %tx to %c64 step %c32 {
      %row = arith.divui %i, %c16 : index
      %column = arith.remui %i, %c16 : index
      memref.store %x, %tile[%row, %column] : memref<16x17xf32, #gpu.address_space<workgroup>>
    } {gpuopt.unroll = 0}
    gpu.terminator
  }
  return
}

// A complex float is only as aligned as a float.
// CHECK-LABEL: @halves
// CHECK-COUNT-2: gpuopt.read {{.*}} align 4 {{.*}}, f32
// CHECK-COUNT-2: gpuopt.atomic add {{.*}}, f32
func.func @halves(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c8) : !bytes -> memref<?xcomplex<f32>>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c8) : !bytes -> memref<?xcomplex<f32>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %z = memref.load %A[%tx] : memref<?xcomplex<f32>>
    gpuopt.update add %z, %B[%c0] : complex<f32>, memref<?xcomplex<f32>>
    gpu.terminator
  }
  return
}

// So do those whose subscript the C sums in 32 bits, where the tile's bits cannot carry.
// CHECK-LABEL: @narrow
// CHECK: gpuopt.write %{{.*}}[%[[BASE:.*]]] align 4
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[BASE]], %c16
// CHECK-NEXT: gpuopt.write %{{.*}}[%[[NEXT]]] align 4
func.func @narrow(%n: index, %a: !bytes, %start: i32, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    scf.for %tile = %c0 to %n step %c1 {
      scf.for %turn = %c0 to %c8 step %c4 {
        %first = arith.muli %tile, %c8 : index
        %within = arith.addi %turn, %tx : index
        %i = arith.addi %first, %within : index
        %counter = arith.index_cast %i : index to i32
        %sum = arith.addi %start, %counter overflow<nsw> : i32
        %subscript = arith.index_cast %sum : i32 to index
        memref.store %x, %A[%subscript] : memref<?xf32>
      } {gpuopt.unroll = 0}
    }
    gpu.terminator
  }
  return
}
