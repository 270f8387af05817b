// Pointer arithmetic and casts.

#include "Arithmetic.h"
#include "Memory.h"

#include "gpuopt/Dialect/GPUOptDialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::frontend {

bool pointIntoSameArray(const Place &lhs, const Place &rhs) {
  return lhs.object == rhs.object && lhs.part == rhs.part &&
         llvm::equal(lhs.levels, rhs.levels, [](const Level &x, const Level &y) {
           return x.field == y.field && x.isFlat == y.isFlat && x.baseOffset == y.baseOffset &&
                  x.subscripts.size() == y.subscripts.size();
         });
}

/// Whether the last subscript counts scalars or structs, whatever rows the type has.
bool Memory::countsElements(const Place &place) {
  const Level &level = place.levels.back();
  return level.isFlat || level.subscripts.size() == extents(place, level).size();
}

static bool countsBytes(const Place &place) {
  return place.levels.size() == 1 && !place.object->byteType.isNull();
}

Place Memory::flatten(Place place) {
  checkNoChoice(place);
  Level &level = place.levels.back();
  SmallVector<Value> sizes = extents(place, level);
  if (level.subscripts.empty() && !sizes.empty())
    level.subscripts.push_back(b.index(0));
  if (level.isFlat || sizes.size() < 2)
    return place;
  Value position = level.subscripts[0];
  for (size_t dim = 1; dim < sizes.size(); ++dim) {
    position = b.multiply(position, sizes[dim]);
    if (dim < level.subscripts.size())
      position = b.add(position, level.subscripts[dim]);
  }
  level.subscripts = {position};
  level.isFlat = true;
  return place;
}

Place Memory::linear(const Place &pointer) {
  return pointer.object && !pointer.type->isArrayType() ? flatten(pointer) : pointer;
}

Place Memory::release(Place pointer) {
  if (!pointer.object || pointer.type->isArrayType())
    return pointer;
  Level &level = pointer.levels.back();
  level.mayLeaveRow |= level.subscripts.size() > 1 &&
                       llvm::all_of(llvm::drop_end(level.subscripts),
                                    [](Value subscript) { return constantOf(subscript) == 0; });
  return pointer;
}

Place Memory::firstElement(Place array) {
  if (isChoice(array))
    return mapArms(array, [&](Place arm) { return firstElement(std::move(arm)); });
  if (array.object && !countsElements(array))
    array.levels.back().subscripts.push_back(b.index(0));
  array.type = b.ast.getAsArrayType(array.type)->getElementType();
  return array;
}

Place Memory::advance(Place pointer, Value elements) {
  if (!pointer.object || constantOf(elements) == 0)
    return pointer;
  if (isChoice(pointer) && pointer.part == Place::Part::Whole)
    return mapArms(pointer, [&](Place arm) {
      arm.levels.back().mayLeaveRow |= pointer.levels.back().mayLeaveRow;
      return advance(std::move(arm), elements);
    });
  if (pointer.levels.back().subscripts.empty() || pointer.part != Place::Part::Whole) {
    int64_t alignment = pointer.object->alignment;
    pointer = reinterpret(pointer, pointer.type);
    pointer.object->alignment = std::min(pointer.object->alignment, alignment);
  }
  if (pointer.levels.back().mayLeaveRow)
    pointer = flatten(pointer);
  if (countsElements(pointer))
    elements = b.multiply(elements, elementCount(pointer.type));
  if (countsBytes(pointer))
    elements = b.multiply(elements, b.index(b.bytes(pointer.object->element)));
  Value &last = pointer.levels.back().subscripts.back();
  last = b.add(last, elements);
  return pointer;
}

Place Memory::view(const Object &of, Value offset, QualType element, ArrayRef<Value> rowSizes,
                   QualType byteType) {
  auto found = llvm::find_if(objects, [&](const Object &other) {
    return other.base == of.base && other.offset == offset && other.byteType == byteType &&
           b.ast.hasSameUnqualifiedType(other.element, element) &&
           ArrayRef(other.sizes).drop_front() == rowSizes;
  });
  Object *object = found == objects.end() ? nullptr : &*found;
  if (!object) {
    object = pointee(of.name, of.base, element, nullptr).object;
    object->offset = offset;
    object->byteType = byteType;
    object->sizes.append(rowSizes.begin(), rowSizes.end());
  }
  Place place{object, {Level()}, element};
  place.levels[0].subscripts.push_back(b.index(0));
  return place;
}

