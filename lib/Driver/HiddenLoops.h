// A loop that the nest cannot describe is *hidden* in a statement, and runs in one thread.

#ifndef GPUOPT_DRIVER_HIDDENLOOPS_H
#define GPUOPT_DRIVER_HIDDENLOOPS_H

#include "mlir/IR/Operation.h"

namespace gpuopt {

template <typename... Ops>
llvm::SmallVector<mlir::Operation *> outermost(mlir::Operation *root) {
  llvm::SmallVector<mlir::Operation *> found;
  root->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
    if (op == root || !llvm::isa<Ops...>(op))
      return mlir::WalkResult::advance();
    found.push_back(op);
    return mlir::WalkResult::skip();
  });
  return found;
}

llvm::SmallVector<mlir::Operation *> hiddenLoopsIn(mlir::Operation *root);
/// Says why a loop is part of a statement, in a clause that begins with `subject`.
std::string explainHidden(mlir::Operation *loop, const llvm::Twine &subject);

} // namespace gpuopt

#endif
