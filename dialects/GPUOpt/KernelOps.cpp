#include "gpuopt/Dialect/KernelOps.h"
#include "gpuopt/Dialect/Operators.h"
#include "gpuopt/Dialect/TextureOps.h"

using namespace mlir;

LogicalResult gpuopt::CombineOp::verifyRegions() {
  SmallVector<Type> twice(getResultTypes());
  llvm::append_range(twice, getResultTypes());
  auto result = dyn_cast<CombinedOp>(getBody()->back());
  if (twice.empty() || !llvm::equal(getBody()->getArgumentTypes(), twice) || !result ||
      !llvm::equal(result.getOperandTypes(), getResultTypes()))
    return emitOpError("needs a combiner that makes one tuple of two");
  if (!llvm::all_of(*getBody(), [](Operation &op) { return isMemoryEffectFree(&op); }))
    return emitOpError("needs a combiner without effects");
  return success();
}

#define GET_OP_CLASSES
#include "gpuopt/Dialect/KernelOps.cpp.inc"

void gpuopt::GPUOptDialect::registerKernelOps() {
  addOperations<
#define GET_OP_LIST
#include "gpuopt/Dialect/KernelOps.cpp.inc"
      >();
  addOperations<TextureOp, FetchOp>();
}
