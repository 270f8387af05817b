// The stub's C gives the bits that LLVM gives for the same ops, and has no undefined behaviour
// even where those ops have.
// RUN: python3 %S/Inputs/scalar_ops.py stub | gpuopt-translate --to-host-stub -o %t.stub.c
// RUN: python3 %S/Inputs/scalar_ops.py reference \
// RUN:   | gpuopt-opt --convert-scf-to-cf --convert-complex-to-standard \
// RUN:     --convert-arith-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN:   | mlir-translate --mlir-to-llvmir -o %t.ll
// RUN: clang -w -c %t.ll -o %t.o
// RUN: %cc -fsanitize=undefined,float-cast-overflow -fsanitize-trap=all \
// RUN:   -ffp-contract=off -Wno-tautological-compare \
// RUN:   -ffunction-sections -Wl,--gc-sections -include %t.stub.c %s %t.o -lm -o %t && %t

#include "expect.h"

#include <limits.h>
#include <math.h>

void reference(long a, long b, double x, double y);

static long expected[1000];
static int expected_count, seen_count;

void expect(long value) { expected[expected_count++] = value; }

void gpuopt_touch(gpuopt_call *call, int range, int pointer, enum gpuopt_certainty certainty,
                  enum gpuopt_direction direction, long value, long end, int is_defined,
                  int is_estimate) {
  (void)call, (void)pointer, (void)certainty, (void)direction, (void)end, (void)is_estimate;
  if (is_defined && value != expected[range])
    fprintf(stderr, "result %d is %ld, not %ld\n", range, value, expected[range]);
  EXPECT(!is_defined || value == expected[range]);
  seen_count++;
}

int main(void) {
  const long integers[] = {0,    1,     -1,     2,       7,       -7,       -15,      31,
                           -128, 65535, -32768, INT_MAX, INT_MIN, LONG_MAX, LONG_MIN, 1L << 32};
  const double reals[] = {0.0,    -0.0,    0.5,  -0.5,     2.5,   -128.0,   255.9,     0x1p31,
                          0x1p63, -0x1p63, 1e30, 0x1p-140, 1e300, INFINITY, -INFINITY, NAN};
  for (int i = 0; i < 16; i++) {
    for (int j = 0; j < 16; j++) {
      expected_count = seen_count = 0;
      reference(integers[i], integers[j], reals[i], reals[j]);
      gpuopt_describe(NULL, integers[i], integers[j], reals[i], reals[j]);
      EXPECT(seen_count == expected_count && seen_count > 300);
    }
  }
}
