// Gives floating-point ops the fast-math flags that C allows, and fuses sines with cosines. Under
// `fast_math` it also regroups sums and products, so that their invariant and common parts are
// computed once.

#include "HoistingBuilder.h"
#include "gpuopt/Support/Log.h"

namespace gpuopt {
#define GEN_PASS_DEF_OPTIMIZEFLOATS
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// A value with this many uses stands still while an unrolled loop runs.
constexpr unsigned manyUses = 8;
/// In a longer sum, such as an unrolled accumulation, regrouping keeps too many values alive.
constexpr size_t maxRegroupedTerms = 8;

void fuseSineAndCosine(gpu::LaunchOp launch) {
  for (math::SinOp sine : collect<math::SinOp>(launch))
    for (Operation *cosine : sine.getOperand().getUsers()) {
      if (!isa<math::CosOp>(cosine) || cosine->getBlock() != sine->getBlock())
        continue;
      OpBuilder builder(sine->isBeforeInBlock(cosine) ? sine.getOperation() : cosine);
      auto both = math::SincosOp::create(builder, sine.getLoc(), sine.getOperand());
      sine.replaceAllUsesWith(both.getSin());
      cosine->getResult(0).replaceAllUsesWith(both.getCos());
      sine.erase();
      cosine->erase();
      break;
    }
}

void multiplyByInverseRoot(arith::DivFOp quotient) {
  auto root = quotient.getRhs().getDefiningOp<math::SqrtOp>();
  if (!root || quotient->hasAttr(attr::exact))
    return;
  ImplicitLocOpBuilder builder(quotient.getLoc(), root);
  Value inverse = math::RsqrtOp::create(builder, root.getOperand());
  builder.setInsertionPoint(quotient);
  quotient.replaceAllUsesWith(
      arith::MulFOp::create(builder, quotient.getLhs(), inverse).getResult());
  quotient.erase();
}

struct Leaf {
  Value value;
  bool negated = false;
};

bool isFree(Operation *op) { return op && !op->hasAttr(attr::exact); }
bool isSum(Operation *op) { return isFree(op) && isa<arith::AddFOp, arith::SubFOp>(op); }
bool isProduct(Operation *op) { return isFree(op) && isa<arith::MulFOp>(op); }

/// Whether an op is an inner node of a larger sum or product.
bool isInner(Operation *op) {
  if (!op || !op->hasOneUse())
    return false;
  Operation *user = *op->user_begin();
  return user->getBlock() == op->getBlock() &&
         ((isSum(op) && isSum(user)) || (isProduct(op) && isProduct(user)));
}

/// The terms of a sum or the factors of a product, from left to right.
SmallVector<Leaf> leavesOf(Operation *root) {
  SmallVector<Leaf> leaves;
  SmallVector<Leaf> pending = {{root->getResult(0)}};
  while (!pending.empty()) {
    Leaf leaf = pending.pop_back_val();
    Operation *op = leaf.value.getDefiningOp();
    if (op != root && !isInner(op)) {
      leaves.push_back(leaf);
      continue;
    }
    pending.push_back({op->getOperand(1), leaf.negated != isa<arith::SubFOp>(op)});
    pending.push_back({op->getOperand(0), leaf.negated});
  }
  return leaves;
}

/// Leaves of equal rank keep their order.
void sortBy(SmallVector<Leaf> &leaves, function_ref<int(Leaf)> rank) {
  SmallVector<std::pair<int, size_t>> order;
  for (auto [position, leaf] : llvm::enumerate(leaves))
    order.emplace_back(rank(leaf), position);
  llvm::sort(order);
  leaves = llvm::map_to_vector(order, [&](auto entry) { return leaves[entry.second]; });
}

class Regrouper {
public:
  explicit Regrouper(gpu::LaunchOp launch) : launch(launch), emitter(launch) {}

  /// Rewrites each whole sum or product for which `rewrite` returns a value, and tells if any did.
  bool run(Value (Regrouper::*rewrite)()) {
    SmallVector<Operation *> roots;
    launch.walk([&](Operation *op) {
      if ((isSum(op) || isProduct(op)) && !isInner(op) && isa<FloatType>(op->getResultTypes()[0]))
        roots.push_back(op);
    });
    bool changed = false;
    for (Operation *op : roots) {
      root = op;
      if (Value value = (this->*rewrite)()) {
        op->getResult(0).replaceAllUsesWith(value);
        changed = true;
      }
    }
    return changed;
  }

  /// Multiplies the factors that a loop does not change first.
  Value groupFactors() {
    if (!isProduct(root))
      return nullptr;
    SmallVector<Leaf> factors = leavesOf(root);
    if (factors.size() < 3 || llvm::count_if(factors, [&](Leaf leaf) {
                                return loopDepth(leaf.value) < loopDepth(root->getResult(0));
                              }) < 2)
      return nullptr;
    sortByDepth(factors);
    Value product = factors[0].value;
    for (Leaf factor : llvm::drop_begin(factors))
      product = emit<arith::MulFOp>(product, factor.value);
    return product;
  }

