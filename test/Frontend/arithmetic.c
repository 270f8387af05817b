// RUN: python3 %S/Inputs/compare.py %s %t

#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum color { Red, Green = 5, Blue };

void test_promotions(int n, int m, int *a) {
  unsigned char small = 250 + n;
  signed char tiny = 125;
  tiny += n;
  small++;
  a[0] = small + tiny;
  a[1] = m < (unsigned)n;
  a[2] = (uint16_t)m >> 3;
  a[3] = m >> 1;
  a[4] = (unsigned)m >> 1;
  a[5] = (int)((long)m * 3000000000L >> 8L);
  a[6] = ~n ^ (m | 4) & -n;
  small <<= 3;
  a[7] = small;
  a[8] = Blue * n + sizeof(double) + 'a';
}

void test_division(int n, int m, int *a) {
  a[0] = (m - 5) / (n + 1);
  a[1] = (m - 5) % (n + 1);
  a[2] = (unsigned)m / (n + 1u);
  a[3] = (unsigned)m % 7;
  a[4] = m != 0 && n / m > 1;
  a[5] = m == 0 || n % m;
  a[6] = m ? n / m : -1;
}

void test_conversions(int n, int m, int *a, double *x) {
  float third = n / 3.0f;
  x[0] = third * 0.1;
  x[1] = third * 0.1f;
  x[2] = (unsigned)m;
  x[3] = (float)(uint64_t)m;
  a[0] = m * -0.7;
  a[1] *= 1.5;
  bool flag = x[4] * m;
  a[2] = flag + !flag * 2 + !!m;
  flag = 256 * n;
  a[3] = flag;
  third++;
  x[5] = -third;
}

void test_order_of_effects(int n, int m, int *a) {
  int k = 0;
  a[10] = n > 2 && k++ == 0;
  a[11] = m > 2 || (k += 10);
  a[12] = n & 1 ? k++ : --k;
  a[13] = (k *= 2, k + 1);
  a[14] = a[15] = k--;
  a[16] = ({
    int twice = 2 * k;
    twice > m ? twice : m;
  });
}

void test_complex(int n, int m, double complex *x, int *a) {
  double complex z = x[0] + n * I;
  float complex w = {m, 0.5f};
  x[1] = z * w - conj(x[2]);
  x[3] = 2.0 * z + m;
  x[4] = n - z / 4;
  x[5] = x[6] / w + 1 / z;
  x[7] *= m;
  x[8] += creal(z) * cimagf(w);
  x[9] = cexp(z) + cabs(z) + carg(z) + csqrt(z) - clog(z);
  __imag__ x[10] = __real__ w;
  x[11] = -z;
  double real = 3;
  real *= z;
  x[12] = real;
  a[0] = (z == x[0]) + 2 * (w != m) + 4 * !z;
}

void test_library(int n, int m, int *a, double *x) {
  double v = x[0] * m, s, c;
  x[1] = sin(v) + cosf(v) + tanh(v) + exp(v) + log1p(n) + atan2(v, 1) + pow(2, v) + cbrt(v);
  x[2] = fmin(v, 1) + fmaxf(v, 0) + fabs(v) + copysign(2, v) + fmod(v, 0.75) + fma(v, v, n);
  x[3] = floor(v) + 2 * ceil(v) + 4 * round(v) + 8 * trunc(v) + 16 * rint(v);
  x[4] = hypot(v, n) + fdim(v, 1) + erf(v) + sqrtf(n);
  a[0] = abs(m) + lround(v) + 8 * __builtin_popcount(m);
  a[1] = !!isnan(v / m) + 2 * !!isinf(1 / v) + 4 * !!isfinite(1 / v) + 8 * !!signbit(v);
  s = v < NAN, c = v != NAN;
  x[5] = s + 2 * c;
}

long test_returned(int n, int m) {
  n += 2;
  return (long)n * m;
}
