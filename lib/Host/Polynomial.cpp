#include "Polynomial.h"

namespace gpuopt::bindings {

void Polynomial::add(const Product &product, uint64_t coefficient) {
  int64_t &sum = terms[product];
  sum = static_cast<int64_t>(sum + coefficient);
  if (sum == 0)
    terms.erase(product);
}

Polynomial Polynomial::variable(std::string name) {
  Polynomial result;
  result.add({std::move(name)}, 1);
  return result;
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  for (const auto &[product, coefficient] : other.terms)
    sum.add(product, coefficient);
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial &other) const {
  Polynomial result;
  for (const auto &[lhs, lhsCoefficient] : terms) {
    for (const auto &[rhs, rhsCoefficient] : other.terms) {
      Product product;
      std::ranges::merge(lhs, rhs, std::back_inserter(product));
      result.add(product, static_cast<uint64_t>(lhsCoefficient) * rhsCoefficient);
    }
  }
  return result;
}

std::pair<Polynomial, Polynomial> Polynomial::divide(const Polynomial &divisor) const {
  const auto &[lead, leadCoefficient] = *divisor.terms.begin();
  Polynomial quotient, remainder;
  for (Polynomial rest = *this; !rest.terms.empty();) {
    auto [product, coefficient] = *rest.terms.begin();
    if (coefficient % leadCoefficient != 0 || !std::ranges::includes(product, lead)) {
      remainder.add(product, coefficient);
      rest.terms.erase(product);
      continue;
    }
    Product factors;
    std::ranges::set_difference(product, lead, std::back_inserter(factors));
    Polynomial step;
    step.add(factors, coefficient / leadCoefficient);
    quotient = quotient + step;
    rest = rest - step * divisor;
  }
  return {quotient, remainder};
}

std::optional<int> Polynomial::sign() const {
  if (terms.empty())
    return 0;
  bool isPositive = terms.begin()->second > 0;
  for (const auto &[product, coefficient] : terms)
    if (product.size() == degree() && (coefficient > 0) != isPositive)
      return std::nullopt;
  return isPositive ? 1 : -1;
}

int64_t Polynomial::constantTerm() const {
  auto found = terms.find({});
  return found == terms.end() ? 0 : found->second;
}

Formula Polynomial::formula() const {
  std::optional<Formula> sum;
  for (const auto &[product, coefficient] : terms) {
    bool subtracts = sum && coefficient < 0 && coefficient != INT64_MIN;
    Formula term{.number = subtracts ? -coefficient : coefficient};
    for (const std::string &name : product)
      term = term.number == 1 ? Formula{.name = name}
                              : Formula{.op = '*', .operands = {term, Formula{.name = name}}};
    sum = sum ? Formula{.op = subtracts ? '-' : '+', .operands = {*sum, term}} : term;
  }
  return sum.value_or(Formula());
}

} // namespace gpuopt::bindings
