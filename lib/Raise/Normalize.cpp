// Brings a function into the one form that raising reads, and refuses the ops that it cannot model.

#include "Normalize.h"

#include "gpuopt/C/Signature.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;

namespace gpuopt::raising {

LogicalResult lowerAffine(func::FuncOp function) {
  MLIRContext *context = function.getContext();
  // The lowering keeps a loop's body, but not its attributes.
  function.walk([&](affine::AffineForOp loop) {
    if (Attribute name = loop->getAttr(attr::name))
      loop->setLoc(FusedLoc::get(context, {loop.getLoc()}, name));
  });
  RewritePatternSet patterns(context);
  populateAffineToStdConversionPatterns(patterns);
  ConversionTarget target(*context);
  target.addIllegalDialect<affine::AffineDialect>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  if (failed(applyPartialConversion(function, target, std::move(patterns))))
    return failure();
  function.walk([](scf::ForOp loop) {
    if (auto named = dyn_cast<FusedLocWith<StringAttr>>(loop.getLoc())) {
      loop->setAttr(attr::name, named.getMetadata());
      loop->setLoc(named.getLocations().front());
    }
  });
  return success();
}

/// Any order suits a parallel loop, and the dependences show again that it is one.
static LogicalResult lowerParallelLoops(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  WalkResult walked = function.walk([&](Operation *op) -> WalkResult {
    if (!isa<scf::ParallelOp, scf::ForallOp>(op))
      return success();
    if (op->getNumResults() != 0)
      return op->emitError("a parallel loop cannot have results; use a loop with iter_args");
    rewriter.setInsertionPoint(op);
    if (auto loop = dyn_cast<scf::ForallOp>(op))
      return scf::forallToForLoop(rewriter, loop);
    return success(succeeded(scf::parallelForToNestedFors(rewriter, cast<scf::ParallelOp>(op))));
  });
  return failure(walked.wasInterrupted());
}

static Value addVariable(OpBuilder &builder, Value like) {
  auto variable =
      memref::AllocaOp::create(builder, like.getLoc(), MemRefType::get({}, like.getType()));
  variable->setAttr(attr::name, builder.getStringAttr("acc"));
  return variable;
}

/// Puts what a loop or a branch yields into variables.
static void yieldThroughMemory(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  SmallVector<Value> variables =
      llvm::map_to_vector(op->getResults(), [&](Value result) { return addVariable(b, result); });
  auto storeAll = [&](ValueRange values) {
    for (auto [value, variable] : llvm::zip_equal(values, variables))
      memref::StoreOp::create(b, value, variable);
  };
  auto loadAll = [&](ValueRange values) {
    for (auto [value, variable] : llvm::zip_equal(values, variables))
      value.replaceAllUsesWith(memref::LoadOp::create(b, variable));
  };
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    SourceOp::create(b, "");
    storeAll(loop.getInitArgs());
    loop.getInitArgsMutable().clear();
    b.setInsertionPointToStart(loop.getBody());
    loadAll(loop.getBody()->getArguments().drop_front());
    loop.getBody()->eraseArguments(1, variables.size());
  }
  for (Region &region : op->getRegions()) {
    Operation *yield = region.front().getTerminator();
    b.setInsertionPoint(yield);
    if (isa<scf::ForOp>(op))
      SourceOp::create(b, "");
    storeAll(yield->getOperands());
    yield->setOperands({});
  }
  b.setInsertionPointAfter(op);
  Operation *plain = b.insert(Operation::create(op->getLoc(), op->getName(), {}, op->getOperands(),
                                                op->getAttrs(), nullptr, {}, op->getNumRegions()));
  for (auto [to, from] : llvm::zip_equal(plain->getRegions(), op->getRegions()))
    to.takeBody(from);
  loadAll(op->getResults());
  op->erase();
}

static void nameLoops(func::FuncOp function) {
  function.walk<WalkOrder::PreOrder>([](scf::ForOp loop) {
    constexpr StringRef letters = "ijklmnopqrstuvw";
    size_t depth = 0;
    for (Operation *op = loop; (op = op->getParentOfType<scf::ForOp>());)
      ++depth;
    if (!loop->hasAttrOfType<StringAttr>(attr::name))
      loop->setAttr(attr::name,
                    StringAttr::get(loop.getContext(), letters.substr(depth % letters.size(), 1)));
  });
}

static LogicalResult checkSupported(Operation *op) {
  auto isMemory = llvm::IsaPred<BaseMemRefType>;
  if (isa<memref::LoadOp, memref::StoreOp>(op)) {
    Operation *source = op->getOperand(isa<memref::StoreOp>(op) ? 1 : 0).getDefiningOp();
    if (isa_and_nonnull<ArrayOp, memref::AllocaOp>(source) ||
        (isa_and_nonnull<memref::GetGlobalOp>(source) && isa<memref::LoadOp>(op)))
      return success();
    return op->emitError("only arguments and local arrays can be accessed, and global arrays read");
  }
  bool isPlain = llvm::none_of(op->getOperandTypes(), isMemory) &&
                 llvm::none_of(op->getResultTypes(), isMemory) &&
                 (isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op) ||
                  (op->getNumRegions() == 0 && isMemoryEffectFree(op)));
  if (isPlain ||
      isa<ArrayOp, SourceOp, RequireOp, cf::AssertOp, memref::AllocaOp, memref::GetGlobalOp>(op))
    return success();
  return op->emitError("'")
         << op->getName()
         << "' cannot be part of a loop nest; use loops, branches, loads, stores "
            "and arithmetic";
}

LogicalResult normalize(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitError("a function needs a body of structured loops and branches");
  bool isImported = !!c::signatureOf(function);
  if (!isImported && (failed(lowerAffine(function)) || failed(lowerParallelLoops(function)) ||
                      failed(adaptSignature(function))))
    return failure();
  if (function.front()
          .walk([](Operation *op) { return WalkResult(checkSupported(op)); })
          .wasInterrupted())
    return failure();

  if (!containsOp<SourceOp>(function))
    function.walk([](memref::StoreOp store) {
      OpBuilder builder(store);
      SourceOp::create(builder, store.getLoc(), "");
    });
  function.walk([](Operation *op) {
    if (op->getNumResults() != 0 && isa<scf::ForOp, scf::IfOp>(op) &&
        op->walk([](Operation *inner) {
            return isa<scf::ForOp, SourceOp>(inner) ? WalkResult::interrupt()
                                                    : WalkResult::advance();
          }).wasInterrupted())
      yieldThroughMemory(op);
  });
  nameLoops(function);
  return success();
}

} // namespace gpuopt::raising
