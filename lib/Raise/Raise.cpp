// The steps from an imported function to a prologue, a nest and an inspector, in their order.

#include "gpuopt/Raise/Raise.h"

#include "AccessRanges.h"
#include "Cleanup.h"
#include "DistinctStores.h"
#include "ForwardScalars.h"
#include "Normalize.h"
#include "Numbering.h"
#include "SameArrays.h"
#include "Searches.h"
#include "SizeLimits.h"
#include "Spans.h"
#include "Surveys.h"
#include "Temporaries.h"
#include "Triangles.h"
#include "Updates.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Analysis/Work.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/Inspector.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

using namespace mlir;
using namespace gpuopt::raising;

namespace gpuopt {

/// The stub needs sizes and requirements before anything runs.
static LogicalResult checkPrologue(func::FuncOp function, const Prologue &prologue) {
  auto isDefined = [&](Value value) { return prologue.defines(value); };
  WalkResult walked = function.walk([&](Operation *op) -> WalkResult {
    if (!isa<ArrayOp, memref::AllocaOp, RequireOp>(op) ||
        llvm::all_of(op->getOperands(), isDefined))
      return success();
    return emitError(op->getLoc(), isa<RequireOp>(op) ? "this condition" : "the size of this array")
           << " must depend on the function's scalar arguments alone";
  });
  return failure(walked.wasInterrupted());
}

/// Drops the references to what has become dead, so that no range covers them.
static void removeDeadReferences(NestOp nest, References &references) {
  removeDeadCode(nest);
  DenseSet<Operation *> alive;
  nest.walk([&](Operation *op) { alive.insert(op); });
  for (Reference &reference : references)
    if (!alive.contains(reference.op))
      reference.op = nullptr;
}

/// An empty statement stays if it has a number.
static void removeEmptyNodes(NestOp nest) {
  nest.walk([](Operation *op) {
    auto statement = dyn_cast<StatementOp>(op);
    if ((isa<LoopOp>(op) || (statement && statement.getNumbers().empty())) &&
        op->getRegion(0).front().empty())
      op->erase();
  });
}

static void removeRepeatedRequirements(func::FuncOp function) {
  DenseSet<Value> required;
  for (RequireOp op : llvm::make_early_inc_range(function.getOps<RequireOp>()))
    if (!op->hasAttr(attr::ifStaged) && !required.insert(op.getCondition()).second)
      op.erase();
}

/// Whether data decides where an array is accessed that the loop writes.
static bool writesIndirectly(LoopOp loop) {
  DenseSet<Value> written, indirect;
  for (StatementOp statement : statementsIn(loop)) {
    for (const Access &access : accessesIn(statement)) {
      if (access.writes)
        written.insert(access.array);
      if (access.isIndirect())
        indirect.insert(access.array);
    }
  }
  return llvm::any_of(written, [&](Value array) { return indirect.contains(array); });
}

static SmallVector<UncertainAccess> buildNest(Prologue &prologue, Surveys &surveys,
                                              const SourceOrder &order) {
  NestOp nest = prologue.getNest();
  Outline outlined = outline(prologue);
  References references = findReferences(prologue, outlined);
  makeTemporaries(prologue, outlined, references);
  removeDeadReferences(nest, references);
  surveys.collect(references);
  UnorderedViews unordered = chooseViews(prologue, references);
  SmallVector<UncertainAccess> uncertain = stateRanges(prologue, references, unordered);
  allowSameArrays(prologue, references, unordered, order);
  auto distinctStores = findDistinctStores(prologue, references);
  for (const Reference &reference : references)
    if (reference.op)
      convert(prologue, reference);

  for (StatementOp statement : statementsIn(nest)) {
    forwardAllValues(*statement.getBody());
    markUpdates(statement);
  }
  markSearches(nest);
  countSpansFromZero(nest);
  prologue.finish();
  unpackTriangles(nest);
  for (LoopOp loop : outlined.parallelLoops)
    if (writesIndirectly(loop))
      addPermits(loop, std::nullopt, loop.getLoc());
  for (auto [statement, loop] : distinctStores)
    if (llvm::any_of(accessesIn(statement),
                     [](const Access &one) { return one.writes && one.isIndirect(); }))
      addProvenPermit(loop, statement);
  return uncertain;
}

static void stateWork(Prologue &prologue) {
  NestOp nest = prologue.getNest();
  OpBuilder builder = prologue.builder();
  if (Value work = estimateWork(nest, statementsIn(nest)))
    WorkOp::create(builder, nest.getLoc(), work);
}

FailureOr<NestOp> raise(func::FuncOp function) {
  if (auto nests = function.getOps<NestOp>(); !nests.empty())
    return *nests.begin();
  function.getContext()->loadDialect<GPUOptDialect, affine::AffineDialect, scf::SCFDialect>();
  if (failed(checkSize(function)) || failed(normalize(function)))
    return failure();
  numberAssignments(function);
  SourceOrder order(function);
  forwardRepeatableValues(function);
  solveInductions(function);
  forwardRepeatableValues(function);
  exposeKills(function);

  OwningOpRef<func::FuncOp> sequential = function.clone();
  countSpansFromZero(*sequential);
  Prologue prologue(function);
  SmallVector<UncertainAccess> uncertain;
  if (failed(checkPrologue(function, prologue)) || failed(poly::guarded(function.getLoc(), [&] {
        Surveys surveys(prologue);
        uncertain = buildNest(prologue, surveys, order);
        if (regionOf(function))
          stateWork(prologue);
        return surveys.add(*sequential);
      })))
    return failure();

  IRRewriter rewriter(function.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  removeRepeatedRequirements(function);
  removeDeadCode(function);
  removeEmptyNodes(prologue.getNest());
  addInspector(function, std::move(sequential), uncertain);
  return prologue.getNest();
}

} // namespace gpuopt
