// RUN: python3 %S/Inputs/compare.py %s %t

#include <algorithm>
#include <cmath>

struct Pair {
  double first, second;
};

constexpr int Width = 3;

template <typename T>
static T twice(T value, T extra = T(1)) {
  return value + value + extra;
}

static Pair operator+(const Pair &lhs, const Pair &rhs) {
  return {lhs.first + rhs.first, lhs.second + rhs.second};
}

static int &at(int *cells, int row, int column) { return cells[row * Width + column]; }

static void exchange(int &lhs, int &rhs) {
  int kept = lhs;
  lhs = rhs;
  rhs = kept;
}

void test_references(int n, int m, int *a) {
  for (int i = 0; i < std::min(n, 5); ++i)
    at(a, i, 1) += std::max(i, m) + twice(i);
  exchange(n, a[30]);
  int k = 0;
  const int &seen = k;
  for (k = 0; k < 3; k++)
    a[40 + k] = seen + (n < m ? n : m);
  bool both = n > 1 && m;
  a[31] = both + std::abs(m);
}

double test_structs(int n, Pair *x) {
  Pair sum{}, last;
  for (auto i = 0; i < n; i++) {
    const Pair &item = x[i];
    sum = sum + item;
  }
  last = x[9] = sum;
  x[10] = Pair{std::sqrt(static_cast<float>(n)), std::pow(last.first, 2)};
  return twice(last.second, 0.5);
}
