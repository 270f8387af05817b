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

static const int &larger(const int &lhs, const int &rhs) { return lhs < rhs ? rhs : lhs; }

static const int &clamped(const int &value, const int &low, const int &high) {
  return value < low ? low : high < value ? high : value;
}

static int bump(int &value) { return ++value - 3; }

void test_chosen_references(int n, int m, int *a) {
  for (int i = 0; i < n; i++) {
    const int &most = std::max(a[i], a[i + 10]), &least = std::min(a[i], m);
    const int &own = larger(m, a[i]), &within = clamped(a[i], 0, a[i + 20]);
    const int &guarded = m != 0 ? a[60 + 12 / m] : n;
    a[i] += 5;
    m -= 1;
    a[62]++;
    a[100 + i] = most + 10 * least + 100 * own + 1000 * within + 10000 * guarded;
    (i % 2 ? m : a[i + 20]) += 2;
  }
  int k = 9;
  const int &last = std::max(k, m);
  for (k = 0; k < 3; k++)
    a[40 + k] = last;
  a[50] = std::max(k, bump(k));
}

struct Cell {
  int count, parts[2];
};

void test_chosen_structs(int n, int m, Cell *a) {
  Cell spare = {1, {2, 3}};
  Cell &cell = n > m ? a[n] : spare;
  cell.parts[m & 1] = 7;
  spare.count += 4;
  a[n].count -= 4;
  a[20] = cell;
  a[21] = spare;
}

static void operator+=(Cell &cell, int count) { cell.count += count; }

int test_order(int n, Cell *a) {
  a[n++] += n;
  return n;
}
