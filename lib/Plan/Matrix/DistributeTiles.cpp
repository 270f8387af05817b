// Carries out `tensorize`. It checks that the statement is a product of a factor for each row and
// one for each column, chooses the instruction, and keeps the accumulators in its fragments. All
// other statements of the tile then run on those fragments, which fuses the epilogue.
#include "Matrix/DistributeTiles.h"

#include "Matrix/Coarsening.h"
#include "Matrix/Selection.h"
#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Dialect/Operators.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/BoundSites.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Support/Log.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using gpuopt::matrix::Axis;

namespace gpuopt {
namespace {

constexpr int64_t maxThreads = 1024;
/// The rows of one loop must hold whole pieces, of the smallest elements too.
constexpr int64_t leastInnerExtent = matrix::pieceBytes;

isl::pw_multi_aff simplified(const isl::pw_multi_aff &function, const isl::set &where) {
  SmallVector<isl::pw_aff> results = poly::results(function);
  for (isl::pw_aff &result : results)
    result = poly::simplified(result, where.intersect(result.domain()));
  return poly::tuple(where.space(), results);
}

/// One `tensorize`, while the kernel still has a thread for each point.
class Request {
public:
  Request(const KernelShape &shape, StatementOp statement)
      : shape(shape), statement(statement),
        mark(statement->getAttrOfType<TensorizeAttr>(attr::tensorize)) {}

  InFlightDiagnostic refuse() const {
    return emitError(mark.getOrigin(), "statement ")
           << StatementOp(statement).getNumbers().front() << " cannot be tensorized: ";
  }

  LogicalResult check(const Coarsening &coarsening) {
    FailureOr<MultiplyAdd> found =
        matchMultiplyAdd(statement, mark.getPrecision(), [&] { return refuse(); });
    if (failed(found))
      return failure();
    sum = *found;
    simplifyBody();
    if (failed(findSumLoops()) || failed(orientFactors(coarsening)) ||
        failed(checkDomain(coarsening)) || failed(checkWrites()))
      return failure();
    return takeMarks();
  }

  /// Whether the factor along `side` is contiguous along the sum.
  bool isAlongSum(const Coarsening &coarsening, size_t side) const {
    return followsSum(statement, sum.terms.front().factors[side].value,
                      coarsening.sides[side].back(), depthOf(statement) - 1);
  }

  /// Gives the accumulators a buffer, and has the statements around the product use that.
  void holdAccumulators(Coarsening &coarsening) {
    Access store(sum.store);
    Value buffer = shape.addBuffer(mark.getOrigin(), arrayName(store.array), Memory::registers,
                                   matrix::countOf(coarsening.accumulators.registers),
                                   elementTypeOf(store.array));
    bool isShare = isShared(store);
    if (!isShare)
      statement.removePermitsAttr();
    if (!isShare && livesBesideProduct(store)) {
      for (Operation *user : store.array.getUsers())
        coarsening.redirected.emplace_back(user, buffer);
      return widenStart(store.array);
    }
    isl::set points = poly::prefix(domainOf(statement), depthOf(top)).coalesce();
    OpBuilder builder(top);
    coarsening.redirected.append({{sum.old, buffer}, {sum.store, buffer}});
    if (isShare)
      return addShare(points, buffer, coarsening);
    for (bool isStart : {true, false}) {
      addStatement(builder, statement.getLoc(), points,
                   "copy " + arrayName(store.array) + (isStart ? " to" : " back from") +
                       " the accumulators");
      LoadOp load = addLoad(builder, sum.old.getLoc(), store.array, element());
      Operation *copy = addStore(builder, sum.store.getLoc(), load, store.array, element());
      coarsening.redirected.emplace_back(isStart ? copy : load, buffer);
      builder.setInsertionPointAfter(top);
    }
  }

  const KernelShape &shape;
  StatementOp statement;
  TensorizeAttr mark;
  MultiplyAdd sum;
  /// The outermost loop of the sum that runs on the units without a break.
  LoopOp top;
  int64_t stages = 0;

private:
  /// A factor is evaluated where the other side's indices have no value.
  void simplifyBody() {
    isl::set domain = domainOf(statement);
    for (Access &access : accessesIn(statement))
      access.redirect(access.array, simplified(access.subscripts(), domain));
    if (std::optional<isl::pw_multi_aff> iterators = iteratorsOf(statement))
      setIterators(statement, simplified(*iterators, domain));
  }

