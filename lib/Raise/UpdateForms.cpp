#include "UpdateForms.h"

#include "Cleanup.h"
#include "ForwardScalars.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Choice.h"
#include "gpuopt/Analysis/UpdateChain.h"
#include "gpuopt/Dialect/Speculation.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

namespace gpuopt::raising {

/// Makes equal values one value, so that `x[i] > m ? x[i] : m` shows what it is.
static void mergeRepeats(Block &block, SmallVector<Operation *> available) {
  for (Operation &next : llvm::make_early_inc_range(block)) {
    auto forgetOverwritten = [&] {
      llvm::erase_if(available, [&](Operation *known) {
        return isa<LoadOp>(known) && mayWrite(&next, known->getOperand(0));
      });
    };
    if (!isa<scf::IfOp>(next) && (next.getNumRegions() != 0 || isa<StoreOp>(next)))
      forgetOverwritten();
    for (Region &region : next.getRegions())
      for (Block &inner : region)
        mergeRepeats(inner, available);
    if (isa<scf::IfOp>(next))
      forgetOverwritten();

    Operation *op = replaceBySelect(&next);
    auto load = dyn_cast<LoadOp>(op);
    if (op->getNumRegions() != 0 || op->getNumResults() == 0 || !(load || isMemoryEffectFree(op)))
      continue;
    op->removeAttr(attr::name);
    auto *same = llvm::find_if(available, [&](Operation *known) {
      return load ? isa<LoadOp>(known) && isSameElement(load, cast<LoadOp>(known))
                  : computesSame(op, known);
    });
    if (same == available.end()) {
      available.push_back(op);
    } else {
      op->replaceAllUsesWith(*same);
      op->erase();
    }
  }
}

static bool isStoredBack(LoadOp load) {
  return llvm::any_of(load.getArray().getUsers(), [&](Operation *user) {
    auto store = dyn_cast<StoreOp>(user);
    return store && isSameElement(load, store) &&
           store->getParentOfType<StatementOp>() == load->getParentOfType<StatementOp>();
  });
}

/// Whether `value` may be the running value of an update. Nothing else is rewritten.
static bool isRunning(Value value, unsigned depth = 4) {
  if (auto load = value.getDefiningOp<LoadOp>())
    return isStoredBack(load);
  if (Value narrow = widenedFrom(value))
    return isRunning(narrow, depth);
  if (Value whole = complexConvertedFrom(value))
    return isRunning(whole, depth);
  std::optional<Choice> choice = asChoice(value);
  return choice && depth > 0 &&
         (isRunning(choice->ifTrue, depth - 1) || isRunning(choice->ifFalse, depth - 1));
}

/// Whether `condition` compares a running value with a term.
static bool testsRunning(Value condition) {
  Operation *op = condition.getDefiningOp();
  return isa_and_nonnull<arith::CmpIOp, arith::CmpFOp>(op) &&
         llvm::any_of(op->getOperands(), [](Value side) { return isRunning(side); }) &&
         llvm::none_of(op->getOperands(),
                       [](Value side) { return matchPattern(side, m_Constant()); });
}

static Value invert(OpBuilder &builder, Value comparison) {
  Operation *copy = builder.clone(*comparison.getDefiningOp());
  if (auto real = dyn_cast<arith::CmpFOp>(copy)) {
    // A predicate's negation holds for the other outcomes, "unordered" among them.
    using enum arith::CmpFPredicate;
    static constexpr std::array opposites = {AlwaysTrue, UNE, ULE, ULT, UGE, UGT, UEQ, UNO,
                                             ONE,        OLE, OLT, OGE, OGT, OEQ, ORD, AlwaysFalse};
    real.setPredicate(opposites[static_cast<size_t>(real.getPredicate())]);
  } else {
    auto integer = cast<arith::CmpIOp>(copy);
    integer.setPredicate(arith::invertPredicate(integer.getPredicate()));
  }
  return copy->getResult(0);
}

/// `!(x <= m)` becomes one comparison.
static bool foldNegation(IRRewriter &rewriter, Operation *op) {
  if (!isa<arith::XOrIOp>(op) || !matchPattern(op->getOperand(1), m_One()) ||
      !testsRunning(op->getOperand(0)))
    return false;
  rewriter.replaceOp(op, invert(rewriter, op->getOperand(0)));
  return true;
}

/// `if (x <= m) continue; m = x` becomes a branch without an `else`.
static bool dropEmptyThen(IRRewriter &rewriter, Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch || op->getNumResults() != 0 || !branch.elseBlock() ||
      !llvm::hasSingleElement(*branch.thenBlock()) || !testsRunning(branch.getCondition()))
    return false;
  branch.getConditionMutable().assign(invert(rewriter, branch.getCondition()));
  branch.getThenRegion().takeBody(branch.getElseRegion());
  return true;
}

