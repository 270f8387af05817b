// Functions as scientists write them, with no recipe. docs/performance.md has their times.

#include <complex.h>
#include <math.h>

void periodic_filter(int h, int w, int r, const float in[h][w], const float k[2 * r + 1][2 * r + 1],
                     float out[h][w]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float s = 0;
      for (int dy = -r; dy <= r; dy++)
        for (int dx = -r; dx <= r; dx++)
          s += k[dy + r][dx + r] * in[(y + dy + h) % h][(x + dx + w) % w];
      out[y][x] = s;
    }
}

void circular_filter(int n, int m, const float x[n], const float k[m], float y[n]) {
  for (int i = 0; i < n; i++) {
    float s = 0;
    for (int j = 0; j < m; j++)
      s += k[j] * x[(i - j + n) % n];
    y[i] = s;
  }
}

void circular_shift(int h, int w, int sy, int sx, const float *in, float *out) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      out[((y + sy) % h) * w + (x + sx) % w] = in[y * w + x];
}

void lattice_stream(int ny, int nx, const float f[9][ny][nx], float g[9][ny][nx]) {
  static const int cx[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  for (int y = 0; y < ny; y++)
    for (int x = 0; x < nx; x++)
      for (int q = 0; q < 9; q++)
        g[q][(y + cy[q] + ny) % ny][(x + cx[q] + nx) % nx] = f[q][y][x];
}

void kronecker(int m, int n, const double A[m][m], const double B[n][n], double C[m * n][m * n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < n; k++)
        for (int l = 0; l < n; l++)
          C[i * n + k][j * n + l] = A[i][j] * B[k][l];
}

void ising_sweep(int n, const float rnd[n][n], int s[n][n]) {
  for (int c = 0; c < 2; c++)
    for (int i = 0; i < n; i++)
      for (int j = (i + c) % 2; j < n; j += 2) {
        int e =
            s[(i + 1) % n][j] + s[(i + n - 1) % n][j] + s[i][(j + 1) % n] + s[i][(j + n - 1) % n];
        if (rnd[i][j] < expf(-0.0001f * e * s[i][j]))
          s[i][j] = -s[i][j];
      }
}

void nonlocal_means(int h, int w, const float in[h][w], float out[h][w]) {
  for (int y = 7; y < h - 7; y++)
    for (int x = 7; x < w - 7; x++) {
      float s = 0, n = 0;
      for (int a = -5; a <= 5; a++)
        for (int b = -5; b <= 5; b++) {
          float d = 0;
          for (int i = -2; i <= 2; i++)
            for (int j = -2; j <= 2; j++) {
              float t = in[y + i][x + j] - in[y + a + i][x + b + j];
              d += t * t;
            }
          float g = expf(-d);
          s += g * in[y + a][x + b];
          n += g;
        }
      out[y][x] = s / n;
    }
}

void radon(int na, int nd, int n, const float img[n][n], const float theta[na],
           float sino[na][nd]) {
  for (int a = 0; a < na; a++) {
    float c = cosf(theta[a] * 3.14f), s = sinf(theta[a] * 3.14f);
    for (int d = 0; d < nd; d++) {
      float sum = 0, u = d - nd / 2;
      for (int t = 0; t < n; t++) {
        float v = t - n / 2, x = u * c - v * s + n / 2, y = u * s + v * c + n / 2;
        int i = (int)floorf(x), j = (int)floorf(y);
        if (i >= 0 && i < n - 1 && j >= 0 && j < n - 1) {
          float fx = x - i, fy = y - j;
          sum += (1 - fy) * ((1 - fx) * img[j][i] + fx * img[j][i + 1]) +
                 fy * ((1 - fx) * img[j + 1][i] + fx * img[j + 1][i + 1]);
        }
      }
      sino[a][d] = sum;
    }
  }
}

void gridding(int m, int n, const float *kx, const float *ky, const float complex *data,
              float complex grid[n][n]) {
  for (int s = 0; s < m; s++) {
    float gx = kx[s] * n, gy = ky[s] * n;
    int cx = (int)gx, cy = (int)gy;
    for (int dy = -2; dy <= 2; dy++)
      for (int dx = -2; dx <= 2; dx++) {
        int ix = (cx + dx + n) % n, iy = (cy + dy + n) % n;
        float d = (cx + dx - gx) * (cx + dx - gx) + (cy + dy - gy) * (cy + dy - gy);
        grid[iy][ix] += expf(-d) * data[s];
      }
  }
}

void pair_forces(int n, float L, const float r[n][3], float f[n][3], double *pe) {
  for (int i = 0; i < n; i++)
    for (int c = 0; c < 3; c++)
      f[i][c] = 0;
  double e = 0;
  for (int i = 0; i < n - 1; i++)
    for (int j = i + 1; j < n; j++) {
      float d[3], r2 = 0.01f;
      for (int c = 0; c < 3; c++) {
        d[c] = r[i][c] - r[j][c];
        d[c] -= L * rintf(d[c] / L);
        r2 += d[c] * d[c];
      }
      if (r2 < 0.1f) {
        float s = 0.01f / r2, s6 = s * s * s, g = 48 * s6 * (s6 - 0.5f) / r2;
        e += 4 * s6 * (s6 - 1);
        for (int c = 0; c < 3; c++) {
          f[i][c] += g * d[c];
          f[j][c] -= g * d[c];
        }
      }
    }
  *pe = e;
}

void gravity(int n, const float r[n][3], const float m[n], float a[n][3]) {
  for (int i = 0; i < n; i++) {
    float s[3] = {0, 0, 0};
    for (int j = 0; j < i; j++) {
      float d[3], r2 = 0.01f;
      for (int c = 0; c < 3; c++) {
        d[c] = r[j][c] - r[i][c];
        r2 += d[c] * d[c];
      }
      float g = 1 / (r2 * sqrtf(r2));
      for (int c = 0; c < 3; c++) {
        s[c] += m[j] * g * d[c];
        a[j][c] -= m[i] * g * d[c];
      }
    }
    for (int c = 0; c < 3; c++)
      a[i][c] += s[c];
  }
}

void displacements(int nt, int np, const float r[nt][np][3], double out[nt]) {
  for (int lag = 0; lag < nt; lag++) {
    double s = 0;
    for (int t = 0; t < nt - lag; t++)
      for (int p = 0; p < np; p++)
        for (int c = 0; c < 3; c++) {
          float d = r[t + lag][p][c] - r[t][p][c];
          s += d * d;
        }
    out[lag] = s / ((nt - lag) * np);
  }
}

void region_properties(int h, int w, const int *lab, const float *img, int area[100], int top[100],
                       float peak[100], double cx[100]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      int l = lab[y * w + x];
      if (!l)
        continue;
      area[l]++;
      cx[l] += x;
      if (y < top[l])
        top[l] = y;
      if (img[y * w + x] > peak[l])
        peak[l] = img[y * w + x];
    }
}

void shortest_paths(int n, float d[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i][k] + d[k][j] < d[i][j])
          d[i][j] = d[i][k] + d[k][j];
}

void integral_image(int h, int w, const int in[h][w], int s[h + 1][w + 1]) {
  for (int y = 1; y <= h; y++)
    for (int x = 1; x <= w; x++)
      s[y][x] = in[y - 1][x - 1] + s[y - 1][x] + s[y][x - 1] - s[y - 1][x - 1];
}
