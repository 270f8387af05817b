// What the function reads from memory and cannot change becomes an argument, which the stub loads
// on entry: sizes by address, fields behind pointers, and the pointers themselves. That no store
// through the same argument reaches them is proved here. The stub tests the other arguments.

#include "Arithmetic.h"
#include "Influences.h"
#include "Memory.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace gpuopt::frontend {

/// Each is an argument of the kernels, which have room for few. Beyond these they load their own.
static constexpr size_t maxEntryIntegers = 192, maxEntryReals = 64;

static bool isReserved(StringRef name) {
  return name.starts_with("__") || (name.size() > 1 && name[0] == '_' && llvm::isUpper(name[1]));
}

/// The C for a place, given that for each subscript. The wrappers of a library's class are left
/// out, so that a vector's elements go by its name.
std::string Memory::spell(const Place &place, ArrayRef<std::string> subscripts) {
  std::string text = place.object->table ? place.object->table->name : place.object->name;
  StringRef joint = ".";
  for (const Level &level : place.levels) {
    StringRef name = level.field ? level.field->getName() : "";
    if (!name.empty() && (!isReserved(name) || offsetOf(level) != 0)) {
      text = (text == "this" ? "" : text + joint.str()) + name.str();
      joint = ".";
    }
    if (!level.field && level.subscripts.size() == 1 && subscripts.front() == "0" &&
        place.levels.size() > 1) {
      joint = prologue.sourceOf(place.object->base).starts_with('&') ? "." : "->";
      subscripts = subscripts.drop_front();
      continue;
    }
    for (size_t count = level.subscripts.size(); count > 0; --count)
      text += "[" + subscripts.consume_front() + "]";
  }
  return text;
}

std::optional<Memory::Address> Memory::invariantAddress(const Place &place) {
  SmallVector<AffineExpr> subscripts;
  SmallVector<std::string> texts;
  for (const Level &level : place.levels) {
    for (Value subscript : level.subscripts) {
      std::optional<Invariant> known = invariants.find(subscript);
      if (!known)
        return std::nullopt;
      subscripts.push_back(known->formula);
      texts.push_back(known->text);
    }
  }
  Layout layout = layoutOf(place);
  std::optional<Invariant> start = invariants.find(place.object->offset);
  if (!start)
    return std::nullopt;
  AffineExpr offset = start->formula + layout.fieldOffset;
  for (auto [subscript, stride] : llvm::zip_equal(subscripts, layout.strides)) {
    std::optional<Invariant> bytes = invariants.find(stride);
    if (!bytes)
      return std::nullopt;
    offset = offset + subscript * bytes->formula;
  }
  return Address{offset, spell(place, texts)};
}

void Memory::noteEntryRead(const Place &place, const Address &address) {
  Reach reach{place.object->base, fieldNumberOf(place)};
  if (auto known = dyn_cast<AffineConstantExpr>(address.offset))
    reach.bytes = {known.getValue(), known.getValue() + b.bytes(place.type)};
  entryReads.emplace_back(address.name, reach);
}

Value Memory::numberOnEntry(const Place &place) {
  size_t most = place.type->isIntegralOrEnumerationType() ? maxEntryIntegers : maxEntryReals;
  if (hindsight.scalars == Hindsight::Scalars::InKernels || place.object->table)
    return nullptr;
  std::optional<Address> address = invariantAddress(place);
  if (!address || hindsight.written.contains(address->name))
    return nullptr;
  Prologue::Entry entry{Evaluation::loaded, place.object->base, address->offset};
  Type type = b.scalarType(place.type);
  if (!prologue.findEntry(entry, type) && prologue.function().front().getNumArguments() >= most)
    return nullptr;
  noteEntryRead(place, *address);
  return prologue.scalarOnEntry(address->name, type, entry);
}

void Memory::checkUnwritten(StringRef pointer) {
  if (hindsight.written.contains(pointer))
    b.refuse("the function may write the pointer '" + pointer +
             "' through a cast; pass what it points to as a parameter");
}

