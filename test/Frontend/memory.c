// RUN: python3 %S/Inputs/compare.py %s %t

#include <stddef.h>

typedef struct {
  double x, y;
} point;

struct cell {
  int id;
  struct {
    int lo, hi;
  } span;
  int grid[2][2];
};

struct shape {
  int sizes[3];
  point origin;
};

struct view {
  int *data;
  int stride;
};

// The comparison passes it as the parameter of the same name.
const struct shape shape = {{2, 3, 4}, {0.5, -1}};
static const int primes[2][3] = {{2, 3, 5}, {7}};
static const struct cell presets[] = {{1, {2, 3}}, [2] = {.grid = {{4, 5}, {6, 7}}}};
int offsets[8] = {3, 1, 4, 1, 5, 9, 2, 6};
double gain = 1.5;

static point swapped(point p) { return (point){p.y, p.x}; }

static void scale(point *p, double by) { p->x *= by, p->y *= by; }

void test_structs(int n, int m, struct cell *a, point *x) {
  point p = x[n], q = {.y = m};
  p = swapped(p);
  scale(&p, 2);
  scale(x + 9, swapped(q).x);
  x[0] = m > 0 ? p : q;
  x[1] = (point){x[1].y, x[1].x};
  struct cell copy = a[n], pair[2] = {{n}, a[1]};
  copy.grid[n & 1][1] += copy.span.hi;
  a[8] = copy;
  a[9] = pair[m & 1];
  (a + 10)->span = a->span;
}

point test_by_value(int n, struct shape shape) {
  point p = shape.origin;
  p.x += shape.sizes[n % 3] + shape.sizes[1];
  return p;
}

void test_tables_and_globals(int n, int m, int *a, double *x) {
  const double weights[] = {0.25, 0.5, 1};
  static const char name[8] = "abc";
  a[0] = primes[n & 1][n % 3] + name[n] + "01234567"[n];
  a[1] = presets[n % 3].span.hi + presets[n % 3].grid[1][m & 1];
  x[0] = weights[n % 3] * gain + offsets[n];
}

void test_local_arrays(int n, int m, int *a) {
  int cleared[5][8] = {0}, some[4] = {n, m}, sized[n + 1][2];
  cleared[2][n] = 1;
  for (int i = 0; i <= n; i++)
    sized[i][0] = sized[i][1] = i;
  const int *flat = &cleared[0][0];
  for (int i = 0; i < 40; i++)
    a[i] = flat[i] + some[i % 4] + sized[i % (n + 1)][1];
  a[40] = sizeof sized;
}

static int *row(struct view v, int i) { return v.data + i * v.stride; }

void test_bumped_pointers(int n, int m, int *a, double *x) {
  int *p = a + 20, *end = p + n;
  while (p != end)
    *p++ += m;
  a[0] = p - a;
  for (double *q = x + n; q > x; q -= 2)
    q[1] = q - x;
  for (int i = 0; i < n; i++, a += 2)
    a[40] = i;
  struct view v = {a + 100, 3};
  row(v, n)[1] = 5;
  *(m > 0 ? a + 1 : a + 2) = 7;
  int local[2] = {1, 2};
  p = local;
  p[n & 1] = 9;
  a[3] = local[0];
}

static void block(int *corner, int stride) { corner[stride + 1] += corner[0]; }

static void diagonal(int n, int cols, int rows[][cols]) {
  for (int i = 0; i < n; i++)
    rows[i][i % cols]++;
}

void test_rows(int n, int m, int a[n + 2][n + 3]) {
  int *whole = a[0], *second = a[1];
  whole[2 * n + 4] = second[n];
  block(&a[n][1], n + 3);
  diagonal(n, n + 3, a);
  int (*next)[n + 3] = a;
  for (n = 0; n < 2; n++)
    (*next++)[1] -= m;
}

void test_casts(int n, int m, void *a, double _Complex *x) {
  int (*matrix)[n + 1] = a;
  for (int i = 0; i < 3; i++) {
    matrix[i][n] += m;
    int (*slab)[2] = (int (*)[2])((int *)a + 50 + i * n);
    slab[1][1] += i;
    ((double *)&x[i])[1] += 1;
    ((point *)x)[i + 4].y = m;
  }
  ((unsigned char *)a)[400 + n] = 200;
  *(int *)((char *)a + 4 * (n + 120)) = 1;
}

void test_whole_arrays(int n, int *a) {
  int local[2][4] = {{1, 2}, {3, 4}};
  int (*pairs)[2] = (int (*)[2]) & offsets;
  a = __builtin_assume_aligned(a, 4);
  a[0] = ((int *)&local)[n] + (*&local)[1][n & 3] + pairs[n & 3][1];
}

static void report(int *status, int value) {
  if (status != NULL)
    *status = value;
}

void test_optional(int n, int *a) {
  report(NULL, 1);
  report(a, n);
}
