#include "Masks.h"

using namespace mlir;

namespace gpuopt::skeleton {

Masks::Masks(Code &code, Formulas &formulas, const Stencil &stencil, const StreamTile &tile,
             const StreamThread &thread)
    : code(code), formulas(formulas), stencil(stencil), tile(tile), thread(thread),
      moving{stencil.stepDim()}, start(code.index(0).getDefiningOp()) {
  if (stencil.rank > 1)
    moving.push_back(stencil.firstPoint());
}

Values Masks::pointAt(int64_t step, Value plane, int64_t row, int64_t column) {
  Values point = thread.outer;
  point.push_back(code.add(thread.step, step));
  for (Axis axis : stencil.axes())
    point.push_back(axis == z ? plane : code.add(thread.first[axis], axis == y ? row : column));
  return point;
}

Value Masks::constant(uint64_t bits) {
  unsigned width = tile.width * tile.height > 32 ? 64 : 32;
  return arith::ConstantOp::create(
      code, code.getIntegerAttr(code.getIntegerType(width), APInt(64, bits).trunc(width)));
}

uint64_t Masks::bitsAt(int64_t row, int64_t column, int64_t count) const {
  return llvm::maskTrailingOnes<uint64_t>(count) << ((row * tile.width) + column);
}

Value Masks::collect(function_ref<Value(int64_t, int64_t)> holds) {
  Value mask = constant(0);
  bool isFull = true;
  for (int64_t row : llvm::seq(tile.height)) {
    for (int64_t column : llvm::seq(tile.width)) {
      Value condition = holds(row, column);
      isFull &= !condition;
      mask = either(onlyIf(condition, constant(bitsAt(row, column, 1))), mask);
    }
  }
  return isFull ? nullptr : mask;
}

Value Masks::of(const isl::set &set, int64_t step, Value plane) {
  auto [entry, isNew] = parts.try_emplace(set.get(), set, std::vector<Part>());
  if (isNew) {
    OpBuilder::InsertionGuard guard(code);
    code.setInsertionPoint(start);
    for (const auto &[staying, rest] : formulas.split(set, moving))
      entry->second.second.push_back({collect([&](int64_t row, int64_t column) {
                                        return formulas.holds(
                                            staying, pointAt(0, thread.first[z], row, column));
                                      }),
                                      rest});
  }
  Value any = constant(0);
  for (const Part &part : entry->second.second) {
    auto holds = [&](int64_t row, int64_t column) {
      return formulas.holds(part.moving, pointAt(step, plane, row, column));
    };
    unsigned across = moving.back() + 1;
    any = either(involvesDims(part.moving, across, set.tuple_dim() - across)
                     ? both(collect(holds), part.fixed)
                     : onlyIf(holds(0, 0), part.fixed),
                 any);
  }
  return any;
}

Value Masks::within(const Halo &halo) {
  OpBuilder::InsertionGuard guard(code);
  code.setInsertionPoint(start);
  gpu::KernelDim3 ids = gpu::LaunchOp(thread.launch).getThreadIds();
  auto reaches = [&](Axis axis, int64_t first, int64_t count) {
    Value place =
        code.add(axis == x ? code.mul(ids.x, tile.width) : code.mul(ids.y, tile.height), first);
    int64_t begin = tile.halo.below[axis] - halo.below[axis];
    int64_t end = tile.extent(axis) - tile.halo.above[axis] + halo.above[axis];
    Value isAfter = begin < count ? nullptr : code.less(code.index(begin - count), place);
    return code.both(isAfter,
                     end > tile.extent(axis) - count ? nullptr : code.less(place, code.index(end)));
  };
  return collect([&](int64_t row, int64_t column) {
    Value isRowInside = reaches(y, row, 1);
    return code.both(isRowInside, reaches(x, column - (column % tile.vector), tile.vector));
  });
}

Value Masks::both(Value left, Value right) {
  if (!left || !right)
    return left ? left : right;
  return code.createOrFold<arith::AndIOp>(left, right);
}

Value Masks::either(Value left, Value right) {
  return left && right ? code.createOrFold<arith::OrIOp>(left, right) : nullptr;
}

Value Masks::onlyIf(Value condition, Value mask) {
  if (!condition)
    return mask;
  Value all = mask ? mask : constant(UINT64_MAX);
  return code.choose(condition, all, constant(0));
}

Value Masks::has(Value mask, int64_t row, int64_t column, int64_t count) {
  if (!mask)
    return nullptr;
  Value bits = constant(bitsAt(row, column, count));
  return code.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, both(mask, bits), bits);
}

Value Masks::hasAny(Value mask, int64_t row, int64_t column, int64_t count) {
  if (!mask)
    return nullptr;
  Value some = both(mask, constant(bitsAt(row, column, count)));
  return code.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ne, some, constant(0));
}

} // namespace gpuopt::skeleton
