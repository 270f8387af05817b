// Proves that a store such as `out[(y + dy[q]) % h * w + (x + dx[q]) % w]` reaches another element
// in each iteration, although its subscript is not affine.
//
// The values that keep it from being so, the *unknowns*, become further dimensions beside the
// iterators. From two iterations that store to one element, equalities are deduced until none is
// left to find: those of a subscript's digits, of the dividends behind equal remainders and
// quotients, and of the unknowns that equal iterators give.

#include "DistinctStores.h"

#include "ForwardScalars.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Choice.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::raising {
namespace {

/// Each doubles twice in the sets of pairs.
constexpr size_t mostUnknowns = 12;

class StoreProver {
public:
  StoreProver(Prologue &prologue, const Reference &store)
      : prologue(prologue), store(store), scope(store.scope), depth(scope.depth()) {}

  /// For each loop, whether two of its iterations always store to different elements.
  SmallVector<bool> run();

private:
  struct Division {
    unsigned dim;
    isl::pw_aff dividend, divisor;
  };

  /// A value as a polynomial, unless that would ask anything more of the caller.
  std::optional<Polynomial> evaluate(Value value);
  std::optional<isl::pw_aff> evaluateAffine(Value value);
  void findUnknowns(Value value);
  void addUnknown(Value value);
  bool findInputs(Value value, SmallVectorImpl<unsigned> &iterators) const;
  void describeUnknown(Value value, unsigned dim);
  void limitQuotient(const Division &quotient);

  isl::pw_aff difference(const isl::pw_aff &function) const;
  isl::set whereEqual(const isl::pw_aff &function) const;
  isl::set whereEqual(unsigned dim) const;
  bool equateModulo(const isl::pw_aff &function, const isl::pw_aff &modulus, int64_t factor);
  void equateDigits(const Polynomial &subscript);
  void deduce();

  Prologue &prologue;
  const Reference &store;
  Scope scope;
  unsigned depth;
  SmallVector<Value> unknowns;
  DenseSet<Value> visited;
  std::vector<Polynomial> subscripts;
  std::vector<Division> remainders, quotients;
  /// The other unknowns, with the iterators that decide each.
  SmallVector<std::pair<unsigned, SmallVector<unsigned>>> decided;
  /// The dimensions of one iteration, and then those of another with the same element.
  isl::set pairs;
};

} // namespace

/// The part of `where` in which `function` is less in magnitude than `limit`.
static isl::set whereLess(const isl::set &where, const isl::pw_aff &function,
                          const isl::pw_aff &limit) {
  auto isBelow = [&](const isl::pw_aff &end) {
    return where.intersect(function.lt_set(end)).intersect(function.neg().lt_set(end));
  };
  return isBelow(limit).unite(isBelow(limit.neg()));
}

static isl::pw_aff ofParameters(const isl::pw_aff &invariant) {
  return isl::manage(isl_pw_aff_project_domain_on_params(invariant.copy()));
}

std::optional<Polynomial> StoreProver::evaluate(Value value) {
  size_t requirements = prologue.requirementCount();
  std::optional<Polynomial> number = Evaluator(prologue, scope).number(value);
  if (prologue.requirementCount() == requirements)
    return number;
  prologue.keepRequirements(requirements);
  return std::nullopt;
}

std::optional<isl::pw_aff> StoreProver::evaluateAffine(Value value) {
  std::optional<Polynomial> number = evaluate(value);
  return number ? number->affine(prologue) : std::nullopt;
}

void StoreProver::findUnknowns(Value value) {
  bool isTruth = value.getType().isInteger(1);
  if (!value.getType().isIntOrIndex() || !visited.insert(value).second ||
      unknowns.size() > mostUnknowns || prologue.defines(value) || (!isTruth && evaluate(value)))
    return;
  Operation *op = value.getDefiningOp();
  if (std::optional<Choice> choice = asChoice(value))
    for (Value part : {choice->condition, choice->ifTrue, choice->ifFalse})
      findUnknowns(part);
  else if (op && isa<arith::ArithDialect>(op->getDialect()))
    for (Value operand : op->getOperands())
      findUnknowns(operand);
  // The cases of a wrap cost isl far more than its congruence.
  bool isWrap = isa_and_present<arith::RemSIOp>(op) && !getConstantIntValue(op->getOperand(1));
  if (!isTruth && !scope.counters.contains(value) && (isWrap || !evaluate(value)))
    addUnknown(value);
}

