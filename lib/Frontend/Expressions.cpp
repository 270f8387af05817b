// The values and places that expressions stand for.

#include "Linkage.h"
#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

static constexpr int maxExpressionDepth = 1000;

static bool isComplexPart(const clang::UnaryOperator *expr) {
  return expr->getOpcode() == clang::UO_Real || expr->getOpcode() == clang::UO_Imag;
}

Place Lowering::member(const clang::MemberExpr *expr) {
  if (const auto *shared = dyn_cast<VarDecl>(expr->getMemberDecl())) {
    discard(expr->getBase());
    return variable(shared);
  }
  const auto *field = dyn_cast<clang::FieldDecl>(expr->getMemberDecl());
  if (!field)
    b.refuse("a member function can only be called; wrap it in a lambda");
  Place base = expr->isArrow() ? pointer(expr->getBase()) : place(expr->getBase());
  if (!base.object)
    b.refuse("this goes through a null pointer; point it at an array first");
  return memory.field(base, field);
}

void Lowering::discard(const Expr *expr) {
  if (!expr->HasSideEffects(b.ast))
    return;
  expr = essence(expr);
  At at(b, expr);
  if (isa<clang::CallExpr>(expr) && !isStructAssignment(expr))
    call(cast<clang::CallExpr>(expr));
  else if (expr->isGLValue() && expr->getType()->isRecordType())
    place(expr);
  else
    value(expr);
}

Place Lowering::convertedPlace(const clang::CastExpr *expr) {
  const Expr *operand = expr->getSubExpr();
  switch (expr->getCastKind()) {
  case clang::CK_NoOp:
  case clang::CK_UserDefinedConversion:
    return place(operand);
  case clang::CK_DerivedToBase:
  case clang::CK_UncheckedDerivedToBase:
  case clang::CK_BaseToDerived:
    return convertClass(place(operand), expr);
  case clang::CK_LValueBitCast:
    return memory.castPointer(place(operand), expr->getType());
  default:
    b.refuse("'" + b.text(expr) + "' is not supported; use a variable");
  }
}

Place Lowering::addressOf(const Expr *expr) {
  Place target = place(expr);
  if (target.object && !target.type->isArrayType())
    target.levels.back().mayLeaveRow = true;
  return target;
}

Place Lowering::place(const Expr *expr) {
  expr = essence(expr);
  At at(b, expr->getExprLoc());
  QualType type = expr->getType();
  if (const VarDecl *decl = variableOf(expr))
    return variable(decl);
  if (const FunctionDecl *target = isa<clang::DeclRefExpr>(expr) ? functionOf(expr) : nullptr)
    return functionPlace(target);
  if (const auto *field = dyn_cast<clang::MemberExpr>(expr))
    return member(field);
  if (const auto *element = dyn_cast<clang::ArraySubscriptExpr>(expr)) {
    if (!element->getBase()->getType()->isPointerType())
      b.refuse("vector types are not supported; use an array or a struct");
    if (const clang::InitListExpr *table = functionTableOf(element->getBase()))
      return memory.fixed("function", type, tableEntry(table, element->getIdx()));
    if (element->getBase() == element->getRHS()) {
      Number offset = number(element->getIdx());
      return offsetPointer(pointer(element->getBase()), offset, /*backwards=*/false);
    }
    Place base = pointer(element->getBase());
    return offsetPointer(base, number(element->getIdx()), /*backwards=*/false);
  }
  const auto *op = dyn_cast<clang::UnaryOperator>(expr);
  if (op && op->getOpcode() == clang::UO_Deref)
    return pointer(op->getSubExpr());
  if (op && isComplexPart(op) && op->getSubExpr()->getType()->isComplexType()) {
    Place part = place(op->getSubExpr());
    part.part = op->getOpcode() == clang::UO_Real ? Place::Part::Real : Place::Part::Imaginary;
    part.type = type;
    return part;
  }
  if (const auto *converted = dyn_cast<clang::CastExpr>(expr);
      converted && (expr->isGLValue() || converted->getCastKind() == clang::CK_NoOp))
    return convertedPlace(converted);
  if (std::optional<Place> changed = expr->isGLValue() ? assignedPlace(expr) : std::nullopt)
    return *changed;
  if (const auto *string = dyn_cast<clang::StringLiteral>(expr))
    if (std::optional<Place> table = memory.table("string", type, string))
      return *table;
  if (const auto *callee = dyn_cast<clang::CallExpr>(expr); callee && expr->isGLValue())
    return isStdExtreme(callee) ? extremePlace(callee) : call(callee)[0].pointer;
  if (const auto *choice = dyn_cast<clang::ConditionalOperator>(expr); choice && expr->isGLValue())
    return chosenPlace(choice);
  if (expr->isGLValue() && !type.isConstQualified() &&
      !isa<clang::CompoundLiteralExpr, clang::MaterializeTemporaryExpr>(expr))
    b.refuse("this cannot be assigned or referred to; name a variable or an element");
  if (expr->isGLValue() && !isa<clang::CompoundLiteralExpr, clang::MaterializeTemporaryExpr>(expr))
    b.refuse("'" + b.text(expr) + "' is not supported; use a variable");
  return memory.fixed("temporary", type, value(expr));
}

