#ifndef GPUOPT_EMIT_LOOPBOUNDS_H
#define GPUOPT_EMIT_LOOPBOUNDS_H

#include "Scope.h"

namespace gpuopt {

/// One end of a loop, inclusive: the loosest over some pieces of the tightest bound in each.
struct Limit {
  mlir::Value emit(mlir::OpBuilder &builder, mlir::Location loc, const Scope &scope) const;
  /// What it says about the index `name`.
  isl::set facts(llvm::StringRef name) const;
  /// Its only bound, if it has just one.
  std::optional<isl::aff> only() const;

  bool isUpper;
  llvm::SmallVector<llvm::SmallVector<isl::aff>> pieces;
};

/// A convex part of a loop's iterations.
struct Stretch {
  /// When it has any.
  isl::set condition;
  llvm::SmallVector<isl::aff> bounds;
};

struct LoopRange {
  static LoopRange ofExtent(int64_t extent);
  /// A range of the index `name` that holds `iterations` wherever `known` does, if that has ends.
  static std::optional<LoopRange> around(const isl::set &iterations, llvm::StringRef name,
                                         const isl::set &known);

  /// Makes sure that the range keeps `constraint`, which is linear in the index, from being
  /// negative.
  void cut(const isl::aff &constraint, llvm::StringRef name, const isl::set &known);

  /// The first index, and the one past the last.
  std::pair<mlir::Value, mlir::Value> emit(mlir::OpBuilder &builder, mlir::Location loc,
                                           const Scope &scope) const;

  bool isConstant() const;
  bool hasOneIteration() const;

  Limit lower;
  Limit upper;
  /// For each end that may lie far from all iterations, as in `i < cap && (i < n || i < m)`, the
  /// stretches that trim it at run time.
  llvm::SmallVector<Stretch, 0> lowerTrim = {}, upperTrim = {};
};

/// The factor of the parameter `name` in `function`, outside any division.
isl::val factorOf(const isl::aff &function, llvm::StringRef name);

} // namespace gpuopt

#endif
