// Decides what lives in fragments. A local variable with one value at a time for each point of the
// tile needs no other home, also while it is a product's accumulator or its left factor. Any other
// accumulator is copied in before its product, and out after it.
#include "Matrix/Fragments.h"

#include "Stage/Layout.h"
#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Dialect/Operators.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Support/Log.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// A slab of a held factor is a multiple of this deep, which suits every instruction.
constexpr int64_t heldDepthUnit = 32;

/// Whether `reduce` has let several blocks, or points of the tile, add to the same elements.
bool isShared(const Request &request) {
  if (!StatementOp(request.statement).getPermitsAttr())
    return false;
  isl::map elements = Access(request.sum.store).elements();
  const KernelShape &shape = request.shape;
  isl::map pairs = equalUpTo(elements.apply_range(elements.reverse()), shape.hostDepth);
  return llvm::any_of(llvm::seq(shape.hostDepth, shape.depth()),
                      [&](unsigned dim) { return canDifferAt(pairs, dim); });
}

isl::set pointsOf(const Request &request) {
  return poly::prefix(domainOf(request.statement), depthOf(request.top)).coalesce();
}

isl::pw_multi_aff elementOf(const Request &request) {
  return Access(request.sum.store).subscripts().pullback(request.firstTerm());
}

class Holder {
public:
  Holder(MutableArrayRef<Request> requests, Coarsening &coarsening)
      : requests(requests), coarsening(coarsening), shape(requests.front().shape) {}

  void run() {
    for (Request &request : requests)
      if (!isShared(request))
        request.statement.removePermitsAttr();
    auto reads = llvm::map_to_vector(requests, [&](Request &one) { return findLeftRead(one); });
    for (LoadOp read : reads)
      if (read)
        leftReads.insert(read);
    for (Request &request : requests)
      holdAccumulators(request);
    for (auto [request, read] : llvm::zip_equal(requests, reads))
      if (read)
        request.holdsLeft = hold(read.getArray(), request);
  }

private:
  /// The only read of the left factor, if a row of the tile could serve as its terms.
  LoadOp findLeftRead(const Request &request) const {
    ArrayRef<unsigned> columns = coarsening.sides[1];
    StatementOp statement = request.statement;
    // Where a product is computed again without the units, a thread needs the terms of others.
    if (request.sum.terms.size() != 1 || request.sum.isComplex() ||
        TensorizeAttr(request.mark).getPrecision() == Precision::tf32x3 || columns.size() != 1 ||
        statement->getParentOp() != request.top ||
        extentOf(request.top) != shape.threadExtent(columns.front()) ||
        shape.threadExtent(columns.front()) % heldDepthUnit != 0)
      return nullptr;
    auto [left, right] = request.sum.terms.front().factors;
    if (variesWith(statement, left.value, columns))
      std::swap(left, right);
    LoadOp read = findOnlyRead(statement, left.value);
    bool fits = read && read.getArray().getDefiningOp<TemporaryOp>() &&
                variesWith(statement, right.value, columns) && !request.isTriangular(coarsening);
    return fits ? read : nullptr;
  }

  /// Relates the first `depth` indices of the point that owns an element to that element.
  isl::map elementsByOwner(const Access &access, unsigned depth) const {
    isl::map elements = access.elements();
    isl::space space = elements.space().domain();
    SmallVector<isl::pw_aff> owner = leadingDims(space, depth);
    if (leftReads.contains(access.op))
      owner[coarsening.sides[1].front()] = poly::dimension(space, poly::rank(space) - 1);
    return elements.apply_domain(poly::tuple(space, owner).as_map());
  }

  /// A product changes all accumulators of a tile, also those of points at which it does not run.
  /// Only in a triangle are they put right.
  bool sparesOtherPoints(const Request &request, const isl::set &readers) const {
    isl::set points = pointsOf(request);
    return widen(readers, depthOf(request.top))
               .intersect(shape.forAllThreads(points))
               .is_subset(points) ||
           request.isTriangular(coarsening);
  }

  /// Whether each point uses one element of it at a time, which no other point uses.
  bool isPointwise(ArrayRef<Access> accesses, unsigned depth) const {
    isl::map owned = elementsByOwner(accesses.front(), depth);
    isl::set readers = isl::set::empty(owned.space().domain());
    SmallVector<const Request *> adders;
    for (const Access &access : accesses) {
      const auto *product = llvm::find_if(
          requests, [&](const Request &request) { return request.statement == access.owner(); });
      bool isSum = product != requests.end() &&
                   (access.op == product->sum.old || access.op == product->sum.store);
      if (access.isIndirect() ||
          (product != requests.end() &&
           (depth > depthOf(product->top) || (!isSum && !leftReads.contains(access.op)))))
        return false;
      isl::map own = elementsByOwner(access, depth);
      owned = owned.unite(own);
      if (!access.writes && !isSum)
        readers = readers.unite(own.domain());
      if (access.writes && isSum)
        adders.push_back(product);
    }
    return owned.coalesce().is_bijective() && llvm::all_of(adders, [&](const Request *one) {
             return sparesOtherPoints(*one, readers);
           });
  }

