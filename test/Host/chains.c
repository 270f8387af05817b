// Batches of launches that repeat become graphs, which run the same launches in the same order.
// REQUIRES: cuda
// RUN: rm -rf %t && gpuopt build %kernels/march.lua --target sm_90 -o %t
// RUN: %cc -O1 -shared -fPIC %S/Inputs/ledger.c -Wl,-soname,libcuda.so.1 -o %t/libcuda.so.1
// RUN: %cc %s -I%t %t/libmarch.a %t/libcuda.so.1 -o %t/test
// RUN: env LD_LIBRARY_PATH=%t %t/test | FileCheck %s
#include "expect.h"
#include "ledger.h"
#include "march.h"

enum { N = 100 };
static unsigned a[N], b[N];

static int run(int steps, void *stream) {
  ledger.trace = ledger.launches = ledger.graph_launches = 0;
  return march_device(steps, N, a, b, stream);
}

/// The launches of a captured call are never batched.
static unsigned plain_trace(int steps) {
  EXPECT(run(steps, (void *)CAPTURED) == GPUOPT_SUCCESS && ledger.graph_launches == 0);
  return ledger.trace;
}

static void report(int steps) {
  unsigned expected = plain_trace(steps);
  EXPECT(run(steps, NULL) == GPUOPT_SUCCESS);
  EXPECT(ledger.trace == expected && ledger.launches == 4L * steps && ledger.alive[DRAFT] == 0);
  printf("%d steps: %ld graphs launched, %ld alive\n", steps, ledger.graph_launches,
         ledger.alive[GRAPH]);
}

/// Each call to the driver fails once, in a context that has seen the chain before. The next call
/// has its graph.
static void fail_in_turn(int steps) {
  unsigned expected = plain_trace(steps);
  void *context = ledger_context(2);
  for (long failing = 1; failing == 1 || ledger.failed; failing++) {
    ledger.failing_call = 0;
    ledger_destroy(context);
    ledger_create(context);
    EXPECT(cuCtxSetCurrent(context) == 0 && run(steps, NULL) == GPUOPT_SUCCESS);
    ledger.failed = NULL;
    ledger.error = OTHER_ERROR;
    ledger.failing_call = ledger.calls + failing;
    if (run(steps, NULL) == GPUOPT_SUCCESS)
      EXPECT(ledger.trace == expected);
    else
      printf("%s: %s\n", ledger.failed, march_last_error());
    EXPECT(ledger.alive[DRAFT] == 0 && ledger_is_restored());
    ledger.failing_call = 0;
    EXPECT(run(steps, NULL) == GPUOPT_SUCCESS && ledger.graph_launches == 1);
  }
}

int main(void) {
  // CHECK: 4 steps: 0 graphs launched, 0 alive
  report(4);
  // The first loop makes four batches that are alike, and the second four that differ.
  // CHECK-NEXT: 248 steps: 3 graphs launched, 1 alive
  report(248);
  // CHECK-NEXT: 248 steps: 9 graphs launched, 6 alive
  report(248);
  // Those that differ now push out all the others.
  // CHECK-NEXT: 6000 steps: 99 graphs launched, 0 alive
  report(6000);
  // CHECK: cuLaunchKernel: cannot launch 'march_0': mock failure
  // CHECK: cuGraphLaunch: cannot launch the kernels of 'march': mock failure
  fail_in_turn(10);
}
