#include "Launch.h"

#include "gpuopt/Dialect/Folding.h"
#include "gpuopt/Support/Log.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

namespace gpuopt::kernel {

bool isGeneral(gpu::LaunchOp launch) {
  auto version = launch->getAttrOfType<StringAttr>(attr::version);
  return version && version == "general";
}

bool hasFallback(gpu::LaunchOp launch) {
  return launch->hasAttr(attr::version) && !isGeneral(launch);
}

gpu::LaunchOp addVersion(gpu::LaunchOp launch, StringRef name, IRMapping &mapping) {
  OpBuilder builder(launch);
  auto version = cast<gpu::LaunchOp>(builder.clone(*launch, mapping));
  auto parent = launch->getAttrOfType<StringAttr>(attr::version);
  bool isPlain = !hasFallback(launch) || parent == "narrow";
  version->setAttr(attr::version, isPlain ? builder.getStringAttr(name)
                                          : builder.getStringAttr(parent.getValue() + "_" + name));
  logDecision(launch.getLoc(), "adds the version {0}", version->getAttr(attr::version));
  return version;
}

void require(gpu::LaunchOp launch, Value condition, StringRef what) {
  assert(isDefinedOutside(condition, launch) && "the host tests a requirement");
  logDecision(launch.getLoc(), "a version requires: {0}", what);
  auto builder = OpBuilder::atBlockBegin(&launch.getBody().front());
  RequireOp::create(builder, launch.getLoc(), condition, what);
}

bool isDefinedOutside(Value value, Operation *op) {
  return !op->isAncestor(value.getParentBlock()->getParentOp());
}

int loopDepth(Value value) {
  int depth = 0;
  for (Operation *op = value.getParentBlock()->getParentOp(); op; op = op->getParentOp()) {
    if (isa<gpu::LaunchOp>(op))
      return depth;
    depth += isa<scf::ForOp, scf::WhileOp>(op) ? 1 : 0;
  }
  return -1;
}

scf::ForOp loopCountedBy(Value value) {
  // Upstream also returns the loop for the values that it carries.
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop.getInductionVar() == value ? loop : nullptr;
}

std::pair<Value, int64_t> splitConstant(Value index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return {nullptr, *constant};
  if (auto sum = index.getDefiningOp<arith::AddIOp>())
    if (std::optional<int64_t> addend = getConstantIntValue(sum.getRhs())) {
      auto [base, constant] = splitConstant(sum.getLhs());
      return {base, constant + *addend};
    }
  return {index, 0};
}

static void hoistFromLoops(gpu::LaunchOp launch) {
  for (scf::ForOp loop : collect<scf::ForOp>(launch))
    for (Operation &op : llvm::make_early_inc_range(*loop.getBody()))
      if (llvm::all_of(op.getOperands(), [&](Value v) { return isDefinedOutside(v, loop); }) &&
          canSpeculate(&op))
        op.moveBefore(loop);
}

/// The greedy driver would do this too, but it reads the whole enclosing block for each op.
static void eraseDeadOps(Operation *function) {
  function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
}

/// Likewise: after each fold, that driver would look at all the ops around it again.
static void foldInnermostOps(Operation *function) {
  SmallVector<Operation *> ops;
  function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op->getNumRegions() == 0 && foldsExactly(op))
      ops.push_back(op);
  });
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  (void)applyOpPatternsGreedily(ops, {}, config);
}

namespace {
/// Stands in for the greedy driver's own folding, which spares no op.
struct FoldExactly : RewritePattern {
  explicit FoldExactly(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/100, context) {}

  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    SmallVector<Value> results;
    if (!foldsExactly(op) || failed(rewriter.tryFold(op, results)))
      return failure();
    if (results.empty())
      rewriter.modifyOpInPlace(op, [] {});
    else
      rewriter.replaceOp(op, results);
    return success();
  }
};
} // namespace

void cleanUp(Operation *function, Branches branches) {
  eraseDeadOps(function);
  foldInnermostOps(function);
  // Not all canonicalisations: some regroup offsets, and some drop conversions.
  MLIRContext *context = function->getContext();
  RewritePatternSet patterns(context);
  patterns.add<FoldExactly>(context);
  if (branches == Branches::simplify) {
    scf::IfOp::getCanonicalizationPatterns(patterns, context);
    scf::ForOp::getCanonicalizationPatterns(patterns, context);
  }
  // It compares a loop's results in pairs, of which a register tile has thousands. LLVM merges
  // them.
  llvm::erase_if(patterns.getNativePatterns(), [](const auto &pattern) {
    return pattern->getDebugName().ends_with("RemoveDuplicateSuccessorInputUses");
  });
  GreedyRewriteConfig config;
  // One round follows up its own changes. A second would only confirm that nothing is left.
  config.setMaxIterations(1);
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  config.enableFolding(false);
  (void)applyPatternsGreedily(function, std::move(patterns), config);

  function->walk(hoistFromLoops);
  IRRewriter rewriter(context);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
}

} // namespace gpuopt::kernel
