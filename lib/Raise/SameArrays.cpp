// Every later stage takes two pointers for two arrays. Say that the caller passes one array for a
// pointer that is written and one that is only read. If the C never reads through the second what
// it has written through the first, it computes what it would from a copy of the input, and so does
// any schedule. No copy is needed if each element is read only to compute its own new value.

#include "SameArrays.h"

#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Dialect/AliasOps.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace gpuopt::raising {

SourceOrder::SourceOrder(func::FuncOp function) {
  int64_t position = 0;
  function.walk([&](Operation *op) {
    if (!isa<memref::LoadOp, memref::StoreOp>(op))
      return;
    Place place{position++, 0};
    for (Operation *outer = op; outer; outer = outer->getParentOp())
      place.depth += isa<scf::ForOp, scf::WhileOp>(outer) ? 1 : 0;
    // The accesses of a macro share their location.
    if (isa<memref::StoreOp>(op))
      stores.try_emplace(op->getLoc(), place);
    else
      loads[op->getLoc()] = {place.position,
                             std::max(place.depth, loads.lookup(op->getLoc()).depth)};
  });
}

SourceOrder::Place SourceOrder::of(const Reference &reference) const {
  Location loc = reference.op->getLoc();
  return reference.writes() ? stores.lookup_or(loc, Place{-1, UINT_MAX})
                            : loads.lookup_or(loc, Place{INT64_MAX, UINT_MAX});
}

static ArrayOp viewOf(const Reference &reference) {
  return reference.array.getDefiningOp<ArrayOp>();
}

static int64_t elementBytesOf(ArrayOp view) { return byteSize(view.getType().getElementType()); }

static isl::map meetingsOf(const isl::map &one, const isl::map &other) {
  return one.apply_range(other.reverse());
}

/// The bytes that each iteration touches, if the view has constant strides.
static std::optional<isl::map> bytesOf(const Reference &reference) {
  ArrayOp view = viewOf(reference);
  const isl::set &where = reference.scope.where;
  std::optional<int64_t> offset = getConstantIntValue(view.getOffset());
  auto strides = getConstantIntValues(getAsOpFoldResult(view.getStrides()));
  if (!offset || !strides)
    return std::nullopt;
  isl::pw_aff first = poly::constant(where.space(), *offset);
  for (auto [subscript, stride] : llvm::zip_equal(reference.subscripts, *strides))
    first = first.add(subscript->scale(stride));
  auto toBytes = poly::parse<isl::map>("{ [first] -> [byte] : 0 <= byte - first < " +
                                       std::to_string(elementBytesOf(view)) + " }");
  return first.as_map().intersect_domain(where).apply_range(toBytes);
}

namespace {
/// Judges one pair of pointers.
class Pairing {
public:
  Pairing(Prologue &prologue, const UnorderedViews &unordered, const SourceOrder &order,
          const DenseMap<const Site *, int> &storeCounts)
      : prologue(prologue), unordered(unordered), order(order), storeCounts(storeCounts) {}

  /// Whether the read never sees the write.
  bool add(const Reference &write, const Reference &read);
  void emit(Value written, Value read);

private:
  using Views = llvm::SetVector<std::pair<Value, Value>>;

  bool addAsItIs(const Reference &write, const Reference &read);
  std::optional<isl::map> meetings(const Reference &write, const Reference &read,
                                   bool &needsAlike) const;
  isl::map inOrder(const Reference &write, const Reference &read) const;
  Value emitAreAlike(const Views &views);

  Prologue &prologue;
  const UnorderedViews &unordered;
  const SourceOrder &order;
  const DenseMap<const Site *, int> &storeCounts;
  /// The views that must turn out to have the same strides, at all and to do without a copy.
  Views alike, alikeInPlace;
  /// The parameters for which the subscripts start alike where they must.
  isl::set allowed = isl::space::unit(poly::context()).universe_set();
  bool isInPlace = true;
};
} // namespace

