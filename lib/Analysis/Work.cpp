// Estimates iterations by the boxes around the statements' domains, so that the stub can tell when
// the kernels cost more than the C.

#include "gpuopt/Analysis/Work.h"

#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace gpuopt {

namespace {
struct Box {
  /// The parameters for which it is not empty.
  isl::set exists;
  SmallVector<isl::pw_aff> extents;
  /// The number of statements or loops that have it.
  int64_t count = 1;
};
} // namespace

static std::optional<Box> boxAround(NestOp nest, const isl::set &iterations) {
  isl::set points = isl::manage(isl_set_remove_divs(withoutBounds(nest, iterations).release()));
  isl::set hull = points.unshifted_simple_hull();
  if (isl_set_is_bounded(hull.get()) != isl_bool_true)
    return std::nullopt;
  Box box{points.params().coalesce(), {}};
  for (int dim = 0; !hull.is_empty() && dim < static_cast<int>(hull.tuple_dim()); ++dim)
    box.extents.push_back(isl::manage(isl_set_dim_max(hull.copy(), dim))
                              .sub(isl::manage(isl_set_dim_min(hull.copy(), dim)))
                              .add_constant(1));
  return box;
}

static Value addVolumes(NestOp nest, ArrayRef<Box> boxes) {
  ImplicitLocOpBuilder builder(nest.getLoc(), nest);
  poly::ExprEmitter emitter = parameterEmitter(builder, nest.getLoc(), nest);
  auto real = [&](double value) -> Value {
    return arith::ConstantOp::create(builder, builder.getF64FloatAttr(value));
  };
  // In reals, which do not overflow.
  Value total = real(0);
  for (const Box &box : boxes) {
    Value volume = real(static_cast<double>(box.count));
    for (const isl::pw_aff &extent : box.extents) {
      Value length = arith::MaxSIOp::create(builder, emitter.emit(extent),
                                            arith::ConstantIndexOp::create(builder, 0));
      length = arith::IndexCastOp::create(builder, builder.getI64Type(), length);
      volume = arith::MulFOp::create(builder, volume,
                                     arith::SIToFPOp::create(builder, volume.getType(), length));
    }
    volume = arith::SelectOp::create(builder, emitter.emit(box.exists), volume, real(0));
    total = arith::AddFOp::create(builder, total, volume);
  }
  return total;
}

Value estimateWork(NestOp nest, ArrayRef<StatementOp> statements) {
  SmallVector<Box, 0> boxes;
  llvm::StringMap<size_t> positions;
  for (StatementOp statement : statements) {
    if (containsOp<LoopLikeOpInterface>(statement))
      return nullptr;
    auto [known, isNew] = positions.try_emplace(statement.getDomain(), boxes.size());
    if (!isNew)
      ++boxes[known->second].count;
    else if (std::optional<Box> box = boxAround(nest, domainOf(statement)))
      boxes.push_back(*box);
    else
      return nullptr;
  }
  return addVolumes(nest, boxes);
}

Value estimateStarts(NestOp nest, ArrayRef<LoopOp> loops) {
  SmallVector<Box, 0> boxes;
  for (LoopOp loop : loops) {
    isl::set outer = isl::manage(
        isl_set_project_out(iterationsOf(loop).release(), isl_dim_set, depthOf(loop), 1));
    std::optional<Box> box = boxAround(nest, outer);
    if (!box)
      return nullptr;
    boxes.push_back(*box);
  }
  return addVolumes(nest, boxes);
}

} // namespace gpuopt
