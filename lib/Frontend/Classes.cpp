// C++'s objects. A class is a struct whose bases come first and whose references are pointers, a
// closure is a struct of what it captures, and members and constructors are inlined like any call.

#include "Lowering.h"
#include "Regions/Captures.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/RecordLayout.h"

using namespace mlir;

namespace gpuopt::frontend {

Place Lowering::self(QualType type) {
  if (frame.self)
    return *frame.self;
  // Elsewhere it is some other object, as in the default value of a member.
  if (!captures || (frame.function != function && !clang::isLambdaCallOperator(frame.function)))
    b.refuse("'this' is not known here; pass the object");
  return captures->object(type);
}

/// `object` is what the operand of a cast between a class and its base is or points to.
Place Lowering::convertClass(Place object, const clang::CastExpr *cast) {
  auto classOf = [](QualType type) {
    return type->isPointerType() ? type->getPointeeType() : type;
  };
  QualType from = classOf(cast->getSubExpr()->getType()), to = classOf(cast->getType());
  bool isDownward = cast->getCastKind() == clang::CK_BaseToDerived;
  const clang::CXXRecordDecl *derived = (isDownward ? to : from)->getAsCXXRecordDecl();
  int64_t offset = 0;
  for (const clang::CXXBaseSpecifier *step : cast->path()) {
    if (step->isVirtual())
      b.refuse("virtual bases are not supported; use the object through its own class");
    const clang::CXXRecordDecl *base = step->getType()->getAsCXXRecordDecl();
    offset += b.ast.getASTRecordLayout(derived).getBaseClassOffset(base).getQuantity();
    derived = base;
  }
  if (!isDownward || !object.object)
    return memory.base(object, to, offset);
  // Only a cast back to what the object is known to be keeps its layout.
  const clang::FieldDecl *field = object.levels.back().field;
  const auto *whole = b.ast.getBaseElementType(field ? field->getType() : object.object->element)
                          ->getAsCXXRecordDecl();
  const clang::CXXRecordDecl *wanted = to->getAsCXXRecordDecl();
  if (!whole || (!declaresSameEntity(whole, wanted) && !whole->isDerivedFrom(wanted)))
    b.refuse("this object is only known as a '" + from.getAsString() + "'; pass it as a '" +
             to.getAsString() + "'");
  return memory.base(object, to, -offset);
}

/// The object of a member's call. A temporary that the member may change gets a variable.
Place Lowering::objectOf(const Expr *object, const clang::CXXMethodDecl *method) {
  if (object->getType()->isPointerType())
    return pointer(object);
  if (method->isConst() || !isa<clang::MaterializeTemporaryExpr>(essence(object)))
    return place(object);
  RValue initial = value(object);
  Place copy = memory.local("temporary", object->getType());
  memory.store(copy, initial);
  return copy;
}

RValue Lowering::initialValue(const Expr *init, QualType type) {
  return type->isReferenceType() && init ? RValue{place(init)} : aggregate(init, type);
}

RValue Lowering::closure(const clang::LambdaExpr *expr) {
  memory.checkCopyable(expr->getType());
  RValue scalars;
  for (auto [field, init] :
       llvm::zip_equal(expr->getLambdaClass()->fields(), expr->capture_inits())) {
    if (!init)
      b.refuse("a lambda cannot capture an array of run-time size; capture a pointer to it");
    scalars.append(initialValue(init, field->getType()));
  }
  return scalars;
}

/// Lets the names that a lambda captures stand for the fields of its closure, which is
/// `frame.self`, while `body` is lowered.
RValue Lowering::withCaptures(const clang::CXXRecordDecl *lambda, bool isOwnVariable,
                              function_ref<RValue()> body) {
  llvm::DenseMap<const clang::ValueDecl *, clang::FieldDecl *> fields;
  clang::FieldDecl *thisField = nullptr;
  lambda->getCaptureFields(fields, thisField);
  Place object = *std::exchange(frame.self, std::nullopt);
  // What host code has captured by reference is reached by its own name, and not by a second
  // pointer, which would overlap the first.
  bool isFromHost = isOwnVariable && object.object->kind == Object::Kind::Pointee &&
                    lambda->getDeclContext() == function;
  SmallVector<std::pair<const VarDecl *, std::optional<Place>>> hidden;
  for (const clang::LambdaCapture &capture : lambda->captures()) {
    if (capture.getCaptureKind() == clang::LCK_StarThis)
      frame.self = memory.field(object, thisField);
    else if (capture.capturesThis() && !isFromHost)
      frame.self = memory.load(memory.field(object, thisField))[0].pointer;
    if (capture.capturesThis())
      continue;
    const auto *captured =
        capture.capturesVariable() ? dyn_cast<VarDecl>(capture.getCapturedVar()) : nullptr;
    if (!captured)
      b.refuse("this lambda captures more than plain variables; pass it arguments");
    if (isFromHost && capture.getCaptureKind() == clang::LCK_ByRef && !captured->isInitCapture())
      continue;
    auto found = variables.find(captured);
    hidden.emplace_back(captured,
                        found == variables.end() ? std::nullopt : std::optional(found->second));
    Place field = memory.field(object, fields.lookup(captured));
    variables[captured] = field;
  }
  RValue result = body();
  for (const auto &[captured, outer] : hidden) {
    if (outer)
      variables[captured] = *outer;
    else
      variables.erase(captured);
  }
  return result;
}

void Lowering::checkNotKept(const RValue &value) {
  for (const Scalar &scalar : value)
    if (llvm::is_contained(unfinishedObjects, scalar.pointer.object))
      b.refuse("a constructor keeps a pointer into its own object; use an index");
}

/// The bases and fields of a class, each with its initialiser or null.
static SmallVector<std::pair<QualType, const Expr *>>
initializersOf(Emitter &b, const clang::CXXConstructorDecl *constructor) {
  const clang::CXXRecordDecl *record = constructor->getParent();
  if (constructor->isDelegatingConstructor())
    return {{b.ast.getCanonicalTagType(record), (*constructor->init_begin())->getInit()}};
  SmallVector<std::pair<QualType, const Expr *>> parts;
  for (const clang::CXXBaseSpecifier &base : record->bases())
    parts.emplace_back(base.getType(), nullptr);
  for (const clang::FieldDecl *field : record->fields())
    parts.emplace_back(field->getType(), nullptr);
  for (const clang::CXXCtorInitializer *init : constructor->inits()) {
    if (init->isIndirectMemberInitializer())
      b.refuse("a constructor sets a member of an anonymous struct; give the struct a name");
    auto *part = init->isMemberInitializer()
                     ? &parts[record->getNumBases() + init->getMember()->getFieldIndex()]
                     : llvm::find_if(parts, [&](const auto &base) {
                         return b.ast.hasSameUnqualifiedType(base.first, {init->getBaseClass(), 0});
                       });
    part->second = init->getInit();
  }
  return parts;
}

/// Most constructors only list their members' values, and so need no object to work on.
RValue Lowering::runConstructor(const clang::CXXConstructorDecl *constructor, bool startsAtZero) {
  auto parts = initializersOf(b, constructor);
  RValue scalars;
  if (constructor->getBody()->children().empty() &&
      llvm::none_of(llvm::make_second_range(parts), mentionsThis)) {
    for (auto [type, init] : parts)
      scalars.append(initialValue(init, type));
    return scalars;
  }
  QualType whole = b.ast.getCanonicalTagType(constructor->getParent());
  Place object = memory.local(constructor->getParent()->getName(), whole);
  frame.self = object;
  unfinishedObjects.push_back(object.object);
  SmallVector<Place> cells = memory.scalarsOf(object);
  ArrayRef<Place> rest = cells;
  for (auto [type, init] : parts)
    for (const Scalar &scalar : initialValue(init, type))
      if (const Place &cell = rest.consume_front(); init || startsAtZero)
        memory.store(cell, {scalar});
  functionBody({constructor->getBody()});
  scalars = memory.load(object);
  checkNotKept(scalars);
  unfinishedObjects.pop_back();
  return scalars;
}

RValue Lowering::construct(const clang::CXXConstructExpr *expr) {
  QualType type = expr->getType();
  memory.checkCopyable(type);
  if (expr->getConstructor()->isTrivial())
    return expr->getNumArgs() ? value(expr->getArg(0)) : zero(type);
  const auto *constructor = cast<clang::CXXConstructorDecl>(definitionOf(expr->getConstructor()));
  const clang::ConstantArrayType *array = b.ast.getAsConstantArrayType(type);
  if (type->isArrayType() && !array)
    b.refuse("an array of run-time size cannot be constructed; use a plain struct");
  RValue scalars;
  for (uint64_t count = array ? b.ast.getConstantArrayElementCount(array) : 1; count > 0; --count)
    scalars.append(
        enter(constructor, operandsFor(constructor, {expr->getArgs(), expr->getNumArgs()}), expr,
              [&] { return runConstructor(constructor, expr->requiresZeroInitialization()); }));
  return scalars;
}

/// The values that only C++ has. Nothing for another expression.
std::optional<RValue> Lowering::classValue(const Expr *expr) {
  if (isa<clang::CXXThisExpr>(expr))
    return RValue{self(expr->getType()->getPointeeType())};
  if (const auto *constructed = dyn_cast<clang::CXXConstructExpr>(expr))
    return construct(constructed);
  if (const auto *lambda = dyn_cast<clang::LambdaExpr>(expr))
    return closure(lambda);
  if (isa<clang::CXXScalarValueInitExpr>(expr))
    return zero(expr->getType());
  if (const auto *rewritten = dyn_cast<clang::CXXRewrittenBinaryOperator>(expr)) {
    if (std::optional<Binary> test = asBinary(expr))
      return RValue{fromTruth(b, comparison(*test), expr->getType())};
    return value(rewritten->getSemanticForm());
  }
  if (const auto *list = dyn_cast<clang::CXXStdInitializerListExpr>(expr)) {
    Place items = place(list->getSubExpr());
    return RValue{memory.firstElement(items),
                  b.integer(b.getI64Type(), *constantOf(memory.extents(items.type)[0]))};
  }
  // The copy of an array that is a member, or that a lambda captures.
  if (const auto *copy = dyn_cast<clang::ArrayInitLoopExpr>(expr);
      copy && expr->getType().isTriviallyCopyableType(b.ast))
    return memory.load(place(copy->getCommonExpr()->getSourceExpr()));
  return std::nullopt;
}

} // namespace gpuopt::frontend
