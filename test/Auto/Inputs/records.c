// Points that own records, and sums over the middle of an array.

void element_product(int elements, int nodes, const int node[elements][8],
                     const double K[elements][8][8], const double x[nodes], double y[nodes]) {
  for (int e = 0; e < elements; e++) {
    double own[8];
    for (int a = 0; a < 8; a++)
      own[a] = x[node[e][a]];
    for (int a = 0; a < 8; a++) {
      double sum = 0;
      for (int b = 0; b < 8; b++)
        sum += K[e][a][b] * own[b];
      y[node[e][a]] += sum;
    }
  }
}

void change_basis(int n, const double C[7][7], double x[n][7][7]) {
  for (int p = 0; p < n; p++) {
    double t[7][7];
    for (int i = 0; i < 7; i++)
      for (int j = 0; j < 7; j++) {
        t[i][j] = 0;
        for (int k = 0; k < 7; k++)
          t[i][j] += C[i][k] * x[p][k][j];
      }
    for (int i = 0; i < 7; i++)
      for (int j = 0; j < 7; j++) {
        x[p][i][j] = 0;
        for (int k = 0; k < 7; k++)
          x[p][i][j] += t[i][k] * C[j][k];
      }
  }
}

void powers(int n, const double *x, double *p) {
  for (int i = 0; i < n; i++) {
    p[5 * i] = 1;
    for (int k = 1; k < 5; k++)
      p[5 * i + k] = p[5 * i + k - 1] * x[i];
  }
}

typedef struct {
  float x[3], v[3], mass;
} Body;

void drift(int n, float dt, Body *b, float *energy) {
  for (int i = 0; i < n; i++)
    for (int d = 0; d < 3; d++) {
      b[i].x[d] += dt * b[i].v[d];
      *energy += b[i].mass * b[i].v[d] * b[i].v[d];
    }
}

void luminance(int n, const unsigned char *rgb, unsigned char *y) {
  for (int i = 0; i < n; i++)
    y[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

void coarsen(int m, int n, const float fine[m][n], float coarse[m][n]) {
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++)
      coarse[j / 2][i / 3] += fine[j][i];
}

// With an offset between them, the runs that meet are not the aligned ones.
void overlapping(int n, const float *fine, float *coarse) {
  for (int i = 0; i < n; i++) {
    coarse[i / 2] += fine[i];
    coarse[(i + 1) / 2] += fine[i];
  }
}

void budgets(int n, const double U[n][5], double *peak, double total[5]) {
  for (int i = 0; i < n; i++) {
    *peak = U[i][1] > *peak ? U[i][1] : *peak;
    for (int k = 0; k < 5; k++)
      total[k] += U[i][k];
  }
}

void profile(int n, const double u[n][n][n][3], double mean[n][3], double power[n]) {
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        for (int d = 0; d < 3; d++) {
          mean[j][d] += u[k][j][i][d];
          power[j] += u[k][j][i][d] * u[k][j][i][d];
        }
}

void project(int n, int m, const float P[3][m], const float S[n][m], float y[n]) {
  for (int v = 0; v < n; v++) {
    float D[3] = {0};
    for (int g = 0; g < m; g++) {
      float square = S[v][g] * S[v][g];
      for (int k = 0; k < 3; k++)
        D[k] += P[k][g] * square;
    }
    y[v] = D[0] * D[1] + D[2];
  }
}

void middle_sums(int a, int b, const float x[a][b][512], float y[a][512]) {
  for (int i = 0; i < a; i++)
    for (int j = 0; j < b; j++)
      for (int k = 0; k < 512; k++)
        y[i][k] += x[i][j][k];
}

void load_vector(int elements, int nodes, const int node[elements][4], const double f[elements][4],
                 double y[nodes]) {
  for (int e = 0; e < elements; e++)
    for (int a = 0; a < 4; a++)
      y[node[e][a]] += f[e][a];
}

void bounce_back(int n, const int solid[n], float f[n][9]) {
  for (int i = 0; i < n; i++)
    if (solid[i]) {
      float before[9];
      for (int q = 0; q < 9; q++)
        before[q] = f[i][q];
      for (int q = 0; q < 9; q++)
        f[i][q] = before[8 - q];
    }
}
