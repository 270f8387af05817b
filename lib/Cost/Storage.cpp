#include "Storage.h"

#include "llvm/Support/xxhash.h"

using namespace mlir;

namespace gpuopt::cost {

/// As in `check`, data-dependent trip counts are short.
constexpr int64_t lengthLimit = 16;

const SampleArgument *argumentOf(Value root, const Sample &sample) {
  auto argument = dyn_cast<BlockArgument>(root);
  return argument && isa<func::FuncOp>(argument.getOwner()->getParentOp())
             ? &sample.arguments[argument.getArgNumber()]
             : nullptr;
}

Storage::Storage(Value root, const Dataflow &dataflow, const Sample &sample)
    : argument(argumentOf(root, sample)),
      limit(dataflow.boundsLoops(root) ? lengthLimit : sample.indexLimit) {
  auto use = root.getDefiningOp<memref::GetGlobalOp>();
  if (!use)
    return;
  auto table = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(use, use.getNameAttr());
  Type type = table.getType().getElementType();
  if (auto values = dyn_cast_if_present<DenseElementsAttr>(table.getInitialValueAttr()))
    for (auto [at, value] : llvm::enumerate(values.getValues<Attribute>()))
      write(static_cast<int64_t>(at) * bytesOf(type), type, fromAttribute(value));
}

Word Storage::read(int64_t offset, Type type) const {
  if (auto found = written.find(offset); found != written.end())
    return fromBits(found->second, type);
  int64_t bytes = std::min<int64_t>(bytesOf(type), sizeof(Word));
  if (argument && argument->contents && argument->begin <= offset &&
      offset <= argument->end - bytes) {
    uint64_t bits = 0;
    memcpy(&bits, argument->contents->getBufferStart() + (offset - argument->begin), bytes);
    return fromBits(bits, type);
  }
  uint64_t random = llvm::xxh3_64bits({reinterpret_cast<const uint8_t *>(&offset), sizeof offset});
  if (!isa<FloatType>(type))
    return fromBits(random % limit, type);
  double unit = static_cast<double>(static_cast<int64_t>(random)) * 0x1p-63;
  return fromReal(unit + std::copysign(0.25, unit), type);
}

} // namespace gpuopt::cost
