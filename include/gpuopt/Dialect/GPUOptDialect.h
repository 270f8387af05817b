#ifndef GPUOPT_DIALECT_GPUOPTDIALECT_H
#define GPUOPT_DIALECT_GPUOPTDIALECT_H

#include "gpuopt/Dialect/Builders.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "gpuopt/Dialect/AttributesDialect.h.inc"
#include "gpuopt/Dialect/AttributesEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "gpuopt/Dialect/Attributes.h.inc"

namespace gpuopt {

/// The names of the attributes in Discardable.td: `attr::fastMath` is "gpuopt.fast_math".
using attr = GPUOptDialect::AttrNames;

/// Whether `op` is outside all kernels, in any of their forms.
bool isOnHost(mlir::Operation *op);

} // namespace gpuopt

#endif
