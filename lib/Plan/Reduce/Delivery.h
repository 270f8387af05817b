// How the tuples of one reduction reach their array.

#ifndef GPUOPT_PLAN_REDUCE_DELIVERY_H
#define GPUOPT_PLAN_REDUCE_DELIVERY_H

#include "Combiner.h"
#include "Replay.h"

namespace gpuopt {

class Delivery {
public:
  Delivery(llvm::ArrayRef<Access> updates, bool isReordered)
      : combiner(updates), nest(updates.front().op->getParentOfType<NestOp>()),
        name(arrayName(updates.front().array)), isReordered(isReordered) {}

  /// The value that follows `old`, in a statement where `element` gives its subscripts.
  mlir::Value next(mlir::OpBuilder &builder, mlir::Location loc, const isl::pw_multi_aff &element,
                   mlir::Value old, const Tuple &tuple);
  /// Replaces `store` by an atomic update of the same element.
  void makeAtomic(StoreOp store, const Tuple &tuple);

  const Combiner combiner;
  std::unique_ptr<Replay> replay;

private:
  /// Without a replay, it is an assumption that the order makes no difference.
  void testOrder(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value old, const Tuple &tuple);

  NestOp nest;
  llvm::StringRef name;
  bool isReordered;
};

/// Lets each iteration update the array by itself.
void updateOneByOne(llvm::ArrayRef<Access> updates, Delivery &delivery, bool isAtomic);

} // namespace gpuopt

#endif