RValue Lowering::value(const Expr *expr) {
  expr = essence(expr);
  At at(b, expr);
  llvm::SaveAndRestore depth(expressionDepth, expressionDepth + 1);
  if (expressionDepth > maxExpressionDepth)
    b.refuse("this expression is more than " + Twine(maxExpressionDepth) +
             " operators deep; split it into several statements");
  if (Attribute folded = fold(b, expr); folded && !hasExcessPrecision(expr))
    return {constant(b, folded)};
  if (isHalfArithmetic(expr))
    return {convert(b, halfArithmetic(expr), expr->getType())};
  if (const auto *converted = dyn_cast<clang::CastExpr>(expr))
    return conversion(converted);
  if (const auto *op = dyn_cast<clang::BinaryOperator>(expr))
    return binary(op);
  const auto *op = dyn_cast<clang::UnaryOperator>(expr);
  if (op && op->getOpcode() != clang::UO_Deref)
    return {unary(op)};
  if (op || variableOf(expr) ||
      isa<clang::MemberExpr, clang::ArraySubscriptExpr, clang::StringLiteral>(expr))
    return memory.load(place(expr));
  if (const auto *choice = dyn_cast<clang::ConditionalOperator>(expr)) {
    auto arm = [&](const Expr *side) {
      RValue result = value(side);
      if (expr->getType()->isVoidType())
        return RValue();
      // One that throws has no value.
      return side->getType()->isVoidType() ? zero(expr->getType()) : result;
    };
    return memory.choose(
        condition(choice->getCond()), [&] { return arm(choice->getTrueExpr()); },
        [&] { return arm(choice->getFalseExpr()); });
  }
  if (const auto *callee = dyn_cast<clang::CallExpr>(expr)) {
    if (isStructAssignment(callee))
      return assignByCall(callee);
    RValue result = call(callee);
    return expr->isGLValue() ? memory.load(result[0].pointer) : result;
  }
  if (const auto *size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(expr))
    return {sizeOf(size)};
  if (const auto *block = dyn_cast<clang::StmtExpr>(expr))
    return statementValue(block);
  return structValue(expr);
}

RValue Lowering::structValue(const Expr *expr) {
  QualType type = expr->getType();
  if (isa<clang::InitListExpr, clang::ImplicitValueInitExpr>(expr))
    return aggregate(expr, type);
  if (const auto *literal = dyn_cast<clang::CompoundLiteralExpr>(expr))
    return aggregate(literal->getInitializer(), type);
  if (const auto *temporary = dyn_cast<clang::MaterializeTemporaryExpr>(expr))
    return value(temporary->getSubExpr());
  if (std::optional<RValue> object = classValue(expr))
    return *object;
  if (isa<clang::CXXThrowExpr>(expr) && failure(expr))
    return {};
  if (isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(expr))
    return newOrDelete(expr);
  if (isa<clang::BinaryConditionalOperator>(expr))
    b.refuse("'a ?: b' is not supported; write 'a ? a : b'");
  b.refuse("'" + b.text(expr) + "' is not supported; write it with C's arithmetic and arrays");
}

RValue Lowering::conversion(const clang::CastExpr *expr) {
  const Expr *operand = expr->getSubExpr();
  QualType from = operand->getType(), to = expr->getType();
  if (isa<clang::ExplicitCastExpr>(expr))
    evaluateSizes(to);
  if (expr->isGLValue() && expr->getCastKind() != clang::CK_NoOp)
    return memory.load(convertedPlace(expr));
  switch (expr->getCastKind()) {
  case clang::CK_UserDefinedConversion:
    return value(operand);
  case clang::CK_DerivedToBase:
  case clang::CK_UncheckedDerivedToBase:
  case clang::CK_BaseToDerived:
    if (to->isPointerType())
      return {convertClass(pointer(operand), expr)};
    return memory.load(convertClass(place(operand), expr));
  case clang::CK_LValueToRValue:
  case clang::CK_NoOp:
  case clang::CK_ConstructorConversion:
    if (!to->isPointerType() || !isa<clang::ExplicitCastExpr>(expr))
      return value(operand);
    [[fallthrough]];
  case clang::CK_BitCast:
    if (!to->isPointerType())
      break;
    return {
        memory.castPointer(typed(pointer(operand), to->getPointeeType()), to->getPointeeType())};
  case clang::CK_ToVoid:
    discard(operand);
    return {};
  case clang::CK_ArrayToPointerDecay:
    return {memory.firstElement(place(operand))};
  case clang::CK_NullToPointer:
    return zero(to);
  case clang::CK_PointerToBoolean:
    return {fromTruth(b, condition(operand), to)};
  case clang::CK_PointerToIntegral:
  case clang::CK_IntegralToPointer:
    b.refuse("a pointer cannot be converted to or from an integer; use an index");
  case clang::CK_FunctionToPointerDecay:
    return {place(operand)};
  case clang::CK_LValueToRValueBitCast:
    break;
  default:
    if (isNumber(from) && isNumber(to))
      return {convert(b, number(operand), to)};
  }
  b.refuse("the conversion from '" + from.getAsString() + "' to '" + to.getAsString() +
           "' is not supported; convert between numbers, or between pointers");
}

