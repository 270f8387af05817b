// Carries out `tensorize`. It chooses the instruction, and keeps the accumulators in its fragments.
// All other statements of the tile then run on those fragments, which fuses the epilogue.
#include "Matrix/DistributeTiles.h"

#include "Matrix/Fragments.h"
#include "Matrix/IdleRows.h"
#include "Matrix/Selection.h"
#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Support/Log.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace gpuopt {
namespace {

constexpr int64_t maxThreads = 1024;
/// Shared memory that streams leave for alignment, signals, and the results of reductions.
constexpr int64_t reservedBytes = 3 << 10;
constexpr int64_t mostStreamStages = 3;
/// The rows of one loop must hold whole pieces, of the smallest elements too.
constexpr int64_t leastInnerExtent = matrix::pieceBytes;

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
    holdInFragments(requests, coarsening);
    for (auto [request, tile] : llvm::zip_equal(requests, tiles)) {
      fitSlab(request, tile);
      coarsening.products.push_back(request.top);
    }
    if (llvm::any_of(coarsening.products, streamLoopOf))
      runIdleRows(shape, coarsening);
    coarsen(shape, coarsening);
    return chooseStages();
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

  TileRequest describeTile(const Request &request) const {
    std::array<int64_t, 3> extents = {
        1, 1, extentOf(cast<LoopOp>(request.statement->getParentOp())).value_or(1)};
    for (auto [side, dims] : llvm::enumerate(coarsening.sides))
      for (unsigned dim : dims)
        extents[side] *= shape.threadExtent(dim);
    return {request.sum,
            request.mark,
            extents,
            request.stages,
            requests.size() > 1,
            request.statement->getParentOp() == request.top && streamLoopOf(request.top),
            allowsAsynchronous};
  }

  TileDistribution select(const Request &request) const {
    return selectDistribution(describeTile(request), traits);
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
    // All products of a kernel need the same threads.
    if (!llvm::all_equal(llvm::map_range(
            tiles, [](const TileDistribution &tile) { return tile.instruction->issue; }))) {
      allowsAsynchronous = false;
      tiles = llvm::map_to_vector(requests, [&](const Request &one) { return select(one); });
    }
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

  /// What a product that does not stream may take of shared memory.
  PlanTraits shareOfChip() const {
    PlanTraits share = traits;
    share.sharedBytes /= std::ssize(requests);
    return share;
  }

  /// The depth of a slab changes no result, so one that is too deep for this chip is divided.
  void fitSlab(Request &request, const TileDistribution &tile) const {
    int64_t whole = extentOf(cast<LoopOp>(request.statement->getParentOp())).value_or(1);
    int64_t depth = selectDepth(describeTile(request), tile, shareOfChip());
    if (depth == whole)
      return;
    logDecision(request.top.getLoc(), "its slabs of {0} terms are divided into ones of {1}", whole,
                depth);
    request.divideSlab(depth);
  }

  FailureOr<TileProduct> mark(size_t at, int64_t stages) const {
    const Request &request = requests[at];
    const TileDistribution &tile = tiles[at];
    LoopOp top = coarsening.products[at];
    MLIRContext *context = top.getContext();
    bool streams = tile.instruction->issue == matrix::Issue::asynchronous &&
                   request.statement->getParentOp() == request.top &&
                   (request.holdsLeft || streamLoopOf(top));
    top->setAttr(attr::product,
                 ProductAttr::get(context,
                                  StringAttr::get(context, matrix::nameOf(*tile.instruction)),
                                  request.mark.getPrecision(), std::ssize(coarsening.sides[0]),
                                  std::ssize(coarsening.sides[1]), tile.groups[0], tile.groups[1],
                                  stages, streams, request.holdsLeft));
    top->setLoc(request.mark.getOrigin());
    request.statement->removeAttr(attr::tensorize);
    return TileProduct::describe(top);
  }

  /// Marks all products, and gives those that stream `streamStages`.
  FailureOr<SmallVector<TileProduct, 0>> markAll(int64_t streamStages) const {
    SmallVector<TileProduct, 0> products;
    for (auto [at, request] : llvm::enumerate(requests)) {
      FailureOr<TileProduct> product = mark(at, 1);
      if (failed(product))
        return failure();
      bool streams = product->plan.getStreams();
      int64_t stages = request.stages ? request.stages
                       : !streams     ? selectStages(*product, shareOfChip())
                       : streamLoopOf(coarsening.products[at]) ? streamStages
                                                               : 1;
      if (product->isAsynchronous() && !streams && stages < 3)
        return request.refuse()
               << "three of its slabs do not fit in shared memory; use a smaller tile";
      product = mark(at, stages);
      if (failed(product))
        return failure();
      products.push_back(*product);
    }
    return products;
  }

  LogicalResult chooseStages() const {
    for (int64_t stages = mostStreamStages;; --stages) {
      FailureOr<SmallVector<TileProduct, 0>> products = markAll(stages);
      if (failed(products))
        return failure();
      if (stages > 1 && sharedBytesOf(*products) > traits.sharedBytes - reservedBytes)
        continue;
      llvm::for_each(*products, report);
      return success();
    }
  }

  static void report(const TileProduct &product) {
    LoopOp top = product.loops[0].front();
    logDecision(top.getLoc(), "{0} by {1} groups issue {2}, from {3} stages of {4} bytes",
                product.distribution.groups[0], product.distribution.groups[1],
                matrix::nameOf(product.instruction()), product.plan.getStages(),
                product.stageBytes());
    if (product.instruction().issue == matrix::Issue::plain)
      emitRemark(top.getLoc()) << listTargets(top) << " has no fast matrix unit for "
                               << product.sum.factorType()
                               << ", so this product uses ordinary multiply-and-adds";
  }

  KernelShape shape;
  PlanTraits traits;
  SmallVector<Request, 1> requests;
  SmallVector<TileDistribution> tiles;
  Coarsening coarsening;
  bool allowsAsynchronous = true;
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