  Value addBuffer(const Request &request, Value array) const {
    return shape.addBuffer(TensorizeAttr(request.mark).getOrigin(), arrayName(array),
                           Memory::registers, matrix::countOf(coarsening.accumulators.registers),
                           elementTypeOf(array));
  }

  /// Moves all of `array` to fragments, if that can be done.
  bool hold(Value array, const Request &request) {
    if (held.contains(array))
      return true;
    auto accesses = llvm::filter_to_vector(accessesIn(shape.kernel),
                                           [&](const Access &one) { return one.array == array; });
    if (!array.getDefiningOp<TemporaryOp>() || accesses.size() != array.getNumUses() ||
        copied.contains(array))
      return false;
    unsigned depth = commonDepth(accesses);
    if (!isPointwise(accesses, depth))
      return false;
    logDecision(array.getLoc(), "'{0}' lives in fragments", arrayName(array));
    held.insert(array);
    Value buffer = addBuffer(request, array);
    if (depth > shape.depth()) {
      size_t coarsened = depth - shape.threads.size() + coarsening.accumulators.lanes.size();
      buffer.getDefiningOp()->setAttr(
          attr::lifetime,
          Builder(array.getContext()).getI64IntegerAttr(static_cast<int64_t>(coarsened)));
    }
    for (const Access &access : accesses)
      coarsening.redirected.emplace_back(access.op, buffer);
    // A statement that only gives it a first value of the host's needs no guard.
    StatementOp start = accesses.front().statement();
    if (depthOf(start) == depth && llvm::hasSingleElement(*start.getBody()))
      start.setDomain(printSimplified(shape.forAllThreads(domainOf(start))));
    return true;
  }

  void holdAccumulators(Request &request) {
    MultiplyAdd &sum = request.sum;
    Value array = sum.store.getArray();
    bool isShare = !!request.statement.getPermitsAttr();
    if (!isShare && hold(array, request))
      return;
    copied.insert(array);
    Value buffer = addBuffer(request, array);
    coarsening.redirected.append({{sum.old, buffer}, {sum.store, buffer}});
    if (isShare)
      return addShare(request, buffer);
    OpBuilder builder(request.top);
    for (bool isStart : {true, false}) {
      addStatement(builder, request.statement.getLoc(), pointsOf(request),
                   "copy " + arrayName(array) + (isStart ? " to" : " back from") +
                       " the accumulators");
      LoadOp load = addLoad(builder, sum.old.getLoc(), array, elementOf(request));
      Operation *copy = addStore(builder, sum.store.getLoc(), load, array, elementOf(request));
      coarsening.redirected.emplace_back(isStart ? copy : load, buffer);
      builder.setInsertionPointAfter(request.top);
    }
  }

  /// The accumulators start from nothing, and a statement with the product's permits adds them to
  /// the result. That is an ordinary reduction.
  void addShare(Request &request, Value buffer) {
    StatementOp statement = request.statement;
    isl::set points = pointsOf(request);
    isl::pw_multi_aff element = elementOf(request);
    Value array = request.sum.store.getArray();
    Type type = elementTypeOf(array);
    ImplicitLocOpBuilder builder(request.sum.store.getLoc(), request.top);
    addStatement(builder, builder.getLoc(), shape.forAllThreads(points), "clear the accumulators");
    Value none = createIdentity(builder, builder.getLoc(), Operator::add, type);
    coarsening.redirected.emplace_back(addStore(builder, builder.getLoc(), none, array, element),
                                       buffer);

    builder.setInsertionPointAfter(request.top);
    StatementOp update = addStatement(builder, builder.getLoc(), points,
                                      "add the accumulators to " + arrayName(array));
    update.setPermitsAttr(statement.getPermitsAttr());
    editPermits(update, [&](const isl::pw_multi_aff &loops) {
      return loops.pullback(request.firstTerm());
    });
    statement.removePermitsAttr();
    LoadOp share = addLoad(builder, builder.getLoc(), array, element);
    LoadOp old = addLoad(builder, builder.getLoc(), array, element);
    auto adds = UpdateAttr::get(builder.getContext(), Operator::add);
    old.setUpdateAttr(adds);
    Value total = applyOperator(builder, builder.getLoc(), Operator::add, old, share);
    addStore(builder, builder.getLoc(), total, array, element).setUpdateAttr(adds);
    coarsening.redirected.emplace_back(share, buffer);
  }

  MutableArrayRef<Request> requests;
  Coarsening &coarsening;
  const KernelShape &shape;
  /// The reads of left factors that fragments could serve.
  DenseSet<Operation *> leftReads;
  DenseSet<Value> held, copied;
};

} // namespace

void holdInFragments(MutableArrayRef<Request> requests, Coarsening &coarsening) {
  Holder(requests, coarsening).run();
}

} // namespace gpuopt
