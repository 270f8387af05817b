#ifndef GPUOPT_ANALYSIS_ACCESS_H
#define GPUOPT_ANALYSIS_ACCESS_H

#include "gpuopt/Analysis/Nest.h"

namespace gpuopt {

/// A `gpuopt.load` or a `gpuopt.store`.
struct Access {
  explicit Access(mlir::Operation *op);

  /// The statement or bound that holds it.
  mlir::Operation *owner() const;
  StatementOp statement() const { return mlir::dyn_cast<StatementOp>(owner()); }
  bool isIndirect() const { return !indirectDims.empty(); }
  bool isSum() const { return update && update.isSum(); }
  bool isAtomic() const { return writes && mlir::cast<StoreOp>(op).getAtomic(); }
  /// Whether data decides if it runs or what it touches.
  bool isUncertain() const;

  isl::pw_multi_aff subscripts() const;
  /// The subscripts in `indirectDims`.
  mlir::ValueRange indirect() const;
  /// Relates each iteration to the elements it may touch. Bounds take any value.
  isl::map elements() const;
  /// Points it at other elements. `indirect` operands stay in their dimensions.
  void redirect(mlir::Value newArray, const isl::pw_multi_aff &newSubscripts);

  mlir::Operation *op;
  mlir::Value array;
  llvm::ArrayRef<int64_t> indirectDims;
  /// Null unless it is half of an update.
  UpdateAttr update;
  bool writes;
  bool conditional;
};

/// The accesses under `node`, in the order of the tree.
llvm::SmallVector<Access> accessesIn(mlir::Operation *node);

/// Whether an iterator makes a difference to a bound's values.
bool usesIterator(BoundOp bound, unsigned iterator);

/// What the source calls an array, a temporary, a buffer or a constant table.
llvm::StringRef arrayName(mlir::Value array);
/// Whether `name` stands for `array`: it is its name, or that of the struct it is a field of.
bool isNamed(mlir::Value array, llvm::StringRef name);
/// Whether two different arrays may share elements, in a way that subscripts do not show.
bool mayAlias(mlir::Value first, mlir::Value second);
/// The subscripts that lie inside an array, as far as its sizes are constants or parameters.
isl::set extentOf(NestOp nest, mlir::Value array);

} // namespace gpuopt

#endif
