// Parameters, local variables and file-scope variables.

#include "Linkage.h"
#include "Lowering.h"
#include "Regions/Captures.h"

#include "gpuopt/Dialect/GPUOptDialect.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

/// A local array with more elements than this is cleared by a loop.
static constexpr int64_t maxUnrolledElements = 16;

static bool holdsArray(QualType type) {
  const clang::RecordDecl *record = type->getAsRecordDecl();
  return type->isArrayType() ||
         (record && llvm::any_of(record->fields(), [](const clang::FieldDecl *field) {
            return holdsArray(field->getType());
          }));
}

/// The run-time sizes written in a type, outermost first. A typedef has evaluated its own.
static SmallVector<const Expr *> sizesIn(QualType type) {
  SmallVector<const Expr *> sizes;
  while (type->isVariablyModifiedType()) {
    type = type.IgnoreParens();
    if (const auto *adjusted = dyn_cast<clang::AdjustedType>(type)) {
      type = adjusted->getOriginalType();
    } else if (const auto *pointer = dyn_cast<clang::PointerType>(type)) {
      type = pointer->getPointeeType();
    } else if (const auto *array = dyn_cast<clang::ArrayType>(type)) {
      if (const auto *variable = dyn_cast<clang::VariableArrayType>(array))
        sizes.push_back(variable->getSizeExpr());
      type = array->getElementType();
    } else {
      break;
    }
  }
  return sizes;
}

void Lowering::evaluateSizes(QualType type) {
  for (const Expr *size : sizesIn(type))
    memory.setSize(size, toIndex(b, number(size)));
}

/// Null if `size` reads memory.
Value Lowering::invariantSize(const Expr *size) {
  OpBuilder::InsertionGuard guard(b);
  auto scratch = scf::ExecuteRegionOp::create(b, TypeRange());
  b.createBlock(&scratch.getRegion());
  Value result = prologue.hoist(toIndex(b, number(size)), /*mayTrap=*/true);
  scratch.erase();
  return result;
}

/// Arguments for the scalars of the C expression `source`.
RValue Lowering::arguments(const std::string &source, QualType type) {
  memory.checkCopyable(type);
  RValue scalars;
  if (const clang::ConstantArrayType *array = b.ast.getAsConstantArrayType(type)) {
    for (int64_t position = 0; position < array->getSExtSize(); ++position)
      scalars.append(
          arguments(source + "[" + std::to_string(position) + "]", array->getElementType()));
  } else if (type->isRecordType()) {
    for (const clang::FieldDecl *field : memory.fieldsOf(type))
      scalars.append(
          arguments(field->getName().empty() ? source : source + "." + field->getNameAsString(),
                    field->getType()));
  } else if (type->isPointerType()) {
    QualType pointee = type->getPointeeType();
    Value base = prologue.pointerArgument(source, b.bytes(b.ast.getBaseElementType(pointee)));
    scalars.emplace_back(memory.pointee(source, base, pointee, nullptr));
  } else {
    scalars.emplace_back(prologue.scalarArgument(source, b.scalarType(type)));
  }
  return scalars;
}

void Lowering::bindParameters() {
  // Array sizes are those on entry, so every parameter is a plain value until all are known.
  for (const clang::ParmVarDecl *parameter : function->parameters()) {
    At at(b, parameter->getLocation());
    QualType type = parameter->getType(), written = parameter->getOriginalType();
    if (type->isReferenceType())
      b.refuse("a reference parameter cannot be called from C; pass a value or a pointer");
    if (type->isFunctionPointerType())
      b.refuse("a function cannot be a parameter; call a function that this file defines");
    for (const Expr *size : sizesIn(written))
      memory.setSize(size, invariantSize(size));
    std::string name = nameOf(parameter);
    RValue scalars = arguments(name, passedType(parameter));
    if (parameter->isKNRPromoted())
      scalars = {convert(b, {scalars[0].number, passedType(parameter)}, type)};
    if (Value rows = written->isArrayType() ? memory.extents(written)[0] : nullptr)
      scalars[0].pointer.object->sizes[0] = prologue.hoist(rows);
    variables[parameter] = memory.fixed(name, type, scalars);
  }
  for (const clang::ParmVarDecl *parameter : function->parameters()) {
    At at(b, parameter->getLocation());
    if (uses.modifies(parameter))
      bind(parameter, memory.load(variables[parameter]));
  }
}

