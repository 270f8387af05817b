// Loads and stores, and the memrefs that they go through.

#include "Arithmetic.h"
#include "Memory.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace gpuopt::frontend {

static SmallVector<int64_t> shapeOf(ArrayRef<Value> sizes) {
  return llvm::map_to_vector(
      sizes, [](Value size) { return constantOf(size).value_or(ShapedType::kDynamic); });
}

Value Memory::alloca(StringRef name, Type element, ArrayRef<Value> sizes) {
  SmallVector<int64_t> shape;
  SmallVector<Value> dynamic;
  for (Value size : sizes) {
    int64_t extent = constantOf(size).value_or(-1);
    shape.push_back(extent < 0 ? ShapedType::kDynamic : extent);
    if (extent < 0)
      dynamic.push_back(size);
  }
  auto op = memref::AllocaOp::create(b, MemRefType::get(shape, element), dynamic);
  op->setAttr(attr::name, b.getStringAttr(name));
  return op;
}

int64_t Memory::offsetOf(const Level &level) {
  return level.baseOffset +
         (level.field ? static_cast<int64_t>(b.ast.getFieldOffset(level.field) / 8) : 0);
}

int64_t Memory::fieldOffsetOf(const Place &place) {
  return llvm::sum_of(
      llvm::map_range(place.levels, [&](const Level &level) { return offsetOf(level); }));
}

Memory::Layout Memory::layoutOf(const Place &place) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  Layout layout;
  layout.fieldOffset = fieldOffsetOf(place);
  for (const Level &level : place.levels) {
    int64_t elementBytes = b.bytes(level.field ? b.ast.getBaseElementType(level.field->getType())
                                               : place.object->element);
    SmallVector<Value> sizes = extents(place, level);
    while (level.isFlat && sizes.size() > 1) {
      Value last = sizes.pop_back_val();
      if (sizes.back())
        sizes.back() = b.multiply(sizes.back(), last);
    }
    SmallVector<Value> strides(sizes.size(), b.index(elementBytes));
    for (size_t dim = sizes.size(); dim > 1; --dim)
      strides[dim - 2] = b.multiply(strides[dim - 1], sizes[dim - 1]);
    layout.sizes.append(sizes);
    layout.strides.append(strides);
  }
  return layout;
}

static bool isInUnion(const Level &level) {
  return level.field && level.field->getParent()->isUnion();
}

std::optional<int64_t> Memory::fieldNumberOf(const Place &place) {
  if (place.levels.size() == 1 ||
      numberedViews.try_emplace(place.object->base, place.object).first->second != place.object)
    return std::nullopt;
  // The members of a union overlap, so they share its number.
  Place outer = place;
  outer.levels.truncate(llvm::find_if(place.levels, isInUnion) - place.levels.begin());
  return fieldOffsetOf(outer);
}

/// A flexible array member is an array by itself. Returns how many subscripts lead to its struct.
static size_t subscriptsBeforeTail(Emitter &b, const Place &place) {
  size_t count = 0;
  bool areZero = !place.object->table;
  for (const Level &level : place.levels) {
    if (level.field && level.field->getType()->isIncompleteArrayType()) {
      if (!areZero)
        b.refuse("'" + level.field->getName() + "' is a flexible array member of one of several " +
                 "structs; make it a pointer");
      return count;
    }
    count += level.subscripts.size();
    areZero &= llvm::all_of(level.subscripts, [](Value one) { return constantOf(one) == 0; });
  }
  return 0;
}

Value Memory::arrayOf(const Place &place) {
  Object &object = *place.object;
  // Two base classes may have fields of one name.
  std::string key = pathOf(place) + std::to_string(fieldOffsetOf(place));
  for (const Level &level : place.levels)
    key += level.isFlat ? '*' : '-';
  Value &array = object.leaves[key].memref;
  if (array)
    return array;

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  Type type = b.scalarType(place.type);
  Layout layout = layoutOf(place);
  if (object.table)
    addRowDimensions(*object.table, layout);
  auto &[sizes, strides, fieldOffset] = layout;
  for (SmallVector<Value> *values : {&sizes, &strides})
    values->erase(values->begin(), values->begin() + subscriptsBeforeTail(b, place));
  bool bounded = sizes[0] != nullptr;
  if (!bounded)
    sizes[0] = b.index(0);
  std::optional<int64_t> fieldNumber = fieldNumberOf(place);
  SmallVector<int64_t> shape(sizes.size(), ShapedType::kDynamic);
  Value offset = b.add(object.offset, b.index(fieldOffset));
  array =
      ArrayOp::create(b, MemRefType::get(shape, type), b.getStringAttr(object.name + pathOf(place)),
                      object.base, offset, sizes, strides, bounded ? b.getUnitAttr() : nullptr,
                      fieldNumber ? b.getI64IntegerAttr(*fieldNumber) : nullptr,
                      /*placement=*/nullptr, /*placement_origin=*/nullptr);
  return array;
}

