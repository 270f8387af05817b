#ifndef GPUOPT_DIALECT_GPUOPTDIALECT_H
#define GPUOPT_DIALECT_GPUOPTDIALECT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "gpuopt/Dialect/AttributesDialect.h.inc"
#include "gpuopt/Dialect/AttributesEnums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "gpuopt/Dialect/Attributes.h.inc"

/// The attributes that gpuopt puts on upstream ops.
namespace gpuopt::attr {

/// On the function: an InterfaceAttr.
inline constexpr llvm::StringLiteral interface = "gpuopt.interface";
/// On the function: approximate division, roots and transcendentals are allowed.
inline constexpr llvm::StringLiteral fastMath = "gpuopt.fast_math";
/// On each argument of the function: an ArgumentAttr.
inline constexpr llvm::StringLiteral argument = "gpuopt.argument";
/// On a pointer argument: a SizeAttr.
inline constexpr llvm::StringLiteral size = "gpuopt.size";
/// On a loop or a `memref.alloca` before raising: what the source calls it.
inline constexpr llvm::StringLiteral name = "gpuopt.name";
/// On a statement of a planned nest, whose domain is the indices of the loops around it: the
/// function from those to its block arguments, the C's own counters.
inline constexpr llvm::StringLiteral iterators = "gpuopt.iterators";
/// On a kernel's `scf.for`: the marks of `gpuopt.loop` with the same names.
inline constexpr llvm::StringLiteral unroll = "gpuopt.unroll";
inline constexpr llvm::StringLiteral vectorize = "gpuopt.vectorize";
/// On a `gpu.launch` and the functions made from it: the kernel's name in the recipe.
inline constexpr llvm::StringLiteral kernel = "gpuopt.kernel";
/// On a `gpu.module`: a TargetAttr.
inline constexpr llvm::StringLiteral target = "gpuopt.target";

} // namespace gpuopt::attr

#endif