Place Lowering::fileScopeVariable(const VarDecl *decl) {
  std::string name = decl->getNameAsString();
  const VarDecl *defined = nullptr;
  const Expr *init = decl->getAnyInitializer(defined);
  QualType type = (init ? defined : decl->getMostRecentDecl())->getType();
  if (init && isConstantVariable(defined))
    if (std::optional<Place> table = memory.table(name, type, init))
      return *table;
  checkReachable(b, decl);
  if (llvm::any_of(function->parameters(), [&](const clang::ParmVarDecl *parameter) {
        return parameter->getName() == name;
      }))
    b.refuse("the file-scope variable '" + name + "' has the name of a parameter of '" +
             function->getName() + "'; rename one of them");
  externals.insert(decl->getMostRecentDecl());

  if (const clang::ArrayType *array = b.ast.getAsArrayType(type)) {
    Value base = prologue.pointerArgument(name, b.bytes(b.ast.getBaseElementType(type)));
    Value rows = memory.extents(type)[0];
    Place whole =
        memory.pointee(name, base, array->getElementType(), rows ? prologue.hoist(rows) : nullptr);
    whole.levels[0].subscripts.clear();
    whole.type = type;
    return whole;
  }
  if (!uses.modifies(decl) && !holdsArray(type))
    return memory.fixed(name, type, arguments(name, type));
  if (type->isPointerType())
    b.refuse("the file-scope pointer '" + name + "' is assigned; copy it to a local pointer");
  return memory.pointee(name, prologue.pointerArgument("&" + name, b.bytes(type)), type,
                        prologue.hoist(b.index(1)));
}

Place Lowering::variable(const VarDecl *decl) {
  decl = decl->getCanonicalDecl();
  if (auto found = variables.find(decl); found != variables.end())
    return found->second;
  if (captures) {
    Place captured = captures->capture(decl);
    return variables[decl] = captured;
  }
  if (!decl->hasGlobalStorage())
    b.refuse("'" + decl->getName() + "' is used where its declaration has not run; declare it " +
             "earlier");
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  Place place = fileScopeVariable(decl);
  variables[decl] = place;
  return place;
}

void Lowering::bind(const VarDecl *decl, const RValue &value) {
  Place place;
  if (decl->getType()->isReferenceType()) {
    place = value[0].pointer;
  } else if (uses.modifies(decl)) {
    place = memory.local(decl->getName(), decl->getType());
    memory.store(place, value);
  } else {
    place = memory.fixed(decl->getName(), decl->getType(), value);
  }
  variables[decl] = place;
}

static bool leavesUninitialized(const Expr *init) {
  const auto *construct = dyn_cast_if_present<clang::CXXConstructExpr>(init);
  return !init ||
         (construct && !construct->getNumArgs() && construct->getConstructor()->isTrivial() &&
          !construct->requiresZeroInitialization());
}

/// The type of the first member of a union of numbers of one size, or null for any other type.
static QualType storageOfUnion(Emitter &b, QualType type) {
  const clang::RecordDecl *record = type->getAsRecordDecl();
  auto fillsUnion = [&](const clang::FieldDecl *field) {
    QualType own = field->getType();
    return isNumber(own) && !own->isComplexType() && !field->isBitField() &&
           b.bytes(own) == b.bytes(type);
  };
  bool isPun = record && record->isUnion() && !record->field_empty() && type.isTrivialType(b.ast) &&
               llvm::all_of(record->fields(), fillsUnion);
  return isPun ? record->field_begin()->getType() : QualType();
}

void Lowering::declare(const clang::Decl *decl) {
  At at(b, decl->getLocation());
  llvm::SaveAndRestore<Operation *> mark(sourceMark, nullptr);
  if (const auto *alias = dyn_cast<clang::TypedefNameDecl>(decl))
    return evaluateSizes(alias->getUnderlyingType());
  const auto *local = dyn_cast<VarDecl>(decl);
  if (!local || local->hasGlobalStorage())
    return;
  if (const auto *parts = dyn_cast<clang::DecompositionDecl>(local);
      parts && llvm::any_of(parts->bindings(),
                            [](const clang::BindingDecl *part) { return part->getHoldingVar(); }))
    b.refuse("a tuple cannot be taken apart here; use a struct");
  StringRef name = local->getName();
  QualType type = local->getType();
  evaluateSizes(type);
  const Expr *init = local->getInit();
  const auto *list = dyn_cast_if_present<clang::InitListExpr>(init);
  if (QualType storage = storageOfUnion(b, type);
      !storage.isNull() && (leavesUninitialized(init) || (list && !list->isTransparent()))) {
    Place place = memory.local(name, storage);
    if (list) {
      markSource(name.str() + " = " + b.text(init));
      const clang::FieldDecl *field = list->getInitializedFieldInUnion();
      place.type = field ? field->getType() : storage;
      memory.store(place, aggregate(list->getNumInits() ? list->getInit(0) : nullptr, place.type));
    }
    place.type = type;
    variables[local] = place;
    return;
  }
  if (leavesUninitialized(init)) {
    variables[local] = memory.local(name, type);
    return;
  }
  if (type->isArrayType() && isConstantVariable(local)) {
    if (std::optional<Place> table = memory.table(name, type, init)) {
      variables[local] = *table;
      return;
    }
  }

  if (isa<clang::InitListExpr>(init->IgnoreImplicit()) && Uses(init).mentions(local))
    b.refuse("the initialiser of '" + name + "' uses its earlier elements; assign them one by one");

  std::string source =
      name.str() + " = " + (local->isCXXForRangeDecl() ? "the element" : b.text(init));
  // An iterator, a view or a closure is as good as a pointer.
  bool isHandle = type->isPointerType() ||
                  (type->getAsCXXRecordDecl() && holdsPointer(type) && !holdsArray(type));
  if (type->isReferenceType() || (isHandle && !uses.modifies(local))) {
    markSource(source);
    return bind(local, type->isReferenceType() ? RValue{place(init)} : value(init));
  }
  Place target = memory.local(name, type);
  variables[local] = target;
  if (type->isArrayType())
    return initialize(target, init, source);
  markSource(source);
  RValue initial = aggregate(init, type);
  memory.store(target, initial);
  if (isNumber(type) && !uses.modifies(local))
    prologue.remember(target.object->leaves[""].memref, initial[0].number);
}

