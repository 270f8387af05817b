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
/// On a kernel: how many of its blocks must fit on one multiprocessor. On the host function: a
/// dictionary of those numbers, by the kernels' names in the recipe.
inline constexpr llvm::StringLiteral residentBlocks = "gpuopt.resident_blocks";
/// On a `gpuopt.await` that no recipe asked for: a chip without asynchronous copies gets no remark.
inline constexpr llvm::StringLiteral unasked = "gpuopt.unasked";
/// On the function: a `{values = {n = 4096}, origin = loc(...)}` for each version, where `values`
/// go by the names in `gpuopt.argument`.
inline constexpr llvm::StringLiteral specializations = "gpuopt.specializations";
/// On a kernel and its launches: a label for the values it was made for, such as `n4096`.
inline constexpr llvm::StringLiteral specialized = "gpuopt.specialized";
/// On a `gpuopt.array`: its shared stages serve indirect reads from windows of this many elements.
inline constexpr llvm::StringLiteral window = "gpuopt.window";
/// On an `scf.if` whose condition is a register: both branches are right if it is true.
inline constexpr llvm::StringLiteral shortcut = "gpuopt.shortcut";
/// On a `memref.alloca`: it belongs in local memory, so no loop is unrolled for its sake.
inline constexpr llvm::StringLiteral spill = "gpuopt.spill";
/// On a floating-point op: it rounds as IEEE 754 says, and is neither contracted nor regrouped.
inline constexpr llvm::StringLiteral exact = "gpuopt.exact";
/// On an `f32` `math.fma` of a floor: the second factor is the unit in the last place of the
/// result, and the addend is a multiple of it.
inline constexpr llvm::StringLiteral lastPlace = "gpuopt.last_place";

} // namespace gpuopt::attr

#endif
