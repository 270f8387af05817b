// RUN: gpuopt-opt %s --gpuopt-expand-affine --gpuopt-split-versions --gpuopt-unroll \
// RUN:   --gpuopt-flatten --gpuopt-merge-accesses --verify-diagnostics | FileCheck %s

!bytes = memref<?xi8>

// CHECK-LABEL: @fields
// CHECK: memref.extract_aligned_pointer_as_index %arg1
// CHECK: "wide accesses are aligned"
// CHECK: gpuopt.read {{.*}} align 8 : memref<?xi8>, vector<2xf32>
// CHECK: gpuopt.version = "wide"
// CHECK-NOT: vector
// CHECK: gpuopt.version = "general"
func.func @fields(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %X = gpuopt.array "X" %a[%c0] sizes(%n) strides(%c8) {field = 0} : !bytes -> memref<?xf32>
  %Y = gpuopt.array "Y" %a[%c4] sizes(%n) strides(%c8) {field = 1} : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %x = memref.load %X[%tx] : memref<?xf32>
    %y = memref.load %Y[%tx] : memref<?xf32>
    %sum = arith.addf %x, %y : f32
    memref.store %sum, %B[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}

// A source at an odd offset does not cost the wide stores.
// CHECK-LABEL: @shifted
// CHECK: gpuopt.read {{.*}} align 16
// CHECK: gpuopt.write {{.*}} align 16
// CHECK: gpuopt.version = "wide"
// CHECK-COUNT-4: gpuopt.read {{.*}} align 4
// CHECK: gpuopt.write {{.*}} align 16
// CHECK: gpuopt.version = "wide_writes"
func.func @shifted(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %v = %c0 to %c4 step %c1 {
      %i = affine.apply affine_map<(t, v) -> (4 * t + v)>(%tx, %v)
      %from = arith.addi %i, %n : index
      %x = memref.load %A[%from] : memref<?xf32>
      memref.store %x, %B[%i] : memref<?xf32>
    } {gpuopt.vectorize}
    gpu.terminator
  }
  return
}

// Only `vectorize` bets on an offset.
// CHECK-LABEL: @unasked
// CHECK-NOT: gpuopt.read {{.*}} vector
// CHECK: gpuopt.write {{.*}} align 16
func.func @unasked(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %v = %c0 to %c4 step %c1 {
      %i = affine.apply affine_map<(t, v) -> (4 * t + v)>(%tx, %v)
      %from = arith.addi %i, %n : index
      %x = memref.load %A[%from] : memref<?xf32>
      memref.store %x, %B[%i] : memref<?xf32>
    } {gpuopt.unroll = 0}
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @off_by_one
// CHECK: gpuopt.read {{.*}} align 4
// CHECK: gpuopt.read {{.*}} align 8
// CHECK: gpuopt.read {{.*}} align 4
// CHECK: gpuopt.write {{.*}} align 16
func.func @off_by_one(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %v = %c0 to %c4 step %c1 {
      %i = affine.apply affine_map<(t, v) -> (4 * t + v)>(%tx, %v)
      %from = arith.addi %i, %c1 : index
      %x = memref.load %A[%from] : memref<?xf32>
      memref.store %x, %B[%i] : memref<?xf32>
    } {gpuopt.vectorize}
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @guarded
// CHECK-NOT: vector<
// CHECK-NOT: "wide"
func.func @guarded(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    scf.for %v = %c0 to %c4 step %c1 {
      %i = affine.apply affine_map<(t, v) -> (4 * t + v)>(%tx, %v)
      %from = arith.addi %i, %c0 : index
      %inside = arith.cmpi slt, %i, %n : index
      scf.if %inside {
        // expected-remark @below {{the accesses of this vectorized loop stay scalar}}
        %x = memref.load %A[%from] : memref<?xf32>
        memref.store %x, %B[%i] : memref<?xf32>
      }
    } {gpuopt.vectorize}
    gpu.terminator
  }
  return
}

// One load saved in thousands of ops does not pay for compiling them again.
// CHECK-LABEL: @cold_copy
// CHECK-NOT: memref<?xi8>, vector
// CHECK: gpuopt.write {{.*}} align 8
// CHECK-NOT: "wide"
func.func @cold_copy(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c512 = arith.constant 512 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c512, %sy = %c1, %sz = %c1)
             workgroup(%tile : memref<1024xf32, #gpu.address_space<workgroup>>) {
    scf.for %v = %c0 to %c2 step %c1 {
      %i = affine.apply affine_map<(t, v) -> (2 * t + v)>(%tx, %v)
      %x = memref.load %A[%i] : memref<?xf32>
      memref.store %x, %tile[%i] : memref<1024xf32, #gpu.address_space<workgroup>>
    } {gpuopt.vectorize = false}
    gpu.barrier
    scf.for %k = %c0 to %c512 step %c1 {
      %x = memref.load %tile[%k] : memref<1024xf32, #gpu.address_space<workgroup>>
      gpuopt.update add %x, %B[%tx] : f32, memref<?xf32>
    }
    gpu.terminator
  }
  return
}

// The second element may arrive only at the await.
// CHECK-LABEL: @awaited
// CHECK-NOT: vector
// CHECK: gpuopt.await
// CHECK: gpuopt.read {{.*}} align 4
func.func @awaited(%n: index, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
             workgroup(%ring : memref<2xf32, #gpu.address_space<workgroup>>) {
    %x = memref.load %ring[%c0] : memref<2xf32, #gpu.address_space<workgroup>>
    gpuopt.await 0
    %y = memref.load %ring[%c1] : memref<2xf32, #gpu.address_space<workgroup>>
    %sum = arith.addf %x, %y : f32
    memref.store %sum, %B[%c0] : memref<?xf32>
    gpu.terminator
  }
  return
}