/// Sees the bytes behind `pointer` as an array of `pointee`.
Place Memory::reinterpret(const Place &pointer, QualType pointee) {
  checkNoChoice(pointer);
  const Object &object = *pointer.object;
  if (object.kind != Object::Kind::Pointee)
    b.refuse("'" + object.name + "' is not an array of '" +
             pointee.getUnqualifiedType().getAsString() +
             "', and only a pointer parameter can be seen as one; access it by its own type");
  if (object.table)
    return reinterpretRow(pointer, pointee);
  QualType element = b.ast.getBaseElementType(pointee);
  int64_t elementBytes = b.bytes(element);
  // `offset` is in bytes and invariant. The rest of the address is subscripts times strides.
  Value offset = object.offset;
  int64_t offsetFactor = object.offsetFactor;
  auto addToOffset = [&](Value count, int64_t bytes) {
    offset = b.add(offset, b.multiply(count, b.index(bytes)));
    offsetFactor = std::gcd(offsetFactor, constantOf(count).value_or(1) % maxAlignment * bytes);
  };
  SmallVector<std::pair<Value, int64_t>> terms;
  // Elements at a finer step than their size could overlap one another, which no array allows.
  bool isBytewise = false;
  if (pointer.part == Place::Part::Imaginary)
    addToOffset(b.index(1), b.bytes(pointer.type));
  for (size_t depth = 0; depth < pointer.levels.size(); ++depth) {
    Place outer = pointer;
    outer.levels.truncate(depth + 1);
    Level level = flatten(outer).levels.back();
    if (level.field || level.baseOffset)
      addToOffset(b.index(1), offsetOf(level));
    if (level.subscripts.empty())
      continue;
    int64_t stride =
        b.bytes(level.field ? b.ast.getBaseElementType(level.field->getType()) : object.element);
    if (countsBytes(outer))
      stride = 1;
    bool divides = elementBytes && stride % elementBytes == 0;
    if (prologue.hoist(level.subscripts[0]) && (!divides || pointee->isArrayType())) {
      addToOffset(level.subscripts[0], stride);
    } else if (Value count = stride == 1 && !divides
                                 ? wholeElements(level.subscripts[0], element, object)
                                 : nullptr) {
      terms.emplace_back(count, elementBytes);
    } else {
      terms.emplace_back(level.subscripts[0], stride);
      isBytewise |= !divides;
    }
  }
  Value position = b.index(0);
  for (auto [subscript, stride] : terms)
    position = b.add(position,
                     b.multiply(subscript, b.index(isBytewise ? stride : stride / elementBytes)));
  SmallVector<Value> rowSizes = llvm::map_to_vector(
      extents(pointee), [&](Value size) { return size ? prologue.hoist(size) : nullptr; });
  if (constantOf(position) != 0 || llvm::is_contained(rowSizes, nullptr))
    rowSizes.clear();
  QualType byteType;
  if (isBytewise && object.element->isCharType())
    byteType = object.element.getCanonicalType().getUnqualifiedType();
  else if (isBytewise)
    byteType = object.byteType.isNull() ? b.ast.UnsignedCharTy : object.byteType;
  Place place = view(object, prologue.hoist(offset), element, rowSizes, byteType);
  place.object->offsetFactor = offsetFactor;
  trustAlignment(*place.object, pointee);
  place.levels[0].subscripts[0] = position;
  place.type = pointee;
  return place;
}

