// RUN: gpuopt-opt %s --gpuopt-defer-recovery | FileCheck %s --implicit-check-not=gpuopt.deferred

!z = complex<f32>

// CHECK-LABEL: @sums
// CHECK: %[[SAVED:.*]] = memref.alloca() {gpuopt.spill}
// CHECK: %[[SUM:.*]] = memref.alloca()
// CHECK: memref.store %{{.*}}, %[[SAVED]][]
// CHECK: scf.for
// CHECK:   complex.mul {{.*}} {gpuopt.deferred}
// CHECK: } {gpuopt.unroll = 4
// CHECK: %[[LOST:.*]] = arith.cmpf uno
// CHECK: scf.if %[[LOST]]
// CHECK:   scf.for
// CHECK:     complex.mul
// CHECK:     memref.store %{{.*}}, %[[SAVED]][]
// CHECK:   } {loop_annotation
// CHECK:   memref.store %{{.*}}, %[[SUM]][]
func.func @sums(%n: index, %a: memref<?x!z>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %sum = memref.alloca() : memref<!z>
    scf.for %k = %c0 to %n step %c1 {
      %x = memref.load %a[%k] : memref<?x!z>
      %square = complex.mul %x, %x : !z
      %old = memref.load %sum[] : memref<!z>
      %new = complex.add %old, %square : !z
      memref.store %new, %sum[] : memref<!z>
    } {gpuopt.unroll = 4}

    // A loop that writes memory cannot be repeated.
    scf.for %k = %c0 to %n step %c1 {
      %x = memref.load %a[%k] : memref<?x!z>
      %square = complex.mul %x, %x : !z
      %old = memref.load %sum[] : memref<!z>
      %new = complex.add %old, %square : !z
      memref.store %new, %sum[] : memref<!z>
      memref.store %x, %a[%c0] : memref<?x!z>
    }

    // A later iteration would overwrite the NaN.
    scf.for %k = %c0 to %n step %c1 {
      %x = memref.load %a[%k] : memref<?x!z>
      %square = complex.mul %x, %x : !z
      memref.store %square, %sum[] : memref<!z>
    }

    // The inverse of an infinity is 0.
    scf.for %k = %c0 to %n step %c1 {
      %x = memref.load %a[%k] : memref<?x!z>
      %square = complex.mul %x, %x : !z
      %inverse = complex.div %x, %square : !z
      %old = memref.load %sum[] : memref<!z>
      %new = complex.add %old, %inverse : !z
      memref.store %new, %sum[] : memref<!z>
    }
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @stores
// CHECK: scf.for
// CHECK:   complex.mul {{.*}} {gpuopt.deferred}
// CHECK:   arith.cmpf uno
// CHECK-NOT: gpuopt.update
// CHECK: scf.if
// CHECK:   complex.mul
// CHECK:   gpuopt.update
// CHECK:   } {loop_annotation
// CHECK: } else {
// CHECK:   complex.mul {{.*}} {gpuopt.deferred}
// CHECK:   gpuopt.update
func.func @stores(%bytes: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %a = gpuopt.array "a" %bytes[%c0] sizes(%c16) strides(%c8) : memref<?xi8> -> memref<?x!z>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %tile = memref.alloca() : memref<16x!z>
    scf.for %k = %c0 to %c16 step %c1 {
      %x = memref.load %tile[%k] : memref<16x!z>
      %square = complex.mul %x, %x : !z
      gpuopt.update add %square, %a[%k] : !z, memref<?x!z>
    } {gpuopt.unroll = 0}

    // Without its stores, this loop would read other values.
    scf.for %k = %c0 to %c16 step %c1 {
      %x = memref.load %tile[%k] : memref<16x!z>
      %y = memref.load %a[%c0] : memref<?x!z>
      %product = complex.mul %x, %y : !z
      memref.store %product, %a[%k] : memref<?x!z>
    } {gpuopt.unroll = 0}
    gpu.terminator
  }
  return
}
