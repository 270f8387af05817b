// RUN: python3 %S/Inputs/compare.py %s %t

#include <string.h>

static scaled(value, factor) short value;
float factor;
{
  return value * factor;
}

static int add(int a, int b) { return a + b; }
static int subtract(int a, int b) { return a - b; }
static int multiply(int a, int b) { return a * b; }
static int (*const operations[])(int, int) = {add, subtract, multiply};
static int apply(int (*f)(int, int), int a) { return (*f)(a, 3); }

void test_functions(int n, int m, int *a) {
  register i;
  int (*f)(int, int) = m > 0 ? add : &subtract;
  for (i = 0; i < n; i++) {
    a[i] = f(a[i], scaled(i, 2.5f)) + operations[i % 3](i, m) + apply(multiply, i);
    if (f == add)
      f = multiply;
  }
}

void test_gotos(int n, int m, int *a) {
  int i, j;
  if (m < -1)
    goto done;
  for (i = 0; i < n; i++) {
    for (j = 0; j < n; j++) {
      if (a[i + j] == m)
        goto next;
      if (a[i + j] > 6)
        goto found;
      if (j == 2)
        goto skip;
      a[40 + j]++;
    skip:;
    }
    if (a[i] < 0)
      goto negative;
    a[50]++;
    goto next;
  negative:
    a[51]++;
  next:
    a[52]++;
  }
  a[53] = 1;
  goto done;
found:
  a[54] = 10 * i + j;
done:
  a[55]++;
}

void test_whiles(int n, int m, int *a) {
  int i = m, k = 0, *p = a + 60, left = n;
  while (i < n) {
    a[20 + i] += k;
    i += 2;
    k++;
  }
  while (left--)
    *p++ = left;
  a[80] = i + 10 * left;
  while (p < a + 72)
    *p++ = k++;
  a[81] = k;
  k = m;
  while (k < n) {
    a[90] += k;
    a[91 + k++] = 3;
  }
  a[83] = k + (p - a);
  m += m == 0;
  for (i = 3; m < 0 ? i >= -n : i <= n; i += m)
    a[100 + i]++;
  a[82] = i;
}

void test_varying_step(int n, int m, int *a) {
  int k = n;
  while (k < 9) {
    int by = a[k] & 1;
    k += by + 1;
  }
  a[81] = k;
}

struct pair {
  double first, second;
};

void test_blocks(int n, int m, int *a, double *x) {
  int grid[2][3], bytes = n * sizeof *a;
  float real = m;
  memset(grid, 0xfe, sizeof grid);
  memcpy(grid[1], a, 2 * sizeof(int));
  memcpy(a + 20, grid, sizeof grid);
  memset(a + 30, m, bytes);
  memmove(a + 40, a + 42, sizeof(int) * (n + 1));
  memcpy(a + 50, &real, sizeof real);
  memcpy((struct pair *)x + 20, (struct pair *)x, n * sizeof(struct pair));
}