Place Memory::castPointer(Place pointer, QualType pointee) {
  // A `void *` remembers what it points to.
  if (pointee->isVoidType() || !pointer.object)
    return pointer.object ? pointer : Place{nullptr, {}, pointee};
  if (isChoice(pointer))
    return mapArms(pointer, [&](Place arm) { return castPointer(std::move(arm), pointee); });
  // The bits of a local number are converted where they are loaded and stored.
  auto isPlainNumber = [](QualType type) { return isNumber(type) && !type->isComplexType(); };
  bool isVariable = pointer.object->kind == Object::Kind::Local ||
                    (pointer.object->kind == Object::Kind::Fixed && subscriptsOf(pointer).empty());
  if (isVariable && !pointer.object->allocation && pointer.part == Place::Part::Whole &&
      isPlainNumber(pointer.type) && isPlainNumber(pointee) &&
      b.bytes(pointer.type) == b.bytes(pointee)) {
    pointer.type = pointee;
    return pointer;
  }
  if (!b.ast.hasSameUnqualifiedType(b.ast.getBaseElementType(pointer.type),
                                    b.ast.getBaseElementType(pointee)))
    return reinterpret(pointer, pointee);
  trustAlignment(*pointer.object, pointee);

  const Level &level = pointer.levels.back();
  SmallVector<Value> sizes = extents(pointer, level);
  ArrayRef<Value> rowSizes =
      ArrayRef(sizes).drop_front(level.isFlat ? sizes.size() : level.subscripts.size());
  bool sameRows = llvm::equal(rowSizes, extents(pointee), [&](Value have, Value want) {
    return !want || have == want ||
           (have && prologue.hoist(have) && prologue.hoist(have) == prologue.hoist(want));
  });
  if (!sameRows) {
    if (sizes.empty() || (pointee->isArrayType() && pointer.object->kind == Object::Kind::Pointee))
      return reinterpret(pointer, pointee);
    pointer = flatten(pointer);
  }
  pointer.type = pointee;
  return pointer;
}

Value Memory::distance(Place lhs, Place rhs) {
  checkNoChoice(lhs);
  if (lhs.object && !lhs.type->isArrayType())
    if (Value apart = distanceOnEntry(lhs, rhs, b.bytes(lhs.type)))
      return apart;
  if (lhs.object && rhs.object && (!pointIntoSameArray(lhs, rhs) || countsElements(lhs))) {
    lhs = flatten(lhs);
    rhs = flatten(rhs);
  }
  auto sameSubscripts = [](const Level &x, const Level &y) { return x.subscripts == y.subscripts; };
  auto sameRows = [&](Value x, Value y) { return invariants.areEqual(x, y); };
  if (!lhs.object || !pointIntoSameArray(lhs, rhs) || !llvm::equal(lhs.rows, rhs.rows, sameRows) ||
      !llvm::equal(llvm::drop_end(lhs.levels), llvm::drop_end(rhs.levels), sameSubscripts))
    b.refuse("pointers can be compared or subtracted only within one array; use indices");
  if (!countsElements(lhs) && lhs.levels.back().subscripts.size() > 1) {
    lhs = flatten(lhs);
    rhs = flatten(rhs);
  }
  if (lhs.levels.back().subscripts.empty())
    return b.index(0);
  Value difference =
      b.subtract(lhs.levels.back().subscripts.back(), rhs.levels.back().subscripts.back());
  if (countsBytes(lhs))
    difference = arith::DivSIOp::create(b, difference, b.index(b.bytes(lhs.object->element)));
  if (!countsElements(lhs) || !lhs.type->isArrayType())
    return difference;
  return arith::DivSIOp::create(b, difference, elementCount(lhs.type));
}

Value Memory::order(const Place &lhs, const Place &rhs) {
  Value bytes = distanceOnEntry(lhs, rhs, 1);
  return bytes ? bytes : distance(lhs, rhs);
}

Value Memory::isNonNull(const Place &pointer) {
  if (isChoice(pointer))
    return choose(
               pointer.object->test, [&] { return RValue{isNonNull(pointer.object->arms[0])}; },
               [&] { return RValue{isNonNull(pointer.object->arms[1])}; })[0]
        .number;
  if (!pointer.object || pointer.object->kind != Object::Kind::Pointee)
    return b.integer(b.getI1Type(), pointer.object != nullptr);
  if (pointer.object->table)
    return isNonZero(b, addressOfRow(pointer));
  if (prologue.isOnEntry(pointer.object->base))
    return isNonZero(b, addressOnEntry(pointer.object->base));
  StringRef source = prologue.sourceOf(pointer.object->base);
  return isNonZero(b, prologue.scalarArgument(("(" + source + " != 0)").str(), b.getI32Type()));
}

} // namespace gpuopt::frontend
