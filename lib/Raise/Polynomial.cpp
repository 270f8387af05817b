#include "Polynomial.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::raising {

Interval Interval::ofType(unsigned width, bool isUnsigned) {
  if (isUnsigned)
    return {0, static_cast<int64_t>(llvm::maxUIntN(std::min(width, 62U)))};
  return {llvm::minIntN(std::min(width, 63U)), llvm::maxIntN(std::min(width, 63U))};
}

isl::set within(const isl::pw_aff &function, Interval interval) {
  isl::space domain = function.domain().space();
  return function.ge_set(poly::constant(domain, interval.least))
      .intersect(function.le_set(poly::constant(domain, interval.greatest)));
}

isl::set withinType(const isl::pw_aff &function, unsigned width, bool isUnsigned) {
  isl::pw_aff zero = poly::constant(function.domain().space(), 0);
  isl::val end = isl::val(poly::context(), isUnsigned ? width : width - 1).pow2();
  return function.ge_set(isUnsigned ? zero : zero.add_constant(end.neg()))
      .intersect(function.lt_set(zero.add_constant(end)));
}

isl::set below(const isl::pw_aff &function, const isl::pw_aff &size) {
  isl::space domain = function.space().domain();
  return function.ge_set(poly::constant(domain, 0))
      .intersect(function.lt_set(size.insert_domain(domain)));
}

bool usesIterators(const isl::pw_aff &function) {
  return isl_pw_aff_involves_dims(function.get(), isl_dim_in, 0,
                                  isl_pw_aff_dim(function.get(), isl_dim_in)) != isl_bool_false;
}

std::vector<std::string> usedParameters(const isl::pw_aff &function) {
  return poly::parameterNames(isl::manage(isl_pw_aff_drop_unused_params(function.copy())).space());
}

std::optional<int64_t> literalValue(const isl::pw_aff &function) {
  if (!function.isa_aff() || !function.as_aff().is_cst())
    return std::nullopt;
  return poly::toInteger(function.as_aff().constant_val());
}

int64_t content(const isl::pw_aff &function) {
  isl::val divisor = isl::val::zero(poly::context());
  function.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    isl::aff aff = piece.at(0);
    auto include = [&](const isl::val &value) {
      divisor = value.is_int() ? divisor.gcd(value).abs() : isl::val::one(poly::context());
    };
    include(aff.constant_val());
    for (isl_dim_type kind : {isl_dim_param, isl_dim_in, isl_dim_div})
      for (int at : llvm::seq(isl_aff_dim(aff.get(), kind)))
        include(isl::manage(isl_aff_get_coefficient_val(aff.get(), kind, at)));
  });
  return poly::toInteger(divisor).value_or(1);
}

isl::set image(const isl::pw_aff &function, const isl::set &where) {
  return where.apply(function.as_map());
}

isl::pw_aff leastOf(const isl::set &set, unsigned dim) {
  return poly::simplified(isl::manage(isl_set_dim_min(set.copy(), static_cast<int>(dim))),
                          set.params());
}

isl::pw_aff greatestOf(const isl::set &set, unsigned dim) {
  return poly::simplified(isl::manage(isl_set_dim_max(set.copy(), static_cast<int>(dim))),
                          set.params());
}

bool isBounded(const isl::set &set) { return isl_set_is_bounded(set.get()) == isl_bool_true; }

bool Polynomial::isInvariant() const {
  return llvm::none_of(llvm::make_second_range(terms), usesIterators);
}

std::optional<int64_t> Polynomial::literal() const {
  return terms.size() == 1 ? literalValue(terms.begin()->second) : std::nullopt;
}

int64_t Polynomial::content() const {
  int64_t divisor = 0;
  for (const isl::pw_aff &coefficient : llvm::make_second_range(terms))
    divisor = std::gcd(divisor, raising::content(coefficient));
  return divisor;
}

Polynomial Polynomial::operator+(const Polynomial &other) const {
  Polynomial sum = *this;
  for (const auto &[monomial, coefficient] : other.terms) {
    auto [term, isNew] = sum.terms.try_emplace(monomial, coefficient);
    if (!isNew)
      term->second = term->second.add(coefficient);
    if (!monomial.empty() && literalValue(term->second) == 0)
      sum.terms.erase(term);
  }
  return sum;
}

