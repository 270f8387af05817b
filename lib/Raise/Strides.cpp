#include "Strides.h"

#include <numeric>
#include <set>

using namespace mlir;

namespace gpuopt::raising {

/// A subscript reaches at most so many rows away by adding their length.
constexpr int64_t mostCarried = 8;

std::vector<Monomial> stridesOf(const Reference &reference) {
  std::vector<Monomial> strides;
  for (const auto &[monomial, coefficient] : reference.polynomials.front()->terms)
    if (monomial.empty() || usesIterators(coefficient))
      strides.push_back(monomial);
  auto rank = [&](const Monomial &stride) {
    const isl::pw_aff &coefficient = reference.polynomials.front()->terms.at(stride);
    unsigned loop = 0;
    while (loop < reference.scope.depth() &&
           isl_pw_aff_involves_dims(coefficient.get(), isl_dim_in, loop, 1) == isl_bool_false)
      ++loop;
    return std::tuple(-std::ssize(stride), loop, stride);
  };
  std::ranges::sort(strides, {}, rank);
  return strides;
}

static Monomial quotient(const Monomial &whole, const Monomial &part) {
  Monomial rest;
  std::ranges::set_difference(whole, part, std::back_inserter(rest));
  return rest;
}

/// The `ld` of `a[j]`, `a[ld + j]` and `a[2 * ld + j]`. With two of those, it may well be a shift.
static std::optional<Monomial> findMultiple(Prologue &prologue, ArrayRef<Reference *> references) {
  const Reference &first = *references.front();
  std::vector<std::string> limits = usedParameters(first.scope.where.indicator_function());
  std::map<std::string, std::set<int64_t>> multiples;
  for (const Reference *reference : references)
    for (const std::string &name : usedParameters(reference->polynomials.front()->terms.at({})))
      multiples[name];
  if (multiples.size() != 1 || llvm::is_contained(limits, multiples.begin()->first))
    return std::nullopt;
  auto &[name, factors] = *multiples.begin();
  for (const Reference *reference : references) {
    const isl::pw_aff &subscript = reference->polynomials.front()->terms.at({});
    if (!subscript.isa_aff())
      return std::nullopt;
    isl::aff sum = subscript.as_aff();
    int at = isl_aff_find_dim_by_name(sum.get(), isl_dim_param, name.c_str());
    factors.insert(at < 0 ? 0
                          : poly::toInteger(isl::manage(isl_aff_get_coefficient_val(
                                                sum.get(), isl_dim_param, at)))
                                .value_or(-1));
  }
  // A stencil reaches to both sides.
  if (factors.size() < 3 || *factors.begin() < 0)
    return std::nullopt;
  return Monomial{prologue.factor(poly::parameter(isl::space::unit(poly::context()), name))};
}

std::optional<Monomial> findRowLength(Prologue &prologue, ArrayRef<Reference *> references) {
  std::set<Monomial> starts;
  for (const Reference *reference : references)
    for (const auto &term : llvm::drop_begin(reference->polynomials.front()->terms))
      starts.insert(term.first);
  if (starts.empty())
    return findMultiple(prologue, references);
  auto hasStart = [](const Reference *one) { return one->polynomials.front()->terms.size() > 1; };
  if (starts.size() < (llvm::all_of(references, hasStart) ? 2 : 1))
    return std::nullopt;
  Monomial common = *starts.begin();
  for (const Monomial &start : starts)
    common = quotient(common, quotient(common, start));
  if (starts.size() > 1)
    return common.empty() ? std::nullopt : std::optional(common);

  // Of the factors of one product, it is the one that limits a loop along the row.
  for (unsigned factor : common) {
    Monomial length = common.size() == 2 ? Monomial{factor} : quotient(common, {factor});
    if (llvm::any_of(references, [&](const Reference *reference) {
          const isl::pw_aff &column = reference->polynomials.front()->terms.begin()->second;
          return usesIterators(column) &&
                 reference->scope.where.is_subset(below(column, prologue.product(length)));
        }))
      return length;
  }
  return std::nullopt;
}

Strides::Strides(Prologue &prologue, ArrayRef<Monomial> monomials, ArrayRef<Reference *> references)
    : prologue(prologue) {
  for (const Monomial &monomial : monomials) {
    nest &= dims.empty() || std::ranges::includes(dims.back().monomial, monomial);
    dims.push_back({monomial, 1, prologue.product({})});
  }
  for (const Reference *reference : references)
    distributed[reference] = distribute(*reference);
  int64_t factor = 0;
  for (unsigned dim : llvm::seq(dims.size() - 1)) {
    for (const std::vector<isl::pw_aff> &subscripts : llvm::make_second_range(distributed))
      factor = std::gcd(factor, content(subscripts[dim]));
    dims[dim].factor = std::max<int64_t>(factor, 1);
    for (std::vector<isl::pw_aff> &subscripts : llvm::make_second_range(distributed))
      subscripts[dim] = subscripts[dim].scale_down(dims[dim].factor);
  }
  if (!nest)
    return;
  for (auto [outer, inner] : llvm::zip(dims, llvm::drop_begin(dims)))
    inner.size = prologue.product(quotient(outer.monomial, inner.monomial))
                     .scale(outer.factor / inner.factor);
}

/// Gives each term to the outermost dimension whose stride divides it.
std::vector<isl::pw_aff> Strides::distribute(const Reference &reference) const {
  const Polynomial &polynomial = *reference.polynomials.front();
  std::vector<isl::pw_aff> subscripts(dims.size(), poly::constant(polynomial.domain(), 0));
  for (const auto &[monomial, coefficient] : polynomial.terms) {
    const auto *dim = llvm::find_if(dims, [&](const Dimension &known) {
      return std::ranges::includes(monomial, known.monomial);
    });
    Polynomial term(poly::constant(polynomial.domain(), 0));
    term.terms[quotient(monomial, dim->monomial)] = coefficient;
    isl::pw_aff &subscript = subscripts[dim - dims.begin()];
    subscript = poly::simplified(subscript.add(*term.affine(prologue)), reference.scope.where);
  }
  return subscripts;
}

static isl::pw_aff without(int64_t rows, const isl::pw_aff &subscript, const isl::pw_aff &size) {
  return subscript.sub(size.insert_domain(subscript.space().domain()).scale(rows));
}

/// The number of rows to take out of `subscript`: 1 for the `j + n` of `a[i * n + j + n]`.
int64_t Strides::findCarry(const isl::pw_aff &subscript, const isl::pw_aff &size,
                           const isl::set &where, Carry carry) const {
  SmallVector<int64_t> carries{0};
  for (int64_t rows = 1; rows <= mostCarried; ++rows)
    carries.append({rows, -rows});
  auto inRow = [&](int64_t rows) { return below(without(rows, subscript, size), size); };
  for (int64_t rows : carries)
    if (where.is_subset(inRow(rows)))
      return rows;

  std::vector<std::string> inSize = usedParameters(size);
  auto *cancelling = llvm::find_if(carries, [&](int64_t rows) {
    return llvm::none_of(usedParameters(without(rows, subscript, size)),
                         [&](const std::string &name) { return llvm::is_contained(inSize, name); });
  });
  int64_t rows = cancelling == carries.end() ? 0 : *cancelling;
  auto mayFit = [&](int64_t candidate) {
    return prologue.canExclude(prologue.withoutBounds(where.subtract(inRow(candidate))).params(),
                               prologue.withoutBounds(where).params());
  };
  // A column such as `n - 1` is the last of its row.
  bool isInDoubt = rows > 0 && (carry == Carry::ifNeeded || !usesIterators(subscript));
  return isInDoubt && !mayFit(rows) && mayFit(rows - 1) ? rows - 1 : rows;
}

std::vector<isl::pw_aff> Strides::subscriptsOf(const Reference &reference, Carry carry) const {
  std::vector<isl::pw_aff> subscripts = distributed.at(&reference);
  for (size_t dim = dims.size() - 1; nest && dim > 0; --dim) {
    int64_t rows = findCarry(subscripts[dim], dims[dim].size, reference.scope.where, carry);
    subscripts[dim] = without(rows, subscripts[dim], dims[dim].size);
    subscripts[dim - 1] = subscripts[dim - 1].add_constant(rows);
  }
  return subscripts;
}

} // namespace gpuopt::raising
