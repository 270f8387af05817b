// F_device on a mock CUDA driver: which version runs, and how long its textures live.
// REQUIRES: cuda
// RUN: gpuopt build %S/Inputs/lookup.lua --target sm_90 -o %t
// RUN: %cc -shared -fPIC -I%cuda_include %S/Inputs/mock_cuda.c -o %t/libcuda.so.1
// RUN: %cc %s -I%t -I%cuda_include %t/liblookup.a %t/libcuda.so.1 -o %t/test
// RUN: env LD_LIBRARY_PATH=%t MOCK_CHIP=90 %t/test

#include "expect.h"
#include "lookup.h"

#include <cuda.h>
#include <string.h>

extern const char *last_kernel;
extern CUDA_RESOURCE_DESC last_resource;
extern int created, destroyed;

enum { TABLE = 1 << 20, STREAM = 0x100, CAPTURED = 0x300 };

static int runs(const char *version, int h, int w, long table, long stream) {
  EXPECT(lookup_device(h, w, (void *)table, (void *)4096, (void *)8192, (void *)stream) == 0);
  return strcmp(last_kernel + strlen("lookup_k_"), version) == 0;
}

int main(void) {
  EXPECT(runs("texture_2d", 3, 8, TABLE, STREAM));
  EXPECT(last_resource.resType == CU_RESOURCE_TYPE_PITCH2D &&
         last_resource.res.pitch2D.width == 8 && last_resource.res.pitch2D.height == 3 &&
         last_resource.res.pitch2D.pitchInBytes == 32);
  int before = created;
  EXPECT(runs("texture_2d", 3, 8, TABLE, STREAM) && created == before);

  // A bad pointer, pitch or height leaves linear memory, and a long array global memory.
  EXPECT(runs("texture", 3, 8, TABLE + 4, STREAM));
  EXPECT(last_resource.resType == CU_RESOURCE_TYPE_LINEAR &&
         last_resource.res.linear.devPtr == TABLE && last_resource.res.linear.sizeInBytes == 100);
  EXPECT(runs("texture", 3, 7, TABLE, STREAM));
  EXPECT(runs("texture", 17, 8, TABLE, STREAM));
  EXPECT(runs("narrow", 11, 100, TABLE, STREAM));
  EXPECT(runs("texture", 3, 9, TABLE, CAPTURED));

  // No texture goes while its kernel may be running, even if that leaves none for a new array.
  long table = TABLE;
  while (runs("texture", 3, 7, table += 512, STREAM))
    EXPECT(created <= 256);
  EXPECT(created == 256 && destroyed == 0 && runs("narrow", 3, 7, table, STREAM));
  for (int i = 0; i < 300; i++) {
    cuStreamSynchronize((CUstream)STREAM);
    EXPECT(runs("texture", 3, 7, table += 512, STREAM) && created - destroyed == 256);
  }

  // The graph's texture has outlived them all.
  before = created;
  EXPECT(runs("texture", 3, 9, TABLE, CAPTURED) && created == before);
}
