// Whether an op, or one nested in it, is of some kind.

#ifndef GPUOPT_SUPPORT_WALKS_H
#define GPUOPT_SUPPORT_WALKS_H

#include "mlir/IR/Operation.h"

namespace gpuopt {

/// Whether `test` holds for an op of the type that it takes.
template <typename Test>
bool anyOpOf(mlir::Operation *root, Test test) {
  using Op = llvm::function_traits<Test>::template arg_t<0>;
  return root->walk([&](Op op) { return mlir::WalkResult(llvm::failure(test(op))); })
      .wasInterrupted();
}

template <typename... Ops>
bool containsOp(mlir::Operation *root) {
  return anyOpOf(root, [](mlir::Operation *op) { return llvm::isa<Ops...>(op); });
}

} // namespace gpuopt

#endif