  /// The statement's indices, with 0 for the loops of the sum, as a function of those around them.
  isl::pw_multi_aff firstTerm() const {
    isl::space space = poly::setSpace(depthOf(top));
    SmallVector<isl::pw_aff> indices = leadingDims(space, depthOf(top));
    indices.resize(depthOf(statement), poly::constant(space, 0));
    return poly::tuple(space, indices);
  }

  isl::pw_multi_aff element() const { return Access(sum.store).subscripts().pullback(firstTerm()); }

  LogicalResult findSumLoops() {
    isl::pw_multi_aff subscripts = Access(sum.store).subscripts();
    for (auto loop = dyn_cast<LoopOp>(statement->getParentOp());
         loop && depthOf(loop) >= shape.depth() && llvm::hasSingleElement(*loop.getBody()) &&
         !involvesDim(subscripts, depthOf(loop));
         loop = dyn_cast<LoopOp>(loop->getParentOp()))
      top = loop;
    if (!top || !extentOf(cast<LoopOp>(statement->getParentOp())))
      return refuse() << "the third loop must be innermost, have a constant length, hold nothing "
                      << "else, and add to one element; distribute it, or name the loop of the sum";
    return success();
  }

  LogicalResult orientFactors(const Coarsening &coarsening) {
    auto fits = [&](const ProductTerm &term) {
      return !variesWith(statement, term.factors[0].value, coarsening.sides[1]) &&
             !variesWith(statement, term.factors[1].value, coarsening.sides[0]);
    };
    for (ProductTerm &term : sum.terms) {
      if (!fits(term))
        std::swap(term.factors[0], term.factors[1]);
      if (!fits(term))
        return refuse() << "one factor must be the same for all columns, and the other for all "
                        << "rows; name loops along which they are, or move a factor out of the sum";
    }
    return success();
  }

  LogicalResult checkDomain(const Coarsening &coarsening) const {
    isl::set domain = domainOf(statement);
    if (!withBoundsKnownAt(shape, top, /*isUniform=*/true, domain).is_subset(domain))
      return refuse() << "a data-dependent trip count differs within the tile; map the loops that "
                      << "it depends on to blocks";
    auto sums = llvm::to_vector(llvm::seq(depthOf(top), depthOf(statement)));
    isl::set spanned = eliminate(domain, sums);
    for (ArrayRef<unsigned> side : coarsening.sides)
      spanned = spanned.intersect(eliminate(domain, side));
    if (!spanned.is_subset(domain))
      return refuse() << "a bound of the sum depends on the row and the column at once; split the "
                      << "loops, so that each bound follows one of them";
    return success();
  }

  LogicalResult checkWrites() const {
    Access store(sum.store);
    for (const Access &read : accessesIn(statement)) {
      if (read.op == sum.old || read.writes ||
          (read.array != store.array && !mayAlias(read.array, store.array)))
        continue;
      if (read.array == store.array) {
        isl::map pairs = store.elements().apply_range(read.elements().reverse());
        pairs = equalUpTo(pairs, shape.firstThread());
        for (unsigned dim : llvm::seq(shape.depth(), depthOf(top)))
          pairs = equalAt(pairs, dim);
        if (pairs.is_empty())
          continue;
      }
      return refuse() << "it reads elements of '" << arrayName(read.array) << "' that the tile "
                      << "writes; split off those iterations, or keep a copy of the factor";
    }
    return success();
  }

  /// The product does its own staging, so it takes over the commands that ask for that.
  LogicalResult takeMarks() {
    LogicalResult result = success();
    top.walk([&](LoopOp loop) {
      stages = std::max<int64_t>(stages, loop.getPipeline().value_or(0));
      if (ArrayAttr all = loop.getStagesAttr())
        for (StageAttr stage : all.getAsRange<StageAttr>())
          emitRemark(stage.getOrigin(), "this copy of '")
              << stage.getArray().getValue() << "' is not needed: tensorize keeps the factors in "
              << "shared memory and the result in registers, in the layouts of the matrix units";
      if (loop.getVectorize() || (loop.getUnroll() && loop != statement->getParentOp()))
        result = refuse() << "loop '" << loop.getName() << "' is unrolled or vectorized, but the "
                          << "units run it; leave that out";
      loop.removeStagesAttr();
      loop.removePipelineAttr();
      loop.removeUnrollAttr();
    });
    return result;
  }

  /// A statement that only gives the accumulators a value of the host's needs no guard.
  void widenStart(Value array) const {
    auto accesses = accessesIn(top->getParentOp());
    StatementOp start =
        llvm::find_if(accesses, [&](const Access &one) { return one.array == array; })->statement();
    if (llvm::hasSingleElement(*start.getBody()))
      start.setDomain(printSimplified(shape.forAllThreads(domainOf(start))));
  }

