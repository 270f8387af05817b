// Stencils with time loops, recurrences, dynamic programming and irregular loops.

#define MAX(a, b) ((a) > (b) ? (a) : (b))

void seidel(int steps, int n, double A[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[i][j] = (A[i - 1][j + 1] + A[i][j - 1] + A[i][j] + A[i][j + 1] + A[i + 1][j - 1]) / 5;
}

void adi(int steps, int n, double u[n][n], double p[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++) {
      p[i][0] = 0;
      for (int j = 1; j < n; j++)
        p[i][j] = 0.25 * p[i][j - 1] + 0.5 * u[j][i];
      for (int j = n - 2; j >= 0; j--)
        u[j][i] = 0.25 * u[j + 1][i] + p[i][j];
    }
    for (int i = 0; i < n; i++)
      for (int j = 1; j < n; j++)
        u[i][j] = 0.25 * u[i][j - 1] + p[j][i];
  }
}

void fdtd(int steps, int m, int n, float ex[m][n], float ey[m][n], float hz[m][n],
          const float source[steps]) {
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j < n; j++)
      ey[0][j] = source[t];
    for (int i = 1; i < m; i++)
      for (int j = 0; j < n; j++)
        ey[i][j] -= 0.5F * (hz[i][j] - hz[i - 1][j]);
    for (int i = 0; i < m; i++)
      for (int j = 1; j < n; j++)
        ex[i][j] -= 0.5F * (hz[i][j] - hz[i][j - 1]);
    for (int i = 0; i < m - 1; i++)
      for (int j = 0; j < n - 1; j++)
        hz[i][j] -= 0.7F * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
  }
}

// The third loop reads other iterations' results, so it cannot join the other two.
void scale_and_smooth(int n, const float *x, float *y, float *z, float *smooth) {
  for (int i = 0; i < n; i++)
    y[i] = 2 * x[i];
  for (int k = 0; k < n; k++)
    z[k] = y[k] + x[k];
  for (int i = 0; i < n; i++)
    smooth[i] = z[n - 1 - i] + z[i];
}

void recursive_filter(int m, int n, const float in[m][n], float out[m][n]) {
  float last;
  for (int j = 0; j < n; j++) {
    last = 0;
    for (int i = m - 1; i >= 0; i--) {
      out[i][j] = in[i][j] + 0.5F * last;
      last = out[i][j];
    }
  }
}

void shortest_paths(int n, int path[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        path[i][j] = path[i][j] < path[i][k] + path[k][j] ? path[i][j] : path[i][k] + path[k][j];
}

void common_subsequence(int m, int n, const char a[m], const char b[n], int best[m + 1][n + 1]) {
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++)
      best[i][j] =
          a[i - 1] == b[j - 1] ? best[i - 1][j - 1] + 1 : MAX(best[i - 1][j], best[i][j - 1]);
}

void best_bracketing(int n, int score[n][n]) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      score[i][j] = MAX(score[i][j], score[i + 1][j - 1] + 1);
      for (int k = i + 1; k < j; k++)
        score[i][j] = MAX(score[i][j], score[i][k] + score[k + 1][j]);
    }
}

void histogram(int n, const unsigned char x[n], int counts[256]) {
  for (int i = 0; i < n; i++)
    counts[x[i]]++;
}

void normalize_rows(int m, int n, float A[m][n]) {
  for (int i = 0; i < m; i++) {
    float largest = 0;
    for (int j = 0; j < n; j += 2)
      largest = MAX(largest, A[i][j]);
    for (int j = 0; j < n; j++)
      A[i][j] /= largest + 1;
  }
}

float energy(int m, int n, const float A[m][n]) {
  float total = 0;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      total += A[i][j] * A[i][j];
  return total;
}

void polynomial_product(int m, int n, const float *a, const float *b, float *y) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      y[i + j] += a[i] * b[j];
}

void gather(int n, const int *index, const float *table, float *out) {
  for (int i = 0; i < n; i++)
    out[i] = table[index[i]];
}
