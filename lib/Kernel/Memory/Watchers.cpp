// Gives kernels twins that compare each offset with limits from the host. An access beyond those is
// left out, and raises an alarm. The twins run where only device memory holds an array's extent, so
// that the host knows no more than where its neighbours are, and where the device's rounding might
// lead past what the host has copied.

#include "Watchers.h"

#include "Analysis/MemoryAccess.h"
#include "gpuopt/Dialect/Inspector.h"

using namespace mlir;

namespace gpuopt::kernel {

bool hasOpenExtent(Value value) {
  auto pointer = dyn_cast<BlockArgument>(value);
  auto function = pointer ? dyn_cast<func::FuncOp>(pointer.getOwner()->getParentOp()) : nullptr;
  if (!function)
    return false;
  bool hasEntry = !!function.getArgAttr(pointer.getArgNumber(), attr::size);
  return llvm::any_of(pointer.getUsers(), [&](Operation *user) {
    auto range = dyn_cast<RangeOp>(user);
    return range && (range.getCertainty() == Certainty::unknown || range->hasAttr(attr::declared) ||
                     (hasEntry && range->hasAttr(attr::estimate)));
  });
}

static Value appendArgument(gpu::GPUFuncOp kernel, Type type, DictionaryAttr attributes = nullptr) {
  unsigned position = kernel.getNumArguments();
  (void)kernel.insertArgument(position, type, attributes, kernel.getLoc());
  return kernel.getArgument(position);
}

/// A read that is left out gives 0, in which a search might never find its end.
static void stopSearches(gpu::GPUFuncOp twin, Value isQuiet) {
  for (scf::ConditionOp test : collect<scf::ConditionOp>(twin)) {
    ImplicitLocOpBuilder b(twin.getLoc(), test);
    test.getConditionMutable().assign(
        arith::AndIOp::create(b, test.getCondition(), memref::LoadOp::create(b, isQuiet)));
  }
}

/// A thread reports its misses once, at its end. An atomic at each access would take more code.
static void raiseAlarm(gpu::GPUFuncOp twin, Value isQuiet, Value alarm) {
  assert(twin.getBody().hasOneBlock() && "a kernel has one exit");
  ImplicitLocOpBuilder b(twin.getLoc(), twin.front().getTerminator());
  auto branch = scf::IfOp::create(b, memref::LoadOp::create(b, isQuiet), /*withElseRegion=*/true);
  b.setInsertionPointToStart(branch.elseBlock());
  Value one = arith::ConstantIntOp::create(b, 1, 32);
  AtomicOp::create(b, TypeRange(), UpdateAttr::get(b.getContext(), Operator::bit_or), one, alarm,
                   arith::ConstantIndexOp::create(b, 0));
}

/// Returns the block that runs in place of the access.
static Block *guard(const Access &access, Value offset, Value begin, Value end) {
  ImplicitLocOpBuilder b(access.op->getLoc(), access.op);
  Value last = arith::SubIOp::create(b, end, arith::ConstantIndexOp::create(b, access.size));
  Value isAfterBegin = arith::CmpIOp::create(b, arith::CmpIPredicate::sge, offset, begin);
  Value isBeforeEnd = arith::CmpIOp::create(b, arith::CmpIPredicate::sle, offset, last);
  auto branch = scf::IfOp::create(b, access.op->getResultTypes(),
                                  arith::AndIOp::create(b, isAfterBegin, isBeforeEnd),
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  access.op->replaceAllUsesWith(branch);
  b.setInsertionPointToEnd(branch.thenBlock());
  access.op->moveBefore(scf::YieldOp::create(b, access.op->getResults()));
  b.setInsertionPointToEnd(branch.elseBlock());
  scf::YieldOp::create(b, llvm::map_to_vector(branch.getResultTypes(), [&](Type type) {
                         return createZero(b, b.getLoc(), type);
                       }));
  return branch.elseBlock();
}

static void watch(gpu::GPUFuncOp twin, ArrayRef<int64_t> pointers) {
  auto b = ImplicitLocOpBuilder::atBlockBegin(twin.getLoc(), &twin.front());
  Value isQuiet = memref::AllocaOp::create(b, MemRefType::get({}, b.getI1Type()));
  memref::StoreOp::create(b, arith::ConstantIntOp::create(b, 1, 1), isQuiet);
  stopSearches(twin, isQuiet);
  Value alarm =
      appendArgument(twin, twin.getArgument(pointers.front()).getType(),
                     b.getDictionaryAttr(b.getNamedAttr("llvm.noalias", b.getUnitAttr())));
  for (int64_t position : pointers) {
    Value begin = appendArgument(twin, b.getIndexType());
    Value end = appendArgument(twin, b.getIndexType());
    for (OpOperand &use : twin.getArgument(position).getUses()) {
      std::optional<Access> access = Access::of(use.getOwner());
      if (!access)
        continue;
      Value offset = access->op->getOperand(use.getOperandNumber() + 1);
      b.setLoc(access->op->getLoc());
      b.setInsertionPointToStart(guard(*access, offset, begin, end));
      memref::StoreOp::create(b, arith::ConstantIntOp::create(b, 0, 1), isQuiet);
    }
  }
  raiseAlarm(twin, isQuiet, alarm);
}

static bool isGuarded(func::FuncOp function) {
  func::FuncOp inspector = findInspector(function);
  return inspector && llvm::any_of(llvm::seq(inspector.getNumArguments()), [&](unsigned at) {
           return !!inspector.getArgAttr(at, attr::guarded);
         });
}

static bool hasEstimates(Value pointer) {
  return llvm::any_of(pointer.getUsers(),
                      [](Operation *user) { return user->hasAttr(attr::estimate); });
}

void addWatchers(func::FuncOp function, gpu::GPUModuleOp kernels) {
  SymbolTable symbols(kernels);
  // What a read that is left out gives may lead other subscripts astray.
  bool guardsAll = isGuarded(function);
  for (gpu::LaunchFuncOp launch : collect<gpu::LaunchFuncOp>(function)) {
    SmallVector<int64_t> pointers;
    for (auto [position, operand] : llvm::enumerate(launch.getKernelOperands()))
      if (hasOpenExtent(operand) || (guardsAll && hasEstimates(operand)))
        pointers.push_back(static_cast<int64_t>(position));
    auto kernel = symbols.lookup<gpu::GPUFuncOp>(launch.getKernelName());
    if (pointers.empty() || !kernel)
      continue;
    gpu::GPUFuncOp twin = kernel.clone();
    twin.setName((kernel.getName() + "_watching").str());
    launch->setAttr(attr::watcher, symbols.insert(twin));
    launch->setAttr(attr::watched, DenseI64ArrayAttr::get(launch.getContext(), pointers));
    watch(twin, pointers);
  }
}

} // namespace gpuopt::kernel
