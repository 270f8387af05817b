// Marks loops for unrolling, and carries out unroll-and-jam.

#include "Tree.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

/// Longer loops are unrolled by `partialFactor` instead.
constexpr int64_t maxFactor = 256;
constexpr int64_t partialFactor = 16;

static bool staysRolled(LoopOp loop) { return loop.getUnroll() != 0 && !loop.getVectorize(); }

/// Whether a loop at or under `node` will still be one in the generated code.
static bool hasRolledLoop(Operation *node) { return llvm::any_of(loopsIn(node), staysRolled); }

/// Moves `copies` inside all rolled loops under it.
static void sink(LoopOp copies) {
  SmallVector<LoopOp> children = llvm::filter_to_vector(
      copies.getOps<LoopOp>(), [](LoopOp child) { return hasRolledLoop(child); });
  for (LoopOp child : children) {
    isolate(child, child->getParentOfType<LoopOp>());
    interchange(child->getParentOfType<LoopOp>(), child);
    sink(child);
  }
}

/// Makes `loop` count groups of `factor` iterations, and runs each group innermost.
static void jam(LoopOp loop, int64_t factor, int64_t step) {
  unsigned depth = depthOf(loop);
  isl::pw_aff origin = boundOf(loop, End::Lower).value_or(poly::constant(poly::setSpace(depth), 0));
  editIndices(loop, [&](Indices &indices) {
    isl::pw_aff count = indices[depth].sub(evaluate(origin, indices)).scale_down(step).floor();
    indices[depth] = count.scale_down(factor).floor();
    indices.insert(indices.begin() + depth + 1, count.mod(factor));
  });
  std::string name = (loop.getName() + ".copy").str();
  while (isNameTaken(loop, name))
    name += '_';
  LoopOp copies = wrapBody(loop, name);
  copies.setUnroll(0);
  sink(copies);
}

/// Whether a loop under `loop` has a data-dependent trip count that may change between iterations.
static bool hasRaggedLoop(LoopOp loop) {
  for (BoundOp bound : loop->getParentOfType<NestOp>().getOps<BoundOp>()) {
    for (StatementOp statement : statementsIn(loop)) {
      isl::set domain = domainOf(statement);
      if (domain.project_out_param(bound.getName().str()).is_subset(domain))
        continue;
      isl::map iterations = indicesOf(statement).reverse();
      unsigned outer = depthOf(loop);
      unsigned scope = bound.getBody()->getNumArguments();
      isl_map *scopes =
          isl_map_project_out(iterations.release(), isl_dim_in, outer, depthOf(statement) - outer);
      scopes = isl_map_project_out(scopes, isl_dim_out, scope, domain.tuple_dim() - scope);
      if (!isl::manage(scopes).is_single_valued())
        return true;
    }
  }
  return false;
}

static bool jammingBreaksOnlySums(LoopOp loop, int64_t factor, int64_t step) {
  if (llvm::none_of(accessesIn(loop),
                    [](const Access &access) { return access.update != nullptr; }))
    return false;
  auto nest = loop->getParentOfType<NestOp>();
  auto countViolations = [](NestOp judged) {
    std::vector<Violation> all = findViolations(judged);
    size_t sums =
        llvm::count_if(all, [](const Violation &v) { return v.dependence.isBetweenUpdates(); });
    return std::pair(sums, all.size() - sums);
  };
  IRMapping clones;
  OwningOpRef<NestOp> trial = cast<NestOp>(OpBuilder(nest).clone(*nest, clones));
  jam(cast<LoopOp>(clones.lookup(loop.getOperation())), factor, step);
  auto [sums, others] = countViolations(*trial);
  if (sums == 0)
    return false;
  auto [sumsBefore, othersBefore] = countViolations(nest);
  return sums > sumsBefore && others <= othersBefore;
}

/// Why the copies must stay outside the inner loops, or nothing.
static StringRef obstacleToJamming(LoopOp loop, int64_t factor, int64_t step) {
  SmallVector<LoopOp> loops = loopsIn(loop);
  for (LoopOp inner : llvm::drop_begin(loops)) {
    if (inner.getMapping())
      return "it holds block or thread loops";
    if (inner.getStages())
      return "it holds copies to on-chip memory";
  }
  if (hasRaggedLoop(loop))
    return "its inner loops have data-dependent trip counts";
  if (jammingBreaksOnlySums(loop, factor, step))
    return "that would change the order of a reduction, which reduce() permits";
  return {};
}

LogicalResult unroll(LoopOp loop, int64_t factor, bool mayJam, Location loc) {
  StringRef name = loop.getName();
  if (factor < 0)
    return emitError(loc) << "loop '" << name << "' cannot be unrolled " << factor
                          << " times; 0 unrolls fully";
  if (factor == 1)
    return success();
  if (loop.getMapping())
    return emitError(loc) << "loop '" << name << "' is mapped to "
                          << stringifyHardwareDim(loop.getMappingAttr().getDim())
                          << ", so it cannot be unrolled; tile it first and unroll the other part";
  Trips trips = tripsOf(loop);
  if (factor == 0 && !trips.most) {
    emitRemark(loc) << "loop '" << name << "' is not unrolled: no constant limits its length; "
                    << "give a factor, or tile it first";
    return success();
  }
  if (trips.most && (factor == 0 || factor > *trips.most))
    factor = *trips.most;
  if (factor > maxFactor) {
    emitRemark(loc) << "loop '" << name << "' is unrolled " << partialFactor << " times and not "
                    << factor << ", which is above the limit of " << maxFactor;
    factor = partialFactor;
  }

  bool isFull = factor == trips.most;
  if (mayJam && factor > 1 && llvm::any_of(llvm::drop_begin(loopsIn(loop)), staysRolled)) {
    StringRef obstacle = obstacleToJamming(loop, factor, trips.step);
    if (obstacle.empty()) {
      jam(loop, factor, trips.step);
      if (isFull)
        loop.setUnroll(0);
      return success();
    }
    emitRemark(loc) << "loop '" << name << "' is unrolled but not jammed: " << obstacle;
  }
  loop.setUnroll(isFull ? 0 : factor);
  return success();
}

} // namespace gpuopt::scheduling
