// How much the emitted loops are unrolled, by how often they run.

#ifndef GPUOPT_EMIT_HEAT_H
#define GPUOPT_EMIT_HEAT_H

#include "Scope.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace gpuopt {

/// How often code runs, which decides how much of it is worth making.
enum class Heat : uint8_t {
  /// Full tiles: unrolled as asked.
  hot,
  /// Between the barriers of a partial tile: hardly unrolled, but each thread still asks if its
  /// part is whole.
  warm,
  /// Rolled and guarded.
  cold
};

/// Data may clip most tiles, so where a data-dependent trip count fails `whole`, that is no rare
/// edge.
Heat heatBeyond(const isl::set &whole, const Scope &scope);

/// Gives `emitted` as much of the unrolling and vectorizing of `loop` as its heat repays.
void copyMarks(LoopOp loop, mlir::scf::ForOp emitted, bool isConstant, Heat heat);

/// Whether `loop` is the outermost over so many accumulators of a product that guarded code for
/// each would take most of the time to compile.
bool hasManyAccumulators(LoopOp loop);

/// Leaves only the innermost few iterations of such loops unrolled.
void rollOuterLoops(mlir::Operation *emitted);

} // namespace gpuopt

#endif
