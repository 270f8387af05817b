#include "gpuopt/Dialect/GPUOptDialect.h"

#include "gpuopt/C/Signature.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "gpuopt/Dialect/AttributesDialect.cpp.inc"
#include "gpuopt/Dialect/AttributesEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "gpuopt/Dialect/Attributes.cpp.inc"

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
