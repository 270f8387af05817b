/* The functions that the tests of the generated library call. All are exact in any order. */

void bump(long n, const unsigned char *a, unsigned char *b) {
  for (long i = 0; i < n; i++)
    b[i] = a[i] + 1;
}

void flip(int rows, int columns, const unsigned char a[rows][columns],
          unsigned char b[columns][rows]) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      b[j][i] = a[i][j];
}

void number(int nz, int ny, int nx, int cells[nz][ny][nx]) {
  for (int z = 0; z < nz; z++)
    for (int y = 0; y < ny; y++)
      for (int x = 0; x < nx; x++)
        cells[z][y][x] += (z * ny + y) * nx + x + 1;
}

void axpy(int n, int a, const int *x, int *y) {
  for (int i = 0; i < n; i++)
    y[i] += a * x[i];
}

/* Its recipe needs all that the runtime keeps: constant memory, a texture and scratch memory. */
int mix(int n, const int *weights, const int *table, int *dense, int *sparse) {
  int sum = 0;
  for (int i = 0; i < n; i++) {
    int value = weights[i % 16] * table[n - 1 - i];
    dense[i] = value;
    sparse[2 * i] = value + 1;
    sum += value;
  }
  return sum;
}

/* The first time loop repeats the same launches, and the second passes its counter to them. */
void march(int steps, int n, unsigned *a, unsigned *b) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      b[i] = 3 * a[n - 1 - i] + 1;
    for (int i = 0; i < n; i++)
      a[i] += b[n - 1 - i] + b[i];
  }
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      b[i] = 5 * a[n - 1 - i] + t;
    for (int i = 0; i < n; i++)
      a[i] ^= b[n - 1 - i];
  }
}