Polynomial Polynomial::scaled(int64_t factor) const {
  if (factor == 0)
    return Polynomial(poly::constant(domain(), 0));
  Polynomial result = *this;
  for (isl::pw_aff &coefficient : llvm::make_second_range(result.terms))
    coefficient = coefficient.scale(factor);
  return result;
}

Polynomial Polynomial::divided(int64_t divisor) const {
  Polynomial result = *this;
  for (isl::pw_aff &coefficient : llvm::make_second_range(result.terms))
    coefficient = coefficient.scale_down(divisor);
  return result;
}

/// Whether `function` is written like `-n`, which is then better read as a multiple of `n`.
static bool isNegation(const isl::pw_aff &function) {
  if (!function.isa_aff())
    return false;
  isl::aff aff = function.as_aff();
  return aff.constant_val().is_nonpos() && isl_aff_dim(aff.get(), isl_dim_div) == 0 &&
         llvm::all_of(llvm::seq(isl_aff_dim(aff.get(), isl_dim_param)), [&](int at) {
           return isl::manage(isl_aff_get_coefficient_val(aff.get(), isl_dim_param, at))
               .is_nonpos();
         });
}

/// Moves an invariant into `monomial`, all but a constant factor, which is returned.
static int64_t absorb(Monomial &monomial, const isl::pw_aff &invariant, Prologue &prologue) {
  if (std::optional<int64_t> value = literalValue(invariant))
    return *value;
  int64_t divisor = std::max<int64_t>(content(invariant), 1);
  int64_t sign = isNegation(invariant) ? -1 : 1;
  unsigned factor = prologue.factor(isl::manage(
      isl_pw_aff_project_domain_on_params(invariant.scale_down(divisor).scale(sign).release())));
  monomial.insert(llvm::upper_bound(monomial, factor), factor);
  return sign * divisor;
}

void Polynomial::add(Monomial monomial, isl::pw_aff coefficient, Prologue &prologue) {
  if (!usesIterators(coefficient))
    coefficient = poly::constant(domain(), absorb(monomial, coefficient, prologue));
  Polynomial term(poly::constant(domain(), 0));
  term.terms[monomial] = coefficient;
  *this = *this + term;
}

std::optional<Polynomial> Polynomial::times(const Polynomial &other, Prologue &prologue) const {
  if (std::optional<int64_t> factor = other.literal())
    return scaled(*factor);
  if (literal() || !other.isInvariant())
    return isInvariant() ? other.times(*this, prologue) : std::nullopt;

  // A sum stays one factor: the rows of `a[i * (n + 2) + j]` are `n + 2` long.
  bool isProduct = other.terms.size() == 2 && literalValue(other.terms.begin()->second) == 0;
  Monomial multiplier = isProduct ? other.terms.rbegin()->first : Monomial();
  std::optional<isl::pw_aff> rest =
      isProduct ? other.terms.rbegin()->second : other.affine(prologue);
  if (!rest)
    return std::nullopt;
  int64_t factor = absorb(multiplier, *rest, prologue);

  Polynomial result(poly::constant(domain(), 0));
  for (const auto &[monomial, coefficient] : terms) {
    Monomial merged;
    std::ranges::merge(monomial, multiplier, std::back_inserter(merged));
    result.add(merged, coefficient.scale(factor), prologue);
  }
  return result;
}

std::optional<isl::pw_aff> Polynomial::affine(Prologue &prologue) const {
  auto products = llvm::drop_begin(terms);
  if (llvm::any_of(products, [](const auto &term) { return usesIterators(term.second); }))
    return std::nullopt;
  isl::pw_aff sum = terms.begin()->second;
  for (const auto &[factors, coefficient] : products) {
    Monomial monomial = factors;
    int64_t factor = absorb(monomial, coefficient, prologue);
    sum = sum.add(prologue.product(monomial).insert_domain(domain()).scale(factor));
  }
  return sum;
}

} // namespace gpuopt::raising