Place Memory::pointerOnEntry(const Place &place) {
  std::optional<Address> address = invariantAddress(place);
  if (!address)
    refusePointersInMemory(place);
  checkUnwritten(address->name);
  noteEntryRead(place, *address);
  QualType type = place.type->getPointeeType();
  Value base = prologue.pointerOnEntry(
      address->name == place.object->name ? address->name + ".data()" : address->name,
      b.bytes(b.ast.getBaseElementType(type)),
      {Evaluation::loaded, place.object->base, address->offset});
  auto [known, isNew] = loadedPointers.try_emplace(base);
  if (isNew)
    known->second = pointee(address->name, base, type, nullptr);
  return castPointer(known->second, type);
}

Value Memory::addressOnEntry(Value base) {
  return prologue.scalarOnEntry(("(long)" + prologue.sourceOf(base)).str(), b.getI64Type(),
                                {Evaluation::computed, nullptr, prologue.symbolFor(base)});
}

/// The position of `pointer` past its argument, in units of `unit` bytes. Null unless it is plain.
Value Memory::positionOf(const Place &pointer, int64_t unit) {
  if (!pointer.object || pointer.object->kind != Object::Kind::Pointee || pointer.object->table ||
      pointer.levels.size() > 1 || pointer.levels[0].baseOffset != 0 ||
      pointer.part != Place::Part::Whole || !pointer.object->byteType.isNull() ||
      constantOf(pointer.object->offset) != 0 || b.bytes(pointer.object->element) % unit != 0)
    return nullptr;
  return b.multiply(flatten(pointer).levels[0].subscripts[0],
                    b.index(b.bytes(pointer.object->element) / unit));
}

Value Memory::distanceOnEntry(const Place &lhs, const Place &rhs, int64_t unit) {
  if (!lhs.object || !rhs.object || lhs.object->base == rhs.object->base || unit <= 0)
    return nullptr;
  Value to = positionOf(lhs, unit), from = positionOf(rhs, unit);
  if (!to || !from)
    return nullptr;
  const std::string &end = lhs.object->name, &begin = rhs.object->name;
  std::string name = "(" + end + " - " + begin + ")";
  if (StringRef rest = end; rest.consume_front(begin) && isReserved(rest.ltrim("->.")))
    name = begin + ".size()";
  if (unit != b.bytes(lhs.object->element))
    name += " in bytes";
  AffineExpr bytes = prologue.symbolFor(lhs.object->base) - prologue.symbolFor(rhs.object->base);
  Value apart = prologue.scalarOnEntry(name, b.getI64Type(),
                                       {Evaluation::computed, nullptr, bytes.floorDiv(unit)});
  return b.add(toIndex(b, {apart, b.ast.LongTy}), b.subtract(to, from));
}

static Memory::Reach reachOf(memref::StoreOp store, ArrayOp array) {
  Memory::Reach reach{array.getBase(), array.getField()};
  std::optional<int64_t> offset = constantOf(array.getOffset());
  for (auto [subscript, stride] : llvm::zip_equal(store.getIndices(), array.getStrides())) {
    std::optional<int64_t> count = constantOf(subscript), bytes = constantOf(stride);
    offset = offset && count && bytes ? llvm::checkedMulAdd(*count, *bytes, *offset) : std::nullopt;
  }
  if (offset)
    reach.bytes = {*offset, *offset + byteSize(array.getType().getElementType())};
  return reach;
}

static bool mayMeet(const Memory::Reach &x, const Memory::Reach &y) {
  return x.base == y.base && (!x.field || !y.field || x.field == y.field) &&
         x.bytes.first < y.bytes.second && y.bytes.first < x.bytes.second;
}

void Memory::finish() {
  if (!invariants.confirm())
    throw LowerAgain();
  size_t known = hindsight.written.size();
  prologue.function().walk([&](memref::StoreOp store) {
    if (auto array = store.getMemRef().getDefiningOp<ArrayOp>())
      for (Reach written = reachOf(store, array); const auto &[name, read] : entryReads)
        if (mayMeet(read, written))
          hindsight.written.insert(name);
  });
  if (hindsight.written.size() != known)
    throw LowerAgain();
  if (!tables.empty())
    checkRowsAreKnown(b, prologue, invariants);
  if (hindsight.scalars == Hindsight::Scalars::OnTrial && !entryReads.empty() &&
      loadedPointers.empty() && !gainsByEntryValues(prologue)) {
    hindsight.scalars = Hindsight::Scalars::InKernels;
    throw LowerAgain();
  }
  storeMovedRows();
}

} // namespace gpuopt::frontend
