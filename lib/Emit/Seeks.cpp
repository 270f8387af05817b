#include "Seeks.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt {

/// A cursor's cells: a row, the positions `[begin, end)` in it, and then the keys.
enum Cell : uint8_t { rowCell, beginCell, endCell, firstKeyCell };

static void store(ImplicitLocOpBuilder &builder, Value cursor, ValueRange values) {
  for (auto [cell, value] : llvm::enumerate(values))
    memref::StoreOp::create(builder, value, cursor,
                            arith::ConstantIndexOp::create(builder, int64_t(cell)).getResult());
}

void emitCursors(OpBuilder &builder, NestOp nest, IRMapping &buffers) {
  for (BoundOp bound : nest.getOps<BoundOp>()) {
    for (SeekOp seek : bound.getOps<SeekOp>()) {
      ImplicitLocOpBuilder inside(seek.getLoc(), builder);
      int64_t cells = firstKeyCell + std::ssize(seek.getKeys());
      Value cursor =
          memref::AllocaOp::create(inside, MemRefType::get(cells, inside.getIndexType()));
      // Every position lies before this, so the first search starts afresh.
      Value beyond = arith::ConstantIndexOp::create(inside, INT64_MAX);
      store(inside, cursor, SmallVector<Value>(cells, beyond));
      buffers.map(seek.getBody()->getArgument(0), cursor);
    }
  }
}

/// The cursor's row and positions, or those of an empty row before the first if it is of no use.
static SmallVector<Value> resume(ImplicitLocOpBuilder &builder, Value cursor, Value position,
                                 Value first, ValueRange keys) {
  using enum arith::CmpIPredicate;
  auto load = [&](int64_t cell) -> Value {
    return memref::LoadOp::create(builder, cursor,
                                  arith::ConstantIndexOp::create(builder, cell).getResult());
  };
  Value isStale = arith::CmpIOp::create(builder, slt, position, load(beginCell));
  for (auto [at, key] : llvm::enumerate(keys))
    isStale = arith::OrIOp::create(
        builder, isStale,
        arith::CmpIOp::create(builder, ne, key, load(firstKeyCell + int64_t(at))));
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value before = arith::SubIOp::create(builder, first, arith::ConstantIndexOp::create(builder, 1));
  SmallVector<Value> start = {before, zero, zero};
  for (auto [cell, value] : llvm::enumerate(start))
    value = arith::SelectOp::create(builder, isStale, value, load(int64_t(cell)));
  return start;
}

Operation *emitSeek(OpBuilder &outer, SeekOp seek, IRMapping &mapping) {
  ImplicitLocOpBuilder builder(seek.getLoc(), outer);
  Value row = seek.getBody()->getArgument(0);
  Value cursor = mapping.lookup(row);
  Value position = mapping.lookupOrDefault(seek.getPosition());
  auto keys =
      llvm::map_to_vector(seek.getKeys(), [&](Value key) { return mapping.lookupOrDefault(key); });
  SmallVector<Value> start =
      resume(builder, cursor, position, mapping.lookupOrDefault(seek.getFirst()), keys);

  auto isFurtherOn = [&](OpBuilder &body, Location loc, ValueRange cells) {
    Value goesOn =
        arith::CmpIOp::create(body, loc, arith::CmpIPredicate::sge, position, cells[endCell]);
    scf::ConditionOp::create(body, loc, goesOn, cells);
  };
  auto takeNextRow = [&](OpBuilder &body, Location loc, ValueRange cells) {
    Value one = arith::ConstantIndexOp::create(body, loc, 1);
    Value next = arith::AddIOp::create(body, loc, cells[rowCell], one);
    mapping.map(row, next);
    for (Operation &op : seek.getBody()->without_terminator())
      body.clone(op, mapping);
    Value length = mapping.lookupOrDefault(seek.getBody()->back().getOperand(0));
    Value end = arith::AddIOp::create(body, loc, cells[endCell], length);
    scf::YieldOp::create(body, loc, ValueRange{next, cells[endCell], end});
  };
  auto search =
      scf::WhileOp::create(builder, ValueRange(start).getTypes(), start, isFurtherOn, takeNextRow);

  SmallVector<Value> found(search.getResults());
  found.append(keys);
  store(builder, cursor, found);
  mapping.map(seek.getRow(), found[rowCell]);
  mapping.map(seek.getOffset(), arith::SubIOp::create(builder, position, found[beginCell]));
  return search;
}

} // namespace gpuopt
