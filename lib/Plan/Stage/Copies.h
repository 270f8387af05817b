// The loops that visit the cells of a buffer.

#ifndef GPUOPT_PLAN_STAGE_COPIES_H
#define GPUOPT_PLAN_STAGE_COPIES_H

#include "Layout.h"

namespace gpuopt {

/// Adds unrolled loops in which each thread visits `cells` by itself, and a statement on them.
/// Leaves `builder` in that statement.
StatementOp addThreadVisit(mlir::OpBuilder &builder, mlir::Location loc, const Layout &layout,
                           const isl::set &cells, const llvm::Twine &text);

/// Copies `cells` from `array` to `buffer` if `direction` is `read`, and otherwise back. The
/// threads of a block share the work for a shared buffer.
struct Copy {
  const Layout &layout;
  mlir::Value array;
  mlir::Value buffer;
  bool isReversed;
  Direction direction;
  isl::set cells;
  /// Whether nothing else writes the buffer, since an await makes all its writes asynchronous.
  bool isSoleWriter = false;
};
void addCopy(mlir::OpBuilder &builder, mlir::Location loc, const KernelShape &shape,
             const Copy &copy);

/// Whether `statement` is one by which the threads of a block share out a copy. Its two innermost
/// loops are the copy's own.
bool isBlockCopy(StatementOp statement);

} // namespace gpuopt

#endif
