#include "gpuopt/Analysis/Arrays.h"

#include "gpuopt/Support/Walks.h"

using namespace mlir;

namespace gpuopt {

Type elementTypeOf(Value array) { return cast<MemRefType>(array.getType()).getElementType(); }

int64_t elementBytesOf(Value array) { return byteSize(elementTypeOf(array)); }

bool mayOverlap(Value first, Value second) { return first == second || mayAlias(first, second); }

bool mayWrite(Operation *node, Value array) {
  return anyOpOf(node, [&](StoreOp store) { return mayOverlap(store.getArray(), array); });
}

Value indirectAt(const Access &access, int64_t dim) {
  const int64_t *listed = llvm::find(access.indirectDims, dim);
  return listed == access.indirectDims.end()
             ? nullptr
             : access.indirect()[listed - access.indirectDims.begin()];
}

} // namespace gpuopt
