// Dependence analysis. Two accesses conflict at the pairs of iterations that touch one element, and
// a conflict is a dependence where its source comes first in the original order. Accesses with the
// same pattern are compared once.

#include "gpuopt/Analysis/Dependences.h"

#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/LooseConflicts.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Polyhedral/Memo.h"

using namespace mlir;

namespace gpuopt {

isl::map equalAt(const isl::map &pairs, unsigned at) {
  auto dim = static_cast<int>(at);
  return isl::manage(isl_map_equate(pairs.copy(), isl_dim_in, dim, isl_dim_out, dim));
}

isl::map equalUpTo(isl::map pairs, unsigned count) {
  // All at once, since isl simplifies `pairs` after each change.
  isl::map equal = pairs.space().universe_map();
  for (unsigned at : llvm::seq(count))
    equal = equalAt(equal, at);
  return pairs.intersect(equal);
}

isl::map risingAt(const isl::map &pairs, unsigned at) {
  auto dim = static_cast<int>(at);
  return isl::manage(isl_map_order_lt(pairs.copy(), isl_dim_in, dim, isl_dim_out, dim));
}

isl::map risingWithin(const isl::map &pairs, unsigned first, unsigned end) {
  isl::map rising = isl::map::empty(pairs.space());
  for (unsigned at = first; at < end; ++at)
    rising = rising.unite(risingAt(equalUpTo(pairs, at), at));
  return rising;
}

isl::map fallingAt(const isl::map &pairs, unsigned at) {
  auto dim = static_cast<int>(at);
  return isl::manage(isl_map_order_gt(pairs.copy(), isl_dim_in, dim, isl_dim_out, dim));
}

isl::map differingAt(const isl::map &pairs, unsigned at) {
  return risingAt(pairs, at).unite(fallingAt(pairs, at));
}

bool canDifferAt(const isl::map &pairs, unsigned at) {
  bool found = false;
  pairs.foreach_basic_map([&](const isl::basic_map &piece) {
    found = found || !risingAt(piece, at).is_empty() || !fallingAt(piece, at).is_empty();
  });
  return found;
}

/// Accesses of one statement to the same elements have the same key, whether they read or write.
using AccessKey = std::tuple<Operation *, Value, Attribute>;

static AccessKey keyOf(const Access &access) {
  return {access.owner(), access.array, access.op->getAttrDictionary()};
}

/// Drops the accesses that add no conflict: repeats, and reads of what nothing writes.
static SmallVector<Access> distinctAccesses(ArrayRef<Access> accesses) {
  llvm::SetVector<Value> written;
  for (const Access &access : accesses)
    if (access.writes)
      written.insert(access.array);
  DenseSet<std::pair<AccessKey, OperationName>> seen;
  SmallVector<Access> distinct;
  for (const Access &access : accesses) {
    auto meets = [&](Value array) { return mayOverlap(array, access.array); };
    std::pair key(keyOf(access), access.op->getName());
    if (access.statement() && llvm::any_of(written, meets) && seen.insert(key).second)
      distinct.push_back(access);
  }
  return distinct;
}

/// The iterations that touch the same element. Any of two different arrays may be the same.
static isl::map meetings(const isl::map &from, const isl::map &to, bool isSameArray) {
  return isSameArray ? from.apply_range(to.reverse())
                     : isl::manage(isl_map_from_domain_and_range(from.domain().release(),
                                                                 to.domain().release()));
}

using Widening = function_ref<isl::set(StatementOp)>;

namespace {

/// Compares accesses. Long functions repeat a few patterns, and isl sees each pair of them once.
class Overlaps {
public:
  Overlaps(ArrayRef<Access> accesses, Widening widened) : widened(widened) {
    DenseMap<std::tuple<Attribute, Value, Attribute>, unsigned> known;
    for (const Access &access : accesses) {
      StatementOp statement = access.statement();
      Attribute domain =
          widened ? StringAttr::get(statement.getContext(), poly::print(widened(statement)))
                  : statement.getDomainAttr();
      std::tuple key(domain, access.array, cast<Attribute>(access.op->getAttrDictionary()));
      auto [entry, isNew] = known.try_emplace(key, patterns.size());
      if (isNew)
        patterns.push_back({access, {}, {}});
      patternOf.push_back(entry->second);
    }
  }

  /// The iterations in which two of the accesses touch the same element, if there are any.
  std::optional<isl::map> between(size_t first, size_t second) {
    const Pattern &one = analysed(patternOf[first]);
    const Pattern &other = analysed(patternOf[second]);
    bool isSameArray = one.access.array == other.access.array;
    if (isSameArray)
      for (auto [mine, theirs] : llvm::zip(one.fixed, other.fixed))
        if (mine && theirs && mine != theirs)
          return std::nullopt;
    auto [entry, isNew] = overlaps.try_emplace({patternOf[first], patternOf[second]});
    if (!isNew)
      return entry->second;
    isl::map pairs = meetings(*one.elements, *other.elements, isSameArray);
    if (widened || !pairs.is_empty())
      entry->second = pairs;
    return entry->second;
  }

private:
  struct Pattern {
    Access access;
    std::optional<isl::map> elements;
    /// The subscripts that are plain constants.
    SmallVector<std::optional<int64_t>> fixed;
  };

