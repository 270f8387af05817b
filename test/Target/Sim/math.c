// Every math op calls the right function of libm.
//
// RUN: sed 's/TYPE/f32/; s/SUFFIX/f/; s/FLAGS/none/' %inputs/math.mlir | %lower=sim \
// RUN:   | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator -DREAL=float %s %t.o -o %t && %t
// RUN: sed 's/TYPE/f64/; s/SUFFIX//; s/FLAGS/afn/' %inputs/math.mlir | %lower=sim \
// RUN:   | gpuopt-translate --to-simulator-object -o %t.o
// RUN: %link_simulator -DREAL=double %s %t.o -o %t && %t
#include "simulator/simulator.h"

#include <stdio.h>
#include <tgmath.h>

extern const gpuopt_sim_module gpuopt_kernels;

int main(void) {
  REAL x = 0.625, y = 1.75;
  REAL expected[] = {
      fabs(x),   acos(x), acosh(y),    asin(x),  asinh(x), atan(x),  atanh(x),    cbrt(x),
      ceil(x),   cos(x),  cosh(x),     erf(x),   erfc(x),  exp(x),   exp2(x),     expm1(x),
      floor(x),  log(x),  log10(x),    log1p(x), log2(x),  round(x), rint(x),     1 / sqrt(x),
      sin(x),    sinh(x), sqrt(x),     tan(x),   tanh(x),  trunc(x), atan2(x, y), copysign(x, y),
      pow(x, y), x / y,   fmod(x, y),  x,        y,        x,        y,           fma(x, y, x),
      x * x * x, y,       hypot(x, y), sin(y),   cos(y),   1,        0,           0,
      1};
  enum { COUNT = sizeof expected / sizeof *expected };

  _Alignas(8) REAL inputs[4] = {[0] = x, [8 / sizeof(REAL)] = y};
  REAL results[COUNT], *in = inputs, *out = results;
  uint32_t one[] = {1, 1, 1};
  gpuopt_sim_range range = {out, 0, sizeof results, "results"};
  if (gpuopt_sim_launch(gpuopt_sim_find(&gpuopt_kernels, "math"), one, one, (void *[]){&in, &out},
                        &range, 1))
    return 1;
  for (int i = 0; i < COUNT; ++i)
    if (results[i] != expected[i])
      return printf("result %d is %.17g, not %.17g\n", i, results[i], expected[i]);
}
