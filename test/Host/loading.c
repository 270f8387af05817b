// A library outlives a missing driver, and can be unloaded more often than there are thread keys.
// RUN: rm -rf %t && gpuopt build %kernels/axpy.lua --target gfx90a -o %t && cd %t
// RUN: %cc -shared -fPIC %S/Inputs/ledger.c -o driver
// RUN: touch libamdhip64.so libamdhip64.so.5 libamdhip64.so.6 libamdhip64.so.7
// RUN: %cc %s -I. -o test && env LD_LIBRARY_PATH=%t ./test

#include "axpy.h"
#include "expect.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

#define FIND(library, function) ((__typeof__(&function))dlsym(library, #function))

static void *load_and_fail(void) {
  void *library = dlopen("./libaxpy.so", RTLD_NOW);
  int x = 1, y = 2;
  EXPECT(library && *FIND(library, axpy_last_error)() == '\0');
  EXPECT(FIND(library, axpy_host)(1, 1, &x, &y) == GPUOPT_ERROR_NO_DEVICE && y == 2);
  EXPECT(
      strstr(FIND(library, axpy_last_error)(), "no GPU for gfx90a: its driver cannot be loaded"));
  return library;
}

// The thread ends with an error of a library that is gone.
static void *unload(void *unused) {
  EXPECT(dlclose(load_and_fail()) == 0);
  return unused;
}

int main(void) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, unload, NULL) == 0 && pthread_join(thread, NULL) == 0);
  for (int i = 0; i <= PTHREAD_KEYS_MAX; i++)
    unload(NULL);

  void *library = load_and_fail();
  int x = 1, y = 2;
  EXPECT(rename("driver", "libamdhip64.so.7") == 0);
  EXPECT(FIND(library, axpy_host)(1, 1, &x, &y) == GPUOPT_SUCCESS && y == 3);
  EXPECT(dlclose(library) == 0);
}