  const Pattern &analysed(unsigned index) {
    Pattern &pattern = patterns[index];
    if (pattern.elements)
      return pattern;
    const Access &access = pattern.access;
    pattern.elements =
        widened ? elementsIn(access, widened(access.statement())) : access.elements();
    for (unsigned dim : llvm::seq(pattern.elements->range_tuple_dim()))
      pattern.fixed.push_back(poly::toInteger(
          isl::manage(isl_map_plain_get_val_if_fixed(pattern.elements->get(), isl_dim_out, dim))));
    return pattern;
  }

  Widening widened;
  std::vector<Pattern> patterns;
  std::vector<unsigned> patternOf;
  DenseMap<std::pair<unsigned, unsigned>, std::optional<isl::map>> overlaps;
};

} // namespace

static std::vector<Dependence> findWantedConflicts(ArrayRef<Access> accesses, PairFilter isWanted,
                                                   Widening widened = nullptr) {
  SmallVector<Access> distinct = distinctAccesses(accesses);
  auto owners = llvm::map_to_vector(distinct, std::mem_fn(&Access::owner));
  Overlaps overlaps(distinct, widened);
  std::vector<Dependence> conflicts;
  for (auto [at, one] : llvm::enumerate(distinct)) {
    for (size_t otherAt : llvm::seq(at, distinct.size())) {
      const Access &other = distinct[otherAt];
      if (!(one.writes || other.writes) || (isWanted && !isWanted(owners[at], owners[otherAt])) ||
          !mayOverlap(one.array, other.array))
        continue;
      std::optional<isl::map> pairs = overlaps.between(at, otherAt);
      if (!pairs)
        continue;
      conflicts.push_back({one, other, *pairs});
      if (otherAt != at)
        conflicts.push_back({other, one, pairs->reverse()});
    }
  }
  return conflicts;
}

std::vector<Dependence> findLooseConflicts(ArrayRef<Access> accesses, Widening widened) {
  DenseSet<AccessKey> written;
  for (const Access &access : accesses)
    if (access.writes)
      written.insert(keyOf(access));
  auto isNeeded = [&](const Access &access) {
    return access.writes || !written.contains(keyOf(access));
  };
  return findWantedConflicts(llvm::filter_to_vector(accesses, isNeeded), nullptr, widened);
}

std::vector<Dependence> findConflicts(ArrayRef<Access> accesses) {
  return findLooseConflicts(accesses, nullptr);
}

isl::map exactPairs(const Dependence &conflict) {
  const Access &source = conflict.source, &sink = conflict.sink;
  return meetings(source.elements(), sink.elements(), source.array == sink.array);
}

namespace {

/// When a statement's iterations originally ran.
struct Order {
  isl::space domain;
  SmallVector<isl::pw_aff> times;
  /// The first of `times`, if that is a constant.
  std::optional<int64_t> phase;
};

} // namespace

static Order orderOf(StatementOp statement) {
  StringRef text = statement.getOrderAttr().getValue();
  return poly::memoized({text}, [&] {
    auto function = poly::parse<isl::pw_multi_aff>(text);
    Order order{function.space().domain(), poly::results(function), std::nullopt};
    if (!order.times.empty())
      order.phase = poly::constantValue(order.times.front());
    return order;
  });
}

/// A statement's original order, with zeros appended up to `length` dimensions.
static isl::map originalOrder(StatementOp statement, unsigned length) {
  return poly::memoized({statement.getOrderAttr().getValue(), std::to_string(length)}, [&] {
    Order order = orderOf(statement);
    order.times.resize(length, poly::constant(order.domain, 0));
    return poly::tuple(order.domain, order.times).as_map();
  });
}

SmallVector<SmallVector<StatementOp>> phasesOf(NestOp nest) {
  SmallVector<StatementOp> statements = statementsIn(nest);
  auto phaseOr = [](StatementOp statement, int64_t unknown) {
    return statement.getOrderAttr() ? orderOf(statement).phase.value_or(unknown) : unknown;
  };
  SmallVector<int64_t> earliestFrom(statements.size() + 1, INT64_MAX);
  for (size_t at : llvm::reverse(llvm::seq(statements.size())))
    earliestFrom[at] = std::min(earliestFrom[at + 1], phaseOr(statements[at], INT64_MIN));

  SmallVector<SmallVector<StatementOp>> phases;
  int64_t latest = INT64_MIN;
  for (auto [at, statement] : llvm::enumerate(statements)) {
    if (at == 0 || (latest < earliestFrom[at] && sharedDepth(statements[at - 1], statement) == 0))
      phases.emplace_back();
    phases.back().push_back(statement);
    latest = std::max(latest, phaseOr(statement, INT64_MAX));
  }
  return phases;
}

std::vector<Dependence> findDependences(NestOp nest) {
  return findDependencesAmong(statementsIn(nest));
}

std::vector<Dependence> findDependencesAmong(ArrayRef<StatementOp> statements,
                                             PairFilter isWanted) {
  unsigned length = 0;
  SmallVector<Access> accesses;
  for (StatementOp statement : statements) {
    if (!statement.getOrderAttr())
      continue;
    length = std::max<unsigned>(length, orderOf(statement).times.size());
    llvm::append_range(accesses, accessesIn(statement));
  }

  auto timesOf = [&](Operation *statement) {
    return originalOrder(cast<StatementOp>(statement), length).release();
  };
  DenseMap<std::pair<Operation *, Operation *>, isl::map> earlier;
  std::vector<Dependence> dependences;
  for (Dependence &conflict : findWantedConflicts(accesses, isWanted)) {
    Operation *source = conflict.source.owner();
    Operation *sink = conflict.sink.owner();
    isl::map &inOrder = earlier[{source, sink}];
    if (inOrder.is_null())
      inOrder = isl::manage(isl_map_lex_lt_map(timesOf(source), timesOf(sink)));
    conflict.pairs = conflict.pairs.intersect(inOrder).coalesce();
    if (!conflict.pairs.is_empty())
      dependences.push_back(conflict);
  }
  return dependences;
}

namespace {
/// A permit that both ends of a dependence have, as the indices of its loops at each end.
struct SharedPermit {
  /// The pairs of iterations that its loop carries, or else all others.
  isl::map pairs(bool areCarried) const {
    isl::map all = source.space().range().map_from_set().universe_map();
    unsigned count = all.range_tuple_dim();
    isl::map carried =
        isScan ? equalUpTo(all, count) : differingAt(equalUpTo(all, count - 1), count - 1);
    auto among = [&](const isl::map &indices) {
      return source.apply_range(indices).apply_range(sink.reverse());
    };
    if (areCarried)
      return among(carried);
    isl::map unknown =
        isl::manage(isl_map_from_domain_and_range(source.domain().coalesce().release(),
                                                  sink.domain().coalesce().release()))
            .complement();
    return among(all.subtract(carried)).unite(unknown);
  }

