// RUN: python3 %S/Inputs/compare.py %s %t

#include <algorithm>
#include <array>
#include <complex>
#include <numeric>

void test_library(int n, int m, int *a, double *x) {
  std::fill(a + 100, a + 100 + n, m);
  std::copy(a + 2, a + 2 + n, a + 1);
  std::iota(a + 110, a + 110 + n, m);
  std::transform(a, a + n, a + 110, a + 120, [m](int p, int q) { return p * q + m; });
  a[130] = std::accumulate(a, a + n, 1, std::plus<int>());
  a[131] = std::inner_product(a, a + n, a + 120, 0);
  a[132] = std::count_if(a, a + n, [](int v) { return v > 0; });
  a[133] = std::max_element(a, a + n) - a;
  a[134] = std::max({n, m, 3});
  std::swap(a[135], a[136]);
  std::array<int, 3> few = {n, m, 2}, copy = few;
  for (int step : {-1, 1})
    for (int &entry : copy)
      a[140] += entry *= step + few.back();

  using Complex = std::complex<double>;
  Complex *z = reinterpret_cast<Complex *>(x), sum;
  for (int i = 0; i < n; i++) {
    sum += z[i] * std::conj(Complex(m, i)) - 2.0 * z[i + 1];
    z[20 + i] = {std::norm(sum), sum.real()};
    z[20 + i].imag(z[20 + i].imag() + 1);
  }
}