Value Memory::globalOf(const Place &place, ArrayRef<Value> sizes) {
  Leaf &leaf = place.object->leaves[pathOf(place)];
  if (leaf.memref)
    return leaf.memref;
  OpBuilder::InsertionGuard guard(b);
  func::FuncOp function = prologue.function();
  auto type = MemRefType::get(shapeOf(sizes), b.scalarType(place.type));
  auto contents = DenseElementsAttr::get(
      RankedTensorType::get(type.getShape(), type.getElementType()), leaf.constants);
  std::string name = place.object->name + pathOf(place);
  // A helper that is inlined twice declares its table twice.
  for (Operation *other; (other = SymbolTable::lookupSymbolIn(function->getParentOp(), name));) {
    if (auto global = dyn_cast<memref::GlobalOp>(other);
        global && global.getInitialValue() == contents)
      break;
    name += '_';
  }
  if (!SymbolTable::lookupSymbolIn(function->getParentOp(), name)) {
    b.setInsertionPoint(function);
    memref::GlobalOp::create(b, name, b.getStringAttr("private"), type, contents,
                             /*constant=*/true, /*alignment=*/nullptr);
  }
  b.setInsertionPoint(prologue.end());
  leaf.memref = prologue.hoist(memref::GetGlobalOp::create(b, type, name));
  return leaf.memref;
}

Memory::Access Memory::access(const Place &place) {
  Object &object = *place.object;
  SmallVector<Value> subscripts, sizes;
  for (const Level &level : place.levels) {
    SmallVector<Value> levelSizes = extents(place, level);
    SmallVector<Value, 2> own = level.subscripts;
    // Only a pointee can be given a second, flat view.
    if (level.isFlat && object.kind != Object::Kind::Pointee) {
      for (Value size : llvm::reverse(llvm::drop_begin(levelSizes))) {
        own.insert(own.begin() + 1, b.createOrFold<arith::RemSIOp>(own[0], size));
        own[0] = b.createOrFold<arith::DivSIOp>(own[0], size);
      }
    }
    subscripts.append(own);
    sizes.append(levelSizes);
  }
  if (object.kind == Object::Kind::Pointee) {
    Value array = arrayOf(place);
    alignArray(place, array.getDefiningOp());
    if (object.table)
      addRowSubscripts(place, subscripts);
    subscripts.erase(subscripts.begin(), subscripts.begin() + subscriptsBeforeTail(b, place));
    return {array, subscripts};
  }
  if (object.kind == Object::Kind::Table)
    return {globalOf(place, sizes), subscripts};
  Leaf &leaf = object.leaves[pathOf(place)];
  if (object.kind == Object::Kind::Local)
    return {leaf.memref, subscripts};

  // SSA values cannot be indexed, so they are put in an array for this one access.
  Value copy = alloca(object.name + pathOf(place), b.scalarType(place.type), sizes);
  SmallVector<int64_t> shape = shapeOf(sizes);
  for (auto [position, scalar] : llvm::enumerate(leaf.values)) {
    SmallVector<Value> at(shape.size());
    auto rest = static_cast<int64_t>(position);
    for (size_t dim = shape.size(); dim > 0; rest /= shape[--dim])
      at[dim - 1] = b.index(rest % shape[dim - 1]);
    memref::StoreOp::create(b, scalar.number, copy, at);
  }
  return {copy, subscripts};
}

/// A local number may be accessed as another type of its size.
static Value bitsAs(Emitter &b, Type type, Value number) {
  return number.getType() == type ? number : arith::BitcastOp::create(b, type, number);
}

