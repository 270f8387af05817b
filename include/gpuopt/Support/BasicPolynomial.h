#ifndef GPUOPT_SUPPORT_BASICPOLYNOMIAL_H
#define GPUOPT_SUPPORT_BASICPOLYNOMIAL_H

#include "llvm/Support/MathExtras.h"

#include <vector>

namespace gpuopt {

/// A polynomial whose integer coefficients wrap around, as `index` arithmetic does. A `Monomial`
/// stands for a product of variables. Its default value is the empty product, and the least.
template <typename Monomial>
struct BasicPolynomial {
  struct Term {
    Monomial monomial;
    int64_t coefficient;
    auto operator<=>(const Term &) const = default;
  };

  BasicPolynomial(int64_t constant = 0) : BasicPolynomial(Monomial(), constant) {}
  BasicPolynomial(Monomial monomial, int64_t coefficient) {
    if (coefficient != 0)
      terms.push_back({std::move(monomial), coefficient});
  }

  bool isConstant() const { return terms.empty() || terms.back().monomial == Monomial(); }
  int64_t constantTerm() const {
    return !terms.empty() && terms[0].monomial == Monomial() ? terms[0].coefficient : 0;
  }
  BasicPolynomial withoutConstant() const { return *this - constantTerm(); }

  /// Returns `*this + scale * other`.
  BasicPolynomial plus(const BasicPolynomial &other, int64_t scale = 1) const {
    BasicPolynomial sum;
    sum.terms.reserve(terms.size() + other.terms.size());
    auto mine = terms.begin();
    for (const Term &term : other.terms) {
      while (mine != terms.end() && mine->monomial < term.monomial)
        sum.terms.push_back(*mine++);
      uint64_t coefficient = static_cast<uint64_t>(scale) * term.coefficient;
      if (mine != terms.end() && mine->monomial == term.monomial)
        coefficient += (mine++)->coefficient;
      if (coefficient != 0)
        sum.terms.push_back({term.monomial, static_cast<int64_t>(coefficient)});
    }
    sum.terms.insert(sum.terms.end(), mine, terms.end());
    return sum;
  }

  /// `join` multiplies two monomials.
  template <typename Join>
  BasicPolynomial times(const BasicPolynomial &other, Join join) const {
    if (other.isConstant())
      return BasicPolynomial().plus(*this, other.constantTerm());
    BasicPolynomial product;
    for (const Term &left : terms)
      for (const Term &right : other.terms)
        product = product.plus({join(left.monomial, right.monomial), left.coefficient},
                               right.coefficient);
    return product;
  }

  /// Returns `{q, r}` with `*this = divisor * q + r`, where r has the terms that do not divide
  /// and a constant in `[0, divisor)`.
  std::pair<BasicPolynomial, BasicPolynomial> divide(int64_t divisor) const {
    BasicPolynomial quotient = llvm::divideFloorSigned(constantTerm(), divisor);
    BasicPolynomial rest = llvm::mod(constantTerm(), divisor);
    for (const Term &term : terms) {
      if (term.monomial == Monomial())
        continue;
      if (term.coefficient % divisor == 0)
        quotient.terms.push_back({term.monomial, term.coefficient / divisor});
      else
        rest.terms.push_back(term);
    }
    return {quotient, rest};
  }

  BasicPolynomial operator+(const BasicPolynomial &other) const { return plus(other); }
  BasicPolynomial operator-(const BasicPolynomial &other) const { return plus(other, -1); }
  BasicPolynomial operator*(const BasicPolynomial &other) const {
    return times(other, std::multiplies<>());
  }
  auto operator<=>(const BasicPolynomial &) const = default;

  /// In the order of their monomials, and none with the coefficient 0.
  std::vector<Term> terms;
};

} // namespace gpuopt

#endif