/// Whether `op` has a result for any operands. Integer arithmetic may overflow or trap.
static bool isAlwaysDefined(Operation &op) {
  return isa<arith::ConstantOp, arith::CmpIOp, arith::CmpFOp, arith::AndIOp, arith::OrIOp,
             arith::XOrIOp, arith::ExtSIOp, arith::ExtUIOp, arith::SelectOp>(op) ||
         (canSpeculate(&op) && llvm::all_of(op.getResultTypes(), llvm::IsaPred<FloatType>));
}

/// `if (c && x > m) A else B` becomes `if (c) { if (x > m) A else B } else B`, and so does `?:`.
/// The comparison may also come first, if `c` can be computed ahead of it.
static bool splitConjunction(IRRewriter &rewriter, Operation *op) {
  if (!isa<scf::IfOp, arith::SelectOp>(op) || !op->getOperand(0).hasOneUse())
    return false;
  Operation *both = op->getOperand(0).getDefiningOp();
  std::optional<Choice> parts = asChoice(op->getOperand(0));
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!parts || !matchPattern(parts->ifFalse, m_Zero()) || both->getNumResults() != 1 ||
      both->getBlock() != op->getBlock() ||
      testsRunning(parts->condition) == testsRunning(parts->ifTrue))
    return false;
  auto lazy = dyn_cast<scf::IfOp>(both);
  bool isSwapped = testsRunning(parts->condition);
  auto onlyReads = [](Operation &part) { return wouldOpBeTriviallyDead(&part); };
  if (!llvm::all_of(llvm::make_range(both->getIterator(), op->getIterator()), onlyReads) ||
      (lazy && isSwapped &&
       !llvm::all_of(lazy.thenBlock()->without_terminator(), isAlwaysDefined)) ||
      (branch && branch.elseBlock() &&
       !llvm::all_of(branch.elseBlock()->without_terminator(), onlyReads)))
    return false;

  auto outer = scf::IfOp::create(rewriter, op->getLoc(), op->getResultTypes(),
                                 isSwapped ? parts->ifTrue : parts->condition,
                                 /*withElseRegion=*/op->getNumResults() != 0);
  op->replaceAllUsesWith(outer);
  op->moveBefore(outer.thenBlock(), outer.thenBlock()->begin());
  op->setOperand(0, isSwapped ? parts->condition : parts->ifTrue);
  if (lazy)
    for (Operation &part : llvm::make_early_inc_range(lazy.thenBlock()->without_terminator()))
      part.moveBefore(isSwapped ? outer.getOperation() : op);
  both->erase();
  if (op->getNumResults() == 0)
    return true;
  rewriter.setInsertionPointAfter(op);
  scf::YieldOp::create(rewriter, op->getLoc(), op->getResults());
  rewriter.setInsertionPointToStart(outer.elseBlock());
  if (!branch) {
    scf::YieldOp::create(rewriter, op->getLoc(), cast<arith::SelectOp>(op).getFalseValue());
    return true;
  }
  IRMapping copies;
  for (Operation &part : *branch.elseBlock())
    rewriter.clone(part, copies);
  return true;
}

/// `s = c ? s + x : s` loads `s` once, before the branch.
static bool hoistOldValue(IRRewriter &, Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch || op->getNumResults() != 1)
    return false;
  for (LoadOp load : branch.thenBlock()->getOps<LoadOp>()) {
    auto isSame = [&](LoadOp other) { return isSameElement(load, other); };
    if (llvm::none_of(branch.elseBlock()->getOps<LoadOp>(), isSame) ||
        mayWrite(op, load.getArray()))
      continue;
    for (StoreOp store : op->getBlock()->getOps<StoreOp>()) {
      if (isSameElement(load, store)) {
        load.setConditional(store.getConditional());
        load->moveBefore(op);
        return true;
      }
    }
  }
  return false;
}

