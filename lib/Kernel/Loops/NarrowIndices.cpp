// Computes indices in 32 bits. The host bounds each by an interval, and the version runs only if
// they all fit.

#include "Analysis/Intervals.h"
#include "gpuopt/Support/Log.h"

namespace gpuopt {
#define GEN_PASS_DEF_NARROWINDICES
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

class Narrower {
public:
  explicit Narrower(gpu::LaunchOp launch)
      : launch(launch), intervals(launch), word(IntegerType::get(launch.getContext(), 32)) {}

  void run() {
    launch.getBody().walk([&](Operation *op) { plan(op); });
    assert(hasFallback(launch) && "another version must take the larger indices");
    logDecision(launch.getLoc(), "{0} counters and {1} uses of indices become narrow", loops.size(),
                narrowUses.size() + extendedUses.size());
    require(launch, intervals.condition(), "indices fit 32 bits");

    // All 32-bit values are built from the original ops before any of those changes.
    auto narrowAll = [&](ArrayRef<OpOperand *> uses) {
      return llvm::map_to_vector(uses, [&](OpOperand *use) { return narrow(use->get()); });
    };
    SmallVector<Value> narrowed = narrowAll(narrowUses);
    SmallVector<Value> extended = narrowAll(extendedUses);
    for (auto [use, value] : llvm::zip(narrowUses, narrowed))
      use->set(value);
    for (auto [use, value] : llvm::zip(extendedUses, extended))
      use->set(convert(value, use->get().getType()));
    for (scf::ForOp loop : loops)
      narrowCounter(loop.getInductionVar());
  }

private:
  static bool computesIndex(Operation *op) {
    return isa_and_present<arith::ArithDialect>(op->getDialect()) && op->getNumResults() == 1 &&
           op->getNumOperands() > 1 && op->getResult(0).getType().isIndex();
  }

  bool fits(Value value) { return value.getType().isIndex() && intervals.fits(value); }

  /// Starts from the ops that use an index for something other than another index.
  void plan(Operation *op) {
    if (computesIndex(op))
      return;
    MutableArrayRef<OpOperand> operands = op->getOpOperands();
    size_t narrowed = 0;
    if (auto loop = dyn_cast<scf::ForOp>(op);
        loop && fits(loop.getInductionVar()) &&
        intervals.followsFromOperands(loop.getInductionVar())) {
      loops.push_back(loop);
      narrowed = 3;
    } else if (isa<arith::CmpIOp>(op) && fits(op->getOperand(0)) && fits(op->getOperand(1))) {
      narrowed = 2;
    }
    for (OpOperand &use : operands.take_front(narrowed))
      narrowUses.push_back(&use);
    bool isAccess = isa<ReadOp, WriteOp, AtomicOp>(op);
    for (OpOperand &use : operands.drop_front(narrowed))
      planUse(isAccess && &use == &operands.back() ? elementsOf(use) : use);
  }

  /// In the offset `elements * size + constant`, only `elements` becomes narrow: the hardware
  /// multiplies it into 64 bits for free, and the constant goes into the instruction.
  OpOperand &elementsOf(OpOperand &offset) {
    Operation *op = offset.get().getDefiningOp();
    if (!isa_and_present<arith::AddIOp, arith::MulIOp>(op) || !launch->isAncestor(op) ||
        !getConstantIntValue(op->getOperand(1)))
      return offset;
    return isa<arith::AddIOp>(op) ? elementsOf(op->getOpOperand(0)) : op->getOpOperand(0);
  }

  void planUse(OpOperand &use) {
    Value value = use.get();
    Operation *op = value.getDefiningOp();
    if (!op || !launch->isAncestor(op) || !computesIndex(op) || !seen.insert(&use).second)
      return;
    if (fits(value) && intervals.followsFromOperands(value)) {
      extendedUses.push_back(&use);
      return;
    }
    for (OpOperand &operand : op->getOpOperands())
      planUse(operand);
  }

  ImplicitLocOpBuilder builderAfter(Value value) {
    ImplicitLocOpBuilder builder(value.getLoc(), launch);
    if (!isDefinedOutside(value, launch))
      builder.setInsertionPointAfterValue(value);
    return builder;
  }

  Value convert(Value value, Type type) {
    Value &converted = conversions[value];
    if (!converted)
      converted = builderAfter(value).createOrFold<arith::IndexCastOp>(type, value);
    return converted;
  }

  Value narrow(Value index) {
    if (auto cast = index.getDefiningOp<arith::IndexCastOp>();
        cast && cast.getIn().getType() == word)
      return cast.getIn();
    Operation *op = index.getDefiningOp();
    if (!op || !intervals.followsFromOperands(index))
      return convert(index, word);
    if (Value known = conversions.lookup(index))
      return known;
    SmallVector<Value> operands;
    for (Value operand : op->getOperands())
      operands.push_back(operand.getType().isIndex() ? narrow(operand) : operand);
    OpBuilder builder(op);
    Operation *narrowOp =
        builder.create(OperationState(op->getLoc(), op->getName(), operands, word));
    if (isa<arith::DivUIOp, arith::RemUIOp>(op))
      narrowOp->setAttr(attr::nonNegative, builder.getUnitAttr());
    return conversions[index] = narrowOp->getResult(0);
  }

  void narrowCounter(Value counter) {
    Type index = counter.getType();
    counter.setType(word);
    ImplicitLocOpBuilder builder = builderAfter(counter);
    auto wide = arith::IndexCastOp::create(builder, index, counter);
    counter.replaceAllUsesExcept(wide, wide);
    if (Value narrowed = conversions.lookup(counter))
      narrowed.replaceAllUsesWith(counter);
  }

  gpu::LaunchOp launch;
  Intervals intervals;
  Type word;
  /// Operands that become 32-bit values, and those that become extensions of such values.
  SmallVector<OpOperand *> narrowUses;
  SmallVector<OpOperand *> extendedUses;
  SmallVector<scf::ForOp> loops;
  DenseSet<OpOperand *> seen;
  DenseMap<Value, Value> conversions;
};

struct NarrowIndices : gpuopt::impl::NarrowIndicesBase<NarrowIndices> {
  void runOnOperation() override {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation()))
      if (hasFallback(launch))
        Narrower(launch).run();
    cleanUp(getOperation(), Branches::keep);
  }
};

} // namespace
