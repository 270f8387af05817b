#ifndef GPUOPT_SUPPORT_WIDTHS_H
#define GPUOPT_SUPPORT_WIDTHS_H

#include "mlir/IR/Value.h"

namespace gpuopt {

/// The bits of a number. An `index` has 64 on every host and target.
inline unsigned widthOf(mlir::Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

inline unsigned widthOf(mlir::Value value) { return widthOf(value.getType()); }

} // namespace gpuopt

#endif
