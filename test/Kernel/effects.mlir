// The kernel passes know an op by the effects that it declares, and assume the worst of one that
// declares none.
// RUN: gpuopt-opt %s --allow-unregistered-dialect --gpuopt-reuse-reads --gpuopt-advance-reads \
// RUN:   --gpuopt-outline | FileCheck %s

!bytes = memref<?xi8>

// CHECK-LABEL: gpu.func @f_2(
// CHECK-SAME: %[[READ:[^:]*]]: memref<?xi8> {llvm.noalias, llvm.readonly},
// CHECK-SAME: %[[DECLARED:[^:]*]]: memref<?xi8>, %[[UNKNOWN:[^:]*]]: memref<?xi8>)
// CHECK:      gpuopt.read %[[READ]]
// CHECK-NEXT: gpuopt.read %[[DECLARED]]
// CHECK-NEXT: gpuopt.read %[[UNKNOWN]]
// CHECK-NEXT: memref.atomic_rmw
// CHECK-NEXT: gpuopt.read %[[DECLARED]]
// CHECK-NEXT: "new.op"
// CHECK-NEXT: gpuopt.read %[[UNKNOWN]]
// CHECK-NEXT: "new.use"
func.func @f(%read: !bytes, %declared: !bytes, %unknown: !bytes) {
  %c1 = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %0 = gpuopt.read %read[%tx] align 1 : !bytes, i8
    %1 = gpuopt.read %declared[%tx] align 1 : !bytes, i8
    %2 = gpuopt.read %unknown[%tx] align 1 : !bytes, i8
    %old = memref.atomic_rmw addi %0, %declared[%tx] : (i8, !bytes) -> i8
    %3 = gpuopt.read %declared[%tx] align 1 : !bytes, i8
    "new.op"(%unknown) : (!bytes) -> ()
    %4 = gpuopt.read %unknown[%tx] align 1 : !bytes, i8
    %5 = gpuopt.read %read[%tx] align 1 : !bytes, i8
    "new.use"(%1, %2, %3, %4, %5) : (i8, i8, i8, i8, i8) -> ()
    gpu.terminator
  }
  return
}

gpu.module @kernels attributes {
    gpuopt.target = #gpuopt.target<name = "sim", vendor = simulator, warp_size = 32,
                                   max_threads = 1024, max_shared_bytes = 49152>} {
}
