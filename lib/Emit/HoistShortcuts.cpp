// Loop unswitching for the shortcuts of windows. The version that takes none runs rarely, so it
// stays rolled and works in local memory.

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "gpuopt/Emit/Passes.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/MapVector.h"

namespace gpuopt {
#define GEN_PASS_DEF_HOISTSHORTCUTS
#include "gpuopt/Emit/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;

namespace {

/// A larger buffer is in local memory anyway.
constexpr int64_t maxSpilled = 256;

/// The outermost loop around `read` that leaves its register alone, or null.
scf::ForOp steadyLoop(memref::LoadOp read) {
  scf::ForOp outermost;
  for (auto loop = read->getParentOfType<scf::ForOp>(); loop;
       loop = loop->getParentOfType<scf::ForOp>()) {
    if (llvm::any_of(read.getMemRef().getUsers(), [&](Operation *user) {
          return isa<memref::StoreOp>(user) && loop->isAncestor(user);
        }))
      break;
    outermost = loop;
  }
  return outermost;
}

void assume(Operation *loop, const SetVector<Value> &flags, bool value) {
  OpBuilder builder(loop);
  Value constant = arith::ConstantIntOp::create(builder, loop->getLoc(), value ? 1 : 0, 1);
  loop->walk([&](memref::LoadOp read) {
    if (!flags.contains(read.getMemRef()))
      return;
    read.replaceAllUsesWith(constant);
    read.erase();
  });
}

void copyElements(ImplicitLocOpBuilder &builder, Value from, Value to) {
  ArrayRef<int64_t> shape = cast<MemRefType>(from.getType()).getShape();
  SmallVector<int64_t> strides = computeSuffixProduct(shape);
  for (int64_t position : llvm::seq(computeProduct(shape))) {
    auto indices = llvm::map_to_vector(delinearize(position, strides), [&](int64_t at) -> Value {
      return arith::ConstantIndexOp::create(builder, at);
    });
    memref::StoreOp::create(builder, memref::LoadOp::create(builder, from, indices), to, indices);
  }
}

/// Lets a loop that rarely runs work on copies of the registers in local memory. It can then stay
/// rolled, which saves most of its code.
void spillRegisters(Operation *loop) {
  SetVector<Operation *> buffers;
  loop->walk([&](Operation *op) {
    op->removeAttr(attr::unroll);
    for (Value operand : op->getOperands())
      if (auto buffer = operand.getDefiningOp<memref::AllocaOp>();
          buffer && !loop->isAncestor(buffer) && buffer.getType().getRank() > 0 &&
          buffer.getType().hasStaticShape() && buffer.getType().getNumElements() <= maxSpilled)
        buffers.insert(buffer);
  });
  for (Operation *buffer : buffers) {
    ImplicitLocOpBuilder builder(loop->getLoc(), buffer);
    Operation *spill = builder.clone(*buffer);
    spill->setAttr(attr::spill, builder.getUnitAttr());
    buffer->replaceUsesWithIf(spill,
                              [&](OpOperand &use) { return loop->isAncestor(use.getOwner()); });
    builder.setInsertionPoint(loop);
    copyElements(builder, buffer->getResult(0), spill->getResult(0));
    builder.setInsertionPointAfter(loop);
    copyElements(builder, spill->getResult(0), buffer->getResult(0));
  }
}

void makeVersions(scf::ForOp loop, const SetVector<Value> &flags) {
  assert(!flags.empty());
  logDecision(loop.getLoc(), "{0} shortcuts are tested before this loop", flags.size());
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value all = arith::ConstantIntOp::create(builder, 1, 1);
  for (Value flag : flags)
    all = builder.createOrFold<arith::AndIOp>(memref::LoadOp::create(builder, flag), all);
  auto choice = scf::IfOp::create(builder, all, /*withElseRegion=*/true);
  Operation *slow = choice.getElseBodyBuilder().clone(*loop);
  loop->moveBefore(choice.thenYield());
  assume(loop, flags, true);
  assume(slow, flags, false);
  spillRegisters(slow);
}

struct HoistShortcuts : gpuopt::impl::HoistShortcutsBase<HoistShortcuts> {
  void runOnOperation() override {
    SetVector<Value> flags;
    getOperation().walk([&](scf::IfOp choice) {
      auto read = choice.getCondition().getDefiningOp<memref::LoadOp>();
      if (choice->hasAttr(attr::shortcut) && read)
        flags.insert(read.getMemRef());
    });
    llvm::MapVector<Operation *, SetVector<Value>> loops;
    getOperation().walk([&](memref::LoadOp read) {
      if (scf::ForOp loop = flags.contains(read.getMemRef()) ? steadyLoop(read) : nullptr)
        loops[loop].insert(read.getMemRef());
    });
    // Inner loops come first, so that the copy of an outer one holds their versions.
    getOperation().walk([&](scf::ForOp loop) {
      if (auto *found = loops.find(loop); found != loops.end())
        makeVersions(loop, found->second);
    });
    // A loop may start although no statement in it reads the flag, and then nothing has set it.
    for (Value flag : flags) {
      ImplicitLocOpBuilder builder(flag.getLoc(), flag.getDefiningOp()->getNextNode());
      memref::StoreOp::create(builder, arith::ConstantIntOp::create(builder, 0, 1), flag);
    }
  }
};

} // namespace
