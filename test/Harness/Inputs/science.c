/* Functions in the styles of scientific C, in a file that also holds a program. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

extern void report(const char *what, double value);
extern FILE *log_file;
void (*const reporter)(const char *, double) = report;

/* Optional arguments, and an optional pointer in a struct. */
void layer_norm(int rows, int n, float *out, float *mean, const float *x, const float *weight) {
  for (int r = 0; r < rows; r++) {
    float m = 0, v = 0;
    for (int i = 0; i < n; i++)
      m += x[r * n + i] / n;
    for (int i = 0; i < n; i++)
      v += (x[r * n + i] - m) * (x[r * n + i] - m);
    for (int i = 0; i < n; i++)
      out[r * n + i] = (x[r * n + i] - m) / sqrtf(v / n + 1e-5f) * (weight ? weight[i] : 1);
    if (mean != NULL)
      mean[r] = m;
  }
}

enum boundary { PERIODIC, MIRROR = 4, OPEN = 9 };
struct grid {
  const int nx;
  enum boundary edge;
  bool damped;
  double h, *source;
};

void laplace(const struct grid g, const double *u, double *r) {
  for (int i = 0; i < g.nx; i++) {
    double left = 0;
    switch (g.edge) {
    case PERIODIC:
      left = u[i > 0 ? i - 1 : g.nx - 1];
      break;
    case MIRROR:
      left = u[i > 0 ? i - 1 : 0];
      break;
    default:
      if (i > 0)
        left = u[i - 1];
    }
    r[i] = (left - u[i]) / (g.h * g.h) + (g.source ? g.source[i] : 0);
    if (g.damped)
      r[i] *= 0.5;
  }
}

/* BLAS: a letter for the mode, and special cases of the factors. */
void gemv(char trans, int m, int n, double alpha, const double *a, int lda, const double *x,
          double beta, double *y) {
  if (m <= 0 || n <= 0 || (alpha == 0 && beta == 1))
    return;
  if (trans == 'N' || trans == 'n') {
    for (int i = 0; i < m; i++) {
      double t = 0;
      for (int j = 0; j < n; j++)
        t += a[i + j * lda] * x[j];
      y[i] = alpha * t + (beta == 0 ? 0 : beta * y[i]);
    }
  } else if (trans == 'T') {
    for (int j = 0; j < n; j++) {
      double t = 0;
      for (int i = 0; i < m; i++)
        t += a[i + j * lda] * x[i];
      y[j] = alpha * t + beta * y[j];
    }
  }
}

/* Bytes, a table of the file's own, and a float that becomes a byte. */
static const float luma[4] = {0.299f, 0.587f, 0.114f, 0};
void shade(size_t n, const uint8_t *channel, const float *light, uint8_t *pixel, uint8_t cutoff) {
  for (size_t i = 0; i < n; i++)
    if (pixel[i] > cutoff)
      pixel[i] = (uint8_t)(255 * luma[channel[i]] * light[i]);
}

/* Positions select cells, so most reals are invalid. */
void interpolate(int n, const float *position, const float field[65], float *force) {
  for (int p = 0; p < n; p++) {
    int cell = (int)(position[p] * 64);
    force[p] = field[cell] + (position[p] * 64 - cell) * (field[cell + 1] - field[cell]);
  }
}

/* Structs with a bool and an enum, copied whole. */
typedef struct {
  float x[2];
  bool alive;
  enum boundary edge;
  unsigned short age;
} particle;
void age_particles(int n, const particle *in, particle *out) {
  for (int i = 0; i < n; i++) {
    particle p = in[i];
    if (p.alive && p.edge == OPEN)
      p.age++;
    out[i] = p;
  }
}

/* Undefined for a size of 1, for a divisor of 0 and for large shifts. */
void rescale(int n, const int *count, const int *bits, int *level) {
  for (int i = 0; i < n; i++)
    level[i] = (level[i] / count[i] >> bits[i]) + 100 * i / (n - 1);
}

/* Endless for 0 and for negative numbers; `w` has no value for 0. */
void collatz(int n, const long *start, int *steps, const float *x, float *y) {
  for (int i = 0; i < n; i++) {
    int count = 0;
    for (long k = start[i]; k != 1; count++)
      k = k % 2 ? 3 * k + 1 : k / 2;
    steps[i] = count;
    float w;
    if (x[i] > 0)
      w = 1;
    else if (x[i] < 0)
      w = -1;
    y[i] = w;
  }
}

/* The loop is empty unless the radius is small. */
void smooth(int n, int radius, int unused, const float *in, float *out) {
  for (int i = radius; i < n - 2 * radius; i++)
    out[i] = in[i - radius] + in[i + radius];
}

/* Old style: the sizes and the arrays are file-scope variables, some of them defined elsewhere. */
#define MAX 300
int npoints = 10;
double density[MAX][3];
extern double pressure[];
extern const double adiabatic;
void eos() {
  register int i;
  for (i = 0; i < npoints; i++)
    pressure[i] = (adiabatic - 1) * density[i][1];
}

/* Names of the runner's own, and a parameter named like its function. */
struct result {
  double plan;
  int data;
};
struct result call(int call, const double *text, double *die) {
  for (int i = 0; i < call; i++)
    die[i] = text[i];
  return (struct result){text[0], call};
}

/* Signed arithmetic that overflows on all data. */
inline void hash(int n, const int *key, int *slot) {
  for (int i = 0; i < n; i++)
    slot[i] = (key[i] + 9) * 1103515245 + 12345;
}

/* One subscript runs over a whole matrix. */
void clear(float a[8][8]) {
  for (int k = 0; k < 64; k++)
    a[0][k] = k;
}

/* A diverging result, with ties. */
float softmax_peak(int n, const float *x, float *p) {
  float most = -INFINITY, sum = 0;
  for (int i = 0; i < n; i++)
    most = fmaxf(most, x[i]);
  for (int i = 0; i < n; i++)
    sum += expf(x[i] - most);
  for (int i = 0; i < n; i++)
    p[i] = expf(x[i] - most) / sum;
  return most;
}

void histogram(int n, const unsigned char *image, unsigned counts[256]) {
  for (int i = 0; i < n; i++)
    counts[image[i]]++;
}

void spmv(int n, const int *start, const int *column, const double *value, const double *x,
          double *y) {
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    for (int p = start[i]; p < start[i + 1]; p++)
      y[i] += value[p] * x[column[p]];
  }
}

/* A local array limits a size. */
void reverse_terms(int n, int order, const float *x, float *y) {
  for (int i = 0; i < n; i++) {
    float terms[12];
    for (int j = 0; j < order; j++)
      terms[j] = x[i * order + j];
    for (int j = 0; j < order; j++)
      y[i] += j * terms[order - 1 - j];
  }
}

/* Untyped buffers, and pointers that are bumped. */
void unpack(size_t count, const void *in, void *out) {
  const particle *p = in;
  float *q = out;
  while (count--)
    *q++ = p++->x[1] / 3;
}

__attribute__((constructor)) static void greet(void) { abort(); }

int main(int argc, char **argv) {
  fprintf(log_file, "%s\n", argv[argc - 1]);
  return 0;
}

/* These must not reach the code that calls the functions. */
#define n 100
#define rows (argc + 1)