  /// Whether `reduce` has let several blocks, or points of the tile, add to the same elements.
  bool isShared(const Access &store) const {
    if (!StatementOp(statement).getPermitsAttr())
      return false;
    isl::map pairs =
        equalUpTo(store.elements().apply_range(store.elements().reverse()), shape.hostDepth);
    return llvm::any_of(llvm::seq(shape.hostDepth, shape.depth()),
                        [&](unsigned dim) { return canDifferAt(pairs, dim); });
  }

  /// The accumulators start from nothing, and a statement with the product's permits adds them to
  /// the result. That is an ordinary reduction.
  void addShare(const isl::set &points, Value buffer, Coarsening &coarsening) {
    Value array = sum.store.getArray();
    Type type = elementTypeOf(array);
    ImplicitLocOpBuilder builder(sum.store.getLoc(), top);
    addStatement(builder, builder.getLoc(), shape.forAllThreads(points), "clear the accumulators");
    Value none = createIdentity(builder, builder.getLoc(), Operator::add, type);
    coarsening.redirected.emplace_back(addStore(builder, builder.getLoc(), none, array, element()),
                                       buffer);

    builder.setInsertionPointAfter(top);
    StatementOp update = addStatement(builder, builder.getLoc(), points,
                                      "add the accumulators to " + arrayName(array));
    update.setPermitsAttr(statement.getPermitsAttr());
    editPermits(update,
                [&](const isl::pw_multi_aff &loops) { return loops.pullback(firstTerm()); });
    statement.removePermitsAttr();
    LoadOp share = addLoad(builder, builder.getLoc(), array, element());
    LoadOp old = addLoad(builder, builder.getLoc(), array, element());
    auto adds = UpdateAttr::get(builder.getContext(), Operator::add);
    old.setUpdateAttr(adds);
    Value total = applyOperator(builder, builder.getLoc(), Operator::add, old, share);
    addStore(builder, builder.getLoc(), total, array, element()).setUpdateAttr(adds);
    coarsening.redirected.emplace_back(share, buffer);
  }

  /// Whether the accumulator is a local variable that is set before the product, and that each
  /// point uses only for itself, in the statements next to it.
  bool livesBesideProduct(const Access &store) const {
    if (!store.array.getDefiningOp<TemporaryOp>())
      return false;
    auto accesses = llvm::filter_to_vector(accessesIn(top->getParentOp()), [&](const Access &one) {
      return one.array == store.array;
    });
    const Access &first = accesses.front();
    if (accesses.size() != store.array.getNumUses() || !first.writes || first.conditional ||
        first.owner() == statement)
      return false;
    return llvm::all_of(accesses, [&](const Access &access) {
      isl::set points = poly::prefix(domainOf(access.owner()), depthOf(top));
      if (access.owner() != statement &&
          (access.owner()->getParentOp() != top->getParentOp() || access.isIndirect() ||
           !access.elements().is_subset(element().as_map())))
        return false;
      return points.is_subset(first.elements().domain());
    });
  }
};

std::string listTargets(Operation *op) {
  return llvm::join(llvm::map_range(targetsAround(op),
                                    [](TargetAttr target) { return target.getName().getValue(); }),
                    ", ");
}

class KernelPlanner {
public:
  KernelPlanner(KernelOp kernel, ArrayRef<StatementOp> statements)
      : shape(kernel), traits(traitsAround(kernel, /*hasProducts=*/true)) {
    for (StatementOp statement : statements)
      requests.emplace_back(shape, statement);
  }

  LogicalResult run() {
    if (failed(findSides()) ||
        !llvm::all_of(requests, [&](Request &one) { return succeeded(one.check(coarsening)); }) ||
        failed(distribute()))
      return failure();
    for (Request &request : requests) {
      request.holdAccumulators(coarsening);
      coarsening.products.push_back(request.top);
    }
    coarsen(shape, coarsening);
    for (auto [request, tile, top] : llvm::zip_equal(requests, tiles, coarsening.products))
      if (failed(mark(request, tile, top)))
        return failure();
    return success();
  }

private:
  LogicalResult findSides() {
    for (LoopOp loop : shape.threads) {
      HardwareDim dim = loop.getMappingAttr().getDim();
      auto &side = coarsening.sides[dim == HardwareDim::tx ? 1 : 0];
      if (dim == HardwareDim::tz || !extentOf(loop))
        return requests.front().refuse()
               << "loop '" << loop.getName() << "' of its kernel is mapped "
               << "to threads beside the tile; map it to blocks";
      if (!side.empty() && shape.threadExtent(depthOf(loop)) % leastInnerExtent != 0)
        return requests.front().refuse()
               << "loop '" << loop.getName() << "' follows another one on its side of the tile, so "
               << "its length must be a multiple of " << leastInnerExtent << "; tile it by one";
      side.push_back(depthOf(loop));
    }
    if (coarsening.sides[0].empty() || coarsening.sides[1].empty())
      return requests.front().refuse() << "a later command has mapped the loops of its tile anew; "
                                       << "call tensorize after that";
    return success();
  }