/// `if (x > m) return x; return m;` in a helper assigns a local variable, which becomes a choice.
static bool selectAssignments(IRRewriter &rewriter, Operation *op) {
  auto branch = dyn_cast<scf::IfOp>(op);
  if (!branch || op->getNumResults() != 0 || !testsRunning(branch.getCondition()))
    return false;
  llvm::MapVector<Value, std::array<Value, 2>> assigned;
  for (Region &side : op->getRegions()) {
    for (Operation &part : side.getOps()) {
      if (auto store = dyn_cast<memref::StoreOp>(part); store && isScalar(store.getMemRef()))
        assigned[store.getMemRef()][side.getRegionNumber()] = store.getValue();
      else if (!isa<scf::YieldOp>(part))
        return false;
    }
  }
  Location loc = op->getLoc();
  for (auto &[variable, values] : assigned) {
    for (Value &value : values)
      if (!value)
        value = memref::LoadOp::create(rewriter, loc, variable);
    Value chosen =
        arith::SelectOp::create(rewriter, loc, branch.getCondition(), values[0], values[1]);
    memref::StoreOp::create(rewriter, loc, chosen, variable);
  }
  op->erase();
  return true;
}

/// `m = x > m ? x : m` on bytes chooses between `int`s, and narrows the choice again.
static bool narrowChoice(IRRewriter &rewriter, Operation *op) {
  auto select =
      isa<arith::TruncIOp>(op) ? op->getOperand(0).getDefiningOp<arith::SelectOp>() : nullptr;
  if (!select || !testsRunning(select.getCondition()))
    return false;
  Value ifTrue = widenedFrom(select.getTrueValue());
  Value ifFalse = widenedFrom(select.getFalseValue());
  Type narrow = op->getResult(0).getType();
  if (!ifTrue || !ifFalse || ifTrue.getType() != narrow || ifFalse.getType() != narrow)
    return false;
  rewriter.replaceOpWithNewOp<arith::SelectOp>(op, select.getCondition(), ifTrue, ifFalse);
  return true;
}

/// A real term of a complex sum gets the imaginary zero that changes nothing.
static bool addAsComplex(IRRewriter &rewriter, Operation *op) {
  auto sum = dyn_cast<complex::CreateOp>(op);
  auto imaginary = sum ? sum.getImaginary().getDefiningOp<complex::ImOp>() : nullptr;
  Operation *step = sum ? sum.getReal().getDefiningOp() : nullptr;
  if (!imaginary || !isa_and_nonnull<arith::AddFOp, arith::SubFOp>(step) || !step->hasOneUse() ||
      !isRunning(imaginary.getComplex()))
    return false;
  Value old = imaginary.getComplex();
  auto isOld = [&](Value side) {
    auto real = side.getDefiningOp<complex::ReOp>();
    return real && real.getComplex() == old;
  };
  bool adds = isa<arith::AddFOp>(step);
  bool isFirst = isOld(step->getOperand(0));
  if (!isFirst && !(adds && isOld(step->getOperand(1))))
    return false;
  Location loc = step->getLoc();
  Value zero = arith::ConstantOp::create(
      rewriter, loc, rewriter.getFloatAttr(imaginary.getType(), adds ? -0.0 : 0.0));
  Value term = complex::CreateOp::create(rewriter, loc, sum.getType(),
                                         step->getOperand(isFirst ? 1 : 0), zero);
  Operation *whole = adds ? complex::AddOp::create(rewriter, loc, old, term).getOperation()
                          : complex::SubOp::create(rewriter, loc, old, term);
  whole->setDiscardableAttrs(step->getDiscardableAttrDictionary());
  rewriter.replaceOp(op, whole);
  return true;
}

void normalizeUpdates(StatementOp statement) {
  IRRewriter rewriter(statement.getContext());
  auto rewrite = [&](Operation *op) {
    rewriter.setInsertionPoint(op);
    for (auto *rule : {foldNegation, dropEmptyThen, splitConjunction, hoistOldValue,
                       selectAssignments, narrowChoice, addAsComplex})
      if (rule(rewriter, op))
        return WalkResult::interrupt();
    return WalkResult::advance();
  };
  while (true) {
    mergeRepeats(*statement.getBody(), {});
    removeDeadCode(statement);
    if (!statement.walk(rewrite).wasInterrupted())
      return;
    forwardAllValues(*statement.getBody());
  }
}

} // namespace gpuopt::raising
