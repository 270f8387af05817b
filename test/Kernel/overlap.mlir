// RUN: gpuopt-opt %s --gpuopt-flatten --gpuopt-overlap-reads \
// RUN:   | FileCheck %s --implicit-check-not=gpuopt.read

!bytes = memref<?xi8>

// Both indices are read before either value, each under its guard. No read passes the write.
// CHECK-LABEL: @rounds
// CHECK: gpuopt.read %arg1
// CHECK: scf.if %[[FIRST:.*]] ->
// CHECK-NEXT: gpuopt.read %arg1
// CHECK: scf.if %[[SECOND:.*]] ->
// CHECK-NEXT: gpuopt.read %arg1
// CHECK: scf.if %[[FIRST]] ->
// CHECK-NEXT: gpuopt.read %arg2
// CHECK: scf.if %[[SECOND]] ->
// CHECK-NEXT: gpuopt.read %arg2
// CHECK: gpuopt.write
// CHECK: scf.if
// CHECK-NEXT: gpuopt.read %arg2
// CHECK: gpuopt.write
func.func @rounds(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xi32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %loaded = memref.load %A[%c0] : memref<?xi32>
    %length = arith.index_cast %loaded : i32 to index
    %first = arith.cmpi sge, %length, %c1 : index
    %one = scf.if %first -> f32 {
      %at = memref.load %A[%c1] : memref<?xi32>
      %index = arith.index_cast %at : i32 to index
      %x = memref.load %B[%index] : memref<?xf32>
      scf.yield %x : f32
    } else {
      scf.yield %zero : f32
    }
    %second = arith.cmpi sge, %length, %c2 : index
    %two = scf.if %second -> f32 {
      %at = memref.load %A[%c2] : memref<?xi32>
      %index = arith.index_cast %at : i32 to index
      %x = memref.load %B[%index] : memref<?xf32>
      %sum = arith.addf %one, %x : f32
      scf.yield %sum : f32
    } else {
      scf.yield %one : f32
    }
    memref.store %two, %B[%c0] : memref<?xf32>
    %three = scf.if %first -> f32 {
      %x = memref.load %B[%c0] : memref<?xf32>
      scf.yield %x : f32
    } else {
      scf.yield %zero : f32
    }
    memref.store %three, %B[%c1] : memref<?xf32>
    gpu.terminator
  }
  return
}

// Both searches come before both guarded reads, the second with a copy of its guard.
// CHECK-LABEL: @searches
// CHECK: scf.while
// CHECK-COUNT-2: gpuopt.read %arg1
// CHECK: scf.if
// CHECK-NEXT: scf.while
// CHECK: gpuopt.read %arg1
// CHECK-COUNT-2: gpuopt.read %arg2
// CHECK: arith.addf
func.func @searches(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0.0 : f32
  %c8 = arith.constant 8 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c8) : !bytes -> memref<?xindex>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %length = memref.load %A[%c0] : memref<?xindex>
    %runs = arith.cmpi sge, %length, %c1 : index
    %first = scf.while (%at = %c1) : (index) -> index {
      %next = memref.load %A[%at] : memref<?xindex>
      %goes = arith.cmpi slt, %next, %c4 : index
      scf.condition(%goes) %next : index
    } do {
    ^bb0(%at: index):
      scf.yield %at : index
    }
    %one = scf.if %runs -> f32 {
      %x = memref.load %B[%first] : memref<?xf32>
      scf.yield %x : f32
    } else {
      scf.yield %zero : f32
    }
    %more = arith.cmpi sge, %length, %c4 : index
    %two = scf.if %more -> f32 {
      %second = scf.while (%at = %first) : (index) -> index {
        %next = memref.load %A[%at] : memref<?xindex>
        %goes = arith.cmpi slt, %next, %n : index
        scf.condition(%goes) %next : index
      } do {
      ^bb0(%at: index):
        scf.yield %at : index
      }
      %x = memref.load %B[%second] : memref<?xf32>
      %sum = arith.addf %one, %x : f32
      scf.yield %sum : f32
    } else {
      scf.yield %one : f32
    }
    memref.store %two, %B[%c0] : memref<?xf32>
    gpu.terminator
  }
  return
}