  isl::map source;
  isl::map sink;
  bool isScan;
};
} // namespace

static SmallVector<SharedPermit> permitsFor(const Dependence &dependence, bool byReduce) {
  bool isHidden = dependence.source.isIndirect() || dependence.sink.isIndirect() ||
                  dependence.source.array != dependence.sink.array;
  auto bothHave = [&](StringRef mark) {
    return dependence.source.op->hasAttr(mark) && dependence.sink.op->hasAttr(mark);
  };
  auto applies = [&](std::optional<Combining> combining) {
    if (combining == Combining::scan)
      return !byReduce && dependence.source.array == dependence.sink.array &&
             (bothHave(attr::running) || bothHave(attr::appends));
    return combining ? byReduce && dependence.isBetweenUpdates() : !byReduce && isHidden;
  };
  SmallVector<SharedPermit> shared;
  for (PermitAttr from : permitsOf(dependence.source.statement()))
    for (PermitAttr to : permitsOf(dependence.sink.statement()))
      if (from.getId() == to.getId() && applies(from.getCombining()))
        shared.push_back({poly::parse<isl::map>(from.getLoops()),
                          poly::parse<isl::map>(to.getLoops()),
                          from.getCombining() == Combining::scan});
  return shared;
}

isl::map waivedPairs(const Dependence &dependence, bool byReduce) {
  isl::map waived = isl::map::empty(dependence.pairs.space());
  for (const SharedPermit &permit : permitsFor(dependence, byReduce))
    waived = waived.unite(permit.pairs(/*areCarried=*/true));
  return waived.intersect(dependence.pairs);
}

isl::map unwaivedPairs(const Dependence &dependence, bool byReduce) {
  // Subtracting `waivedPairs` takes isl minutes where tiles bring many divisions.
  isl::map kept = dependence.pairs;
  for (const SharedPermit &permit : permitsFor(dependence, byReduce))
    kept = kept.intersect(permit.pairs(/*areCarried=*/false));
  return kept;
}

isl::map pairsOfIndices(const Dependence &dependence) {
  return dependence.pairs.apply_domain(scheduleOf(dependence.source.statement()).as_map())
      .apply_range(scheduleOf(dependence.sink.statement()).as_map());
}

} // namespace gpuopt
