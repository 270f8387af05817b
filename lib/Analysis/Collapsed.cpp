#include "gpuopt/Analysis/Collapsed.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace gpuopt {

ArrayOp stridedArrayOf(Value array) {
  if (auto view = array.getDefiningOp<memref::CollapseShapeOp>())
    array = view.getSrc();
  return array.getDefiningOp<ArrayOp>();
}

SmallVector<SmallVector<int64_t, 2>> dimensionGroupsOf(Value array) {
  if (auto view = array.getDefiningOp<memref::CollapseShapeOp>())
    return view.getReassociationIndices();
  SmallVector<SmallVector<int64_t, 2>> groups;
  for (int64_t dim : llvm::seq(cast<MemRefType>(array.getType()).getRank()))
    groups.push_back({dim});
  return groups;
}

SmallVector<Value> emitDigits(OpBuilder &builder, Location loc, Value number, ValueRange sizes) {
  SmallVector<Value> digits(sizes.size());
  for (size_t at = sizes.size() - 1; at > 0; --at) {
    digits[at] = builder.createOrFold<arith::RemUIOp>(loc, number, sizes[at]);
    number = builder.createOrFold<arith::DivUIOp>(loc, number, sizes[at]);
  }
  digits.front() = number;
  return digits;
}

Value expandView(OpBuilder &builder, Location loc, Value array,
                 SmallVectorImpl<Value> &subscripts) {
  ArrayOp strided = stridedArrayOf(array);
  if (!strided || strided.getResult() == array)
    return array;
  SmallVector<Value> expanded;
  for (auto [subscript, group] : llvm::zip_equal(subscripts, dimensionGroupsOf(array)))
    expanded.append(
        emitDigits(builder, loc, subscript, strided.getSizes().slice(group.front(), group.size())));
  subscripts.assign(expanded);
  return strided;
}

} // namespace gpuopt
