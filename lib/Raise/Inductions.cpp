// Induction variable substitution: a scalar to which each iteration adds the same amount gets its
// closed form, and so carries no dependence.

#include "Cleanup.h"
#include "ForwardScalars.h"
#include "Polynomial.h"
#include "Spans.h"
#include "gpuopt/Dialect/GPUOptDialect.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt::raising {

namespace {
/// What one iteration adds to a scalar.
struct Advance {
  SmallVector<Value> added;
  SmallVector<Value> subtracted;
  bool mayWrap = false;
};
} // namespace

static bool isInvariant(Value value, scf::ForOp loop, unsigned depthLeft = 12) {
  if (loop.isDefinedOutsideOfLoop(value))
    return true;
  Operation *op = value.getDefiningOp();
  return op && depthLeft > 0 && op->getNumRegions() == 0 && isPure(op) &&
         llvm::all_of(op->getOperands(),
                      [&](Value operand) { return isInvariant(operand, loop, depthLeft - 1); });
}

static Value copyBefore(OpBuilder &builder, scf::ForOp loop, Value value, IRMapping &copies) {
  if (!loop.isDefinedOutsideOfLoop(value) && !copies.contains(value)) {
    for (Value operand : value.getDefiningOp()->getOperands())
      copyBefore(builder, loop, operand, copies);
    preventTrap(builder.clone(*value.getDefiningOp(), copies));
  }
  return copies.lookupOrDefault(value);
}

/// Follows `value` back through invariant terms, and returns what they are added to.
static Value peelTerms(Value value, scf::ForOp loop, Advance &advance) {
  unsigned width = widthOf(value);
  while (Operation *op = value.getDefiningOp()) {
    if (widthOf(value) < width || widthOf(value) > 64)
      return nullptr;
    // What a narrow integer is widened for, and what the closed form of an inner loop looks like.
    if (isa<arith::TruncIOp, arith::ExtSIOp, arith::ExtUIOp>(op)) {
      auto narrowing = dyn_cast<arith::TruncIOp>(op);
      advance.mayWrap |= narrowing ? !narrowing.hasNoSignedWrap() : isa<arith::ExtUIOp>(op);
    } else if (isa<arith::IndexCastOp>(op)) {
      advance.mayWrap |= widthOf(value) < widthOf(op->getOperand(0));
    } else if (!isa<arith::AddIOp, arith::SubIOp>(op)) {
      break;
    }
    value = op->getOperand(0);
    if (op->getNumOperands() == 1)
      continue;
    Value term = op->getOperand(1);
    if (isa<arith::AddIOp>(op) && isInvariant(value, loop))
      std::swap(value, term);
    if (!isInvariant(term, loop))
      return nullptr;
    (isa<arith::AddIOp>(op) ? advance.added : advance.subtracted).push_back(term);
    advance.mayWrap |= !cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap();
  }
  return value;
}

static std::optional<Advance> findAdvance(scf::ForOp loop, Value scalar) {
  for (Operation *user : scalar.getUsers())
    if (isa<memref::StoreOp>(user) && loop->isAncestor(user) && user->getParentOp() != loop)
      return std::nullopt;
  Advance advance;
  Operation *previous = nullptr;
  for (auto store : loop.getOps<memref::StoreOp>()) {
    if (store.getMemRef() != scalar)
      continue;
    Value start = peelTerms(store.getValue(), loop, advance);
    auto load = start ? start.getDefiningOp<memref::LoadOp>() : nullptr;
    if (!load || load.getMemRef() != scalar || load->getParentOp() != loop ||
        (previous && load->isBeforeInBlock(previous)))
      return std::nullopt;
    previous = store;
  }
  return advance;
}

/// Each iteration gets a scalar of its own, which starts from the closed form.
static void solve(scf::ForOp loop, memref::AllocaOp scalar, const Advance &advance) {
  ImplicitLocOpBuilder b(scalar.getLoc(), loop);
  assert(scalar.getType().getRank() == 0);
  logDecision(scalar.getLoc(), "this induction variable gets its closed form");
  Type type = scalar.getType().getElementType();
  Type wide = type.isIndex() ? type : b.getI64Type();
  auto flags =
      advance.mayWrap ? arith::IntegerOverflowFlags::none : arith::IntegerOverflowFlags::nsw;
  auto widen = [&](Value value) -> Value {
    if (value.getType() == wide || value.getType().isIndex() || wide.isIndex())
      return castIndex(b, value, wide);
    return arith::ExtSIOp::create(b, wide, value);
  };
  IRMapping copies;
  Value step = createZero(b, b.getLoc(), wide);
  for (Value term : advance.added)
    step = b.createOrFold<arith::AddIOp>(step, widen(copyBefore(b, loop, term, copies)), flags);
  for (Value term : advance.subtracted)
    step = b.createOrFold<arith::SubIOp>(step, widen(copyBefore(b, loop, term, copies)), flags);
  Value first = widen(memref::LoadOp::create(b, scalar.getResult()));
  auto after = [&](Value iterations) -> Value {
    Value gained = arith::MulIOp::create(b, widen(iterations), step, flags);
    Value sum = arith::AddIOp::create(b, first, gained, flags);
    return type == wide ? sum : arith::TruncIOp::create(b, type, sum, flags);
  };

  b.setInsertionPointToStart(loop.getBody());
  Value own = b.clone(*scalar)->getResult(0);
  scalar.getResult().replaceUsesWithIf(
      own, [&](OpOperand &use) { return loop->isAncestor(use.getOwner()); });
  Value covered = b.createOrFold<arith::SubIOp>(loop.getInductionVar(), loop.getLowerBound());
  memref::StoreOp::create(b, after(b.createOrFold<arith::DivSIOp>(covered, loop.getStep())), own);

  b.setInsertionPointAfter(loop);
  Value span = emitSpan(b, b.getLoc(), loop.getLowerBound(), loop.getUpperBound());
  span = arith::MaxSIOp::create(b, span, createZero(b, b.getLoc(), span.getType()));
  memref::StoreOp::create(b, after(b.createOrFold<arith::CeilDivSIOp>(span, loop.getStep())),
                          scalar);
}

void solveInductions(func::FuncOp function) {
  function.walk([](scf::ForOp loop) {
    if (loop.getUnsignedCmp())
      return;
    llvm::SetVector<Value> candidates;
    for (auto store : loop.getOps<memref::StoreOp>()) {
      Type type = store.getValue().getType();
      if (isScalar(store.getMemRef()) && loop.isDefinedOutsideOfLoop(store.getMemRef()) &&
          (type.isIndex() || (type.isInteger() && type.getIntOrFloatBitWidth() <= 64)))
        candidates.insert(store.getMemRef());
    }
    for (Value scalar : candidates)
      if (std::optional<Advance> advance = findAdvance(loop, scalar))
        solve(loop, scalar.getDefiningOp<memref::AllocaOp>(), *advance);
  });
}

} // namespace gpuopt::raising
