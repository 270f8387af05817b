// RUN: gpuopt-opt %s --gpuopt-kernel=target=sm_90 | FileCheck %s
// RUN: gpuopt-opt %s --gpuopt-lower=target=sm_90 | gpuopt-translate --to-ptx \
// RUN:   | FileCheck %s --check-prefix=PTX

!bytes = memref<?xi8>

// An array of fixed size gets its size, and one sized at run time the rest.
// CHECK-DAG: gpuopt.fits_constant %arg1 from 16 bytes 32
// CHECK-DAG: gpuopt.fits_constant %arg2 from 0 bytes 65504
// CHECK: @kernels::@weigh_narrow {{.*}}gpuopt.constants = [array<i64: 0, 16, 0, 32>, array<i64: {{.}}, 0, 32, 65504>]
// CHECK: @kernels::@weigh_general
// CHECK-NOT: gpuopt.constants
// CHECK: gpu.func @weigh_narrow(%arg0: memref<?xi8> {gpuopt.constant = array<i64: 16, 0, 32>

// PTX: .visible .const .align 16 .b8 gpuopt_constant_bank[65536]
// PTX: .entry weigh_narrow
// PTX: ld.const.b32 {{.*}}, [gpuopt_constant_bank+4]
// PTX: ld.const.b32
// PTX: .entry weigh_general
// PTX-COUNT-2: ld.global.nc
func.func @weigh(%n: index, %a: !bytes, %b: !bytes, %c: !bytes) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c20 = arith.constant 20 : index
  %c40 = arith.constant 40 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%n) strides(%c4) in constant : !bytes -> memref<?xf32>
  %B = gpuopt.array "B" %b[%c0] sizes(%n) strides(%c4) in constant : !bytes -> memref<?xf32>
  %C = gpuopt.array "C" %c[%c0] sizes(%n) strides(%c4) : !bytes -> memref<?xf32>
  %true = arith.constant true
  %end = arith.muli %n, %c4 : index
  gpuopt.range certain read %a[%c20 to %c40] dense %true : !bytes
  gpuopt.range certain read %b[%c0 to %end] dense %true : !bytes
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %x = memref.load %A[%c5] : memref<?xf32>
    %y = memref.load %B[%bx] : memref<?xf32>
    %product = arith.mulf %x, %y : f32
    memref.store %product, %C[%bx] : memref<?xf32>
    gpu.terminator
  }
  return
}
