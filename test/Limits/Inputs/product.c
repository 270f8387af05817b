void product(int n, const float A[n][64], const float *x, float *y, float *z) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 64; j++)
      y[i] += A[i][j] * x[j];
  for (int i = 0; i < n; i++)
    z[i] = y[i];
}
