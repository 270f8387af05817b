#include "gpuopt/Dialect/GPUOptDialect.h"

#include "gpuopt/C/Signature.h"
#include "gpuopt/Dialect/NestOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "gpuopt/Dialect/AttributesDialect.cpp.inc"
#include "gpuopt/Dialect/AttributesEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "gpuopt/Dialect/Attributes.cpp.inc"

bool gpuopt::isOnHost(mlir::Operation *op) {
  while ((op = op->getParentOp()))
    if (llvm::isa<KernelOp, mlir::gpu::LaunchOp, mlir::gpu::GPUModuleOp>(op))
      return false;
  return true;
}

void gpuopt::GPUOptDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "gpuopt/Dialect/Attributes.cpp.inc"
      >();
}

void gpuopt::GPUOptDialect::initialize() {
  getContext()->loadDialect<c::CDialect>();
  registerAttributes();
  registerProgramOps();
  registerNestOps();
  registerKernelOps();
}
