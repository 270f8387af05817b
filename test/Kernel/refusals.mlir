// RUN: gpuopt-opt %s --gpuopt-kernel=target=sm_90 --split-input-file --verify-diagnostics

!bytes = memref<?xi8>

func.func @threads(%n: index, %a: !bytes, %b: !bytes, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  // expected-error @below {{kernel 'k' needs 2048 threads in a block, but sm_90 allows 1024}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c32, %sz = %c1) {
    memref.store %x, %B[%tx] : memref<?xf32>
    gpu.terminator
  } {gpuopt.kernel = "k"}
  return
}

// -----

!bytes = memref<?xi8>

func.func @deep(%n: index, %a: !bytes, %b: !bytes, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c128 = arith.constant 128 : index
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  // expected-error @below {{kernel 'k' needs 128 threads along z}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c128) {
    memref.store %x, %B[%tx] : memref<?xf32>
    gpu.terminator
  } {gpuopt.kernel = "k"}
  return
}

// -----

!bytes = memref<?xi8>

func.func @shared(%x: f32) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  // expected-error @below {{kernel 'k' needs 400000 bytes of shared memory}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1)
             workgroup(%tile : memref<100000xf32, #gpu.address_space<workgroup>>) {
    memref.store %x, %tile[%tx] : memref<100000xf32, #gpu.address_space<workgroup>>
    gpu.terminator
  } {gpuopt.kernel = "k"}
  return
}

// -----

!bytes = memref<?xi8>

func.func @block(%n: index, %a: !bytes, %b: !bytes, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  // expected-error @below {{the sizes of a block must be positive constants}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %n, %sy = %c1, %sz = %c1) {
    memref.store %x, %B[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}

// -----

!bytes = memref<?xi8>

func.func @plain(%B: memref<?xf32>, %x: f32) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  // expected-error @below {{a kernel cannot use a host value of type 'memref<?xf32>'}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    memref.store %x, %B[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}

// -----

!bytes = memref<?xi8>

func.func @atomic_product(%n: index, %a: !bytes, %b: !bytes, %z: complex<f32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c8) : !bytes -> memref<?xcomplex<f32>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    // expected-error @below {{complex numbers cannot be multiplied atomically}}
    gpuopt.update mul %z, %B[%c0] : complex<f32>, memref<?xcomplex<f32>>
    gpu.terminator
  }
  return
}

// -----

!bytes = memref<?xi8>

func.func @large_constant(%n: index, %a: !bytes, %b: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c32 = arith.constant 32 : index
  %c80000 = arith.constant 80000 : index
  // expected-error @below {{'A' needs 80000 bytes of constant memory}}
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) in constant : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %true = arith.constant true
  %runs = arith.cmpi sgt, %n, %c0 : index
  %end = arith.select %runs, %c80000, %c0 : index
  gpuopt.range certain read %a[%c0 to %end] dense %true : !bytes
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %x = memref.load %A[%tx] : memref<?xf32>
    memref.store %x, %B[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}
