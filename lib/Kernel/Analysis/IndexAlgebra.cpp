#include "IndexAlgebra.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::kernel {

/// A product with more terms than this stays a variable.
constexpr size_t maxTerms = 64;

IndexAlgebra::IndexAlgebra(gpu::LaunchOp launch) : emitter(launch), launch(launch) { intern({}); }

unsigned IndexAlgebra::intern(SmallVector<Value, 2> values) {
  if (values.size() > 1)
    llvm::sort(values, [&](Value a, Value b) { return variableNumbers[a] < variableNumbers[b]; });
  if (auto found = monomialNumbers.find(values); found != monomialNumbers.end())
    return found->second;
  monomials.push_back(std::move(values));
  return monomialNumbers[monomials.back()] = monomials.size() - 1;
}

Polynomial IndexAlgebra::multiply(const Polynomial &a, const Polynomial &b) {
  return a.times(b, [&](unsigned left, unsigned right) {
    SmallVector<Value, 2> values(factors(left));
    llvm::append_range(values, factors(right));
    return intern(values);
  });
}

Polynomial IndexAlgebra::of(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Polynomial polynomial = expand(value);
  return known[value] = std::move(polynomial);
}

Polynomial IndexAlgebra::expand(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return Polynomial(*constant);
  Operation *op = value.getDefiningOp();
  if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) &&
      (isa<arith::MulIOp>(op) || launch->isAncestor(op))) {
    Polynomial lhs = of(op->getOperand(0));
    Polynomial rhs = of(op->getOperand(1));
    if (!isa<arith::MulIOp>(op))
      return lhs.plus(rhs, isa<arith::AddIOp>(op) ? 1 : -1);
    if (lhs.terms.size() * rhs.terms.size() <= maxTerms)
      return multiply(lhs, rhs);
  }
  variableNumbers.try_emplace(value, variableNumbers.size());
  return {intern({value}), 1};
}

KnownRange IndexAlgebra::range(const Polynomial &polynomial) {
  KnownRange sum = {0, 0};
  for (Term term : polynomial.terms) {
    KnownRange product = {term.coefficient, term.coefficient};
    for (Value factor : factors(term.monomial))
      product = product * ranges.of(factor);
    sum = sum + product;
  }
  return sum;
}

std::map<unsigned, Polynomial> IndexAlgebra::byKernelMonomial(const Polynomial &polynomial) {
  std::map<unsigned, Polynomial> groups;
  for (Term term : polynomial.terms) {
    auto [entry, isNew] = halves.try_emplace(term.monomial);
    if (isNew) {
      SmallVector<Value, 2> ofKernel;
      SmallVector<Value, 2> ofHost;
      for (Value factor : factors(term.monomial))
        (isDefinedOutside(factor, launch) ? ofHost : ofKernel).push_back(factor);
      entry->second.first = intern(ofKernel);
      entry->second.second = intern(ofHost);
    }
    Polynomial &group = groups[entry->second.first];
    group = group.plus({entry->second.second, term.coefficient});
  }
  return groups;
}

/// Returns null for 1.
Value IndexAlgebra::emitTerm(Term term) {
  Value product;
  for (Value factor : factors(term.monomial))
    product = emitter.multiply(product, factor);
  return term.coefficient == 1 ? product
                               : emitter.multiply(product, emitter.index(term.coefficient));
}

Value IndexAlgebra::emitHostSum(const Polynomial &polynomial) {
  if (polynomial.isConstant())
    return emitter.index(polynomial.constantTerm());
  Value &sum = hostSums[polynomial];
  if (!sum)
    for (Term term : llvm::reverse(polynomial.terms))
      sum = emitter.add(sum, term.monomial == 0 ? emitter.index(term.coefficient) : emitTerm(term));
  return sum;
}

Value IndexAlgebra::emit(const Polynomial &polynomial) {
  int64_t constant = polynomial.constantTerm();
  if (polynomial.isConstant())
    return emitter.index(constant);
  Polynomial varying = polynomial.withoutConstant();
  int64_t common = 0;
  for (Term term : varying.terms)
    common = std::gcd(common, term.coefficient == INT64_MIN ? 1 : term.coefficient);
  std::map<unsigned, Polynomial> groups = byKernelMonomial(varying.divide(common).first);

  SmallVector<std::pair<int, unsigned>> order;
  for (const auto &[monomial, coefficient] : groups) {
    int depth = monomial == 0 ? INT_MAX : 0;
    for (Value factor : factors(monomial))
      depth = std::max(depth, loopDepth(factor));
    order.emplace_back(depth, monomial);
  }
  llvm::sort(order);

  Value sum;
  for (auto [depth, monomial] : order) {
    const Polynomial &coefficient = groups[monomial];
    sum =
        emitter.add(sum, coefficient.isConstant()
                             ? emitTerm({monomial, coefficient.constantTerm()})
                             : emitter.multiply(emitTerm({monomial, 1}), emitHostSum(coefficient)));
  }
  if (common != 1)
    sum = emitter.multiply(sum, emitter.index(common));
  return constant == 0 ? sum : emitter.add(sum, emitter.index(constant));
}

} // namespace gpuopt::kernel