  TileDistribution select(const Request &request) const {
    std::array<int64_t, 3> extents = {
        1, 1, extentOf(cast<LoopOp>(request.statement->getParentOp())).value_or(1)};
    for (auto [side, dims] : llvm::enumerate(coarsening.sides))
      for (unsigned dim : dims)
        extents[side] *= shape.threadExtent(dim);
    return selectDistribution({request.sum, request.mark, extents, request.stages}, traits);
  }

  LogicalResult distribute() {
    const Request &first = requests.front();
    // Only the left factor of an asynchronous product of floats can lie either way.
    if (const matrix::Instruction *instruction = select(first).instruction;
        instruction->issue == matrix::Issue::asynchronous &&
        instruction->element == matrix::Element::tf32 && first.isAlongSum(coarsening, 0) &&
        !first.isAlongSum(coarsening, 1))
      std::swap(coarsening.sides[0], coarsening.sides[1]);
    tiles = llvm::map_to_vector(requests, [&](const Request &request) { return select(request); });
    coarsening.accumulators = tiles.front().accumulators();
    for (auto [request, tile] : llvm::zip_equal(requests, tiles))
      if (tile.groups != tiles.front().groups ||
          tile.instruction->accumulator != tiles.front().instruction->accumulator)
        return request.refuse() << "another product of its kernel holds its results in other "
                                << "threads; give each a cudaize of its own";
    int64_t threads = matrix::countOf(coarsening.accumulators.lanes);
    int64_t registers = matrix::countOf(coarsening.accumulators.registers);
    if (threads > maxThreads || registers > maxRegisters)
      return first.refuse() << "that takes " << threads << " threads with " << registers
                            << " accumulators each; use a smaller tile";
    return success();
  }

  LogicalResult mark(const Request &request, const TileDistribution &tile, LoopOp top) const {
    std::string name = matrix::nameOf(*tile.instruction);
    auto setStages = [&](int64_t stages) {
      top->setAttr(attr::product,
                   ProductAttr::get(top.getContext(), StringAttr::get(top.getContext(), name),
                                    request.mark.getPrecision(), std::ssize(coarsening.sides[0]),
                                    std::ssize(coarsening.sides[1]), tile.groups[0], tile.groups[1],
                                    stages, false, false));
    };
    setStages(1);
    top->setLoc(request.mark.getOrigin());
    request.statement->removeAttr(attr::tensorize);
    FailureOr<TileProduct> product = TileProduct::describe(top);
    if (failed(product))
      return failure();
    PlanTraits share = traits;
    share.sharedBytes /= std::ssize(requests);
    int64_t stages = request.stages ? request.stages : selectStages(*product, share);
    if (product->isAsynchronous() && stages < 3)
      return request.refuse()
             << "three of its slabs do not fit in shared memory; use a smaller tile";
    setStages(stages);
    logDecision(top.getLoc(), "{0} by {1} groups issue {2}, from {3} stages of {4} bytes",
                tile.groups[0], tile.groups[1], name, stages, product->stageBytes());
    if (tile.instruction->issue == matrix::Issue::plain)
      emitRemark(top.getLoc()) << listTargets(top) << " has no fast matrix unit for "
                               << request.sum.factorType()
                               << ", so this product uses ordinary multiply-and-adds";
    return success();
  }

  KernelShape shape;
  PlanTraits traits;
  SmallVector<Request, 1> requests;
  SmallVector<TileDistribution> tiles;
  Coarsening coarsening;
};

} // namespace

LogicalResult distributeTiles(NestOp nest) {
  for (KernelOp kernel : kernelsIn(nest)) {
    auto statements = llvm::filter_to_vector(statementsIn(kernel), [](StatementOp statement) {
      return statement->hasAttr(attr::tensorize);
    });
    if (!statements.empty() && failed(KernelPlanner(kernel, statements).run()))
      return failure();
  }
  return success();
}

} // namespace gpuopt
