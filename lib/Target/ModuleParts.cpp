#include "ModuleParts.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace gpuopt::target {

/// LLVM takes about 0.1 s for so many.
constexpr size_t leastOps = 1500;
constexpr size_t mostParts = 8;

static StringRef symbolUsedBy(Operation *op) {
  if (auto call = dyn_cast<LLVM::CallOp>(op))
    return call.getCallee().value_or("");
  auto address = dyn_cast<LLVM::AddressOfOp>(op);
  return address ? address.getGlobalName() : "";
}

SmallVector<Part> partition(gpu::GPUModuleOp module) {
  Part definitions;
  llvm::StringMap<size_t> positions;
  auto isDeclaration = [](Operation &op) {
    auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
    return function && function.isExternal();
  };
  for (Operation &op : llvm::make_filter_range(module.getOps(), std::not_fn(isDeclaration))) {
    if (auto symbol = dyn_cast<SymbolOpInterface>(op))
      positions[symbol.getName()] = definitions.size();
    definitions.push_back(&op);
  }

  // For each definition, its ops, and the last one that must be in the same part.
  SmallVector<size_t> sizes(definitions.size()), reach(definitions.size());
  for (auto [at, definition] : llvm::enumerate(definitions))
    definition->walk([&](Operation *op) {
      ++sizes[at];
      if (auto used = positions.find(symbolUsedBy(op)); used != positions.end()) {
        auto [first, last] = std::minmax(at, used->second);
        reach[first] = std::max(reach[first], last);
      }
    });

  size_t wanted = std::max(leastOps, llvm::sum_of(sizes) / mostParts);
  size_t count = 1, size = 0, end = 0;
  DenseMap<Operation *, size_t> partOf;
  for (auto [at, definition] : llvm::enumerate(definitions)) {
    if (size >= wanted && at > end)
      ++count, size = 0;
    partOf[definition] = count - 1;
    size += sizes[at];
    end = std::max(end, reach[at]);
  }
  SmallVector<Part> parts(count);
  for (Operation &op : module.getOps())
    for (auto [number, part] : llvm::enumerate(parts))
      if (isDeclaration(op) || partOf.at(&op) == number)
        part.push_back(&op);
  return parts;
}

} // namespace gpuopt::target
