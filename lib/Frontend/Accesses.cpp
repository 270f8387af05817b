// Loads and stores, and the memrefs that they go through.

#include "Arithmetic.h"
#include "Memory.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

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

Value Memory::arrayOf(const Place &place) {
  Object &object = *place.object;
  std::string key = pathOf(place);
  for (const Level &level : place.levels)
    key += level.isFlat ? '*' : '-';
  Value &array = object.leaves[key].memref;
  if (array)
    return array;

  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  Type type = b.scalarType(place.type);
  SmallVector<Value> sizes, strides;
  int64_t fieldOffset = 0;
  for (const Level &level : place.levels) {
    if (level.field)
      fieldOffset += static_cast<int64_t>(b.ast.getFieldOffset(level.field) / 8);
    int64_t elementBytes =
        b.bytes(level.field ? b.ast.getBaseElementType(level.field->getType()) : object.element);
    SmallVector<Value> levelSizes = extents(place, level);
    while (level.isFlat && levelSizes.size() > 1) {
      Value last = levelSizes.pop_back_val();
      if (levelSizes.back())
        levelSizes.back() = b.multiply(levelSizes.back(), last);
    }
    SmallVector<Value> levelStrides(levelSizes.size(), b.index(elementBytes));
    for (size_t dim = levelSizes.size(); dim > 1; --dim)
      levelStrides[dim - 2] = b.multiply(levelStrides[dim - 1], levelSizes[dim - 1]);
    sizes.append(levelSizes);
    strides.append(levelStrides);
  }
  bool bounded = sizes[0] != nullptr;
  if (!bounded)
    sizes[0] = b.index(0);
  IntegerAttr fieldNumber;
  if (place.levels.size() > 1 &&
      numberedViews.try_emplace(object.base, &object).first->second == &object)
    fieldNumber = b.getI64IntegerAttr(fieldOffset);
  SmallVector<int64_t> shape(sizes.size(), ShapedType::kDynamic);
  Value offset = b.add(object.offset, b.index(fieldOffset));
  array = ArrayOp::create(b, MemRefType::get(shape, type),
                          b.getStringAttr(object.name + pathOf(place)), object.base, offset, sizes,
                          strides, bounded ? b.getUnitAttr() : nullptr, fieldNumber,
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
    if (known < leaf.values.size())
      return leaf.values[known];
  }
  if (place.type->isPointerType())
    return loadPointer(place);
  if (!object.byteType.isNull())
    return loadBytes(place);
  auto [memref, subscripts] = access(place);
  return memref::LoadOp::create(b, memref, subscripts).getResult();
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
  memref::StoreOp::create(b, value.number, memref, subscripts);
}

static void checkAccessible(Emitter &b, const Place &place) {
  if (!place.object)
    b.refuse("this goes through a null pointer; point it at an array first");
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
