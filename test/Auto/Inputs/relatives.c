// Loops that lie near the usual schemes, and that each need a rule of their own.

void correlate(int n, int lags, const float x[n], float r[lags]) {
  for (int l = 0; l < lags; l++) {
    r[l] = 0;
    for (int i = 0; i < n - l; i++)
      r[l] += x[i] * x[i + l];
  }
}

void scatter_taps(int h, int w, int k, const float in[h][w], const float f[k][k],
                  float out[h + k - 1][w + k - 1]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int a = 0; a < k; a++)
        for (int b = 0; b < k; b++)
          out[y + a][x + b] += f[a][b] * in[y][x];
}

void pair_forces(int n, const float p[n], float f[n]) {
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      float d = p[i] - p[j];
      f[i] += d;
      f[j] -= d;
    }
}

void sparse_dense(int n, int k, int size, const int start[n + 1], const int col[size],
                  const float val[size], const float X[n][k], float Y[n][k]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < k; j++) {
      float s = 0;
      for (int e = start[i]; e < start[i + 1]; e++)
        s += val[e] * X[col[e]][j];
      Y[i][j] = s;
    }
}

void banded(int n, int w, const float A[n][2 * w + 1], const float x[n], float y[n]) {
  for (int i = 0; i < n; i++)
    for (int j = i < w ? 0 : i - w; j <= i + w && j < n; j++)
      y[i] += A[i][j - i + w] * x[j];
}

void mirror(int n, float A[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) {
      float t = A[i][j];
      A[i][j] = A[j][i];
      A[j][i] = t;
    }
}

void horner(int n, int d, const float c[d], const float x[n], float y[n]) {
  for (int i = 0; i < n; i++) {
    float s = 0;
    for (int k = 0; k < d; k++)
      s = s * x[i] + c[k];
    y[i] = s;
  }
}

void late_update(int n, float a, float x[n], float p[n], const float r[n]) {
  for (int i = 0; i < n; i++)
    x[i] += a * p[i];
  float total = 0;
  for (int i = 0; i < n; i++)
    total += r[i] * r[i];
  for (int i = 0; i < n; i++)
    p[i] *= total;
}

void centroids(int n, int d, const float x[n][d], const int label[n], float sum[16][d]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < d; j++)
      sum[label[i]][j] += x[i][j];
}