/// The least and the greatest entry, if `value` is read from a constant table.
static std::optional<Interval> tableRangeOf(Value value) {
  auto load = value.getDefiningOp<memref::LoadOp>();
  auto name = load ? load.getMemRef().getDefiningOp<memref::GetGlobalOp>() : nullptr;
  auto table =
      name ? SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(name, name.getNameAttr())
           : nullptr;
  auto entries = dyn_cast_if_present<DenseIntElementsAttr>(table ? table.getConstantInitValue()
                                                                 : ElementsAttr());
  if (!entries || entries.empty() || widthOf(value) > 32)
    return std::nullopt;
  Interval range{INT64_MAX, INT64_MIN};
  for (const APInt &entry : entries)
    range = {std::min(range.least, entry.getSExtValue()),
             std::max(range.greatest, entry.getSExtValue())};
  return range;
}

void StoreProver::addUnknown(Value value) {
  unknowns.push_back(value);
  unsigned dim = scope.depth();
  for (isl::set *set : {&scope.where, &scope.facts})
    *set = isl::manage(isl_set_add_dims(set->release(), isl_dim_set, 1));
  scope.loops.emplace_back();
  scope.counters[value] = {dim};
  if (std::optional<Interval> range = tableRangeOf(value))
    scope.where = scope.where.intersect(within(poly::dimension(scope.where.space(), dim), *range));
}

/// Fails unless iterators alone decide `value`.
bool StoreProver::findInputs(Value value, SmallVectorImpl<unsigned> &iterators) const {
  llvm::SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Value source = sources[next];
    Operation *op = source.getDefiningOp();
    if (auto known = store.scope.counters.find(source); known != store.scope.counters.end()) {
      iterators.push_back(known->second.dim);
      if (known->second.base)
        sources.insert(known->second.base);
    } else if (auto load = dyn_cast_if_present<memref::LoadOp>(op)) {
      if (isWritten(load.getMemRef()))
        return false;
      sources.insert_range(load.getIndices());
    } else if (!prologue.defines(source)) {
      if (!op || op->getNumRegions() != 0 || !isMemoryEffectFree(op))
        return false;
      sources.insert_range(op->getOperands());
    }
  }
  return true;
}

void StoreProver::describeUnknown(Value value, unsigned dim) {
  Operation *op = value.getDefiningOp();
  std::optional<isl::pw_aff> divisor = isa_and_present<arith::RemSIOp, arith::DivSIOp>(op)
                                           ? evaluateAffine(op->getOperand(1))
                                           : std::nullopt;
  std::optional<isl::pw_aff> dividend =
      divisor && !usesIterators(*divisor) ? evaluateAffine(op->getOperand(0)) : std::nullopt;
  if (!dividend) {
    if (SmallVector<unsigned> iterators; findInputs(value, iterators))
      decided.emplace_back(dim, iterators);
    return;
  }
  isl::set &where = scope.where;
  isl::pw_aff own = poly::dimension(where.space(), dim), zero = poly::constant(where.space(), 0);
  bool isNatural = where.is_subset(dividend->ge_set(zero));
  if (isa<arith::DivSIOp>(op)) {
    if (isNatural)
      limitQuotient(quotients.emplace_back(dim, *dividend, *divisor));
    return;
  }
  remainders.push_back({dim, *dividend, *divisor});
  isl::set range = whereLess(where, own, *divisor);
  // A remainder that the C skips may have a divisor of 0, but the store's own has none.
  if (op->getParentRegion()->isAncestor(store.op->getParentRegion()))
    where = range;
  else
    where = range.unite(where.intersect(divisor->eq_set(zero)));
  where = (isNatural ? where.intersect(own.ge_set(zero)) : where).coalesce();
}

/// With `p < h * w`, `p / w` stays below `h`, which matters if that is a stride.
void StoreProver::limitQuotient(const Division &quotient) {
  isl::set &where = scope.where;
  isl::pw_aff own = poly::dimension(where.space(), quotient.dim);
  isl::pw_aff zero = poly::constant(where.space(), 0);
  for (const Polynomial &subscript : subscripts) {
    for (const Monomial &stride : llvm::drop_begin(llvm::make_first_range(subscript.terms))) {
      isl::pw_aff limit = prologue.product(stride).insert_domain(where.space());
      std::optional<Polynomial> product =
          Polynomial(limit).times(Polynomial(quotient.divisor), prologue);
      std::optional<isl::pw_aff> end = product ? product->affine(prologue) : std::nullopt;
      if (!end || !where.is_subset(quotient.dividend.lt_set(*end)))
        continue;
      isl::set rises = own.ge_set(zero).intersect(own.lt_set(limit));
      isl::set falls = own.le_set(zero).intersect(own.gt_set(limit));
      where = where.intersect(rises.unite(falls)).coalesce();
    }
  }
}

