// Finds the nests in which no loop runs in parallel, and says why. A nest here is a largest part of
// the tree with no parallel loop around or inside it. Its loops may be hidden in a statement.

#include "HiddenLoops.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Analysis/Work.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Driver/Passes.h"
#include "gpuopt/Skeleton/Mark.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

#define GEN_PASS_DEF_REMARKSEQUENTIAL
#include "gpuopt/Driver/Passes.h.inc"

constexpr StringLiteral verdict = "this nest runs in one thread: ";

/// A declaration such as `float *row = a + i * n` leaves a statement that does nothing.
static bool hasEffect(LoopOp loop) {
  return llvm::any_of(accessesIn(loop), std::mem_fn(&Access::writes));
}

static bool repeats(LoopOp loop) { return tripsOf(loop).most.value_or(2) > 1; }

static bool isParallel(LoopOp loop) {
  return skeleton::markOf(loop) || (loop.getMapping() && repeats(loop));
}

/// The dependence that keeps a loop sequential, and a reduction only if there is no other.
static const Dependence *obstacleTo(LoopOp loop, ArrayRef<Dependence> dependences) {
  const Dependence *worst = nullptr;
  unsigned depth = depthOf(loop);
  for (const Dependence &dependence : dependences) {
    if (!loop->isAncestor(dependence.source.op) || !loop->isAncestor(dependence.sink.op) ||
        (worst && dependence.isBetweenUpdates()) || !isCarriedAt(dependence, depth))
      continue;
    worst = &dependence;
    if (!dependence.isBetweenUpdates())
      break;
  }
  return worst;
}

static std::string explain(ArrayRef<LoopOp> loops, LoopOp root) {
  std::vector<Dependence> dependences = findDependencesAmong(statementsIn(root));
  for (Dependence &dependence : dependences)
    dependence.pairs = unwaivedPairs(dependence, /*byReduce=*/false);
  std::vector<Dependence> unreduced = dependences;
  for (Dependence &dependence : unreduced)
    dependence.pairs = unwaivedPairs(dependence, /*byReduce=*/true);
  constexpr size_t maxCauses = 3;
  constexpr int64_t warp = 32;
  auto holdsObstacle = [&](LoopOp outer) {
    return llvm::any_of(loops, [&](LoopOp inner) {
      return outer->isProperAncestor(inner) && obstacleTo(inner, unreduced);
    });
  };
  SmallVector<std::string> causes;
  for (LoopOp loop : loops) {
    std::string subject = "loop '" + loop.getName().str() + "' carries ";
    const Dependence *obstacle = obstacleTo(loop, unreduced);
    // An automatic schedule leaves such a loop too, so it is not the cause.
    if (!obstacle && (!causes.empty() || holdsObstacle(loop)) &&
        tripsOf(loop).most.value_or(warp) < warp)
      continue;
    if (!obstacle)
      return "no cudaize maps it, though " + subject +
             (obstacleTo(loop, dependences) ? "only what reduce() lets it reorder"
                                            : "no dependence") +
             "; map that loop, or call auto_schedule()";
    if (causes.size() < maxCauses)
      causes.push_back(subject +
                       (obstacle->isBetweenUpdates() ? "a reduction into '" : "a dependence on '") +
                       arrayName(obstacle->source.array).str() + "'");
  }
  for (auto all = hiddenLoopsIn(root); Operation *hidden : ArrayRef<Operation *>(all).take_front())
    causes.push_back(explainHidden(hidden, "a loop in its body"));
  return llvm::join(causes, ", and ");
}

/// The front end makes loops of `float w[3] = {0}`, and names them after the array.
static bool clearsSmallArray(LoopOp loop) {
  constexpr int64_t small = 1024;
  return llvm::all_of(accessesIn(loop),
                      [&](const Access &access) {
                        return access.writes && access.array.getDefiningOp<TemporaryOp>() &&
                               arrayName(access.array).split('.').first ==
                                   loop.getName().rsplit('_').first;
                      }) &&
         tripsOf(loop).most.value_or(INT64_MAX) <= small;
}

