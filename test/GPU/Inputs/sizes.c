/* Arguments at the edges: very long arrays, very many blocks, and pointers at odd places. */
#include "bump.h"
#include "flip.h"
#include "number.h"
#include "suite.h"

/* It differs between places that lie 2^31 or 2^32 apart. */
static unsigned char pattern(long i) { return (unsigned char)(i + (i >> 8) + 37 * (i >> 31)); }

void large_arrays(void) {
  const long n = SCALED(1L << 32, 1 << 12) + 77;
  const int rows = SCALED(46349, 37), columns = SCALED(46351, 51);
  unsigned char *a = malloc(n), *b = calloc(n + 1, 1);
  EXPECT(a && b && (long)rows * columns > SCALED(1L << 31, 0));
  for (long i = 0; i < n; i++)
    a[i] = pattern(i);

  ON_HOST(bump, n, a, b);
  bool is_wrong = b[n] != 0;
  for (long i = 0; i < n; i++)
    is_wrong |= b[i] != (unsigned char)(a[i] + 1);
  EXPECT(!is_wrong);

  // Here the extents are ints, and only their product is not.
  const long cells = (long)rows * columns;
  void *from = device_copy(a, cells), *to = device_copy(b, cells + 1);
  ON_DEVICE(flip, rows, columns, from, to, NULL);
  device_read(b, to, cells + 1);
  for (long j = 0; j < columns; j++)
    for (long i = 0; i < rows; i++)
      is_wrong |= b[j * rows + i] != pattern(i * columns + j);
  EXPECT(!is_wrong && b[cells] == (unsigned char)(a[cells] + 1));
}

void large_grids(void) {
  enum { MANY = SCALED(140001, 65537), FEW = SCALED(7, 1), CELLS = MANY * FEW * 2 };
  const int shapes[][3] = {{MANY, FEW, 2}, {FEW, MANY, 2}, {2, FEW, MANY}};
  static int cells[CELLS + 1];
  for (int round = 0; round < 3; round++) {
    const int *shape = shapes[round];
    ON_HOST(number, shape[0], shape[1], shape[2], (void *)cells);
    for (int i = 0; i <= CELLS; i++)
      EXPECT(cells[i] == (i < CELLS ? (round + 1) * (i + 1) : 0));
  }
}

static void shifted_axpy(int x_shift, int y_shift, int n) {
  enum { SIZE = 1040 };
  int x[SIZE], y[SIZE], from_device[SIZE];
  for (int i = 0; i < SIZE; i++)
    x[i] = i, y[i] = -7;
  int *device_x = device_copy(x, sizeof x), *device_y = device_copy(y, sizeof y);
  ON_DEVICE(axpy, n, 3, device_x + x_shift, device_y + y_shift, NULL);
  ON_HOST(axpy, n, 3, x + x_shift, y + y_shift);
  device_read(from_device, device_y, sizeof y);
  for (int i = 0, k = -y_shift; i < SIZE; i++, k++)
    EXPECT(y[i] == (k >= 0 && k < n ? 3 * (k + x_shift) : 0) - 7 && from_device[i] == y[i]);
  device_free(device_x);
  device_free(device_y);
}

static void shifted_bump(int a_shift, int b_shift, int n) {
  enum { SIZE = 2100 };
  unsigned char a[SIZE], b[SIZE] = {0};
  for (int i = 0; i < SIZE; i++)
    a[i] = pattern(i);
  unsigned char *device_a = device_copy(a, SIZE), *device_b = device_copy(b, SIZE);
  ON_DEVICE(bump, n, device_a + a_shift, device_b + b_shift, NULL);
  device_read(b, device_b, SIZE);
  for (int i = 0, k = -b_shift; i < SIZE; i++, k++)
    EXPECT(b[i] == (unsigned char)(k >= 0 && k < n ? a[k + a_shift] + 1 : 0));
  device_free(device_a);
  device_free(device_b);
}

void unaligned_pointers(void) {
  for (int first = 0; first < 5; first++) {
    for (int second = 0; second < 5; second++) {
      for (int extra = 0; extra < 4; extra += 3) {
        shifted_axpy(first, second, 1024 + extra);
        shifted_bump(first, second, 2048 + extra);
      }
    }
  }
  // The table, which is read through a texture, lies 64 bytes into its allocation.
  solve(1, NULL);
}
