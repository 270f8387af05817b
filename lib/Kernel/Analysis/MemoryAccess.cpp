#include "MemoryAccess.h"

using namespace mlir;

namespace gpuopt::kernel {

std::optional<Access> Access::of(Operation *op) {
  auto describe = [](auto access) -> Access {
    auto [base, constant] = splitConstant(access.getOffset());
    auto element = cast_if_present<DenseI64ArrayAttr>(access->getDiscardableAttr(attr::element));
    Value value = access.getValue();
    return {access,
            access.getMemory(),
            base,
            constant,
            value,
            byteSize(value.getType()),
            element ? element.asArrayRef() : ArrayRef<int64_t>()};
  };
  if (auto read = dyn_cast<ReadOp>(op))
    return describe(read);
  if (auto write = dyn_cast<WriteOp>(op))
    return describe(write);
  if (auto atomic = dyn_cast<AtomicOp>(op)) {
    Access access = describe(atomic);
    access.size = byteSize(atomic.getElementType());
    return access;
  }
  return std::nullopt;
}

bool Access::isGlobal() const { return !cast<MemRefType>(memory.getType()).getMemorySpace(); }

bool Access::mayOverlap(const Access &other) const {
  if (memory != other.memory)
    return false;
  if (base == other.base)
    return constant < other.constant + other.size && other.constant < constant + size;
  if (element.empty() || other.element.empty())
    return true;
  if (element[0] != other.element[0])
    return element[1] < 0 || other.element[1] < 0 || element[1] == other.element[1];
  for (size_t i = 2; i < element.size(); i += 2)
    if (element[i] == other.element[i] && element[i + 1] != other.element[i + 1])
      return false;
  return true;
}

/// The reads and writes of `op` itself. Nothing if it does not say of which memory they are.
static std::optional<SmallVector<MemoryEffects::EffectInstance, 2>> knownEffects(Operation *op) {
  SmallVector<MemoryEffects::EffectInstance, 2> effects;
  if (auto declared = dyn_cast<MemoryEffectOpInterface>(op))
    declared.getEffects(effects);
  else if (!op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
    return std::nullopt;
  llvm::erase_if(effects,
                 [](auto effect) { return isa<MemoryEffects::Allocate>(effect.getEffect()); });
  if (!llvm::all_of(effects, [](auto effect) { return effect.getValue(); }))
    return std::nullopt;
  return effects;
}

bool isSynchronization(Operation *op) { return !knownEffects(op); }

/// Adds `memory`, what it is a view of, and the views under which accesses name a shared buffer.
static void addWithViews(llvm::SmallDenseSet<Value> &memories, Value memory) {
  auto type = dyn_cast<BaseMemRefType>(memory.getType());
  if (!type || !memories.insert(memory).second)
    return;
  if (Operation *view = memory.getDefiningOp())
    for (Value source : view->getOperands())
      addWithViews(memories, source);
  else if (type.getMemorySpace())
    for (Operation *user : memory.getUsers())
      for (Value result : user->getResults())
        addWithViews(memories, result);
}

Effects::Effects(Operation *op) {
  op->walk([&](Operation *inner) {
    if (auto effects = knownEffects(inner)) {
      for (const MemoryEffects::EffectInstance &effect : *effects)
        addWithViews(isa<MemoryEffects::Read>(effect.getEffect()) ? read : written,
                     effect.getValue());
      return;
    }
    synchronizes = true;
    for (Value operand : inner->getOperands()) {
      addWithViews(read, operand);
      addWithViews(written, operand);
    }
  });
}

} // namespace gpuopt::kernel
