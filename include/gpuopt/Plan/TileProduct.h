// A tile of a product on the matrix units: which thread holds which accumulator, and how the
// factors lie in shared memory. Planning and emission both derive this from the `gpuopt.product`.

#ifndef GPUOPT_PLAN_TILEPRODUCT_H
#define GPUOPT_PLAN_TILEPRODUCT_H

#include "gpuopt/Analysis/MultiplyAdd.h"
#include "gpuopt/Chips/MatrixUnits.h"
#include "gpuopt/Polyhedral/Isl.h"

namespace gpuopt {

/// How groups of threads, each of which issues `instruction`, share a tile.
struct TileDistribution {
  /// The fragments of one group along the rows or the columns. They may reach beyond the tile.
  int64_t fragments(matrix::Axis side) const;
  int64_t paddedExtent(matrix::Axis side) const;
  /// The map of the whole block. A thread's registers are those of its fragments, row by row.
  matrix::Fragment accumulators() const;

  const matrix::Instruction *instruction;
  /// These are indexed by the side.
  std::array<int64_t, 2> extents, groups;
};

/// One factor's slab in shared memory.
struct Slab {
  /// The elements of a line, which is contiguous, and the lines.
  int64_t lineLength() const { return linesFollowSum ? depth : extent; }
  int64_t lineCount() const { return linesFollowSum ? extent : depth; }
  int64_t elements() const { return pitch * lineCount(); }
  int64_t bytes() const;

  Factor factor;
  matrix::Axis side;
  /// What shared memory holds, after any rounding.
  mlir::Type element;
  /// Along `side`, and along the sum.
  int64_t extent, depth;
  /// The factor, if it is just an element of an array in global memory.
  LoadOp source;
  /// Whether the sum, and not the side, is contiguous in the array, and in shared memory.
  bool arrayFollowsSum, linesFollowSum;
  /// The elements from one line to the next. A swizzled slab has panels of 128 bytes instead.
  int64_t pitch;
  /// How many copies of it shared memory holds: one if it stays while its product streams, and none
  /// if the instruction takes it from the registers that hold it.
  int64_t stages = 1;
  /// The factor's read of the registers in which the threads hold it, if they do.
  LoadOp held;
  /// Whether it is the same in all iterations of the loop through which its product streams.
  bool isResident = false;
  /// Whether its term is subtracted, and the sign is not left to the fragments.
  bool isNegated = false;
  /// Whether a copy need not pass through registers.
  bool isCopiedAsItIs = false;
};

/// Whether `gpuopt.read_fragments` gives the lanes their shares of the slab.
bool isReadInWords(const matrix::Instruction &instruction, const Slab &slab);

struct TileProduct {
  /// `top` has a `gpuopt.product`.
  static mlir::FailureOr<TileProduct> describe(LoopOp top);

  const matrix::Instruction &instruction() const { return *distribution.instruction; }
  bool isAsynchronous() const { return instruction().issue == matrix::Issue::asynchronous; }
  /// Whether a float factor is split into two of `tf32`.
  bool isSplit() const;
  int64_t stageBytes() const;
  /// The loop just around it, if that is an outermost one of its kernel. The products in other such
  /// loops use the same buffers.
  LoopOp leasingLoop() const;
  /// The indices of the loops of `axis`.
  llvm::SmallVector<unsigned> dimsOf(matrix::Axis axis) const;
  /// The points of the statement's domain, where the loops of `axis` take any value.
  isl::set domainWithout(matrix::Axis axis) const;
  /// Whether the units may give a NaN or a zero that the C does not, so that such results must be
  /// computed again.
  bool needsRecovery() const;

  StatementOp statement;
  ProductAttr plan;
  MultiplyAdd sum;
  TileDistribution distribution;
  /// Indexed by the axis, the outermost first.
  std::array<llvm::SmallVector<LoopOp, 2>, 3> loops;
  /// The left and the right one of each term.
  llvm::SmallVector<Slab, 2> slabs;
};

/// A shared buffer, and the `leasingLoop` of the product that had it last. Without one it stays
/// taken.
struct Lease {
  mlir::Type element;
  int64_t elements;
  LoopOp holder;
  /// Set once it has been emitted.
  mlir::Value buffer;
};

/// Takes a buffer that another loop has left, or else adds one.
Lease &lease(llvm::SmallVectorImpl<Lease> &leases, const TileProduct &product, mlir::Type element,
             int64_t elements);

/// What shared memory holds of a factor, after any rounding.
mlir::Type stagedTypeOf(const Factor &factor, const matrix::Instruction &instruction);

/// Whether a bound of the sum follows the row or the column. `dims` has the indices of each axis.
bool isTriangular(StatementOp statement, std::array<llvm::ArrayRef<unsigned>, 3> dims);

/// The sequential loop of the kernel that lies just around `top`, or null.
LoopOp streamLoopOf(LoopOp top);

/// Whether a value in a planned statement changes with any of the indices `dims`.
bool variesWith(StatementOp statement, mlir::Value value, llvm::ArrayRef<unsigned> dims);

/// Whether the array that a factor mainly reads is contiguous along the index `sum`, or at least
/// not along `side`.
bool followsSum(StatementOp statement, mlir::Value factor, unsigned side, unsigned sum);

/// The read of a factor that is computed from just that and from values of the host's, or null.
LoadOp findOnlyRead(StatementOp statement, mlir::Value factor);

/// Whether `node` is or holds a loop with a `gpuopt.product`.
bool holdsProduct(mlir::Operation *node);

} // namespace gpuopt

#endif