Scalar Memory::loadScalar(const Place &place) {
  Object &object = *place.object;
  if (object.kind == Object::Kind::Fixed || object.kind == Object::Kind::Table) {
    Value position = b.index(0);
    for (const Level &level : place.levels) {
      for (auto [dim, size] : llvm::enumerate(extents(place, level))) {
        position = b.multiply(position, size);
        if (!level.isFlat)
          position = b.add(position, level.subscripts[dim]);
      }
      if (level.isFlat)
        position = b.add(position, level.subscripts[0]);
    }
    Leaf &leaf = object.leaves[pathOf(place)];
    auto known = static_cast<size_t>(constantOf(position).value_or(-1));
    if (known < leaf.constants.size())
      return constant(b, leaf.constants[known]);
    if (known < leaf.values.size() && leaf.values[known].number)
      return bitsAs(b, b.scalarType(place.type), leaf.values[known].number);
    if (known < leaf.values.size())
      return leaf.values[known];
  }
  bool isPointee = object.kind == Object::Kind::Pointee;
  if (place.type->isPointerType())
    return isPointee ? storedPointer(place) : loadPointer(place);
  if (!object.byteType.isNull())
    return loadBytes(place);
  if (Value known = isPointee ? numberOnEntry(place) : nullptr)
    return known;
  auto [memref, subscripts] = access(place);
  return bitsAs(b, b.scalarType(place.type), memref::LoadOp::create(b, memref, subscripts));
}

void Memory::storeScalar(const Place &place, const Scalar &value) {
  if (place.object->kind == Object::Kind::Fixed || place.object->kind == Object::Kind::Table)
    b.refuse("'" + place.object->name +
             "' is written through a cast or a temporary; write to a variable that is not const");
  if (place.type->isPointerType())
    return storePointer(place, value.pointer);
  if (!place.object->byteType.isNull())
    return storeBytes(place, value.number);
  auto [memref, subscripts] = access(place);
  memref::StoreOp::create(b, bitsAs(b, getElementTypeOrSelf(memref), value.number), memref,
                          subscripts);
}

static void checkAccessible(Emitter &b, const Place &place) {
  if (!place.object)
    b.refuse("this goes through a null pointer; point it at an array first");
  // A `void *` to new memory does not learn of the type that a copy of it was cast to.
  if (place.object->untypedBytes ||
      (place.object->allocation && place.levels.size() == 1 && place.type->isCharType() &&
       !place.object->element->isCharType()))
    b.refuse("this uses new memory through a 'void *'; keep it in a pointer to its elements");
  if (Operation *made = place.object->allocation;
      made && !made->getParentRegion()->isAncestor(b.getInsertionBlock()->getParent()))
    b.refuse("'" + place.object->name + "' is used outside the block that allocates it; " +
             "allocate it before the loops");
  if (place.type.isVolatileQualified())
    b.refuse("'" + place.object->name + "' is volatile, so its accesses cannot be reordered; " +
             "remove 'volatile'");
  if (place.type->isArrayType() && !place.type->isConstantArrayType())
    b.refuse("an array of run-time size cannot be copied whole; use a loop");
}

static Place wholeOf(Emitter &b, Place part) {
  part.part = Place::Part::Whole;
  part.type = b.ast.getComplexType(part.type.getUnqualifiedType());
  return part;
}

RValue Memory::load(const Place &place) {
  if (isChoice(place))
    return loadChoice(place);
  checkAccessible(b, place);
  if (place.part == Place::Part::Whole)
    return llvm::map_to_vector<1>(scalarsOf(place),
                                  [&](const Place &scalar) { return loadScalar(scalar); });
  Value whole = loadScalar(wholeOf(b, place)).number;
  if (place.part == Place::Part::Real)
    return {complex::ReOp::create(b, whole).getResult()};
  return {complex::ImOp::create(b, whole).getResult()};
}

void Memory::store(const Place &place, const RValue &value) {
  if (isChoice(place))
    return storeChoice(place, value);
  checkAccessible(b, place);
  if (place.part == Place::Part::Whole) {
    for (auto [target, scalar] : llvm::zip_equal(scalarsOf(place), value))
      storeScalar(target, scalar);
    return;
  }
  Value old = loadScalar(wholeOf(b, place)).number;
  bool isReal = place.part == Place::Part::Real;
  Value re = isReal ? value[0].number : complex::ReOp::create(b, old);
  Value im = isReal ? complex::ImOp::create(b, old) : value[0].number;
  storeScalar(wholeOf(b, place), complex::CreateOp::create(b, old.getType(), re, im).getResult());
}

} // namespace gpuopt::frontend
