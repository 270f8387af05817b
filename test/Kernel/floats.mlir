// RUN: gpuopt-opt %s --gpuopt-optimize-floats \
// RUN:   | FileCheck %s --implicit-check-not=nnan --implicit-check-not=ninf

!bytes = memref<?xi8>

// CHECK-LABEL: @exact
// CHECK-NOT: arith.mulf
// CHECK: scf.for
// CHECK: %[[DOT:.*]] = arith.addf {{.*}} fastmath<contract>
// CHECK: %[[ANGLE:.*]] = arith.mulf %arg3, %[[DOT]] fastmath<contract>
// CHECK: math.sincos %[[ANGLE]] : f32
// CHECK: math.sqrt
// CHECK: arith.divf %{{[0-9a-z]+}}, %{{[0-9a-z]+}} : f32
func.func @exact(%n: index, %a: !bytes, %b: !bytes, %scale: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %x = memref.load %B[%tx] : memref<?xf32>
    %y = memref.load %B[%c32] : memref<?xf32>
    %total = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %x) -> f32 {
      %next = arith.addi %k, %c1 : index
      %u = memref.load %A[%k] : memref<?xf32>
      %v = memref.load %A[%next] : memref<?xf32>
      %ux = arith.mulf %u, %x : f32
      %vy = arith.mulf %v, %y : f32
      %dot = arith.addf %ux, %vy : f32
      %angle = arith.mulf %scale, %dot : f32
      %cosine = math.cos %angle : f32
      %sine = math.sin %angle : f32
      %root = math.sqrt %sine : f32
      %term = arith.divf %cosine, %root : f32
      %new = arith.addf %sum, %term : f32
      scf.yield %new : f32
    }
    memref.store %total, %B[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}

// CHECK-LABEL: @fast
// CHECK-COUNT-2: arith.mulf {{.*}}%arg3
// CHECK: scf.for
// CHECK: %[[ANGLE:.*]] = arith.addf
// CHECK: math.sincos %[[ANGLE]] fastmath<arcp,contract,afn>
// CHECK: math.rsqrt
// CHECK-NOT: arith.divf
func.func @fast(%n: index, %a: !bytes, %b: !bytes, %scale: f32)
    attributes {gpuopt.fast_math} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %x = memref.load %B[%tx] : memref<?xf32>
    %y = memref.load %B[%c32] : memref<?xf32>
    %total = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %x) -> f32 {
      %next = arith.addi %k, %c1 : index
      %u = memref.load %A[%k] : memref<?xf32>
      %v = memref.load %A[%next] : memref<?xf32>
      %ux = arith.mulf %u, %x : f32
      %vy = arith.mulf %v, %y : f32
      %dot = arith.addf %ux, %vy : f32
      %angle = arith.mulf %scale, %dot : f32
      %cosine = math.cos %angle : f32
      %sine = math.sin %angle : f32
      %root = math.sqrt %sine : f32
      %term = arith.divf %cosine, %root : f32
      %new = arith.addf %sum, %term : f32
      scf.yield %new : f32
    }
    memref.store %total, %B[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}

// Both distances add the same y * y + z * z.
// CHECK-LABEL: @shared_terms
// CHECK-COUNT-3: arith.addf
// CHECK-NOT: arith.addf
func.func @shared_terms(%n: index, %a: !bytes, %b: !bytes)
    attributes {gpuopt.fast_math} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %w = memref.load %A[%c0] : memref<?xf32>
    %ww = arith.mulf %w, %w : f32
    %x = memref.load %A[%c1] : memref<?xf32>
    %xx = arith.mulf %x, %x : f32
    %y = memref.load %A[%c2] : memref<?xf32>
    %yy = arith.mulf %y, %y : f32
    %z = memref.load %A[%c3] : memref<?xf32>
    %zz = arith.mulf %z, %z : f32
    %wy = arith.addf %ww, %yy : f32
    %wyz = arith.addf %wy, %zz : f32
    memref.store %wyz, %B[%c0] : memref<?xf32>
    %xy = arith.addf %xx, %yy : f32
    %xyz = arith.addf %xy, %zz : f32
    memref.store %xyz, %B[%c1] : memref<?xf32>
    gpu.terminator
  }
  return
}
