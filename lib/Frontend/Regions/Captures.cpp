#include "Captures.h"

#include "../Arithmetic.h"
#include "../Linkage.h"
#include "../Swaps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"

using namespace clang;

namespace gpuopt::frontend {

using Kind = Capture::Kind;

bool Captures::isVisible(const VarDecl *variable) const {
  auto namesake = llvm::find_if(llvm::reverse(region.scope), [&](const VarDecl *other) {
    return other->getDeclName() == variable->getDeclName();
  });
  return namesake != region.scope.rend() && (*namesake)->getCanonicalDecl() == variable &&
         variable->getIdentifier();
}

bool Captures::isPassedByValue(const VarDecl *variable) const {
  QualType type = variable->getType();
  return (isNumber(type) || type->isPointerType()) && !type.isVolatileQualified() &&
         !region.host.aliases.isAliased(variable);
}

/// Whether a local array or struct is of no concern to any other statement.
bool Captures::isScratch(const VarDecl *variable) const {
  const auto *construct = dyn_cast_if_present<CXXConstructExpr>(variable->getInit());
  if (!variable->hasLocalStorage() || isa<ParmVarDecl>(variable) || region.isRepeated ||
      !variable->getType().isTrivialType(b.ast) || variable->getType()->isVariablyModifiedType() ||
      (variable->hasInit() &&
       (!construct || construct->getNumArgs() || construct->requiresZeroInitialization())))
    return false;
  for (SmallVector<const Stmt *> waiting = {region.host.decl->getBody()}; !waiting.empty();) {
    const Stmt *stmt = waiting.pop_back_val();
    if (!stmt || llvm::is_contained(region.statements, stmt))
      continue;
    if (isa<DeclRefExpr>(stmt) && names(stmt, variable))
      return false;
    waiting.append(partsOf(stmt));
  }
  return true;
}

/// Whether no field of a local struct brings a value into the region, or takes one out of it.
bool Captures::isDeadStruct(const VarDecl *variable) const {
  const RecordDecl *record = variable->getType()->getAsRecordDecl();
  const auto *derived = dyn_cast_if_present<CXXRecordDecl>(record);
  if (!record || record->isUnion() || (derived && derived->getNumBases() != 0) ||
      !variable->getType().isTrivialType(b.ast) || variable->getType().isVolatileQualified() ||
      region.host.aliases.isAliased(variable))
    return false;
  const Liveness &liveness = region.host.liveness;
  return llvm::all_of(record->fields(), [&](const FieldDecl *field) {
    return isNumber(field->getType()) && !field->isBitField() &&
           !liveness.isLiveBefore(region.statements, {variable, field}) &&
           !liveness.isLiveAfter(region.statements.back(), {variable, field});
  });
}

/// Whether an array size still has the value that it had where the array was declared.
bool Captures::keepsValue(const Stmt *size) const {
  if (const auto *reference = dyn_cast<DeclRefExpr>(size)) {
    const VarDecl *variable = variableOf(reference);
    return !variable || (variable->hasLocalStorage() && isVisible(variable) &&
                         isPassedByValue(variable) && !region.host.uses.modifies(variable));
  }
  return !isa<CallExpr, StmtExpr>(size) && !cast<Expr>(size)->HasSideEffects(b.ast) &&
         llvm::all_of(size->children(),
                      [&](const Stmt *part) { return !part || keepsValue(part); });
}

/// What a size reads from memory may have changed since.
static bool readsMemory(const Stmt *size) {
  return anyPartOf(size, [](const Stmt *part) {
    const auto *op = dyn_cast<UnaryOperator>(part);
    return isa<MemberExpr, ArraySubscriptExpr>(part) || (op && op->getOpcode() == UO_Deref);
  });
}

std::string Captures::add(Kind kind, const VarDecl *variable, const llvm::Twine &name,
                          QualType type, unsigned depth) {
  std::string fresh = name.str();
  while (llvm::any_of(region.captures, [&](const Capture &other) { return other.name == fresh; }))
    fresh += '_';
  region.captures.push_back({kind, variable, fresh, type, depth});
  return fresh;
}

/// A size that host code may have changed since is taken from the variable's type.
void Captures::bindSizes(const VarDecl *variable) {
  QualType type = variable->getType().getNonReferenceType();
  for (unsigned depth = 0; type->isVariablyModifiedType(); ++depth) {
    const ArrayType *array = b.ast.getAsArrayType(type);
    if (const auto *sized = dyn_cast_if_present<VariableArrayType>(array)) {
      const Expr *size = sized->getSizeExpr();
      Value value = keepsValue(size) && !readsMemory(size) ? evaluate(size) : nullptr;
      if (!value) {
        std::string name =
            add(Kind::Extent, variable, variable->getName() + "_size", b.ast.LongTy, depth);
        value = toIndex(b, {prologue.scalarArgument(name, b.getI64Type()), b.ast.LongTy});
      }
      memory.setSize(size, value);
    }
    type = array ? array->getElementType() : type->getPointeeType();
  }
}

/// A loop that steps by `width` up to `count = width * height` has `height` iterations, but only
/// the product shows that. Returns it as an `index`, or null if the variable is no such thing.
Value Captures::recomputedProduct(const VarDecl *variable) {
  const Expr *init = isa<ParmVarDecl>(variable) ? nullptr : variable->getInit();
  if (!init || !variable->hasLocalStorage() || !variable->getType()->isIntegerType() ||
      region.host.uses.modifies(variable) || !keepsValue(init) || readsMemory(init) ||
      operandsOf(BO_Mul, init->IgnoreParenImpCasts()).size() < 2)
    return nullptr;
  auto stepsByFactor = [&](const Stmt *part) {
    const auto *loop = dyn_cast<ForStmt>(part);
    const auto *step = loop ? dyn_cast_if_present<CompoundAssignOperator>(loop->getInc()) : nullptr;
    const VarDecl *factor = step ? variableOf(step->getRHS()->IgnoreImpCasts()) : nullptr;
    return factor && Uses(init).mentions(factor) && !Uses(init).mentions(variable);
  };
  auto holdsSuchLoop = [&](const Stmt *stmt) { return anyPartOf(stmt, stepsByFactor); };
  return llvm::any_of(region.statements, holdsSuchLoop) ? evaluate(init) : nullptr;
}

/// The first size of a parameter that is declared as an array, or null.
Value Captures::declaredRows(const VarDecl *variable) {
  const auto *parameter = dyn_cast<ParmVarDecl>(variable);
  if (!parameter || region.host.uses.modifies(parameter))
    return nullptr;
  const ArrayType *array = b.ast.getAsArrayType(parameter->getOriginalType());
  if (const auto *constant = dyn_cast_if_present<ConstantArrayType>(array))
    return prologue.hoist(b.index(constant->getSExtSize()));
  const auto *sized = dyn_cast_if_present<VariableArrayType>(array);
  return sized && keepsValue(sized->getSizeExpr()) ? evaluate(sized->getSizeExpr()) : nullptr;
}

Place Captures::pointerTo(Kind kind, const VarDecl *variable, const llvm::Twine &name,
                          QualType pointee, Value rows) {
  if (pointee->isFunctionType())
    b.refuse("a call through the pointer '" + name + "' is not supported; call the function by " +
             "its name");
  QualType element = b.ast.getBaseElementType(pointee);
  std::string fresh =
      add(kind, variable, name, b.ast.getPointerType(isNumber(element) ? element : b.ast.VoidTy));
  return memory.pointee(fresh, prologue.pointerArgument(fresh, b.bytes(element)), pointee, rows);
}

Place Captures::byValue(const VarDecl *variable) {
  QualType type = variable->getType();
  StringRef name = variable->getName();
  if (Value product = recomputedProduct(variable))
    return memory.fixed(
        name, type, {mlir::arith::IndexCastOp::create(b, b.scalarType(type), product).getResult()});
  const Liveness &liveness = region.host.liveness;
  bool isChanged = uses.modifies(variable);
  bool isReturned = isChanged && liveness.isLiveAfter(region.statements.back(), variable);
  bool needsOldValue = !isChanged || liveness.isLiveBefore(region.statements, variable) ||
                       (isReturned && type->isPointerType());
  Scalar before = Value();
  if (needsOldValue && type->isPointerType())
    before = pointerTo(Kind::Value, variable, name, type->getPointeeType(), declaredRows(variable));
  else if (needsOldValue)
    before = prologue.scalarArgument(add(Kind::Value, variable, name, type), b.scalarType(type));
  if (!isChanged)
    return memory.fixed(name, type, {before});

  // Behind the prologue, which must not touch memory.
  b.setInsertionPointAfter(prologue.end());
  Place place = memory.local(name, type);
  if (needsOldValue)
    memory.store(place, {before});
  if (isReturned)
    changed.push_back({variable, before});
  return place;
}

Place Captures::byAddress(const VarDecl *variable) {
  QualType type = variable->getMostRecentDecl()->getType().getNonReferenceType();
  if (variable->getStorageClass() == SC_Register)
    b.refuse("'" + variable->getName() + "' has no address; remove 'register'");
  const ArrayType *array = b.ast.getAsArrayType(type);
  if (!array)
    return pointerTo(Kind::Address, variable, variable->getName(), type,
                     prologue.hoist(b.index(1)));
  Value rows = memory.extents(type)[0];
  Place whole = pointerTo(Kind::Address, variable, variable->getName(), array->getElementType(),
                          rows ? prologue.hoist(rows) : nullptr);
  whole.levels[0].subscripts.clear();
  whole.type = type;
  return whole;
}

Place Captures::capture(const VarDecl *variable) {
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  const VarDecl *defined = nullptr;
  const Expr *init = variable->getAnyInitializer(defined);
  if (init && !isa<ParmVarDecl>(variable) && isConstantVariable(defined) &&
      defined->getType().isTriviallyCopyableType(b.ast) &&
      (defined->hasGlobalStorage() || defined->getType()->isArrayType()))
    if (std::optional<Place> table = memory.table(variable->getName(), defined->getType(), init))
      return *table;

  if (isImported(variable)) {
    checkHasSymbol(b, variable);
    return byAddress(variable);
  }
  bool isAtFileScope = variable->getDeclContext()->getRedeclContext()->isFileContext() ||
                       variable->isStaticDataMember();
  if (isAtFileScope ? variable->isLocalExternDecl() && !isVisible(variable) : !isVisible(variable))
    b.refuse("'" + variable->getNameAsString() + "' cannot be named where these loops begin; " +
             "declare it at file scope, or pass it as a parameter");
  if (variable->isStaticDataMember() && variable->getAccess() != AS_public)
    b.refuse("the static member '" + variable->getNameAsString() +
             "' is not public; copy it, or its address, to a local variable before these loops");
  bindSizes(variable);
  if (isPassedByValue(variable))
    return byValue(variable);
  if (!isScratch(variable) && !isDeadStruct(variable))
    return byAddress(variable);
  b.setInsertionPointAfter(prologue.end());
  return memory.local(variable->getName(), variable->getType());
}

Place Captures::object(QualType type) {
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  if (!self)
    self = pointerTo(Kind::Object, nullptr, "self", type, prologue.hoist(b.index(1)));
  return *self;
}

SmallVector<const VarDecl *> Captures::sizeParameters() const {
  SmallVector<const VarDecl *> found;
  for (const ParmVarDecl *parameter : region.host.decl->parameters())
    if (parameter->getType()->isIntegerType() && b.ast.getTypeSize(parameter->getType()) <= 64 &&
        !parameter->getType()->isBitIntType() && isVisible(parameter) &&
        isPassedByValue(parameter) && !region.host.uses.modifies(parameter))
      found.push_back(parameter);
  return found;
}

void Captures::returnValue(Kind kind, const VarDecl *variable, QualType type, Value value) {
  memory.store(pointerTo(kind, variable, variable->getName() + "_out", type.getUnqualifiedType(),
                         prologue.hoist(b.index(1))),
               {value});
}

Place Captures::result() {
  return pointerTo(Kind::Return, nullptr, "result",
                   region.host.decl->getReturnType().getUnqualifiedType(),
                   prologue.hoist(b.index(1)));
}

/// Whether host code can declare the variable again, with the same meaning.
static bool isExportable(const VarDecl *variable) {
  QualType type = variable->getType();
  return isNumber(type) && !type->isEnumeralType() && !type.isVolatileQualified() &&
         !variable->hasAttrs() &&
         !(type.isConstQualified() && variable->hasInit() &&
           variable->getInit()->isEvaluatable(variable->getASTContext()));
}

void Captures::noteRotation(const Stmt *loop, const Rotation &rotation, Value steps) {
  using namespace mlir::arith;
  auto disturbs = [&](const Stmt *other) {
    return other != loop && llvm::any_of(rotation.ring, [&](const VarDecl *variable) {
             const auto *declarations = dyn_cast<DeclStmt>(other);
             return Uses(other).modifies(variable) ||
                    (declarations && llvm::is_contained(declarations->decls(), variable));
           });
  };
  if (!llvm::is_contained(region.statements, loop) || llvm::any_of(region.statements, disturbs))
    return;
  Value phase = RemUIOp::create(b, steps, b.index(rotation.period));
  for (auto [first, variable] : llvm::enumerate(rotation.ring)) {
    auto source = static_cast<int64_t>(first);
    Value position = b.integer(b.getI64Type(), source);
    for (int64_t turns = 1; turns < rotation.period; ++turns) {
      source = rotation.sources[source];
      Value isThere = CmpIOp::create(b, CmpIPredicate::eq, phase, b.index(turns));
      position = SelectOp::create(b, isThere, b.integer(b.getI64Type(), source), position);
    }
    exchanged[variable] = {llvm::to_vector<0>(rotation.ring), position};
  }
}

void Captures::returnValues(llvm::function_ref<Place(const VarDecl *)> placeOf) {
  auto valueOf = [&](const VarDecl *variable) { return memory.load(placeOf(variable))[0]; };
  for (const auto &[variable, before] : changed) {
    At at(b, variable->getLocation());
    // A variable that is only lent to callees may never be stored again.
    if (before.number && llvm::count_if(placeOf(variable).object->leaves[""].memref.getUsers(),
                                        llvm::IsaPred<mlir::memref::StoreOp>) == 1)
      continue;
    if (auto found = exchanged.find(variable); found != exchanged.end()) {
      returnValue(Kind::Exchange, variable, b.ast.LongTy, found->second.second);
      region.captures.back().ring = found->second.first;
      continue;
    }
    Scalar after = valueOf(variable);
    if (after.number)
      returnValue(Kind::Result, variable, variable->getType(), after.number);
    else
      returnValue(Kind::Advance, variable, b.ast.LongTy,
                  mlir::arith::IndexCastOp::create(b, b.getI64Type(),
                                                   memory.distance(after.pointer, before.pointer)));
  }
  for (const Stmt *stmt : region.statements) {
    const auto *declarations = dyn_cast<DeclStmt>(stmt);
    if (!declarations)
      continue;
    for (const Decl *decl : declarations->decls()) {
      const auto *variable = cast<VarDecl>(decl);
      if (llvm::none_of(region.rest, [&](const Stmt *later) { return names(later, variable); }))
        continue;
      At at(b, variable->getLocation());
      if (!isExportable(variable) || region.host.aliases.isAliased(variable))
        b.refuse("'" + variable->getName() + "' is declared among these loops, and host code " +
                 "uses it after them; declare it before them");
      if (region.host.liveness.isLiveAfter(region.statements.back(), variable))
        returnValue(Kind::Export, variable, variable->getType(), valueOf(variable).number);
      else
        region.redeclared.push_back(variable);
    }
  }
}

} // namespace gpuopt::frontend
