// Takes the test for lost infinities out of loops that accumulate complex products.
//
// The plain formula of a product is wrong only where it gives NaN in both parts, and a sum that has
// met a NaN keeps it. So such a loop runs without tests, and its sums are tested after it. If one
// is NaN, a rolled copy of the loop, with the tests, starts again from the saved registers.
//
// An unrolled loop that stores its products cannot be taken back, so there the test comes first:
// the products are computed without being stored, and then choose between the two forms of the
// loop.
#include "Analysis/MemoryAccess.h"
#include "ComplexFormulas.h"

#include "gpuopt/Dialect/RareBranch.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <list>

namespace gpuopt {
#define GEN_PASS_DEF_DEFERRECOVERY
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// Saving and testing an element costs about as much as testing this many products.
constexpr int64_t productsPerElement = 2;
constexpr int64_t assumedTrips = 16;
/// With fewer products in line, their branches cost less than the registers that the test needs.
constexpr int64_t leastScreened = 16;

MemRefType typeOf(Value buffer) { return cast<MemRefType>(buffer.getType()); }

bool isRegisters(Value memory) {
  auto buffer = memory.getDefiningOp<memref::AllocaOp>();
  return buffer && !buffer->hasAttr(attr::spill) && buffer.getType().hasStaticShape() &&
         buffer.getType().getNumElements() <= maxRegisters;
}

/// The stores that `source` reaches, if a NaN in all its parts makes all parts of them NaN, and
/// has no other effect.
std::optional<SmallVector<memref::StoreOp>> storesReachedBy(Value source, bool mayUpdate = false) {
  SetVector<Value> reached;
  reached.insert(source);
  SmallVector<memref::StoreOp> stores;
  for (size_t i = 0; i < reached.size(); ++i)
    for (Operation *user : reached[i].getUsers()) {
      if (auto store = dyn_cast<memref::StoreOp>(user))
        stores.push_back(store);
      else if (isa<complex::AddOp, complex::SubOp, complex::MulOp, complex::NegOp, complex::ConjOp,
                   complex::ReOp, complex::ImOp, complex::CreateOp, arith::AddFOp, arith::SubFOp,
                   arith::MulFOp, arith::DivFOp, arith::NegFOp, arith::ExtFOp, arith::TruncFOp>(
                   user))
        reached.insert(user->getResult(0));
      else if (!mayUpdate || !isa<UpdateOp>(user) || !user->use_empty())
        return std::nullopt;
    }
  for (Value value : reached)
    if (auto pair = value.getDefiningOp<complex::CreateOp>();
        pair && !(reached.contains(pair.getReal()) && reached.contains(pair.getImaginary())))
      return std::nullopt;
  return stores;
}

/// Whether `loop` uses `buffer` only to update elements, in ways that keep a NaN.
bool isSum(Value buffer, scf::ForOp loop) {
  auto accesses = llvm::filter_to_vector(buffer.getUsers(),
                                         [&](Operation *user) { return loop->isAncestor(user); });
  DenseSet<Operation *> updates;
  for (Operation *access : accesses) {
    auto load = dyn_cast<memref::LoadOp>(access);
    if (!load)
      continue;
    auto stores = storesReachedBy(load);
    if (!stores || stores->size() != 1)
      return false;
    memref::StoreOp store = stores->front();
    if (store.getMemRef() != buffer || store->getBlock() != load->getBlock() ||
        !llvm::equal(store.getIndices(), load.getIndices()))
      return false;
    for (Operation *op = load->getNextNode(); op != store; op = op->getNextNode())
      if (llvm::any_of(accesses, [&](Operation *other) { return op->isAncestor(other); }))
        return false;
    updates.insert_range(std::array<Operation *, 2>{load, store});
  }
  return updates.size() == accesses.size();
}

/// About how often `op` runs in one run of `loop`.
int64_t runsIn(Operation *op, scf::ForOp loop) {
  int64_t runs = 1;
  while (op != loop) {
    auto around = op->getParentOfType<scf::ForOp>();
    std::optional<APInt> trips = around.getStaticTripCount();
    runs *= trips ? static_cast<int64_t>(trips->getLimitedValue(INT16_MAX)) : assumedTrips;
    runs = std::min<int64_t>(runs, INT32_MAX);
    op = around;
  }
  return runs;
}

void forEachElement(ImplicitLocOpBuilder &builder, Value buffer,
                    function_ref<void(ValueRange)> visit) {
  SmallVector<int64_t> strides = computeSuffixProduct(typeOf(buffer).getShape());
  for (int64_t position : llvm::seq(typeOf(buffer).getNumElements()))
    visit(llvm::map_to_vector(delinearize(position, strides), [&](int64_t index) -> Value {
      return arith::ConstantIndexOp::create(builder, index);
    }));
}

void copy(ImplicitLocOpBuilder &builder, Value from, Value to) {
  forEachElement(builder, from, [&](ValueRange indices) {
    memref::StoreOp::create(builder, memref::LoadOp::create(builder, from, indices), to, indices);
  });
}

void makeCompact(Operation *op) {
  op->removeAttr(attr::unroll);
  op->removeAttr(attr::vectorize);
  if (isa<scf::ForOp>(op))
    keepRolled(op);
  if (isa<memref::AllocaOp>(op))
    op->setAttr(attr::spill, UnitAttr::get(op->getContext()));
}

/// Rolled loops index copies in local memory, so that the originals can stay in registers. All
/// loops share the copies in `known`.
void provideCopies(ArrayRef<Value> buffers, IRMapping &known) {
  for (Value buffer : buffers)
    if (!known.contains(buffer))
      OpBuilder(buffer.getDefiningOp())
          .clone(*buffer.getDefiningOp(), known)
          ->setAttr(attr::spill, UnitAttr::get(buffer.getContext()));
}

class Deferral {
public:
  explicit Deferral(scf::ForOp loop) : loop(loop), builder(loop.getLoc(), loop) {}

