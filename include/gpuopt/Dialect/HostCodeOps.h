// A function with host code is a module of *regions*, each a `func.func` with one nest, and a
// description of the C that calls them.

#ifndef GPUOPT_DIALECT_HOSTCODEOPS_H
#define GPUOPT_DIALECT_HOSTCODEOPS_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

#define GET_OP_CLASSES
#include "gpuopt/Dialect/HostCodeOps.h.inc"

namespace gpuopt {

/// Null for a module whose one function is all of the C function.
HostCodeOp hostCodeOf(mlir::ModuleOp module);
/// Null unless `function` is a region.
RegionOp regionOf(mlir::func::FuncOp function);
/// The functions of `module` that have a body.
llvm::SmallVector<mlir::func::FuncOp> definitionsIn(mlir::ModuleOp module);

/// What host code calls to run a region.
inline std::string regionSymbol(llvm::StringRef region) { return "gpuopt_region_" + region.str(); }

/// Moves the regions and host functions of `other` into `module`. Both come from one file. Of a
/// host function that both have, an entry is kept rather than a helper.
void mergeRegions(mlir::ModuleOp module, mlir::ModuleOp other);

} // namespace gpuopt

#endif
