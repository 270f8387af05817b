// RUN: gpuopt-opt %s --gpuopt-kernel=target=sm_90 | FileCheck %s

// CHECK-LABEL: func.func @scaled_sum
// CHECK: gpu.launch_func @kernels::@scaled_sum_rows_narrow {{.*}}gpuopt.kernel = "rows"
// CHECK: scf.for
// CHECK: gpu.launch_func @kernels::@scaled_sum_rows_general
// CHECK: gpu.module @kernels
// CHECK: gpu.func @scaled_sum_rows_narrow
// CHECK-SAME: known_block_size = array<i32: 64, 1, 1>
// CHECK: gpuopt.read {{.*}} align 4
// CHECK-COUNT-10: gpu.shuffle
// CHECK: gpu.barrier
// CHECK: gpuopt.atomic add
// CHECK: gpuopt.atomic add
// CHECK-NOT: complex
memref.global "private" constant @table : memref<2xcomplex<f32>> = dense<[(1.0, 2.0), (3.0, 4.0)]>
func.func @scaled_sum(%m: index, %n: index, %scale: complex<f32>, %a: memref<?xi8>, %s: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c64 = arith.constant 64 : index
  %row = arith.muli %n, %c8 : index
  %A = gpuopt.array "A" %a[%c0] sizes(%m, %n) strides(%row, %c8) : memref<?xi8> -> memref<?x?xcomplex<f32>>
  %S = gpuopt.array "S" %s[%c0] sizes(%c1) strides(%c8) : memref<?xi8> -> memref<?xcomplex<f32>>
  %table = memref.get_global @table : memref<2xcomplex<f32>>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %m, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %zero = complex.constant [0.0 : f32, 0.0 : f32] : complex<f32>
    %sum = scf.for %j = %tx to %n step %sx iter_args(%acc = %zero) -> complex<f32> {
      %x = memref.load %A[%bx, %j] : memref<?x?xcomplex<f32>>
      %parity = affine.apply affine_map<(j) -> (j mod 2)>(%j)
      %w = memref.load %table[%parity] : memref<2xcomplex<f32>>
      %term = complex.mul %x, %w : complex<f32>
      %next = complex.add %acc, %term : complex<f32>
      scf.yield %next : complex<f32>
    }
    %total_re = complex.re %sum : complex<f32>
    %total_im = complex.im %sum : complex<f32>
    %total_parts:2 = gpuopt.combine %total_re, %total_im stride 1 size 64 : f32, f32 {
    ^bb0(%lr: f32, %li: f32, %rr: f32, %ri: f32):
      %l = complex.create %lr, %li : complex<f32>
      %r = complex.create %rr, %ri : complex<f32>
      %o = complex.add %l, %r : complex<f32>
      %or = complex.re %o : complex<f32>
      %oi = complex.im %o : complex<f32>
      gpuopt.combined %or, %oi : f32, f32
    }
    %total = complex.create %total_parts#0, %total_parts#1 : complex<f32>
    %first = arith.cmpi eq, %tx, %c0 : index
    scf.if %first {
      %scaled = complex.div %total, %scale : complex<f32>
      gpuopt.update add %scaled, %S[%c0] : complex<f32>, memref<?xcomplex<f32>>
    }
    gpu.terminator
  } {gpuopt.kernel = "rows"}
  return
}
