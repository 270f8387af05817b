// Finds the linear interpolations that a texture's filter can do.
#ifndef GPUOPT_KERNEL_TEXTURE_INTERPOLATION_H
#define GPUOPT_KERNEL_TEXTURE_INTERPOLATION_H

#include "Analysis/LinearForm.h"

namespace gpuopt::kernel {

/// `(1 - weight) * row[column] + weight * row[column + 1]`, with the weight in [0, 1].
struct Interpolation {
  /// Returns nothing unless `op` yields one, of a float array that asks for the filter.
  static std::optional<Interpolation> match(mlir::Operation *op);

  /// Builds `column + weight + 0.5` as an `f32`.
  mlir::Value emitCoordinate(mlir::ImplicitLocOpBuilder &builder) const;

  mlir::Operation *op;
  /// Reads `row[column]`.
  mlir::memref::LoadOp load;
  mlir::Value weight;
  LinearForm column;
  /// Set if guards give 0 for the elements outside `[0, width)`. It has only host values.
  std::optional<LinearForm> width;
  /// Set if a flat array's guarded subscript is `row * rowLength + column`, with a host's length.
  mlir::Value row, rowLength;
};

/// Whether the elements of an array are floats that lie side by side, and ask for the filter.
bool canFilter(ArrayOp array);

/// Moves the subscripts of such arrays' loads out of their guards, where they can be compared.
void exposeSubscripts(mlir::Operation *function);

} // namespace gpuopt::kernel

#endif
