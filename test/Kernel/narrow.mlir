// RUN: gpuopt-opt %s --gpuopt-kernel=target=sm_90 --split-input-file | FileCheck %s

!bytes = memref<?xi8>

// Only the count of elements is 32 bits wide, and division is by the host's factors.
// CHECK-LABEL: func.func @collapsed
// CHECK: math.ctlz
// CHECK: gpu.func @collapsed_narrow
// CHECK-NOT: arith.{{div|rem}}ui
// CHECK: arith.mului_extended {{.*}} : i32
// CHECK: %[[ELEMENTS:.*]] = arith.index_cast %{{.*}} : i32 to index
// CHECK: %[[BYTES:.*]] = arith.muli %[[ELEMENTS]], %c4 : index
// CHECK: gpuopt.read %{{.*}}[%[[BYTES]]]
// CHECK: gpu.func @collapsed_general
// CHECK: arith.divui {{.*}} : index
func.func @collapsed(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %i = affine.apply affine_map<(b, t) -> (32 * b + t)>(%bx, %tx)
    %row = arith.divui %i, %n : index
    %x = memref.load %A[%row] : memref<?xf32>
    memref.store %x, %B[%i] : memref<?xf32>
    gpu.terminator
  }
  return
}

// -----

!bytes = memref<?xi8>

// A sum of loaded indices may not fit, and no test on the host could tell. With fixed sizes
// nothing else needs a test, so there is one version.
// CHECK-LABEL: func.func @indirect
// CHECK-NOT: scf.if
// CHECK: gpu.func @indirect_narrow
// CHECK: %[[LOADED:.*]] = arith.index_cast %{{.*}} : i32 to index
// CHECK: arith.addi {{.*}}%[[LOADED]]{{.*}} : index
// CHECK-NOT: gpu.func
func.func @indirect(%n: index, %a: !bytes, %b: !bytes, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xi32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %start = memref.load %A[%bx] : memref<?xi32>
    %first = arith.index_cast %start : i32 to index
    %i = arith.addi %first, %tx : index
    memref.store %x, %B[%i] : memref<?xf32>
    gpu.terminator
  }
  return
}
