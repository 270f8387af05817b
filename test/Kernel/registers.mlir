// RUN: gpuopt-opt %s --gpuopt-unroll --gpuopt-promote-registers | FileCheck %s

!bytes = memref<?xi8>

// CHECK-LABEL: @carried
// CHECK-NOT: memref.alloca
// CHECK: scf.for {{.*}} -> (f32, f32)
// CHECK-COUNT-2: arith.addf
func.func @carried(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %sums = memref.alloca() : memref<2xf32>
    scf.for %k = %c0 to %n step %c1 {
      %x = memref.load %A[%k] : memref<?xf32>
      scf.for %i = %c0 to %c2 step %c1 {
        %old = memref.load %sums[%i] : memref<2xf32>
        %new = arith.addf %old, %x : f32
        memref.store %new, %sums[%i] : memref<2xf32>
      }
    }
    scf.for %i = %c0 to %c2 step %c1 {
      %sum = memref.load %sums[%i] : memref<2xf32>
      memref.store %sum, %B[%i] : memref<?xf32>
    }
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @indexed_at_run_time
// CHECK: memref.alloca
func.func @indexed_at_run_time(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %local = memref.alloca() : memref<32xf32>
    %x = memref.load %A[%tx] : memref<?xf32>
    memref.store %x, %local[%tx] : memref<32xf32>
    %y = memref.load %local[%c0] : memref<32xf32>
    memref.store %y, %B[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}
