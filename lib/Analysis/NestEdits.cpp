#include "gpuopt/Analysis/NestEdits.h"

#include "mlir/IR/Iterators.h"

using namespace mlir;

namespace gpuopt {

void addBody(OpBuilder &builder, Operation *op, unsigned count) {
  builder.createBlock(&op->getRegion(0), {}, SmallVector<Type>(count, builder.getIndexType()),
                      SmallVector<Location>(count, op->getLoc()));
}

LoadOp addLoad(OpBuilder &builder, Location loc, Value array, const isl::pw_multi_aff &subscripts) {
  return LoadOp::create(builder, loc, elementTypeOf(array), array, poly::print(subscripts),
                        ValueRange(), ArrayRef<int64_t>(), false, nullptr);
}

StoreOp addStore(OpBuilder &builder, Location loc, Value value, Value array,
                 const isl::pw_multi_aff &subscripts) {
  return StoreOp::create(builder, loc, value, array, poly::print(subscripts), ValueRange(),
                         ArrayRef<int64_t>(), false, nullptr, false);
}

TemporaryOp addTemporary(NestOp nest, Location loc, const Twine &name, unsigned rank, Type element,
                         ValueRange sizes) {
  OpBuilder prologue(nest);
  auto type = MemRefType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic), element);
  return TemporaryOp::create(prologue, loc, type, name.str(), sizes);
}

poly::ExprEmitter parameterEmitter(OpBuilder &builder, Location loc, NestOp nest,
                                   std::optional<isl::set> known) {
  return {builder, loc, known ? *known : contextOf(nest),
          [nest](StringRef name) { return parameterValue(nest, name); }};
}

void eraseDeadOps(StatementOp statement) {
  statement->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (op != statement && isOpTriviallyDead(op))
      op->erase();
  });
}

void eraseEmptyLoops(Operation *node) {
  node->walk([](LoopOp loop) {
    if (loop.getBody()->empty())
      loop.erase();
  });
}

} // namespace gpuopt