/// The iterations that touch the same bytes, if that can be told, given that the views are alike.
std::optional<isl::map> Pairing::meetings(const Reference &write, const Reference &read,
                                          bool &needsAlike) const {
  if (write.isIndirect() || read.isIndirect() || prologue.usesBounds(write.scope.where) ||
      prologue.usesBounds(read.scope.where))
    return std::nullopt;
  if (auto written = bytesOf(write), taken = bytesOf(read); written && taken)
    return meetingsOf(*written, *taken);
  ArrayOp one = viewOf(write), other = viewOf(read);
  int64_t bytes = elementBytesOf(one);
  if (one.getType().getRank() != other.getType().getRank() || bytes != elementBytesOf(other))
    return std::nullopt;
  needsAlike = true;

  // Constant offsets may differ, by columns or by the fields of a struct.
  SmallVector<isl::pw_aff> to, from;
  for (auto [written, taken] : llvm::zip_equal(write.subscripts, read.subscripts)) {
    to.push_back(*written);
    from.push_back(*taken);
  }
  auto first = getConstantIntValue(one.getOffset()),
       second = getConstantIntValue(other.getOffset());
  if (first && second && first != second) {
    int64_t step = getConstantIntValue(one.getStrides().back()).value_or(0);
    auto isWholeSteps = [&](Value stride) {
      return getConstantIntValue(stride).value_or(0) % step == 0;
    };
    if (step < bytes || unordered.contains(one) || !llvm::all_of(one.getStrides(), isWholeSteps))
      return std::nullopt;
    int64_t rest = llvm::mod(*second - *first, step);
    if (rest >= bytes && rest + bytes <= step)
      return isl::map::empty(write.scope.where.product(read.scope.where).unwrap().space());
    if (rest != 0)
      return std::nullopt;
    from.back() = from.back().add_constant((*second - *first) / step);
  }

  // Subscripts tell elements apart only as far as the written view has made sure.
  auto elementsOf = [](const Reference &reference, ArrayRef<isl::pw_aff> subscripts) {
    const isl::set &where = reference.scope.where;
    return poly::tuple(where.space(), subscripts).as_map().intersect_domain(where);
  };
  for (size_t dim = unordered.contains(one) ? 0 : 1; dim < to.size(); ++dim) {
    isl::set written = image(to[dim], write.scope.where);
    isl::set taken = image(from[dim], read.scope.where).intersect_params(written.params());
    auto isInRow = [&] {
      return !unordered.contains(one) &&
             taken.is_subset(below(poly::dimension(taken.space(), 0),
                                   evaluateInvariant(prologue, one.getSizes()[dim])));
    };
    if (!taken.is_subset(written) && !isInRow())
      return std::nullopt;
  }
  return meetingsOf(elementsOf(write, to), elementsOf(read, from));
}

/// The iterations in which the C may do the write before the read.
isl::map Pairing::inOrder(const Reference &write, const Reference &read) const {
  auto source = cast<StatementOp>(write.site->op), sink = cast<StatementOp>(read.site->op);
  SourceOrder::Place store = order.of(write), load = order.of(read);
  isl::map from = scheduleOf(source).as_map(), to = scheduleOf(sink).as_map();
  isl::map all =
      from.space().range().universe_set().product(to.space().range().universe_set()).unwrap();
  unsigned shared = std::min(sharedDepth(source, sink), load.depth);
  isl::map rising = risingWithin(all, 0, shared);
  bool sharesInnerLoop = source == sink && load.depth > shared;
  if (store.position < load.position || sharesInnerLoop)
    rising = rising.unite(equalUpTo(all, shared));
  return from.apply_range(rising).apply_range(to.reverse());
}

bool Pairing::addAsItIs(const Reference &write, const Reference &read) {
  if (!isa<StatementOp>(read.site->op))
    return false;
  // A trip count that data gives has another value in another iteration.
  auto iterationsOf = [&](const Reference &one) { return prologue.withoutBounds(one.scope.where); };
  isl::map both = iterationsOf(write).product(iterationsOf(read)).unwrap();
  if (both.is_empty())
    return true;
  bool needsAlike = false;
  isl::map pairs = meetings(write, read, needsAlike).value_or(both);
  if (isl::map ordered = inOrder(write, read).intersect(both); !ordered.is_empty()) {
    if (!ordered.is_disjoint(pairs))
      return false;
    if (needsAlike)
      alike.insert({write.array, read.array});
  }
  if (needsAlike)
    alikeInPlace.insert({write.array, read.array});
  // The statement's only store cannot happen before the loads that it needs.
  bool feedsStore = write.site == read.site && storeCounts.at(write.site) == 1 &&
                    order.of(write).depth == write.scope.depth();
  isInPlace = isInPlace && (pairs.is_empty() ||
                            (feedsStore && pairs.is_subset(equalUpTo(both, write.scope.depth()))));
  return true;
}

