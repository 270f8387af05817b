// Tables of pointers that all move together, as in `for (k = 0; k < n; k++) sum += *rows[k]++`.
// The kernels keep the pointers as they were on entry, and one distance for all. A last loop adds
// that to the pointers in memory, as to any numbers.

#include "Arithmetic.h"
#include "Memory.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace gpuopt::frontend {

/// The loop that counts `subscript` up from 0, or null.
static scf::ForOp counterOf(Value subscript) {
  while (isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp>(
      subscript.getDefiningOp()))
    subscript = subscript.getDefiningOp()->getOperand(0);
  scf::ForOp loop = scf::getForInductionVarOwner(subscript);
  return loop && constantOf(loop.getLowerBound()) == 0 && constantOf(loop.getStep()) == 1 ? loop
                                                                                          : nullptr;
}

/// The loop whose counter alone chooses the pointer at `place`, in a plain table, or null.
static scf::ForOp sweepOf(const Place &place) {
  const Object &table = *place.object;
  bool isPlain = table.kind == Object::Kind::Pointee && !table.table && table.sizes.size() == 1 &&
                 table.byteType.isNull() && place.levels.size() == 1 &&
                 place.levels[0].subscripts.size() == 1 &&
                 !place.type->getPointeeType()->isArrayType();
  return isPlain ? counterOf(place.levels[0].subscripts[0]) : nullptr;
}

Place Memory::movedRow(const Place &place, Place row) {
  Value base = place.object->base;
  if (!hindsight.moved.contains(prologue.sourceOf(base)))
    return row;
  scf::ForOp sweep = sweepOf(place);
  Value count = sweep ? prologue.hoist(sweep.getUpperBound()) : nullptr;
  if (!count || !row.object->table)
    refuseStoredPointer(place.object->name);
  OpBuilder::InsertionGuard guard(b);
  Cursors &all = cursors[base];
  if (!all.count) {
    b.setInsertionPointAfter(prologue.end());
    all.cells = place;
    all.name = row.object->table->name;
    all.elementBytes = b.bytes(row.type);
    all.count = count;
    all.distance = alloca("moved", b.getI64Type());
    memref::StoreOp::create(b, b.integer(b.getI64Type(), 0), all.distance);
  }
  // In the midst of one sweep, the pointers are at different distances.
  auto isNested = [&](Operation *other) {
    return other->isProperAncestor(sweep) || sweep->isProperAncestor(other);
  };
  if (all.cells.object != place.object || all.count != count ||
      llvm::any_of(all.sweeps.keys(), isNested))
    refuseStoredPointer(place.object->name);
  Value &distance = all.sweeps[sweep];
  if (!distance) {
    b.setInsertionPoint(sweep);
    distance = toIndex(b, {memref::LoadOp::create(b, all.distance), b.ast.LongTy});
  }
  row.levels[0].subscripts[0] = distance;
  return row;
}

bool Memory::moveRow(const Place &place, const Place &target) {
  scf::ForOp sweep = sweepOf(place);
  if (!sweep || b.getInsertionBlock() != sweep.getBody() || !target.object ||
      !target.object->table || target.object->table->source.object != place.object ||
      target.levels.size() != 1 || target.rows.size() != 1 || counterOf(target.rows[0]) != sweep)
    return false;
  if (hindsight.moved.insert(prologue.sourceOf(place.object->base)).second)
    throw LowerAgain();
  Cursors &all = cursors[place.object->base];
  auto sum = target.levels[0].subscripts[0].getDefiningOp<arith::AddIOp>();
  Value step = sum ? prologue.hoist(sum.getRhs()) : nullptr;
  if (!step || sum.getLhs() != all.sweeps.lookup(sweep) || target.object->table->name != all.name ||
      b.bytes(target.type) != all.elementBytes)
    return false;
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(sweep);
  Value &distance = all.sweeps[sweep];
  distance = b.add(distance, step);
  memref::StoreOp::create(b, arith::IndexCastOp::create(b, b.getI64Type(), distance), all.distance);
  return true;
}

void Memory::storeMovedRows() {
  for (auto &[base, all] : cursors) {
    // Any other read of the table would find the old pointers.
    auto isOtherRead = [&](const auto &read) {
      return read.second.base == base && read.first != all.name;
    };
    if (!base.use_empty() || llvm::any_of(entryReads, isOtherRead))
      refuseStoredPointer(all.cells.object->name);
    OpBuilder::InsertionGuard guard(b);
    At restored(b, clang::SourceLocation());
    b.setLoc(all.distance.getLoc());
    auto loop = scf::ForOp::create(b, b.index(0), all.count, b.index(1));
    loop->setAttr(attr::name, b.getStringAttr("pointer"));
    b.setInsertionPointToStart(loop.getBody());
    Value distance = memref::LoadOp::create(b, all.distance);
    b.setInsertionPointToStart(scf::IfOp::create(b, isNonZero(b, distance)).thenBlock());
    SourceOp::create(b, all.cells.object->name + "[pointer] += moved");
    Place cell = all.cells;
    cell.levels[0].subscripts[0] = loop.getInductionVar();
    cell.type = b.ast.LongTy;
    Value bytes = arith::MulIOp::create(b, distance, b.integer(b.getI64Type(), all.elementBytes));
    storeScalar(cell, arith::AddIOp::create(b, loadScalar(cell).number, bytes).getResult());
  }
}

} // namespace gpuopt::frontend
