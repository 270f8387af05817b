// Tests for overlap on the device. Where only device memory holds an array's extent, the host knows
// no more than how far away its neighbours are. It then launches a twin of the kernel, which
// compares each offset with those distances and raises an alarm before it would touch a neighbour.

#include "Watchers.h"

#include "Access.h"
#include "gpuopt/Dialect/Inspector.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace gpuopt::kernel {

/// Whether the host can evaluate a size entry: it has no subscript, and names no pointer.
static bool isKnownToHost(SizeAttr entry, func::FuncOp function) {
  StringRef text = entry.getElements();
  return !text.contains('[') && llvm::none_of(function.getArguments(), [&](BlockArgument other) {
    auto source = function.getArgAttrOfType<ArgumentAttr>(other.getArgNumber(), attr::argument);
    return source && isa<MemRefType>(other.getType()) &&
           llvm::Regex("(^|[^[:alnum:]_])" + llvm::Regex::escape(source.getValue()) +
                       "($|[^[:alnum:]_])")
               .match(text);
  });
}

static bool hasUnknownExtent(Value value, func::FuncOp function) {
  auto pointer = dyn_cast<BlockArgument>(value);
  if (!pointer || llvm::none_of(pointer.getUsers(), [](Operation *user) {
        auto range = dyn_cast<RangeOp>(user);
        return range && range.getCertainty() == Certainty::unknown;
      }))
    return false;
  auto entry = function.getArgAttrOfType<SizeAttr>(pointer.getArgNumber(), attr::size);
  return !entry || !isKnownToHost(entry, function);
}

static Value appendArgument(gpu::GPUFuncOp kernel, Type type, DictionaryAttr attributes = nullptr) {
  unsigned position = kernel.getNumArguments();
  (void)kernel.insertArgument(position, type, attributes, kernel.getLoc());
  return kernel.getArgument(position);
}

static void watch(gpu::GPUFuncOp twin, ArrayRef<int64_t> pointers) {
  ImplicitLocOpBuilder b(twin.getLoc(), twin.getContext());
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
      b.setLoc(access->op->getLoc());
      b.setInsertionPoint(access->op);
      Value offset = access->op->getOperand(use.getOperandNumber() + 1);
      Value last = arith::SubIOp::create(b, end, arith::ConstantIndexOp::create(b, access->size));
      Value below = arith::CmpIOp::create(b, arith::CmpIPredicate::slt, offset, begin);
      Value above = arith::CmpIOp::create(b, arith::CmpIPredicate::sgt, offset, last);
      b.setInsertionPointToStart(
          scf::IfOp::create(b, arith::OrIOp::create(b, below, above)).thenBlock());
      Value one = arith::ConstantIntOp::create(b, 1, 32);
      WriteOp::create(b, one, alarm, arith::ConstantIndexOp::create(b, 0), sizeof(int32_t));
    }
  }
}

void addWatchers(func::FuncOp function, gpu::GPUModuleOp kernels) {
  SymbolTable symbols(kernels);
  for (gpu::LaunchFuncOp launch : collect<gpu::LaunchFuncOp>(function)) {
    SmallVector<int64_t> pointers;
    for (auto [position, operand] : llvm::enumerate(launch.getKernelOperands()))
      if (hasUnknownExtent(operand, function))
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
