#ifndef GPUOPT_HOST_POLYNOMIAL_H
#define GPUOPT_HOST_POLYNOMIAL_H

#include "Prototype.h"

#include <map>

namespace gpuopt::bindings {

/// A polynomial in named sizes. Coefficients wrap around, as the host's arithmetic does.
class Polynomial {
public:
  Polynomial(int64_t constant = 0) { add({}, constant); }
  static Polynomial variable(std::string name);

  Polynomial operator+(const Polynomial &other) const;
  Polynomial operator-(const Polynomial &other) const { return *this + other * -1; }
  Polynomial operator*(const Polynomial &other) const;
  bool operator==(const Polynomial &other) const = default;

  /// The quotient and the remainder. The divisor's sign must be positive.
  [[nodiscard]] std::pair<Polynomial, Polynomial> divide(const Polynomial &divisor) const;
  /// -1, 0 or 1 where all sizes are large, if that does not depend on which is the largest.
  [[nodiscard]] std::optional<int> sign() const;

  [[nodiscard]] size_t termCount() const { return terms.size(); }
  [[nodiscard]] size_t degree() const { return terms.empty() ? 0 : terms.begin()->first.size(); }
  [[nodiscard]] int64_t constantTerm() const;
  [[nodiscard]] Formula formula() const;

private:
  /// Sorted names.
  using Product = std::vector<std::string>;
  struct HighestFirst {
    bool operator()(const Product &a, const Product &b) const {
      return a.size() != b.size() ? a.size() > b.size() : a < b;
    }
  };

  void add(const Product &product, uint64_t coefficient);

  std::map<Product, int64_t, HighestFirst> terms;
};

} // namespace gpuopt::bindings

#endif