void Lowering::fillWithZeros(const Place &place, const std::string &source) {
  if (!place.type->isArrayType()) {
    markSource(source);
    return memory.store(place, zero(place.type));
  }
  OpBuilder::InsertionGuard guard(b);
  Value first = b.index(0), size = memory.extents(place.type)[0];
  auto loop = scf::ForOp::create(b, first, size, b.index(1));
  loop->setAttr(attr::name, b.getStringAttr(place.object->name + "_" +
                                            Twine(place.levels[0].subscripts.size())));
  b.setInsertionPointToStart(loop.getBody());
  fillWithZeros(memory.advance(memory.firstElement(place), loop.getInductionVar()), source);
}

static bool isZero(Emitter &b, const Expr *init) {
  if (const auto *list = dyn_cast_if_present<clang::InitListExpr>(init))
    return isZero(b, list->getArrayFiller()) &&
           llvm::all_of(list->inits(), [&](const Expr *item) { return isZero(b, item); });
  if (!init || isa<clang::ImplicitValueInitExpr>(init))
    return true;
  Attribute folded = fold(b, init);
  return folded && folded == zeroAttr(b.scalarType(init->getType()));
}

/// Initialises a local array.
void Lowering::initialize(const Place &place, const Expr *init, const std::string &source) {
  std::optional<int64_t> count = constantOf(memory.elementCount(place.type));
  if (isZero(b, init) && (!count || *count > maxUnrolledElements))
    return fillWithZeros(place, source);
  markSource(source);
  memory.store(place, aggregate(init, place.type));
}

RValue Lowering::zero(QualType type) { return aggregate(nullptr, type); }

/// The value of an initialiser. A null one gives zeros.
RValue Lowering::aggregate(const Expr *init, QualType type) {
  memory.checkCopyable(type);
  if (llvm::isa_and_present<clang::ImplicitValueInitExpr>(init))
    init = nullptr;
  const auto *list = dyn_cast_if_present<clang::InitListExpr>(init);
  if (init && !list)
    return value(init);
  if (list && llvm::any_of(list->inits(), [](const Expr *item) {
        return isa<clang::CXXDefaultInitExpr>(item) && mentionsThis(item);
      }))
    b.refuse("the default value of a member uses another member; write a constructor");
  if (list && (list->isStringLiteralInit() || list->isTransparent()))
    return value(list->getInit(0));
  auto item = [&](int64_t position) -> const Expr * {
    if (!list)
      return nullptr;
    return position < list->getNumInits() ? list->getInit(position) : list->getArrayFiller();
  };
  RValue scalars;
  if (const clang::ConstantArrayType *array = b.ast.getAsConstantArrayType(type)) {
    for (int64_t position = 0; position < array->getSExtSize(); ++position)
      scalars.append(aggregate(item(position), array->getElementType()));
  } else if (type->isRecordType()) {
    int64_t position = 0;
    if (const clang::CXXRecordDecl *derived = type->getAsCXXRecordDecl())
      for (const clang::CXXBaseSpecifier &base : derived->bases())
        scalars.append(aggregate(item(position++), base.getType()));
    for (const clang::FieldDecl *field : type->getAsRecordDecl()->getDefinition()->fields())
      scalars.append(initialValue(item(position++), field->getType()));
  } else if (item(1)) {
    scalars.emplace_back(
        callLibrary(b, "__builtin_complex", {number(item(0)), number(item(1))}, type));
  } else if (item(0)) {
    return aggregate(item(0), type);
  } else if (type->isPointerType() || type->isReferenceType()) {
    scalars.emplace_back(Place{nullptr, {}, type->getPointeeType()});
  } else {
    scalars.emplace_back(constant(b, zeroAttr(b.scalarType(type))));
  }
  return scalars;
}

} // namespace gpuopt::frontend
