// RUN: gpuopt-opt %s | gpuopt-opt | FileCheck %s
// RUN: gpuopt-opt %s --mlir-print-op-generic | gpuopt-opt | FileCheck %s

// CHECK-LABEL: func.func @kernel(
// CHECK-SAME: %[[P:[^:]*]]: memref<?xi8>, %[[A:[^:]*]]: memref<?x4xf32>, %[[I:[^:]*]]: index, %[[X:[^:]*]]: f32)
func.func @kernel(%p: memref<?xi8>, %a: memref<?x4xf32>, %i: index, %x: f32) {
  // CHECK-NEXT: %[[SUM:.*]] = gpuopt.combine %[[X]] stride 2 size 16 : f32 {
  // CHECK: gpuopt.combined %{{.*}} : f32
  // CHECK-NEXT: }
  %sum = gpuopt.combine %x stride 2 size 16 : f32 {
  ^bb0(%l: f32, %r: f32):
    %o = arith.addf %l, %r : f32
    gpuopt.combined %o : f32
  }
  // CHECK-NEXT: gpuopt.update max %[[SUM]], %[[A]][%[[I]], %[[I]]] : f32, memref<?x4xf32>
  gpuopt.update max %sum, %a[%i, %i] : f32, memref<?x4xf32>
  // CHECK-NEXT: = gpuopt.update min if ule %[[SUM]], {{.*}} : f32, memref<?x4xf32> -> f32
  %old = gpuopt.update min if ule %sum, %a[%i, %i] : f32, memref<?x4xf32> -> f32
  // CHECK-NEXT: %[[V:.*]] = gpuopt.read %[[P]][%[[I]]] align 16 : memref<?xi8>, vector<4xf32>
  %v = gpuopt.read %p[%i] align 16 : memref<?xi8>, vector<4xf32>
  // CHECK-NEXT: gpuopt.write %[[V]], %[[P]][%[[I]]] align 4 : memref<?xi8>, vector<4xf32>
  gpuopt.write %v, %p[%i] align 4 : memref<?xi8>, vector<4xf32>
  // CHECK-NEXT: gpuopt.atomic mul %[[X]], %[[P]][%[[I]]] : memref<?xi8>, f32
  gpuopt.atomic mul %x, %p[%i] : memref<?xi8>, f32
  // CHECK-NEXT: gpuopt.fits_constant %[[P]] from -8 bytes 1024 : memref<?xi8>
  %fits = gpuopt.fits_constant %p from -8 bytes 1024 : memref<?xi8>
  return
}

// CHECK: #gpuopt.target<name = "sm_90", vendor = nvidia, warp_size = 32, max_threads = 1024, max_shared_bytes = 49152, textures = true>
gpu.module @kernels attributes {
    gpuopt.target = #gpuopt.target<name = "sm_90", vendor = nvidia, warp_size = 32,
                                   max_threads = 1024, max_shared_bytes = 49152, textures = true>} {
}
