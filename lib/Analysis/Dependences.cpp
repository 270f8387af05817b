#include "gpuopt/Analysis/Dependences.h"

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

isl::map fallingAt(const isl::map &pairs, unsigned at) {
  auto dim = static_cast<int>(at);
  return isl::manage(isl_map_order_gt(pairs.copy(), isl_dim_in, dim, isl_dim_out, dim));
}

/// Drops the accesses that add no conflict: repeats, and reads of what nothing writes.
static SmallVector<Access> distinctAccesses(ArrayRef<Access> accesses) {
  llvm::SetVector<Value> written;
  for (const Access &access : accesses)
    if (access.writes)
      written.insert(access.array);
  DenseSet<std::tuple<Operation *, Value, OperationName, Attribute>> seen;
  SmallVector<Access> distinct;
  for (const Access &access : accesses) {
    auto meets = [&](Value array) {
      return array == access.array || mayAlias(array, access.array);
    };
    std::tuple key(access.owner(), access.array, access.op->getName(),
                   cast<Attribute>(access.op->getAttrDictionary()));
    if (access.statement() && llvm::any_of(written, meets) && seen.insert(key).second)
      distinct.push_back(access);
  }
  return distinct;
}

std::vector<Dependence> findConflicts(ArrayRef<Access> accesses) {
  SmallVector<Access> distinct = distinctAccesses(accesses);
  SmallVector<isl::map> elements = llvm::map_to_vector(distinct, std::mem_fn(&Access::elements));
  std::vector<Dependence> conflicts;
  for (auto [at, one] : llvm::enumerate(distinct)) {
    for (size_t otherAt : llvm::seq(at, distinct.size())) {
      const Access &other = distinct[otherAt];
      bool isSameArray = one.array == other.array;
      if (!(one.writes || other.writes) || !(isSameArray || mayAlias(one.array, other.array)))
        continue;
      isl::map pairs =
          isSameArray ? elements[at].apply_range(elements[otherAt].reverse())
                      : isl::manage(isl_map_from_domain_and_range(
                            elements[at].domain().release(), elements[otherAt].domain().release()));
      if (pairs.is_empty())
        continue;
      conflicts.push_back({one, other, pairs});
      if (otherAt != at)
        conflicts.push_back({other, one, pairs.reverse()});
    }
  }
  return conflicts;
}

/// A statement's original order, with zeros appended up to `length` dimensions.
static isl::map originalOrder(StatementOp statement, unsigned length) {
  auto order = poly::parse<isl::pw_multi_aff>(statement.getOrderAttr().getValue());
  isl::space domain = order.space().domain();
  SmallVector<isl::pw_aff> times = poly::results(order);
  times.resize(length, poly::constant(domain, 0));
  return poly::tuple(domain, times).as_map();
}

std::vector<Dependence> findDependences(NestOp nest) {
  SmallVector<StatementOp> statements =
      llvm::filter_to_vector(statementsIn(nest), [](StatementOp s) { return !!s.getOrderAttr(); });
  unsigned length = 0;
  for (StatementOp statement : statements) {
    auto order = poly::parse<isl::pw_multi_aff>(statement.getOrderAttr().getValue());
    length = std::max(length, poly::rank(order.space().range()));
  }
  DenseMap<Operation *, isl::map> orders;
  SmallVector<Access> accesses;
  for (StatementOp statement : statements) {
    orders[statement] = originalOrder(statement, length);
    llvm::append_range(accesses, accessesIn(statement));
  }

  DenseMap<std::pair<Operation *, Operation *>, isl::map> earlier;
  std::vector<Dependence> dependences;
  for (Dependence &conflict : findConflicts(accesses)) {
    Operation *source = conflict.source.owner();
    Operation *sink = conflict.sink.owner();
    isl::map &inOrder = earlier[{source, sink}];
    if (inOrder.is_null())
      inOrder = isl::manage(isl_map_lex_lt_map(orders[source].copy(), orders[sink].copy()));
    conflict.pairs = conflict.pairs.intersect(inOrder).coalesce();
    if (!conflict.pairs.is_empty())
      dependences.push_back(conflict);
  }
  return dependences;
}

static SmallVector<PermitAttr> permitsOf(StatementOp statement) {
  if (!statement.getPermitsAttr())
    return {};
  return llvm::to_vector(statement.getPermitsAttr().getAsRange<PermitAttr>());
}

isl::map waivedPairs(const Dependence &dependence, bool byReduce) {
  isl::map waived = isl::map::empty(dependence.pairs.space());
  bool isHidden = dependence.source.isIndirect() || dependence.sink.isIndirect() ||
                  dependence.source.array != dependence.sink.array;
  if (byReduce ? !dependence.isBetweenUpdates() : !isHidden)
    return waived;
  for (PermitAttr from : permitsOf(dependence.source.statement())) {
    for (PermitAttr to : permitsOf(dependence.sink.statement())) {
      if (from.getId() != to.getId() || from.getCombining().has_value() != byReduce)
        continue;
      isl::map fromLoops = poly::parse<isl::map>(from.getLoops());
      isl::map toLoops = poly::parse<isl::map>(to.getLoops());
      unsigned last = fromLoops.range_tuple_dim() - 1;
      isl::map outerEqual =
          equalUpTo(fromLoops.space().range().map_from_set().universe_map(), last);
      isl::map carried = risingAt(outerEqual, last).unite(fallingAt(outerEqual, last));
      waived = waived.unite(fromLoops.apply_range(carried).apply_range(toLoops.reverse()));
    }
  }
  return waived.intersect(dependence.pairs);
}

isl::map pairsOfIndices(const Dependence &dependence) {
  return dependence.pairs.apply_domain(scheduleOf(dependence.source.statement()).as_map())
      .apply_range(scheduleOf(dependence.sink.statement()).as_map());
}

} // namespace gpuopt