/// Between the two iterations of a pair.
isl::pw_aff StoreProver::difference(const isl::pw_aff &function) const {
  isl::space space = poly::setSpace(2 * scope.depth());
  auto from = [&](unsigned first) {
    auto dims = llvm::map_to_vector(llvm::seq(first, first + scope.depth()), [&](unsigned dim) {
      return isl::pw_aff(poly::dimension(space, dim));
    });
    return function.pullback(poly::tuple(space, dims));
  };
  return from(0).sub(from(scope.depth()));
}

isl::set StoreProver::whereEqual(const isl::pw_aff &function) const {
  return within(difference(function), {0, 0});
}

isl::set StoreProver::whereEqual(unsigned dim) const {
  isl_set *all = poly::setSpace(2 * scope.depth()).universe_set().release();
  return isl::manage(isl_set_equate(all, isl_dim_set, static_cast<int>(dim), isl_dim_set,
                                    static_cast<int>(scope.depth() + dim)));
}

/// Uses that `function` differs by a multiple of `factor * modulus`, and says whether that leaves
/// it no difference. A remainder by `modulus` is congruent to its dividend.
bool StoreProver::equateModulo(const isl::pw_aff &function, const isl::pw_aff &modulus,
                               int64_t factor) {
  auto equateIfNear = [&](const isl::pw_aff &form) {
    isl::pw_aff limit = modulus.scale(factor).insert_domain(pairs.space());
    bool isNear = pairs.is_subset(whereLess(pairs, difference(form), limit));
    if (isNear)
      pairs = pairs.intersect(whereEqual(form)).coalesce();
    return isNear;
  };
  if (factor > 1)
    pairs = pairs.intersect(within(difference(function).mod(factor), {0, 0})).detect_equalities();
  if (equateIfNear(function))
    return true;
  isl::space space = scope.where.space();
  isl::pw_aff form = function;
  for (const Division &remainder : llvm::reverse(remainders)) {
    if (!form.isa_aff() || form.as_aff().involves_locals() ||
        !scope.where.is_subset(remainder.divisor.eq_set(modulus.insert_domain(space))))
      continue;
    isl::val times = isl::manage(isl_aff_get_coefficient_val(form.as_aff().get(), isl_dim_in,
                                                             static_cast<int>(remainder.dim)));
    if (times.div(factor).is_int())
      form = form.add(remainder.dividend.sub(poly::dimension(space, remainder.dim)).scale(times));
  }
  equateIfNear(form);
  return false;
}

/// Takes the digits from the lowest, for as long as each stride divides the next.
void StoreProver::equateDigits(const Polynomial &subscript) {
  auto digits = llvm::to_vector_of<std::pair<Monomial, isl::pw_aff>>(
      llvm::make_filter_range(subscript.terms, [](const auto &term) {
        return term.first.empty() || usesIterators(term.second);
      }));
  std::ranges::sort(digits, {}, [](const auto &digit) { return digit.first.size(); });
  for (auto [at, digit] : llvm::enumerate(ArrayRef(digits).drop_back())) {
    const Monomial &next = digits[at + 1].first;
    int64_t factor = 0;
    for (const auto &[stride, higher] : llvm::drop_begin(digits, at + 1)) {
      if (!std::ranges::includes(stride, next) || !std::ranges::includes(next, digit.first))
        return;
      factor = std::gcd(factor, content(higher));
    }
    Monomial ratio;
    std::ranges::set_difference(next, digit.first, std::back_inserter(ratio));
    if (!equateModulo(digit.second, prologue.product(ratio), std::max<int64_t>(factor, 1)))
      return;
  }
  pairs = pairs.intersect(whereEqual(digits.back().second));
}

