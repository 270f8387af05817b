// Functions as simulations and image analyses have them.

#include <math.h>

void forces(int n, const double r[n][3], double f[n][3], double energy[1]) {
  for (int i = 0; i < n - 1; i++)
    for (int j = i + 1; j < n; j++) {
      double d[3], r2 = 1;
      for (int c = 0; c < 3; c++) {
        d[c] = r[i][c] - r[j][c];
        r2 += d[c] * d[c];
      }
      if (r2 < 2) {
        double g = 1 / r2;
        energy[0] += g;
        for (int c = 0; c < 3; c++) {
          f[i][c] += g * d[c];
          f[j][c] -= g * d[c];
        }
      }
    }
}

void displacements(int steps, int n, const float r[steps][n][3], float mean[steps]) {
  for (int lag = 0; lag < steps; lag++) {
    float sum = 0;
    for (int t = 0; t < steps - lag; t++)
      for (int p = 0; p < n; p++)
        for (int c = 0; c < 3; c++)
          sum += fabsf(r[t + lag][p][c] - r[t][p][c]);
    mean[lag] = sum / (steps - lag);
  }
}

void red_black(int n, unsigned u[n][n]) {
  for (int colour = 0; colour < 2; colour++)
    for (int i = 0; i < n; i++)
      for (int j = (i + colour) % 2; j < n; j += 2)
        u[i][j] += u[(i + 1) % n][j] + u[(i + n - 1) % n][j] + 3 * u[i][(j + 1) % n] +
                   u[i][(j + n - 1) % n];
}

void deposit(int n, const unsigned char at[n][2], const int charge[n], int grid[258][258]) {
  for (int p = 0; p < n; p++)
    for (int a = 0; a < 3; a++)
      for (int b = 0; b < 3; b++)
        grid[at[p][0] + a][at[p][1] + b] += (a + 2 * b) * charge[p];
}

void regions(int n, const unsigned char label[n], const float value[n], int area[256],
             float peak[256]) {
  for (int p = 0; p < n; p++) {
    area[label[p]]++;
    if (value[p] > peak[label[p]])
      peak[label[p]] = value[p];
  }
}

void fluxes(int m, int n, const unsigned u[m][n], unsigned du[m][n]) {
  for (int j = 0; j < m; j++)
    for (int i = 0; i < n - 1; i++) {
      unsigned flux = u[j][i] * u[j][i + 1];
      du[j][i] -= flux;
      du[j][i + 1] += flux;
    }
}

void channels(int m, int n, const unsigned char image[m][n], int count[m][256]) {
  for (int c = 0; c < m; c++)
    for (int p = 0; p < n; p++)
      count[c][image[c][p]]++;
}

void box_sums(int m, int n, int r, const unsigned in[m][n], unsigned out[m][n]) {
  for (int y = 0; y < m; y++) {
    unsigned sum = 0;
    for (int x = r; x < n - r; x++) {
      sum += in[y][x + r];
      out[y][x] = sum;
      sum -= in[y][x - r];
    }
  }
}

void depths(int m, int n, const unsigned char levels[n], const int T[m][n], int heat[n]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < levels[i] % m; k++)
      heat[i] += T[k][i];
}

void interpolate(int n, int w, const int at[n][2], const float grid[256][256], float out[n]) {
  for (int s = 0; s < n; s++)
    for (int j = 0; j < w; j++)
      for (int i = 0; i < w; i++)
        out[s] += grid[at[s][0] + j][at[s][1] + i];
}

void half_rows(int m, int n, const float x[m][n], float sum[m]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n / 2 + 1; j++)
      sum[i] += x[i][j];
}
