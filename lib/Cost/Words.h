// The `arith` and `math` ops, on one value for each of many threads.

#ifndef GPUOPT_LIB_COST_WORDS_H
#define GPUOPT_LIB_COST_WORDS_H

#include "mlir/IR/Operation.h"

namespace gpuopt::cost {

/// An integer of any width, sign-extended, or the bits of a double for a real of any width.
using Word = int64_t;

inline double toReal(Word word) { return std::bit_cast<double>(word); }
Word fromReal(double real, mlir::Type type);
/// For an IntegerAttr or a FloatAttr, and otherwise 0.
Word fromAttribute(mlir::Attribute value);
/// Between a word and the bits that memory holds.
Word fromBits(uint64_t bits, mlir::Type type);
uint64_t toBits(Word word, mlir::Type type);

struct Operands {
  mlir::Operation *op;
  llvm::SmallVector<const Word *, 3> in;
  llvm::SmallVector<Word *, 2> out;
  size_t count;
};

/// Idle threads compute too, on stale values, so none of these ever traps.
using Evaluate = std::function<void(const Operands &)>;

/// Null for any other op.
const Evaluate *evaluatorOf(mlir::Operation *op);

/// A fused multiply-add counts as two, and a division, a root or a transcendental function as one.
int flopsOf(mlir::Operation *op);

} // namespace gpuopt::cost

#endif
