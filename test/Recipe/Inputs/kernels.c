void axpy(int n, float alpha, const float *x, float *y) {
  for (int i = 0; i < n; i++)
    y[i] += alpha * x[i];
}

void product(const float A[64][48], const float B[48][96], float C[64][96]) {
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 96; j++)
      for (int k = 0; k < 48; k++)
        C[i][j] += A[i][k] * B[k][j];
}

void accumulate(int m, int n, int depth, const float A[m][depth], const float B[depth][n],
                float C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < depth; k++)
        sum += A[i][k] * B[k][j];
      C[i][j] = sum;
    }
}

void diffuse(int steps, int n, int *u, int *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = u[i - 1] + u[i] - u[i + 1];
    for (int i = 1; i < n - 1; i++)
      u[i] = next[i] + t;
  }
}

void paths(int m, int n, unsigned count[m][n]) {
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      count[i][j] += count[i - 1][j] + count[i][j - 1];
}

void total(const float a[8][12], float *sum) {
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 12; j++)
      *sum += a[i][j];
}

void stepped(int marks[40]) {
  for (int i = 6; i < 40; i += 3)
    marks[i] = i;
}

void histogram(int n, const int *bin, int counts[16]) {
  for (int i = 0; i < n; i++)
    counts[bin[i]] += 1;
}

void sparse(int n, const int *row, const float *value, float *y) {
  for (int i = 0; i < n; i++)
    for (int p = row[i]; p < row[i + 1]; p++)
      y[i] += value[p];
}

void two_nests(int n, const int *in, int *middle, int *out) {
  for (int i = 0; i < n; i++)
    middle[i] = 2 * in[i];
  for (int k = 0; k < n; k++)
    out[k] = middle[k] + 1;
}
