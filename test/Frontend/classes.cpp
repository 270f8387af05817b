// RUN: python3 %S/Inputs/compare.py %s %t

template <typename T>
struct Vec {
  T x, y, z;
  Vec() {}
  Vec(T x, T y, T z) : x(x), y(y), z(z) {}
  explicit Vec(T all) : Vec(all, all, all) {}
  Vec(const Vec &other) : x(other.x), y(other.y), z(other.z) {}
  ~Vec() {}
  Vec &operator=(const Vec &) = default;
  Vec &operator+=(const Vec &v) {
    x += v.x, y += v.y, z += v.z;
    return *this;
  }
  Vec operator*(T s) const { return {x * s, y * s, z * s}; }
  friend Vec operator+(Vec a, const Vec &b) { return a += b; }
  T &operator[](int at) { return at == 0 ? x : at == 1 ? y : z; }
  Vec &flip() { return *this = Vec(z, y, x); }
  operator T() const { return x + 2 * y + 3 * z; }
};

struct Shape {
  int rows, columns, size;
  Shape(int rows, int columns) : rows(rows), columns(columns), size(this->rows * columns) {
    if (size < 0)
      size = 0;
  }
};

template <typename Derived>
struct Counting {
  int twice() const { return 2 * static_cast<const Derived *>(this)->size; }
};

struct View : Counting<View>, Shape {
  int *cells;
  const int &bias;
  int unit = 1;
  View(int *cells, int rows, int columns, const int &bias)
      : Shape(rows, columns), cells(cells), bias(bias) {}
  int &operator()(int row, int column) const { return cells[row * columns + column + bias * unit]; }
};

struct Range {
  struct Cursor {
    int at;
    int operator*() const { return at; }
    void operator++() { at += 2; }
    bool operator!=(const Cursor &end) const { return at < end.at; }
  };
  int from, to;
  Cursor begin() const { return {from}; }
  Cursor end() const { return {to}; }
};

template <typename Body>
static void forall(int n, Body &&body) {
  for (int i = 0; i < n; i++)
    body(i);
}

static auto adder(int &total) {
  return [&total](int term) { total += term; };
}

void test_values(int n, int m, double *x) {
  Vec<double> sum(0.5), few[2];
  few[0] = few[1] = sum;
  for (int i = 0; i < n; i++) {
    sum += Vec<double>(x[i], i, m) * 2.0 + few[i % 2];
    sum[i % 3] -= 1;
    x[20 + i] = Vec<double>(sum).flip();
  }
}

void test_views(int n, int m, int *a) {
  int bias = 0;
  View view(a, n, 3, bias);
  for (bias = 0; bias < 2; bias++)
    view(view.rows, 1) += view.twice() + Shape(m, n).size;
  for (int k : Range{m, n})
    a[40 + k] = k;
  auto [from, to] = Range{m, n};
  a[60] = from - to;
}

void test_lambdas(int n, int m, int *a) {
  int first = 0, second = 0, table[3] = {n, m, 7};
  auto copied = [=](auto i) { return m * i + table[i % 3]; };
  auto counts = [calls = 0]() mutable { return ++calls; };
  auto one = adder(first), other = adder(second);
  m += 5;
  forall(n, [&](int i) {
    one(copied(i) + m);
    other(counts());
    forall(2, [&, i](int j) { a[2 * i + j] += first; });
  });
  for (int &entry : table)
    entry += second;
  a[30] = table[0] + table[2];
}
