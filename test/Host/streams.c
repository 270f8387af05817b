// F_device on a mock CUDA driver: contexts, scratch memory, capture and large shared memory.
// REQUIRES: cuda
// RUN: rm -rf %t && mkdir %t
// RUN: %cc -shared -fPIC -I%cuda_include %S/Inputs/mock_cuda.c -o %t/libcuda.so.1
// RUN: %window sm_90 --memory > %t.mlir
// RUN: gpuopt build %t.mlir -o %t
// RUN: %cc %s -I%t -I%cuda_include %t/libwindow.a %t/libcuda.so.1 -o %t/test
// RUN: env LD_LIBRARY_PATH=%t MOCK_CHIP=90 %t/test | FileCheck %s

#include "expect.h"
#include "window.h"

#include <cuda.h>

static void call(int n, long stream) {
  static int a[64], b[64];
  EXPECT(window_device(0, n, 1, a, b, (void *)stream) == 0);
}

int main(void) {
  // The caller's context is used.
  // CHECK-NOT: primary
  // CHECK: load binary
  // CHECK-NEXT: allow shared 65536
  // CHECK-NEXT: allocate 32
  // CHECK-NEXT: launch blocks=8 shared=65536 stream=0x100
  cuCtxSetCurrent((CUcontext)5);
  call(8, 0x100);

  // The same stream needs nothing more.
  // CHECK-NEXT: launch blocks=4 shared=65536 stream=0x100
  call(4, 0x100);

  // Another stream cannot share memory with work that is still running.
  // CHECK-NEXT: allocate 32
  // CHECK-NEXT: launch blocks=8 shared=65536 stream=0x200
  call(8, 0x200);

  // CHECK-NEXT: synchronize
  // CHECK-NEXT: launch blocks=8 shared=65536 stream=0x400
  cuStreamSynchronize(NULL);
  call(8, 0x400);

  // A finished block that is too small is replaced.
  // CHECK-NEXT: free
  // CHECK-NEXT: allocate 256
  // CHECK-NEXT: launch blocks=64
  call(64, 0x400);

  // CHECK-NEXT: in graph: allocate 32
  // CHECK-NEXT: launch blocks=8 shared=65536 stream=0x300
  // CHECK-NEXT: in graph: free
  call(8, 0x300);

  // Each context has its own module and memory.
  // CHECK-NEXT: load binary
  // CHECK-NEXT: allow shared
  // CHECK-NEXT: allocate 32
  // CHECK-NEXT: launch
  // CHECK-NEXT: launch
  cuCtxSetCurrent((CUcontext)6);
  call(8, 0x400);
  cuCtxSetCurrent((CUcontext)5);
  call(8, 0x400);
}
