// Parameters at the ends of their types either run on the device as in the C, or fall back.

// RUN: python3 %S/Inputs/calls.py %s %t
// RUN: gpuopt-translate --import-c %s --function capped | gpuopt-opt --gpuopt-raise | FileCheck %s

// CHECK-DAG: %[[MOST:.*]] = arith.constant 70368744177664 : index
// CHECK-DAG: %[[N:.*]] = arith.minsi %{{.*}}, %[[MOST]]
// CHECK: gpuopt.require {{.*}} "a limit beyond 2^46 is compared only with values below 2^40"
// CHECK: gpuopt.nest ["n", "cap"] (%[[N]],

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

// ON DEVICE: (40, 9) (40, LONG_MAX) (LONG_MAX, 40) (40, LONG_MIN) (LONG_MIN, LONG_MAX)
// FALLS BACK: (LONG_MAX, LONG_MAX)
void capped(long n, long cap, const long *x, long *y) {
  long m = n < cap ? n : cap;
  for (long i = 0; i < m; i++)
    y[i] = x[i];
}

// ON DEVICE: (40, 2, 3) (40, LONG_MAX, LONG_MIN) (40, LONG_MIN, 0) (40, 5, LONG_MAX)
// ON DEVICE: (LONG_MIN, 1, 1)
void radius(long n, long r, long skip, const long *x, long *y) {
  for (long i = 0; i < n; i++) {
    long s = 0;
    for (long j = 0; j < n; j++)
      if (j - i <= r && i - j <= r && j != skip)
        s += x[j + 8];
    y[i] = s;
  }
}

// ON DEVICE: (40, 10, 20) (40, SIZE_MAX, SIZE_MAX) (40, 1UL << 63, 0) (-1, 5, 5) (40, 0, 0)
void second_limits(int n, size_t limit, size_t last, const long *x, long *y) {
  for (int i = 0; i < n && i < limit; i++)
    y[i] = x[i];
  for (size_t i = 0; i <= last && i < 50; i++)
    y[100 + i] = x[i];
  size_t cap = limit ? limit : SIZE_MAX;
  for (size_t i = 0; i < 30; i++)
    if (i < cap)
      y[200 + i] = 1;
}

// ON DEVICE: (40, 3, 30) (40, LONG_MIN, LONG_MAX) (40, LONG_MAX, LONG_MIN) (0, LONG_MIN, 0)
void window(int n, long lo, long hi, const long *x, long *y) {
  for (long i = 0; i < n; i++)
    if (i >= lo && i <= hi)
      y[i] = x[i];
  long k;
  for (k = n - 1; k > lo && k >= 0; k -= 3)
    y[100 + k] = k;
  y[200] = k;
  for (k = 1; k <= hi && k < n; k += 2)
    y[300 + k] = k;
  y[201] = k;
}

// ON DEVICE: (5, 9, 5) (1L << 50, 4 + 0x4000000000000, 1L << 50)
// FALLS BACK: (LONG_MAX - 5, LONG_MAX, LONG_MAX - 5) (0, 0, LONG_MIN)
void far_range(long lo, long hi, long base, const long *x, long *y) {
  for (long i = lo; i < hi; i++)
    y[i - base] = i;
}

// ON DEVICE: (9, 3, 2) (9, LONG_MAX, 1) (0, 1, -5)
// FALLS BACK: (1, 1, LONG_MAX) (1, 1, LONG_MIN)
void strides(long n, long step, long inc, const long *x, long *y) {
  long count = 0;
  for (long i = 0; i < n; i += step)
    count++;
  for (long i = 0; i < n; i++)
    y[i * inc] = count;
}

// ON DEVICE: (40, 1, 2) (40, 0xfedcba9876543211, LONG_MIN + 1) (40, SIZE_MAX, LONG_MAX)
void seeds(int n, uint64_t seed, long flags, const long *x, long *y) {
  for (int i = 0; i < n; i++) {
    y[i] = x[(seed + i) & 255] + x[seed >> 60];
    if (flags & 1)
      y[i]++;
    if (seed == SIZE_MAX || flags > (long)seed)
      y[i] += 10;
  }
}