Place Lowering::offsetPointer(const Place &pointer, Number offset, bool backwards) {
  Value elements = toIndex(b, offset);
  return memory.advance(pointer, backwards ? b.subtract(b.index(0), elements) : elements);
}

void Lowering::checkArithmetic(QualType pointer) {
  if (pointer->isVoidPointerType())
    b.refuse("arithmetic on 'void *' is not supported; cast it to 'char *' first");
}

Scalar Lowering::unary(const clang::UnaryOperator *expr) {
  const Expr *operand = expr->getSubExpr();
  if (expr->isIncrementDecrementOp())
    return increment(expr);
  if (expr->getOpcode() == clang::UO_LNot)
    return fromTruth(b, condition(expr), expr->getType());
  if (expr->getOpcode() == clang::UO_Plus)
    return value(operand)[0];
  if (expr->getOpcode() == clang::UO_AddrOf && !expr->getType()->isMemberPointerType())
    return addressOf(operand);
  if (expr->getOpcode() == clang::UO_AddrOf)
    b.refuse("pointers to members are not supported; name the member");
  Number input = number(operand);
  bool isComplex = input.type->isComplexType();
  if (expr->getOpcode() == clang::UO_Real)
    return isComplex ? complex::ReOp::create(b, input.value) : input.value;
  if (expr->getOpcode() == clang::UO_Imag)
    return isComplex ? complex::ImOp::create(b, input.value) : zero(input.type)[0].number;
  if (expr->getOpcode() == clang::UO_Minus)
    return negate(b, input);
  if (isComplex)
    return complex::ConjOp::create(b, input.value).getResult();
  return applyBinary(b, clang::BO_Xor, input, {b.integer(input.value.getType(), -1), input.type});
}

RValue Lowering::binary(const clang::BinaryOperator *expr) {
  const Expr *lhs = expr->getLHS(), *rhs = expr->getRHS();
  if (const auto *compound = dyn_cast<clang::CompoundAssignOperator>(expr))
    return {compoundAssign(compound)};
  if (expr->isAssignmentOp())
    return assign(lhs, rhs);
  if (expr->isCommaOp()) {
    discard(lhs);
    return value(rhs);
  }
  if (expr->isLogicalOp() || expr->isComparisonOp())
    return {fromTruth(b, condition(expr), expr->getType())};
  if (expr->isPtrMemOp())
    b.refuse("pointers to members are not supported; name the field");
  if (rhs->getType()->isPointerType() && expr->getOpcode() == clang::BO_Add)
    std::swap(lhs, rhs);
  if (!lhs->getType()->isPointerType()) {
    Number first = number(lhs);
    return {applyBinary(b, expr->getOpcode(), first, number(rhs))};
  }
  checkArithmetic(lhs->getType());
  Place base = Memory::release(pointer(lhs));
  if (!rhs->getType()->isPointerType())
    return {offsetPointer(base, number(rhs), expr->getOpcode() == clang::BO_Sub)};
  Value elements = memory.distance(base, pointer(rhs));
  return {arith::IndexCastOp::create(b, b.scalarType(expr->getType()), elements).getResult()};
}

/// Only the size of an array of run-time size is not a constant.
Value Lowering::sizeOf(const clang::UnaryExprOrTypeTraitExpr *expr) {
  QualType type = expr->getTypeOfArgument();
  if (expr->isArgumentType())
    evaluateSizes(type);
  Value bytes =
      b.multiply(memory.elementCount(type), b.index(b.bytes(b.ast.getBaseElementType(type))));
  return arith::IndexCastOp::create(b, b.scalarType(expr->getType()), bytes);
}

RValue Lowering::statementValue(const clang::StmtExpr *expr) {
  const clang::CompoundStmt *block = expr->getSubStmt();
  if (jumpsOutOf(block))
    b.refuse("a jump out of an expression is not supported; use an 'if' statement");
  llvm::SaveAndRestore quiet(frame.marksSources, false);
  const auto *last = dyn_cast_if_present<Expr>(block->body_back());
  if (expr->getType()->isVoidType()) {
    statement(block);
    return {};
  }
  if (!last)
    b.refuse("this block must end in a plain expression; remove the label");
  for (const Stmt *stmt : llvm::drop_end(block->body()))
    statement(stmt);
  return value(last);
}

} // namespace gpuopt::frontend
