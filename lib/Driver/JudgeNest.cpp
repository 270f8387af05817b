// Tells the front end whether statements make a good nest, so that it can leave the others on the
// host.

#include "JudgeNest.h"

#include "HiddenLoops.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Analysis/Recurrences.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Raise/Raise.h"
#include "gpuopt/Schedule/Scan.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

/// Fewer iterations do not fill a warp.
constexpr int64_t fewIterations = 32;

/// The most iterations of any statement under `parent`, up to `fewIterations`.
static int64_t iterationsUnder(Operation *parent) {
  int64_t most = 1;
  for (LoopOp loop : parent->getRegion(0).getOps<LoopOp>())
    most = std::max(most, std::min(tripsOf(loop).most.value_or(fewIterations), fewIterations) *
                              iterationsUnder(loop));
  return std::min(most, fewIterations);
}

/// Whether a recipe could map the loop as it stands, if need be with `reduce` or `assume_parallel`.
static bool isFree(LoopOp loop) {
  unsigned depth = depthOf(loop);
  return llvm::none_of(findDependencesAmong(statementsIn(loop)), [&](Dependence open) {
    open.pairs = unwaivedPairs(open, /*byReduce=*/false);
    return !open.isBetweenUpdates() && !open.source.isIndirect() && !open.sink.isIndirect() &&
           isCarriedAt(open, depth);
  });
}

/// Whether an automatic schedule would scan it. This is tried on a copy of the function.
static bool mayBeScanned(LoopOp loop) {
  if (tripsOf(loop).most.value_or(fewIterations) < fewIterations)
    return false;
  ScopedDiagnosticHandler silence(loop.getContext(), [](Diagnostic &) { return success(); });
  IRMapping copies;
  OwningOpRef<Operation *> function = loop->getParentOfType<NestOp>()->getParentOp()->clone(copies);
  auto copy = cast<LoopOp>(copies.lookup(loop.getOperation()));
  if (failed(scheduling::scan(copy, INT32_MAX, loop.getLoc())))
    return false;
  return llvm::all_of(*findRecurrences(statementsIn(copy), loop.getLoc()),
                      std::mem_fn(&Recurrence::isPlain)) &&
         isFree(copy);
}

static bool mayBeParallel(LoopOp loop) { return isFree(loop) || mayBeScanned(loop); }

static bool holdsParallelLoop(Operation *root) { return anyOpOf(root, mayBeParallel); }

/// An exit from a sequential loop is its normal end, and a loop that only tests is a search.
static bool isWorthSpeculating(NestOp nest) {
  auto writesArray = [](const Access &access) {
    return access.writes && access.array.getDefiningOp<ArrayOp>();
  };
  return llvm::all_of(nest.getOps<LoopOp>(), mayBeParallel) &&
         llvm::any_of(accessesIn(nest), writesArray);
}

/// The most long loops, at or under `loop`, that lie inside one another.
static int heightOf(LoopOp loop) {
  int inner = 0;
  for (LoopOp child : loop.getOps<LoopOp>())
    inner = std::max(inner, heightOf(child));
  return inner + (tripsOf(loop).most.value_or(fewIterations) < fewIterations ? 0 : 1);
}

static bool isMixed(Operation *parent) {
  auto loops = llvm::to_vector(parent->getRegion(0).getOps<LoopOp>());
  int sequential = 0, parallel = 0;
  for (LoopOp loop : loops) {
    if (!loop.getOps<LoopOp>().empty() && !mayBeParallel(loop) && isMixed(loop))
      return true;
    if (loops.size() == 1)
      return false;
    int &height = holdsParallelLoop(loop) ? parallel : sequential;
    height = std::max(height, heightOf(loop));
  }
  return parallel > 0 && sequential >= parallel;
}

static void findHiddenLoops(Operation *parent, Verdict &verdict) {
  for (Operation &node : parent->getRegion(0).front()) {
    SmallVector<Operation *> hidden = hiddenLoopsIn(&node);
    auto loop = dyn_cast<LoopOp>(node);
    if (loop && !hidden.empty() && !mayBeParallel(loop))
      findHiddenLoops(loop, verdict);
    if (!isa<StatementOp>(node))
      continue;
    for (Operation *one : hidden) {
      if (verdict.hiddenLoop.empty())
        verdict.hiddenLoop = explainHidden(one, isa<NestOp>(parent) ? "it" : "a loop in it");
      verdict.hidesNest |= containsOp<scf::ForOp>(one);
    }
  }
}

FailureOr<Verdict> judgeNest(ModuleOp module) {
  OwningOpRef<ModuleOp> copy = module.clone();
  FailureOr<NestOp> nest = raise(definitionsIn(*copy).front());
  Verdict verdict;
  if (failed(nest) || failed(poly::guarded(nest->getLoc(), [&] {
        findHiddenLoops(*nest, verdict);
        verdict.isTiny = iterationsUnder(*nest) < fewIterations;
        RegionOp region = regionOf(definitionsIn(*copy).front());
        verdict.mayRunInParallel = region && region.getSpeculative() ? isWorthSpeculating(*nest)
                                                                     : holdsParallelLoop(*nest);
        verdict.isMixed = hostCodeOf(module) && isMixed(*nest);
        return success();
      })))
    return failure();
  for (StatementOp statement : statementsIn(*nest))
    for (int64_t number : statement.getNumbers())
      verdict.nextStatement = std::max(verdict.nextStatement, number + 1);
  return verdict;
}

} // namespace gpuopt