// The limits are LONG_MAX, LONG_MIN, SIZE_MAX and their neighbours.
// ON DEVICE: (8)
void loaded(int n, const long *x, long *y) {
  for (int i = 0; i < n; i++) {
    long limit = x[i], s = 0;
    for (long j = 1; j <= limit && j < 9; j++)
      s += j;
    for (size_t j = 0; j < (size_t)limit && j < 9; j++)
      s += j * 100;
    for (long j = 7; j > limit && j > -2; j--)
      s += 10000;
    for (long j = limit; j < x[2] + 7; j++)
      s += j & 15;
    for (int j = -3; j < (size_t)limit && j < 2; j++)
      s += 1000000;
    for (size_t j = x[5]; j < (size_t)x[6]; j++)
      s += j % 10;
    y[i] = s;
  }
}

// ON DEVICE: (9, 2) (9, -3) (0, -1)
// FALLS BACK: (SIZE_MAX, -3)
void negative_start(size_t n, int first, const long *x, long *y) {
  for (int i = first; i < n && i < 20; i++)
    y[i + 10] = 1;
  for (int i = 0; i < 8; i++)
    for (int j = i - 2; j < n && j <= i; j++)
      y[100 + i] += x[j + 8];
}

// ON DEVICE: (100, 7, 100) (252, 100, 32765) (0, 1u << 31, -32768)
// FALLS BACK: (254, 7, 100) (100, UINT_MAX, 100) (100, 7, 32767)
void narrow(unsigned char top, unsigned step, short end, const long *x, long *y) {
  for (int i = 0; i < 4; i++) {
    long s = 0;
    for (unsigned char v = 0; v < top; v += 7)
      s += v;
    for (unsigned u = 5; u < 100; u += step)
      s += 1;
    for (short h = 32700; h < end; h += 3)
      s += h;
    for (unsigned char v = i; v < (unsigned char)x[7]; v += 7)
      s += v;
    y[i] = s;
  }
}

// ON DEVICE: (40, 5) (0, 5) (1, 1) (3, 50)
void downward(size_t n, size_t cap, const long *x, long *y) {
  size_t i;
  for (i = n < cap ? n : cap; i-- > 0;)
    y[i] = x[i];
  y[100] = i;
  for (i = n - 1; i != SIZE_MAX; i--)
    y[200 + i] = i;
  y[101] = i;
  for (i = 0; i + 4 <= n; i += 4)
    y[300 + i] = 1;
  y[102] = i;
}

// These loops stay inside a statement. The last one passes 2^63.
// ON DEVICE: (5, 9) (LONG_MAX - 5, LONG_MAX) (LONG_MIN, LONG_MIN + 9) (LONG_MAX, LONG_MIN)
void in_statement(long lo, long hi, const long *x, long *y) {
  for (int i = 0; i < 8; i++) {
    long s = 0, t = x[8 + i] % 3;
    while (t-- >= 0) {
      for (long j = hi; j > lo; j--)
        s += j & 3;
      if (lo < hi)
        for (size_t j = (size_t)lo + 3; j < (size_t)hi + 3; j++)
          s += j % 3;
    }
    y[i] = s;
  }
}

// The last tile reaches past the greatest int.
// ON DEVICE: (100) (INT_MAX) (INT_MIN + 40)
void last_tile(int n, const long *x, long *y) {
  for (int i = n - 40; i < n; i++)
    y[i - (n - 40)] = (long)i + i / 3 + i % 5;
}

// What the early return skips is computed all the same, and is huge.
// ON DEVICE: (40, 7) (0, 1) (0, 0)
void skipped(size_t n, size_t size, const long *x, long *y) {
  if (n == 0)
    return;
  for (size_t block = 0; block <= (n - 1) / size; block++)
    y[block] = x[block];
}