/// The terms of `subscript` that are multiples of parameters.
static isl::aff offsetIn(const isl::aff &subscript) {
  isl::aff offset = poly::constant(isl::space::unit(poly::context()), 0);
  for (auto [at, name] : llvm::enumerate(poly::parameterNames(subscript.space()))) {
    isl::val factor = isl::manage(
        isl_aff_get_coefficient_val(subscript.get(), isl_dim_param, static_cast<int>(at)));
    if (!factor.is_zero() && factor.is_int())
      offset = isl::pw_aff(offset)
                   .add(poly::parameter(offset.space().domain(), name).scale(factor))
                   .as_aff();
  }
  return offset;
}

bool Pairing::add(const Reference &write, const Reference &read) {
  if (addAsItIs(write, read))
    return true;
  if (write.isIndirect() || read.isIndirect() || write.subscripts.size() != read.subscripts.size())
    return false;
  // One array usually comes with one offset, as in `y[first_y + i] = x[first_x + i]`.
  for (auto [to, from] : llvm::zip_equal(write.subscripts, read.subscripts))
    if (to->isa_aff() && from->isa_aff())
      allowed =
          allowed.intersect(isl::pw_aff(offsetIn(to->as_aff())).eq_set(offsetIn(from->as_aff())));
  Reference narrowed = read;
  narrowed.scope.where = read.scope.where.intersect_params(allowed);
  return !narrowed.scope.where.is_empty() && !prologue.usesBounds(allowed) &&
         addAsItIs(write, narrowed);
}

Value Pairing::emitAreAlike(const Views &views) {
  ImplicitLocOpBuilder b(prologue.getNest().getLoc(), prologue.getNest());
  Value holds = arith::ConstantIntOp::create(b, 1, 1);
  auto compare = [&](Value left, Value right) {
    holds = b.createOrFold<arith::AndIOp>(
        b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, left, right), holds);
  };
  for (auto [written, read] : views) {
    auto one = written.getDefiningOp<ArrayOp>(), other = read.getDefiningOp<ArrayOp>();
    if (!getConstantIntValue(one.getOffset()) || !getConstantIntValue(other.getOffset()))
      compare(one.getOffset(), other.getOffset());
    for (auto [left, right] : llvm::zip_equal(one.getStrides(), other.getStrides()))
      compare(left, right);
  }
  return holds;
}

void Pairing::emit(Value written, Value read) {
  OpBuilder b = prologue.builder();
  Value startAlike = prologue.emit(allowed);
  Value isAllowed = b.createOrFold<arith::AndIOp>(read.getLoc(), emitAreAlike(alike), startAlike);
  Value inPlace =
      isInPlace ? emitAreAlike(alikeInPlace) : arith::ConstantIntOp::create(b, read.getLoc(), 0, 1);
  SameArrayOp::create(b, read.getLoc(), written, read, isAllowed, inPlace);
}

void allowSameArrays(Prologue &prologue, References &references, const UnorderedViews &unordered,
                     const SourceOrder &order) {
  llvm::MapVector<Value, ReferenceList> writes, reads;
  DenseMap<const Site *, int> storeCounts;
  for (Reference &reference : references) {
    if (!reference.op)
      continue;
    storeCounts[reference.site] += reference.writes() ? 1 : 0;
    if (ArrayOp view = viewOf(reference); view && isa<BlockArgument>(view.getBase()))
      (reference.writes() ? writes : reads)[view.getBase()].push_back(&reference);
  }
  for (const auto &[written, stores] : writes) {
    for (const auto &[read, loads] : reads) {
      if (writes.contains(read) ||
          elementBytesOf(viewOf(*stores.front())) != elementBytesOf(viewOf(*loads.front())))
        continue;
      Pairing pairing(prologue, unordered, order, storeCounts);
      auto seesNoWrite = [&] {
        return llvm::all_of(stores, [&](const Reference *store) {
          return llvm::all_of(loads,
                              [&](const Reference *load) { return pairing.add(*store, *load); });
        });
      };
      if (poly::ifQuick(seesNoWrite).value_or(false))
        pairing.emit(written, read);
    }
  }
}

} // namespace gpuopt::raising