void StoreProver::deduce() {
  auto isEqual = [&](unsigned dim) { return pairs.is_subset(whereEqual(dim)); };
  for (size_t round = 0; round <= 2 * unknowns.size(); ++round) {
    isl::set before = pairs;
    for (const Polynomial &subscript : subscripts)
      equateDigits(subscript);
    for (const auto &[dim, iterators] : decided)
      if (llvm::all_of(iterators, isEqual))
        pairs = pairs.intersect(whereEqual(dim));
    for (const auto &[dim, dividend, divisor] : quotients) {
      if (pairs.is_subset(whereEqual(dividend)))
        pairs = pairs.intersect(whereEqual(dim));
      else if (isl::pw_aff limit = ofParameters(divisor).insert_domain(pairs.space());
               isEqual(dim) && pairs.is_disjoint(within(limit, {0, 0})))
        pairs = whereLess(pairs, difference(dividend), limit);
    }
    for (const auto &[dim, dividend, divisor] : remainders) {
      if (pairs.is_subset(whereEqual(dividend)))
        pairs = pairs.intersect(whereEqual(dim));
      else if (isEqual(dim))
        equateModulo(dividend, ofParameters(divisor), 1);
    }
    pairs = pairs.coalesce();
    if (llvm::all_of(llvm::seq(depth), isEqual) || before.is_subset(pairs))
      return;
  }
}

SmallVector<bool> StoreProver::run() {
  SmallVector<bool> areDistinct(depth, false);
  OperandRange indices = store.indices();
  for (Value index : indices)
    findUnknowns(index);
  if (unknowns.size() > mostUnknowns)
    return areDistinct;
  // A subscript that is just what data says, as in `y[to[i]]`, leaves nothing to prove.
  bool countsAlong = false;
  auto counts = [&](const isl::pw_aff &function) {
    return isl_pw_aff_involves_dims(function.get(), isl_dim_in, 0, depth) == isl_bool_true;
  };
  for (auto [index, known] :
       llvm::zip_equal(indices, ArrayRef(store.subscripts).take_back(indices.size()))) {
    std::optional<Polynomial> subscript = evaluate(index);
    if (!subscript)
      return areDistinct;
    subscripts.push_back(*subscript);
    countsAlong |= !known && llvm::any_of(llvm::make_second_range(subscript->terms), counts);
  }
  for (auto [at, value] : llvm::enumerate(unknowns))
    describeUnknown(value, depth + at);
  if (!countsAlong &&
      llvm::none_of(remainders, [&](const Division &one) { return counts(one.dividend); }))
    return areDistinct;

  isl::set where = prologue.withoutBounds(scope.where);
  pairs = isl::manage(isl_set_flat_product(where.copy(), where.copy()));
  for (unsigned level : llvm::seq(depth)) {
    if (!pairs.is_subset(whereEqual(level)))
      deduce();
    areDistinct[level] = pairs.is_subset(whereEqual(level));
    pairs = pairs.intersect(whereEqual(level));
  }
  return areDistinct;
}

/// Whether a permit would waive nothing but the conflicts of each indirect store with itself.
static bool hidesOnlyStores(ArrayRef<Reference *> references) {
  return llvm::all_of(references, [&](const Reference *store) {
    auto isHidden = [&](const Reference *other) {
      return other != store &&
             (mayAlias(store->array, other->array) ||
              (store->array == other->array && (store->isIndirect() || other->isIndirect())));
    };
    return !store->writes() || (llvm::none_of(references, isHidden) &&
                                (!store->isIndirect() || store->array.getDefiningOp<ArrayOp>()));
  });
}

SmallVector<std::pair<StatementOp, LoopOp>> findDistinctStores(Prologue &prologue,
                                                               References &references) {
  llvm::MapVector<Operation *, ReferenceList> bySite;
  for (Reference &reference : references)
    if (reference.op)
      bySite[reference.site->op].push_back(&reference);
  SmallVector<std::pair<StatementOp, LoopOp>> found;
  for (auto &[site, own] : bySite) {
    ReferenceList stores = llvm::filter_to_vector(
        own, [](const Reference *one) { return one->writes() && one->isIndirect(); });
    if (stores.empty() || !hidesOnlyStores(own))
      continue;
    SmallVector<LoopOp> loops = loopsAround(site);
    for (const Reference *store : stores) {
      size_t requirements = prologue.requirementCount();
      auto areDistinct = poly::ifQuick([&] { return StoreProver(prologue, *store).run(); });
      prologue.keepRequirements(requirements);
      for (auto [level, loop] : llvm::enumerate(loops))
        loop = areDistinct && (*areDistinct)[level] ? loop : nullptr;
    }
    for (LoopOp loop : loops)
      if (loop)
        found.emplace_back(cast<StatementOp>(site), loop);
  }
  return found;
}

} // namespace gpuopt::raising
