// Pointers that lie in memory. One at a fixed address is loaded on entry. The others form tables:
// `a[i][j]`, `cells[i].data[k]`. The stub lays the rows of a table out as one array, so the
// subscripts that choose a pointer become the leading subscripts of what it points to.

#include "Arithmetic.h"
#include "Memory.h"

#include "gpuopt/Dialect/Survey.h"

using namespace mlir;

namespace gpuopt::frontend {

Place Memory::storedPointer(Place place) {
  SmallVector<Value *> subscripts = subscriptsOf(place);
  if (!place.object->byteType.isNull() || subscripts.size() > 32)
    refusePointersInMemory(place);
  uint32_t varying = 0;
  bool isInvariant = place.rows.empty();
  for (auto [position, subscript] : llvm::enumerate(subscripts)) {
    std::optional<Invariant> known = invariants.find(*subscript);
    isInvariant &= known.has_value();
    if (auto number = known ? dyn_cast<AffineConstantExpr>(known->formula) : nullptr)
      *subscript = b.index(number.getValue());
    else
      varying |= 1U << position;
  }
  // `a[0]` is a row of the table if `a[i]` is one, also where that comes later.
  std::string family = (prologue.sourceOf(place.object->base) + pathOf(place)).str();
  for (const Level &level : place.levels)
    family += level.isFlat ? '*' : '-';
  bool isMet = !metFamilies.insert(family).second;
  if (isInvariant && !hindsight.rowSubscripts.contains(family))
    return movedRow(place, pointerOnEntry(place));
  auto [known, isNew] = hindsight.rowSubscripts.try_emplace(family, 0);
  bool isWider = isNew || (varying & ~known->second) != 0;
  known->second |= varying;
  if (isMet && isWider)
    throw LowerAgain();
  return movedRow(place, rowOfTable(place, known->second));
}

/// The subscripts of `place` that are not `varying` are constants.
Place Memory::rowOfTable(Place place, uint32_t varying) {
  Layout layout = layoutOf(place);
  auto formulaOf = [&](Value value) {
    std::optional<Invariant> known = invariants.find(value);
    if (!known)
      refusePointersInMemory(place);
    return known->formula;
  };
  SmallVector<Value, 0> rows = std::exchange(place.rows, {});
  AffineExpr offset = formulaOf(place.object->offset) + layout.fieldOffset;
  SmallVector<std::string> texts;
  for (auto [position, subscript] : llvm::enumerate(subscriptsOf(place))) {
    bool choosesRow = varying >> position & 1;
    offset = offset + (choosesRow ? b.getAffineDimExpr(rows.size()) : formulaOf(*subscript)) *
                          formulaOf(layout.strides[position]);
    texts.push_back(choosesRow ? "" : std::to_string(*constantOf(*subscript)));
    if (choosesRow)
      rows.push_back(*subscript);
    *subscript = choosesRow ? nullptr : prologue.hoist(*subscript);
  }
  if (rows.size() > maxTableRank)
    b.refuse("more than " + Twine(maxTableRank) +
             " subscripts choose this pointer; use one array " + "for some of the dimensions");
  std::string name = spell(place, texts);
  checkUnwritten(name);
  entryReads.emplace_back(name, Reach{place.object->base, fieldNumberOf(place)});
  Prologue::Entry entry{Evaluation::gathered, place.object->base, offset, rows.size()};
  return rowOfTable({entry, name, place}, rows, place.type->getPointeeType());
}

Place Memory::rowOfTable(Table table, ArrayRef<Value> rows, QualType type) {
  table.entry.type = type.getCanonicalType().getUnqualifiedType();
  if (type->isVariablyModifiedType())
    b.refuse("the pointers in '" + table.name + "' lead to arrays of run-time size; make them " +
             "pointers to the elements");
  // The runtime counts along a row in units of this size.
  Value base = prologue.pointerOnEntry(table.name, b.bytes(type), table.entry);
  if (!loadedPointers.contains(base)) {
    StringRef name = table.name;
    while (name.consume_back("[]")) {
    }
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(prologue.end());
    auto measure = [&](Evaluation kind, size_t dim) {
      Value number =
          prologue.scalarOnEntry((name + "." + stringifyEvaluation(kind) + Twine(dim)).str(),
                                 b.getI32Type(), {kind, base, b.getAffineConstantExpr(dim)});
      return toIndex(b, {number, b.ast.IntTy});
    };
    table.firsts.clear();
    table.extents.clear();
    for (size_t dim = 1; dim <= rows.size(); ++dim) {
      table.firsts.push_back(measure(Evaluation::first, dim));
      table.extents.push_back(measure(Evaluation::extent, dim));
    }
    Place first = pointee(name, base, type, table.extents.back());
    first.object->table = &tables.emplace_back(table);
    loadedPointers[base] = first;
  }
  Place row = loadedPointers[base];
  row.rows.assign(rows.begin(), rows.end());
  return castPointer(row, type);
}

Place Memory::reinterpretRow(const Place &row, QualType type) {
  auto isZero = [](Value subscript) { return constantOf(subscript) == 0; };
  if (row.levels.size() > 1 || row.levels[0].baseOffset != 0 || row.part != Place::Part::Whole ||
      !llvm::all_of(row.levels[0].subscripts, isZero))
    b.refuse("a pointer into a row of '" + row.object->name +
             "' is cast, or moved out of a field; cast the row's own pointer, and index that");
  return rowOfTable(*row.object->table, row.rows, type);
}

void Memory::addRowDimensions(const Table &table, Layout &layout) {
  for (size_t dim = table.extents.size(); dim-- > 0;) {
    layout.strides.insert(layout.strides.begin(), b.multiply(layout.strides[0], layout.sizes[0]));
    layout.sizes.insert(layout.sizes.begin(), dim ? table.extents[dim - 1] : nullptr);
  }
}

void Memory::addRowSubscripts(const Place &place, SmallVectorImpl<Value> &subscripts) {
  const Table &table = *place.object->table;
  Value first = table.firsts.back();
  if (place.levels[0].isFlat)
    for (Value size : llvm::drop_begin(place.object->sizes))
      first = b.multiply(first, size);
  subscripts[0] = b.subtract(subscripts[0], first);
  subscripts.insert(subscripts.begin(), place.rows.begin(), place.rows.end());
  for (size_t dim = 1; dim < place.rows.size(); ++dim)
    subscripts[dim] = b.subtract(subscripts[dim], table.firsts[dim - 1]);
}

/// The kernels get the pointers themselves only to test them.
Value Memory::addressOfRow(const Place &row) {
  Place source = row.object->table->source;
  ArrayRef<Value> rest = row.rows;
  if (const Table *holder = source.object->table)
    for (size_t count = holder->extents.size(); count > 0; --count)
      source.rows.push_back(rest.consume_front());
  for (Value *subscript : subscriptsOf(source))
    if (!*subscript)
      *subscript = rest.consume_front();
  source.type = b.ast.LongTy;
  return loadScalar(source).number;
}

} // namespace gpuopt::frontend