/// A loop that a command made lies at the recipe's line, which has no column.
static Location placeInC(ArrayRef<LoopOp> loops) {
  for (LoopOp loop : loops)
    if (auto place = loop.getLoc()->findInstanceOf<FileLineColLoc>(); place && place.getColumn())
      return place;
  return statementsIn(loops.front()).front().getLoc();
}

namespace {
struct Overheads {
  /// The statements of the nests that run in one thread.
  SmallVector<StatementOp> serial;
  /// The loops that are launched once for each iteration of several others.
  SmallVector<LoopOp> launched;
};
} // namespace

static void remarkOnNests(Operation *parent, Overheads &found) {
  for (Operation *node : outermost<LoopOp, StatementOp>(parent)) {
    auto root = dyn_cast<LoopOp>(node);
    if (!root) {
      SmallVector<Operation *> hidden = hiddenLoopsIn(node);
      for (Operation *loop : hidden)
        emitRemark(loop->getLoc()) << verdict << explainHidden(loop, "this loop");
      if (!hidden.empty())
        found.serial.push_back(cast<StatementOp>(node));
      continue;
    }
    // One loop around a launch is a time loop, or a small part of the work.
    if (root.getMapping() && !root.getMapping()->isThread() && depthOf(root) > 1)
      found.launched.push_back(root);
    if (!hasEffect(root) || isParallel(root) || clearsSmallArray(root))
      continue;
    SmallVector<LoopOp> loops;
    root->walk<WalkOrder::PreOrder>([&](LoopOp loop) {
      if (hasEffect(loop))
        loops.push_back(loop);
    });
    if (llvm::any_of(loops, isParallel) || !repeats(root)) {
      remarkOnNests(root, found);
      continue;
    }
    llvm::erase_if(loops, [](LoopOp loop) { return !repeats(loop); });
    emitRemark(placeInC(loops)) << verdict << explain(loops, root);
    found.serial.append(statementsIn(root));
  }
}

/// What so many launches cost, in iterations of one thread. Fewer than `many` take no time to speak
/// of.
static Value costOfLaunches(ImplicitLocOpBuilder &builder, Value launches) {
  constexpr double many = 16384, iterationsForEach = 64;
  auto real = [&](double value) -> Value {
    return arith::ConstantOp::create(builder, builder.getF64FloatAttr(value));
  };
  Value areMany = arith::CmpFOp::create(builder, arith::CmpFPredicate::OGT, launches, real(many));
  Value cost = arith::MulFOp::create(builder, launches, real(iterationsForEach));
  return arith::SelectOp::create(builder, areMany, cost, real(0));
}

static void stateSerialWork(NestOp nest, const Overheads &found) {
  ImplicitLocOpBuilder builder(nest.getLoc(), nest);
  auto visit = [](LoopOp loop) { return WalkResult(failure(isParallel(loop))); };
  if (!nest.walk(visit).wasInterrupted()) {
    Value one = arith::ConstantOp::create(builder, builder.getF64FloatAttr(1));
    SerialWorkOp::create(builder, one, one);
  } else if (Value all = estimateWork(nest, statementsIn(nest))) {
    Value serial = estimateWork(nest, found.serial);
    if (Value launches = found.launched.empty() ? nullptr : estimateStarts(nest, found.launched))
      serial = arith::AddFOp::create(builder, serial, costOfLaunches(builder, launches));
    SerialWorkOp::create(builder, serial, all);
  }
}

namespace {
struct RemarkSequential : impl::RemarkSequentialBase<RemarkSequential> {
  void runOnOperation() override {
    getOperation().walk([&](NestOp nest) {
      // Its refusal is what the user has to read.
      if (nest.getIllegalSinceAttr())
        return;
      if (failed(poly::guarded(nest.getLoc(), [&] {
            Overheads found;
            remarkOnNests(nest, found);
            if (!found.serial.empty() || !found.launched.empty())
              stateSerialWork(nest, found);
            return success();
          })))
        signalPassFailure();
    });
  }
};
} // namespace

} // namespace gpuopt