  /// Turns `c * (a * x + b * y)` into `a * (c * x) + b * (c * y)` when c, x and y stand still.
  Value distribute() {
    if (!isProduct(root))
      return nullptr;
    auto [scale, sum] = steadyFirst(root);
    if (!isSteady(scale) || !isSum(sum.getDefiningOp()) || !sum.hasOneUse())
      return nullptr;
    SmallVector<Leaf> terms = leavesOf(sum.getDefiningOp());
    if (!llvm::all_of(terms, [&](Leaf term) {
          Operation *op = term.value.getDefiningOp();
          return isSteady(term.value) ||
                 (isProduct(op) && op->hasOneUse() && isSteady(steadyFirst(op).first));
        }))
      return nullptr;
    for (Leaf &term : terms) {
      if (isSteady(term.value)) {
        term.value = emit<arith::MulFOp>(scale, term.value);
        continue;
      }
      auto [steady, changing] = steadyFirst(term.value.getDefiningOp());
      term.value = emit<arith::MulFOp>(changing, emit<arith::MulFOp>(scale, steady));
    }
    return add(terms);
  }

  /// Adds invariant terms first and then those that other sums share. The sum is a chain that
  /// starts with a term that is no product, so that every product can fuse with its addition.
  Value groupTerms() {
    if (!isSum(root))
      return nullptr;
    SmallVector<Leaf> terms = leavesOf(root);
    if (terms.size() < 3)
      return nullptr;
    auto isShared = [](Leaf term) { return !term.value.hasOneUse(); };
    auto *plain =
        llvm::find_if(terms, [](Leaf term) { return !isProduct(term.value.getDefiningOp()); });
    if (plain != terms.end() && terms.size() <= maxRegroupedTerms)
      std::rotate(terms.begin(), plain, plain + 1);
    if (terms.size() <= maxRegroupedTerms && llvm::count_if(terms, isShared) > 1)
      sortBy(terms, [&](Leaf term) { return isShared(term) ? 0 : 1; });
    sortByDepth(terms);
    return add(terms);
  }

private:
  static void sortByDepth(SmallVector<Leaf> &leaves) {
    sortBy(leaves, [](Leaf leaf) { return loopDepth(leaf.value); });
  }

  bool isSteady(Value value) {
    int depth = loopDepth(root->getResult(0));
    return (depth > 0 && loopDepth(value) < depth) || value.hasNUsesOrMore(manyUses);
  }

  static std::pair<Value, Value> steadyFirst(Operation *product) {
    Value lhs = product->getOperand(0);
    Value rhs = product->getOperand(1);
    bool swap = loopDepth(lhs) == loopDepth(rhs) ? rhs.getNumUses() > lhs.getNumUses()
                                                 : loopDepth(rhs) < loopDepth(lhs);
    return swap ? std::pair(rhs, lhs) : std::pair(lhs, rhs);
  }

  Value add(ArrayRef<Leaf> terms) {
    Leaf sum = terms[0];
    for (Leaf term : terms.drop_front()) {
      if (sum.negated == term.negated)
        sum.value = emit<arith::AddFOp>(sum.value, term.value);
      else if (term.negated)
        sum.value = emit<arith::SubFOp>(sum.value, term.value);
      else
        sum = {emit<arith::SubFOp>(term.value, sum.value)};
    }
    // The leftmost term of the original was not negated, so neither is the sum.
    return sum.value;
  }

  /// Builds an op as early in the root's block as it can stand, which keeps live ranges short.
  template <typename OpT>
  Value emit(Value lhs, Value rhs) {
    Operation *point = &root->getBlock()->front();
    for (Value operand : {lhs, rhs})
      if (Operation *op = operand.getDefiningOp();
          op && op->getBlock() == root->getBlock() && !op->isBeforeInBlock(point))
        point = op->getNextNode();
    emitter.setUser(point);
    return emitter.binary<OpT>(lhs, rhs);
  }

  gpu::LaunchOp launch;
  Emitter emitter;
  Operation *root = nullptr;
};

/// Flags permit more than their names say: under `contract`, MLIR and LLVM drop conversions, and
/// AMD's back end approximates `1 / sqrt(x)`. So each op gets only those that it needs.
arith::FastMathFlags flagsFor(Operation *op, bool isFast) {
  using enum arith::FastMathFlags;
  auto isConversion = llvm::IsaPred<arith::ExtFOp, arith::TruncFOp>;
  if (isConversion(op))
    return none;
  // Without reassoc: LLVM would sink unrolled accumulations, and their terms would spill.
  if (isFast)
    return contract | afn | arcp;
  // LLVM narrows `(float)((double)x * y)` to a product of floats, which must still be rounded.
  bool isConverted = llvm::any_of(op->getUsers(), isConversion);
  return isSum(op) || (isProduct(op) && !isConverted) ? contract : none;
}

struct OptimizeFloats : gpuopt::impl::OptimizeFloatsBase<OptimizeFloats> {
  void runOnOperation() override {
    bool isFast = getOperation()->hasAttr(attr::fastMath);
    logDecision(getOperation().getLoc(), "floating-point ops may {0}",
                isFast ? "be regrouped and approximated" : "only contract");
    if (isFast) {
      for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation()))
        launch.walk(multiplyByInverseRoot);
      for (auto rewrite :
           {&Regrouper::groupFactors, &Regrouper::distribute, &Regrouper::groupTerms}) {
        bool changed = false;
        for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation()))
          changed |= Regrouper(launch).run(rewrite);
        if (changed)
          cleanUp(getOperation(), Branches::keep);
      }
    }
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation())) {
      fuseSineAndCosine(launch);
      launch.walk([&](arith::ArithFastMathInterface op) {
        arith::FastMathFlags flags = flagsFor(op, isFast);
        if (isFree(op) && flags != arith::FastMathFlags::none)
          op->setAttr(op.getFastMathAttrName(),
                      arith::FastMathFlagsAttr::get(&getContext(), flags));
      });
    }
  }
};

} // namespace
