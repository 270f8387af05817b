// Functions in the styles of scientific C++, in a file that also holds a program.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <vector>
using namespace std;

struct Timer {
  explicit Timer(const char *name) { cout << name << endl; }
  ~Timer() { abort(); }
};
static Timer total("total");
vector<double> history(100);
ofstream output("science.log");

// `using namespace std` brings in others of these names.
void transform(int n, const float *in, float *out, bool clamps) noexcept {
  for (int i = 0; i < n; i++)
    out[i] = clamps ? min(max(in[i], 0.0f), 6.0f) : abs(in[i]);
}

struct Vec {
  double x, y;
};
inline Vec operator*(double a, const Vec &v) { return {a * v.x, a * v.y}; }
struct Settings {
  double dt = 0.1;
  int steps = 4;
  Vec gravity{0, -9.8};
};
Vec advance(int n, Settings s, Vec *velocity) {
  for (int i = 0; i < n; i++) {
    Vec kick = s.dt * s.gravity;
    velocity[i].x += kick.x;
    velocity[i].y += kick.y;
  }
  return s.dt * s.gravity;
}

enum Limiter { minmod, superbee };
template <typename T>
static T limit(Limiter kind, T a, T b) {
  if (a * b <= 0)
    return 0;
  return kind == minmod ? (fabs(a) < fabs(b) ? a : b) : a + b;
}
void slopes(size_t n, Limiter kind, const double *__restrict u, double *__restrict slope,
            double *copy = nullptr) {
  for (size_t i = 1; i + 1 < n; i++) {
    slope[i] = limit(kind, u[i] - u[i - 1], u[i + 1] - u[i]);
    if (copy != nullptr)
      copy[i] = u[i];
  }
}

// A second declaration of the name, defined elsewhere.
double norm(const vector<double> &v);
double norm(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * x[i];
  return sqrt(sum);
}

constexpr int directions = 3;
constexpr double weights[directions] = {4. / 6, 1. / 6, 1. / 6};
double omega = 1.2;
int opposite[directions] = {0, 2, 1};
extern "C" void collide(int cells, const double (*f)[directions], double (*g)[directions]) {
  for (int c = 0; c < cells; c++)
    for (int d = 0; d < directions; d++)
      g[c][d] = (1 - omega) * f[c][opposite[d]] + omega * weights[d];
}

static void escape(int width, int height, float step, int most, int *image) {
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      float a = 0, b = 0;
      int k = 0;
      while (k < most && a * a + b * b < 4) {
        float t = a * a - b * b + x * step / width - 1;
        b = 2 * a * b + y * step / height;
        a = t;
        k++;
      }
      image[y * width + x] = k;
    }
}

void phases(int n, const double _Complex *psi, double _Complex shift, double _Complex *out) {
  for (int i = 0; i < n; i++)
    out[i] = psi[i] * shift / (psi[i] + 2);
}

void forces(int n, const float *x, float *f, float cutoff) {
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < n; j++) {
      const float d = x[j] - x[i];
      if (j == i || std::abs(d) > cutoff)
        continue;
      sum += d / std::pow(d * d + 0.01f, 1.5f);
    }
    f[i] = sum;
  }
}

int main() {
  vector<int> image(9);
  escape(3, 3, 1, 5, image.data());
  cout << norm(history) << endl;
}
