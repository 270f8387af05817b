// RUN: gpuopt-opt %s --gpuopt-outline --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

!bytes = memref<?xi8>

// CHECK-NOT: transform
// CHECK: gpu.launch_func @kernels::@f_my_kernel {{.*}} : i8{{.*}}gpuopt.kernel = "my kernel"
// CHECK: gpu.module @kernels
// CHECK: gpu.func @f_my_kernel(
// CHECK-SAME: {llvm.noalias, llvm.readonly}
// A pointer that threads write across a barrier is not noalias.
// CHECK-NOT: llvm.noalias
// CHECK-SAME: known_block_size = array<i32: 32, 1, 1>
// CHECK: gpuopt.write {{.*}} loc("k.c":3:5)
// CHECK: gpu.module @amd
// CHECK: gpu.func @f_my_kernel(
func.func @f(%flag: i1, %a: !bytes, %b: !bytes) {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %x = gpuopt.read %a[%tx] align 1 : !bytes, i8
    gpu.barrier
    scf.if %flag {
      gpuopt.write %x, %b[%tx] align 1 : !bytes, i8 loc("k.c":3:5)
    }
    gpu.terminator
  } {gpuopt.kernel = "my kernel"}
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op) {
    transform.yield
  }
}

gpu.module @kernels {}
gpu.module @amd {}
