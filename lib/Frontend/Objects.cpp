// Creates objects and takes them apart.

#include "Arithmetic.h"
#include "Memory.h"

#include "clang/AST/RecordLayout.h"

using namespace mlir;

namespace gpuopt::frontend {

static constexpr int64_t maxCopiedScalars = 1024;
static constexpr int64_t maxTableScalars = 1 << 20;

/// An anonymous struct adds nothing to the names of its fields, nor does a library's wrapper of one
/// value, such as `std::complex`.
static std::string stepTo(const clang::FieldDecl *field) {
  if (field->isAnonymousStructOrUnion() ||
      (field->getParent()->isInStdNamespace() &&
       llvm::hasSingleElement(field->getParent()->fields()) &&
       llvm::is_contained({"complex", "array"}, field->getParent()->getName())))
    return "";
  // Those of a closure have no names.
  return "." + (field->getIdentifier() ? field->getNameAsString()
                                       : std::to_string(field->getFieldIndex()));
}

static bool isDestroyedQuietly(const clang::CXXRecordDecl *record) {
  if (!record || record->hasTrivialDestructor())
    return true;
  const clang::CXXDestructorDecl *destructor = record->getDestructor();
  auto isQuiet = [](const auto &part) {
    return isDestroyedQuietly(part.getType()->getBaseElementTypeUnsafe()->getAsCXXRecordDecl());
  };
  return destructor && (destructor->isDefaulted() || destructor->hasTrivialBody()) &&
         llvm::all_of(record->bases(), isQuiet) &&
         llvm::all_of(llvm::make_pointee_range(record->fields()), isQuiet);
}

std::string pathOf(const Place &place) {
  std::string path;
  for (const Level &level : llvm::drop_begin(place.levels))
    path += stepTo(level.field);
  return path;
}

SmallVector<Value *> subscriptsOf(Place &place) {
  SmallVector<Value *> subscripts;
  for (Level &level : place.levels)
    llvm::append_range(subscripts, llvm::make_pointer_range(level.subscripts));
  return subscripts;
}

SmallVector<Value> Memory::extents(QualType type) {
  SmallVector<Value> sizes;
  while (const clang::ArrayType *array = b.ast.getAsArrayType(type)) {
    if (const auto *constant = dyn_cast<clang::ConstantArrayType>(array))
      sizes.push_back(b.index(constant->getSExtSize()));
    else if (const auto *variable = dyn_cast<clang::VariableArrayType>(array))
      sizes.push_back(variableSizes.lookup(variable->getSizeExpr()));
    else
      sizes.push_back(nullptr);
    type = array->getElementType();
  }
  return sizes;
}

SmallVector<Value> Memory::extents(const Place &place, const Level &level) {
  return level.field ? extents(level.field->getType()) : place.object->sizes;
}

Value Memory::elementCount(QualType type) {
  Value count = b.index(1);
  for (Value size : extents(type)) {
    if (!size)
      b.refuse("the size of '" + type.getAsString() + "' is not known; declare every dimension");
    count = b.multiply(count, size);
  }
  return count;
}

SmallVector<const clang::FieldDecl *> Memory::fieldsOf(QualType type) {
  const clang::RecordDecl *record = type->getAsRecordDecl()->getDefinition();
  std::string name = "'" + type.getUnqualifiedType().getAsString() + "'";
  if (!record)
    b.refuse(name + " is not defined; define it before the function");
  if (record->isUnion())
    b.refuse(name + " is a union, which is not supported; use a struct or separate variables");
  const auto *cxx = dyn_cast<clang::CXXRecordDecl>(record);
  if (!isDestroyedQuietly(cxx))
    b.refuse(name + " has a destructor, so it cannot be made or copied on the GPU; declare it " +
             "before the loops, and use it by reference");
  if (cxx && cxx->getNumVBases())
    b.refuse(name + " has virtual bases; use it by reference");
  SmallVector<const clang::FieldDecl *> fields;
  if (cxx)
    for (const clang::CXXBaseSpecifier &inherited : cxx->bases())
      fields.append(fieldsOf(inherited.getType()));
  llvm::append_range(fields, record->fields());
  llvm::StringSet<> names;
  for (const clang::FieldDecl *field : fields)
    if (!field->isAnonymousStructOrUnion() && !names.insert(stepTo(field)).second &&
        !field->isBitField())
      b.refuse(name + " has two fields named '" + field->getName() + "'; rename one");
  for (const clang::FieldDecl *field : record->fields()) {
    if (field->isBitField())
      b.refuse(name + " has bit-fields, which are not supported; use whole integers and masks");
    if (field->getType()->isIncompleteArrayType())
      b.refuse(name + " has a flexible array member; pass the array as a parameter of its own");
  }
  return fields;
}

/// A reference is stored as a pointer.
Place Memory::storageOf(Place place, const clang::FieldDecl *field) {
  if (isChoice(place))
    return mapArms(place, [&](Place arm) { return storageOf(std::move(arm), field); });
  // A local union of numbers of one size is one such number.
  if (place.object->kind == Object::Kind::Local && field->getParent()->isUnion() &&
      isNumber(place.object->element) && place.type->isUnionType()) {
    place.type = field->getType();
    return place;
  }
  // Behind a pointer, the other fields are just bytes to step over.
  if (place.object->kind != Object::Kind::Pointee || field->isBitField())
    fieldsOf(b.ast.getCanonicalTagType(field->getParent()));
  place.levels.emplace_back().field = field;
  place.type =
      place.type.isVolatileQualified() ? field->getType().withVolatile() : field->getType();
  if (place.type->isReferenceType())
    place.type = b.ast.getPointerType(place.type.getNonReferenceType());
  return place;
}

Place Memory::field(Place place, const clang::FieldDecl *field) {
  place = storageOf(std::move(place), field);
  return field->getType()->isReferenceType() ? load(place)[0].pointer : place;
}

Place Memory::base(Place derived, QualType type, int64_t bytes) {
  if (isChoice(derived))
    return mapArms(derived, [&](Place arm) { return base(std::move(arm), type, bytes); });
  if (derived.object)
    derived.levels.back().baseOffset += bytes;
  derived.type = type;
  return derived;
}

int64_t Memory::scalarCount(QualType type) {
  if (const clang::ConstantArrayType *array = b.ast.getAsConstantArrayType(type))
    return array->getSExtSize() * scalarCount(array->getElementType());
  if (!type->isRecordType())
    return 1;
  int64_t count = 0;
  for (const clang::FieldDecl *field : fieldsOf(type))
    count += scalarCount(field->getType());
  return count;
}

void Memory::checkCopyable(QualType type) {
  if (scalarCount(type) > maxCopiedScalars)
    b.refuse("'" + type.getAsString() + "' has more than " + Twine(maxCopiedScalars) +
             " scalars, too many to copy or initialise whole; use a pointer to it, or a loop");
}

SmallVector<Place> Memory::scalarsOf(const Place &place) {
  checkCopyable(place.type);
  SmallVector<Place> scalars;
  if (const clang::ConstantArrayType *array = b.ast.getAsConstantArrayType(place.type)) {
    for (int64_t position = 0; position < array->getSExtSize(); ++position)
      scalars.append(scalarsOf(advance(firstElement(place), b.index(position))));
  } else if (place.type->isRecordType()) {
    if (const clang::CXXRecordDecl *derived = place.type->getAsCXXRecordDecl())
      for (const clang::CXXBaseSpecifier &inherited : derived->bases())
        scalars.append(
            scalarsOf(base(place, inherited.getType(),
                           b.ast.getASTRecordLayout(derived)
                               .getBaseClassOffset(inherited.getType()->getAsCXXRecordDecl())
                               .getQuantity())));
    for (const clang::FieldDecl *member : place.type->getAsRecordDecl()->getDefinition()->fields())
      scalars.append(scalarsOf(storageOf(place, member)));
  } else {
    scalars.push_back(place);
  }
  return scalars;
}

Place Memory::create(Object::Kind kind, StringRef name, QualType type) {
  Object &object = objects.emplace_back();
  object.kind = kind;
  object.name = name;
  object.element = b.ast.getBaseElementType(type);
  object.sizes = extents(type);
  return {&object, {Level()}, type};
}

void Memory::allocate(Object &object, const std::string &path, QualType type,
                      SmallVector<Value> sizes) {
  sizes.append(extents(type));
  QualType element = b.ast.getBaseElementType(type);
  if (element->isRecordType()) {
    for (const clang::FieldDecl *field : fieldsOf(element))
      allocate(object, path + stepTo(field), field->getType(), sizes);
  } else if (element->isPointerType() || element->isReferenceType()) {
    object.leaves[path].pointer.scope = b.getInsertionBlock();
  } else {
    object.leaves[path].memref = alloca(object.name + path, b.scalarType(element), sizes);
  }
}

Place Memory::local(StringRef name, QualType type) {
  Place place = create(Object::Kind::Local, name, type);
  if (llvm::is_contained(place.object->sizes, nullptr))
    b.refuse("the size of '" + name + "' is not known; declare every dimension");
  allocate(*place.object, "", type, {});
  return place;
}

Place Memory::untyped(StringRef name, Value bytes, bool isCleared) {
  Place place = create(Object::Kind::Local, name, b.ast.CharTy);
  Value first = b.index(0);
  place.object->sizes = {first};
  place.object->allocation = first.getDefiningOp();
  place.object->untypedBytes = bytes;
  place.object->isCleared = isCleared;
  place.levels[0].subscripts = {first};
  return place;
}

void Memory::giveType(Object &object, QualType element, Value count) {
  object.untypedBytes = nullptr;
  object.element = b.ast.getBaseElementType(element);
  object.sizes = {count};
  object.sizes.append(extents(element));
  allocate(object, "", element, {count});
}

Place Memory::fixed(StringRef name, QualType type, const RValue &value) {
  Place place = create(Object::Kind::Fixed, name, type);
  for (auto [part, scalar] : llvm::zip_equal(scalarsOf(place), value))
    place.object->leaves[pathOf(part)].values.push_back(
        scalar.number ? scalar : castPointer(release(scalar.pointer), part.type->getPointeeType()));
  return place;
}

/// A null `init` stands for zeros.
bool Memory::collectConstants(Object &object, const std::string &path, QualType type,
                              const Expr *init) {
  if (init)
    init = isa<clang::ImplicitValueInitExpr>(init) ? nullptr : init->IgnoreParens();
  const auto *list = dyn_cast_if_present<clang::InitListExpr>(init);
  if (list && list->isStringLiteralInit())
    return collectConstants(object, path, type, list->getInit(0));
  auto item = [&](int64_t position) -> const Expr * {
    if (!list)
      return nullptr;
    return position < list->getNumInits() ? list->getInit(position) : list->getArrayFiller();
  };
  const clang::ConstantArrayType *array = b.ast.getAsConstantArrayType(type);
  if (const auto *string = dyn_cast_if_present<clang::StringLiteral>(init); string && array) {
    Type character = b.scalarType(array->getElementType());
    for (uint64_t position = 0; position < array->getZExtSize(); ++position)
      object.leaves[path].constants.push_back(b.getIntegerAttr(
          character, APInt(character.getIntOrFloatBitWidth(),
                           position < string->getLength() ? string->getCodeUnit(position) : 0)));
    return true;
  }
  if (isNumber(type)) {
    Attribute value = init ? fold(b, init) : zeroAttr(b.scalarType(type));
    object.leaves[path].constants.push_back(value);
    return value != nullptr;
  }
  if (init && !list)
    return false;
  if (array)
    return llvm::all_of(llvm::seq(array->getSExtSize()), [&](int64_t position) {
      return collectConstants(object, path, array->getElementType(), item(position));
    });
  const clang::CXXRecordDecl *derived = type->getAsCXXRecordDecl();
  return type->isRecordType() && !(derived && derived->getNumBases()) &&
         llvm::all_of(fieldsOf(type), [&](const clang::FieldDecl *field) {
           return collectConstants(object, path + stepTo(field), field->getType(),
                                   item(field->getFieldIndex()));
         });
}

std::optional<Place> Memory::table(StringRef name, QualType type, const Expr *initializer) {
  if (scalarCount(type) > maxTableScalars)
    b.refuse("the table '" + name + "' has more than " + Twine(maxTableScalars) +
             " entries; pass it as a parameter");
  Place place = create(Object::Kind::Table, name, type);
  if (!collectConstants(*place.object, "", type, initializer))
    return std::nullopt;
  return place;
}

Place Memory::pointee(StringRef name, Value base, QualType type, Value rows) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  Place place = create(Object::Kind::Pointee, name, type->isVoidType() ? b.ast.CharTy : type);
  Object &object = *place.object;
  for (Value &size : object.sizes) {
    size = size ? prologue.hoist(size) : nullptr;
    if (size)
      continue;
    hindsight.regretKernelScalars();
    b.refuse("the inner sizes of '" + name +
             "' must be computed from scalar parameters; pass each size as a parameter");
  }
  object.sizes.insert(object.sizes.begin(), rows);
  object.base = base;
  trustAlignment(object, type);
  object.offset = prologue.hoist(b.index(0));
  place.levels[0].subscripts.push_back(object.offset);
  return place;
}

} // namespace gpuopt::frontend
