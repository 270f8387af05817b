// RUN: gpuopt-opt %s --gpuopt-unroll --gpuopt-flatten --gpuopt-reuse-reads --gpuopt-advance-reads \
// RUN:   | FileCheck %s --implicit-check-not=gpuopt.read

!bytes = memref<?xi8>

// Rows of one array differ whatever its stride is, and neighbouring windows share a read.
// CHECK-LABEL: @ahead
// CHECK-COUNT-5: gpuopt.read
// CHECK-COUNT-2: gpuopt.write
func.func @ahead(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n, %n) strides(%n, %c4) : !bytes -> memref<?x?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %i = %c0 to %c2 step %c1 {
      %next = arith.addi %i, %c1 : index
      %x = memref.load %A[%i] : memref<?xf32>
      %y = memref.load %A[%next] : memref<?xf32>
      %old = memref.load %B[%i, %tx] : memref<?x?xf32>
      %term = arith.mulf %x, %y : f32
      %new = arith.addf %old, %term : f32
      memref.store %new, %B[%i, %tx] : memref<?x?xf32>
    } {gpuopt.unroll = 0}
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @barriers
// CHECK: gpuopt.read %arg2
// CHECK: gpu.barrier
// CHECK: gpuopt.write
// CHECK: gpu.barrier
// CHECK: gpuopt.read %arg2
func.func @barriers(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    gpu.barrier
    %x = memref.load %B[%tx] : memref<?xf32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %B[%tx] : memref<?xf32>
    gpu.barrier
    %next = arith.addi %tx, %c1 : index
    %z = memref.load %B[%next] : memref<?xf32>
    memref.store %z, %A[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}

// Nothing runs that the program would not have run.
// CHECK-LABEL: @invariant
// CHECK: scf.if
// CHECK-NEXT: gpuopt.read %arg1
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.remui
// CHECK: scf.if
// CHECK-NEXT: gpuopt.read %arg1
func.func @invariant(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %i = %c0 to %n step %c1 {
      %x = memref.load %A[%c0] : memref<?xf32>
      %rest = arith.remui %c32, %tx : index
      memref.store %x, %B[%i] : memref<?xf32>
      %guard = arith.cmpi eq, %i, %rest : index
      scf.if %guard {
        %y = memref.load %A[%c1] : memref<?xf32>
        memref.store %y, %B[%i] : memref<?xf32>
      }
    }
    gpu.terminator
  }
  return
}
