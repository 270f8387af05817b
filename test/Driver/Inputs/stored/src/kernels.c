#include "grid.h"

real gain = 2;

real project(extent size, const real *a, const real x[], const int *order, real *y) {
  real total = 0;
  for (int i = 0; i < size.rows; i++) {
    real sum = 0;
    for (int j = 0; j < size.columns; j++)
      sum += a[i * size.columns + j] * x[j];
    y[order[i]] = gain * sum;
  }
  for (int k = 0; k < size.columns; k++)
    total += SCALE * x[k];
  return total;
}

void sweep(int n, const real w[2], real u[n][8], real v[n][8]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 8; j++)
      u[i][j] += w[0];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 8; j++)
      v[i][j] *= w[1];
}
