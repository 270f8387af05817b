// RUN: gpuopt-opt %s --gpuopt-unroll=max-ops=256 --verify-diagnostics | FileCheck %s

!bytes = memref<?xi8>

// CHECK-LABEL: @fully
// CHECK-NOT: scf.for
// CHECK-COUNT-3: memref.store
// CHECK-NOT: memref.store
func.func @fully(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %c96 = arith.constant 96 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %i = %tx to %c96 step %c32 {
      %x = memref.load %A[%i] : memref<?xf32>
      memref.store %x, %B[%i] : memref<?xf32>
    } {gpuopt.unroll = 0}
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @with_remainder
// CHECK: scf.for %{{.*}} = %c0 to %[[END:.*]] step %c2
// CHECK-COUNT-2: memref.store
// CHECK: scf.for %{{.*}} = %[[END]] to %arg0 step %c1
func.func @with_remainder(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %i = %c0 to %n step %c1 {
      %x = memref.load %A[%i] : memref<?xf32>
      memref.store %x, %B[%i] : memref<?xf32>
    } {gpuopt.unroll = 2}
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @triangle
// CHECK-NOT: scf.{{for|if}}
// CHECK-COUNT-3: memref.store
// CHECK-NOT: memref.store
func.func @triangle(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %j = %c0 to %c3 step %c1 {
      scf.for %i = %c0 to %j step %c1 {
        %x = memref.load %A[%i] : memref<?xf32>
        memref.store %x, %B[%i] : memref<?xf32>
      } {gpuopt.unroll = 0}
    } {gpuopt.unroll = 0}
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @too_long
// CHECK: scf.for %{{.*}} = %c0 to %c1000 step %c4
func.func @too_long(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %c1000 = arith.constant 1000 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    // expected-remark @below {{would make too much code, so it is unrolled 4 times}}
    scf.for %i = %c0 to %c1000 step %c1 {
      %x = memref.load %A[%i] : memref<?xf32>
      memref.store %x, %B[%i] : memref<?xf32>
    } {gpuopt.unroll = 0}
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @unknown
// CHECK: scf.for %{{.*}} = %c0 to %arg0 step %c1
// CHECK-NOT: gpuopt.unroll
func.func @unknown(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    // expected-remark @below {{its trip count is not a constant}}
    scf.for %i = %c0 to %n step %c1 {
      %x = memref.load %A[%i] : memref<?xf32>
      memref.store %x, %B[%i] : memref<?xf32>
    } {gpuopt.unroll = 0}
    gpu.terminator
  }
  return
}
