// The references' complex quotient. That of libgcc gives NaN or infinity where its own scaling
// overflows, which in long double it never does.
#ifndef GPUOPT_FUZZ_QUOTIENT_H
#define GPUOPT_FUZZ_QUOTIENT_H

// NOLINTNEXTLINE(bugprone-reserved-identifier,misc-definitions-in-headers)
double _Complex __divdc3(double a, double b, double c, double d) {
  return (double _Complex)(__builtin_complex((long double)a, (long double)b) /
                           __builtin_complex((long double)c, (long double)d));
}

#endif