  /// Returns whether the loop can be repeated, and has enough products for that to pay.
  bool plan() {
    if (loop.getNumResults() != 0 || !findBuffers())
      return false;
    int64_t gain = 0;
    for (complex::MulOp product : collect<complex::MulOp>(loop)) {
      auto stores = storesReachedBy(product);
      if (!stores || !llvm::all_of(*stores, [&](memref::StoreOp store) {
            return written.contains(store.getMemRef()) && isSum(store.getMemRef(), loop);
          }))
        continue;
      products.push_back(product);
      for (memref::StoreOp store : *stores)
        sums.insert(store.getMemRef());
      gain += runsIn(product, loop);
    }
    for (Value buffer : written)
      gain -= productsPerElement * typeOf(buffer).getNumElements();
    return !sums.empty() && gain >= 0;
  }

  void apply(IRMapping &known) {
    provideCopies(used.getArrayRef(), known);
    IRMapping copies = known;
    for (Value buffer : written)
      copy(builder, buffer, copies.lookup(buffer));
    builder.setInsertionPointAfter(loop);
    scf::YieldOp end = scf::IfOp::create(builder, anySumIsNaN()).thenYield();
    end->setAttr(attr::rare, builder.getUnitAttr());
    builder.setInsertionPoint(end);
    for (Value buffer : used)
      if (!written.contains(buffer))
        copy(builder, buffer, copies.lookup(buffer));
    builder.clone(*loop, copies)->walk(makeCompact);
    for (Value buffer : written)
      copy(builder, copies.lookup(buffer), buffer);
    for (Operation *product : products)
      product->setAttr(attr::deferred, builder.getUnitAttr());
  }

private:
  /// Returns false if the loop has an effect on anything but registers.
  bool findBuffers() {
    auto visit = [&](Operation *op) {
      bool isStore = isa<memref::StoreOp>(op);
      if (!isStore && !isa<memref::LoadOp>(op))
        return !isSynchronization(op) &&
               (isa<scf::ForOp, scf::IfOp, scf::WhileOp, memref::AllocaOp>(op) ||
                isMemoryEffectFree(op));
      Value memory = op->getOperand(isStore ? 1 : 0);
      if (!isRegisters(memory))
        return !isStore;
      if (isDefinedOutside(memory, loop)) {
        used.insert(memory);
        if (isStore)
          written.insert(memory);
      }
      return true;
    };
    return !loop.walk([&](Operation *op) { return WalkResult(success(visit(op))); })
                .wasInterrupted();
  }

  Value anySumIsNaN() {
    Value any = arith::ConstantIntOp::create(builder, 0, 1);
    for (Value sum : sums)
      forEachElement(builder, sum, [&](ValueRange indices) {
        Value element = memref::LoadOp::create(builder, sum, indices);
        if (isa<ComplexType>(element.getType()))
          element = complex::ReOp::create(builder, element);
        any = builder.createOrFold<arith::OrIOp>(isNaN({&builder, element}).value, any);
      });
    return any;
  }

