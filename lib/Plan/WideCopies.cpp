#include "WideCopies.h"

#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Dialect/AliasOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace gpuopt {

void forbidInPlace(Value array) {
  ArrayOp view = stridedArrayOf(array);
  if (!view)
    return;
  for (auto same : view->getBlock()->getOps<SameArrayOp>()) {
    if (same.getRead() != view.getBase())
      continue;
    OpBuilder builder(same);
    same.getInPlaceMutable().assign(arith::ConstantIntOp::create(builder, same.getLoc(), 0, 1));
  }
}

void markStaged(Value array) {
  forbidInPlace(array);
  ArrayOp view = stridedArrayOf(array);
  if (auto pointer = view ? dyn_cast<BlockArgument>(view.getBase()) : nullptr)
    view->getParentOfType<func::FuncOp>().setArgAttr(pointer.getArgNumber(), attr::staged,
                                                     UnitAttr::get(array.getContext()));
}

} // namespace gpuopt
