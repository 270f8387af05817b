// Calls follow the thread's context through changes of device, resets, faults and forks. The mock
// stops the program if a module, memory, an event or a texture is used outside its own context.
// REQUIRES: cuda
// RUN: rm -rf %t && gpuopt build %kernels/mix.lua --target sm_90 -o %t
// RUN: %cc -shared -fPIC %S/Inputs/ledger.c -Wl,-soname,libcuda.so.1 -o %t/libcuda.so.1
// RUN: %cc %s %counted_heap -I%t %t/libmix.a %t/libcuda.so.1 -o %t/test
// RUN: env LD_LIBRARY_PATH=%t %t/test

#include "expect.h"
#include "ledger.h"
#include "mix.h"

#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

static int call(void *stream) {
  static int weights[16], table[64], dense[64], sparse[128], sum;
  return mix_device(64, weights, table, dense, sparse, &sum, stream);
}

static bool is_current(int number) {
  void *context;
  return cuCtxGetCurrent(&context) == 0 && context == ledger_context(number);
}

static void *use_second_device(void *stream) {
  EXPECT(call(stream) == 0 && ledger.device == 1 && is_current(1));
  return NULL;
}

static void *fail(void *stream) {
  EXPECT(*mix_last_error() == '\0');
  ledger.failing_call = ledger.calls + 1, ledger.error = OTHER_ERROR;
  EXPECT(call(stream) != 0 && strstr(mix_last_error(), "mock failure"));
  return NULL;
}

static void in_thread(void *(*body)(void *), void *stream) {
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, body, stream) == 0 && pthread_join(thread, NULL) == 0);
}

static void follow_devices(void) {
  EXPECT(call(NULL) == 0 && ledger.device == 0 && is_current(0));

  // cudaSetDevice(1), and a new thread that has only a stream of that device.
  ledger_create(ledger_context(1));
  cuCtxSetCurrent(ledger_context(1));
  use_second_device(NULL);
  in_thread(use_second_device, ledger_stream(1));
  EXPECT(ledger.alive[MODULE] == 2);

  // cudaDeviceReset leaves the handle current, and destroys all behind it.
  ledger_destroy(ledger_context(1));
  use_second_device(NULL);
  EXPECT(ledger.alive[MODULE] == 2);
}

static void follow_own_contexts(void) {
  void *own = ledger_context(2);
  cuCtxSetCurrent(own);
  for (int round = 0; round < 3; round++) {
    ledger_create(own);
    EXPECT(call(NULL) == 0 && call(NULL) == 0 && is_current(2) && ledger.alive[MODULE] == 3);

    // No other context is put in the place of one that a kernel has spoilt.
    ledger_fault(own);
    EXPECT(call(NULL) != 0 && strstr(mix_last_error(), "mock fault") && is_current(2));
    ledger_destroy(own);
  }
  cuCtxSetCurrent(ledger_context(0));
}

static void end_with_threads(void) {
  long before = ledger.alive[HOST_MEMORY];
  in_thread(fail, NULL);
  EXPECT(ledger.alive[HOST_MEMORY] == before && strstr(mix_last_error(), "mock fault"));
}

static void refuse_after_fork(void) {
  if (fork() == 0) {
    long calls = ledger.calls;
    EXPECT(call(NULL) == GPUOPT_ERROR_NO_DEVICE && strstr(mix_last_error(), "fork()"));
    exit(ledger.calls != calls);
  }
  int status;
  EXPECT(wait(&status) > 0 && status == 0 && call(NULL) == 0);
}

int main(void) {
  follow_devices();
  follow_own_contexts();
  end_with_threads();
  refuse_after_fork();
}