  scf::ForOp loop;
  ImplicitLocOpBuilder builder;
  /// Register buffers from outside the loop. Each set lies within the one before it.
  SetVector<Value> used, written, sums;
  SmallVector<Operation *> products;
};

/// The registers that `loop` reads, if it is an unrolled one that passes products of them on to
/// memory, which it does not read.
std::optional<SetVector<Value>> planScreening(scf::ForOp loop) {
  SetVector<Value> registers;
  DenseSet<Value> read, written;
  int64_t products = 0;
  auto baseOf = [](Value memory) {
    auto array = memory.getDefiningOp<ArrayOp>();
    return array ? array.getBase() : memory;
  };
  auto visit = [&](Operation *op) {
    if (auto inner = dyn_cast<scf::ForOp>(op)) {
      auto factor = inner->getAttrOfType<IntegerAttr>(attr::unroll);
      return inner.getStaticTripCount() && inner.getNumResults() == 0 && factor &&
             factor.getInt() == 0;
    }
    if (isa<memref::LoadOp>(op)) {
      if (isRegisters(op->getOperand(0)))
        registers.insert(op->getOperand(0));
      read.insert(baseOf(op->getOperand(0)));
      return true;
    }
    if (isa<memref::StoreOp, UpdateOp>(op)) {
      written.insert(baseOf(op->getOperand(1)));
      return op->use_empty() && op->getOperand(1).getDefiningOp<ArrayOp>();
    }
    if (isa<complex::MulOp>(op)) {
      products += runsIn(op, loop);
      return storesReachedBy(op->getResult(0), /*mayUpdate=*/true).has_value();
    }
    return isa<scf::IfOp>(op) || (isMemoryEffectFree(op) && op->getNumRegions() == 0 &&
                                  !isa<math::MathDialect>(op->getDialect()));
  };
  if (loop.walk([&](Operation *op) { return WalkResult(success(visit(op))); }).wasInterrupted() ||
      products < leastScreened || registers.empty() ||
      llvm::any_of(written, [&](Value memory) { return read.contains(memory); }))
    return std::nullopt;
  return registers;
}

void screen(scf::ForOp loop, ArrayRef<Value> registers, IRMapping &known) {
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value found = memref::AllocaOp::create(builder, MemRefType::get({}, builder.getI1Type()));
  memref::StoreOp::create(builder, arith::ConstantIntOp::create(builder, 0, 1), found);
  Operation *trial = builder.clone(*loop);
  auto choice = scf::IfOp::create(builder, memref::LoadOp::create(builder, found), true);
  choice.thenYield()->setAttr(attr::rare, builder.getUnitAttr());
  builder.setInsertionPoint(choice.thenYield());
  provideCopies(registers, known);
  IRMapping copies = known;
  for (Value buffer : registers)
    copy(builder, buffer, copies.lookup(buffer));
  builder.clone(*loop, copies)->walk(makeCompact);
  loop->moveBefore(choice.elseYield());

  trial->walk([](Operation *op) {
    if (isa<memref::StoreOp, UpdateOp>(op))
      op->erase();
  });
  for (complex::MulOp product : collect<complex::MulOp>(trial)) {
    builder.setInsertionPointAfter(product);
    Value isLost = isNaN({&builder, complex::ReOp::create(builder, product)}).value;
    memref::StoreOp::create(
        builder, arith::OrIOp::create(builder, isLost, memref::LoadOp::create(builder, found)),
        found);
  }
  for (Operation *form : {trial, loop.getOperation()})
    form->walk(
        [&](complex::MulOp product) { product->setAttr(attr::deferred, builder.getUnitAttr()); });
}

struct DeferRecovery : gpuopt::impl::DeferRecoveryBase<DeferRecovery> {
  void getDependentDialects(DialectRegistry &registry) const override {
    DeferRecoveryBase::getDependentDialects(registry);
    registry.insert<LLVM::LLVMDialect>();
  }

  void runOnOperation() override {
    if (getOperation()->hasAttr(attr::fastMath))
      return;
    std::list<Deferral> planned;
    SmallVector<std::pair<scf::ForOp, SetVector<Value>>, 0> screened;
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation()))
      launch.walk<WalkOrder::PreOrder>([&](scf::ForOp loop) {
        if (planned.emplace_back(loop).plan()) {
          logDecision(loop.getLoc(), "the sums of complex products are tested after this loop");
          return WalkResult::skip();
        }
        planned.pop_back();
        std::optional<SetVector<Value>> registers = planScreening(loop);
        if (!registers)
          return WalkResult::advance();
        logDecision(loop.getLoc(), "the complex products are tested before this loop");
        screened.emplace_back(loop, *registers);
        return WalkResult::skip();
      });
    IRMapping copies;
    for (Deferral &deferral : planned)
      deferral.apply(copies);
    for (auto &[loop, registers] : screened)
      screen(loop, registers.getArrayRef(), copies);
  }
};

} // namespace
