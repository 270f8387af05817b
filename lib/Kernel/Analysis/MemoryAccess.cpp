#include "MemoryAccess.h"

using namespace mlir;

namespace gpuopt::kernel {

std::optional<Access> Access::of(Operation *op) {
  auto describe = [](auto access) -> Access {
    auto [base, constant] = splitConstant(access.getOffset());
    auto element = cast_if_present<DenseI64ArrayAttr>(access->getDiscardableAttr(elementAttr));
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

bool isSynchronization(Operation *op) { return isa<gpu::BarrierOp, CombineOp, AwaitOp>(op); }

Effects::Effects(Operation *op) {
  op->walk([&](Operation *inner) {
    if (auto access = dyn_cast<ReadOp>(inner))
      read.insert(access.getMemory());
    else if (isa<WriteOp, AtomicOp>(inner))
      written.insert(inner->getOperand(1));
    else if (isSynchronization(inner))
      synchronizes = true;
  });
}

} // namespace gpuopt::kernel
