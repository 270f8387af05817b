// Questions that the syntax tree alone answers: how a statement uses variables, and how control can
// leave it.

#include "Syntax.h"

#include "Linkage.h"

#include "clang/AST/DeclOpenMP.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace gpuopt::frontend {

const Expr *essence(const Expr *expr) {
  expr = expr->IgnoreParens();
  if (const auto *full = dyn_cast<FullExpr>(expr))
    return essence(full->getSubExpr());
  if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(expr))
    return essence(argument->getExpr());
  if (const auto *init = dyn_cast<CXXDefaultInitExpr>(expr))
    return essence(init->getExpr());
  if (const auto *temporary = dyn_cast<CXXBindTemporaryExpr>(expr))
    return essence(temporary->getSubExpr());
  if (const auto *parameter = dyn_cast<SubstNonTypeTemplateParmExpr>(expr))
    return essence(parameter->getReplacement());
  const auto *name = dyn_cast<DeclRefExpr>(expr);
  if (const auto *binding = name ? dyn_cast<BindingDecl>(name->getDecl()) : nullptr;
      binding && binding->getBinding())
    return essence(binding->getBinding());
  // What a clause of OpenMP names, and Clang has given a variable.
  if (const auto *captured = name ? dyn_cast<OMPCapturedExprDecl>(name->getDecl()) : nullptr;
      captured && captured->hasInit())
    return essence(captured->getInit());
  return expr;
}

bool isLoop(const Stmt *stmt) {
  const auto *loop = dyn_cast<DoStmt>(stmt);
  if (!loop)
    return isa<ForStmt, WhileStmt, CXXForRangeStmt>(stmt);
  const Expr *test = loop->getCond()->IgnoreParenImpCasts();
  if (const auto *truth = dyn_cast<CXXBoolLiteralExpr>(test))
    return truth->getValue();
  return !isa<IntegerLiteral>(test) || !cast<IntegerLiteral>(test)->getValue().isZero();
}

bool anyPartOf(const Stmt *stmt, llvm::function_ref<bool(const Stmt *)> test) {
  return stmt && (test(stmt) || llvm::any_of(partsOf(stmt), [&](const Stmt *part) {
                    return anyPartOf(part, test);
                  }));
}

bool mentionsThis(const Stmt *stmt) { return anyPartOf(stmt, llvm::IsaPred<CXXThisExpr>); }

bool isLibraryCode(const FunctionDecl *function) {
  function = function->getDefinition() ? function->getDefinition() : function;
  return function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation());
}

static bool isIterator(QualType type) {
  const CXXRecordDecl *record = type->getAsCXXRecordDecl();
  const auto *scope = record ? dyn_cast<NamespaceDecl>(record->getDeclContext()) : nullptr;
  return scope && scope->getName() == "__gnu_cxx" && record->getName() == "__normal_iterator" &&
         !record->isDependentType() && record->field_begin()->getType()->isPointerType();
}

bool actsAsPointer(QualType type) { return type->isPointerType() || isIterator(type); }

bool holdsPointer(QualType type) {
  const Type *element = type->getBaseElementTypeUnsafe();
  const RecordDecl *record = element->getAsRecordDecl();
  if (!record || !record->getDefinition())
    return element->isPointerType() || element->isReferenceType();
  const auto *cxx = dyn_cast<CXXRecordDecl>(record->getDefinition());
  auto holds = [](const auto &part) { return holdsPointer(part.getType()); };
  return llvm::any_of(llvm::make_pointee_range(record->getDefinition()->fields()), holds) ||
         (cxx && llvm::any_of(cxx->bases(), holds));
}

const CXXOperatorCallExpr *asIteratorOperator(const Stmt *stmt) {
  const auto *call = dyn_cast<CXXOperatorCallExpr>(stmt);
  return call && call->getDirectCallee() && isLibraryCode(call->getDirectCallee()) &&
                 isIterator(call->getArg(0)->getType())
             ? call
             : nullptr;
}

std::optional<Binary> asBinary(const Expr *expr) {
  expr = essence(expr);
  if (const auto *op = dyn_cast<BinaryOperator>(expr))
    return Binary{op->getOpcode(), op->getLHS(), op->getRHS()};
  if (const auto *rewritten = dyn_cast<CXXRewrittenBinaryOperator>(expr)) {
    CXXRewrittenBinaryOperator::DecomposedForm form = rewritten->getDecomposedForm();
    if (form.Opcode != BO_Cmp && asIteratorOperator(form.InnerBinOp) &&
        isIterator(form.LHS->getType()) && isIterator(form.RHS->getType()))
      return Binary{form.Opcode, form.LHS, form.RHS};
  }
  const CXXOperatorCallExpr *call = asIteratorOperator(expr);
  if (!call || !call->isInfixBinaryOp())
    return std::nullopt;
  return Binary{BinaryOperator::getOverloadedOpcode(call->getOperator()), call->getArg(0),
                call->getArg(1)};
}

std::optional<Increment> asIncrement(const Expr *expr) {
  expr = essence(expr);
  if (const auto *op = dyn_cast<UnaryOperator>(expr); op && op->isIncrementDecrementOp())
    return Increment{op->getSubExpr(), op->isDecrementOp(), op->isPostfix()};
  const CXXOperatorCallExpr *call = asIteratorOperator(expr);
  if (!call || (call->getOperator() != OO_PlusPlus && call->getOperator() != OO_MinusMinus))
    return std::nullopt;
  return Increment{call->getArg(0), call->getOperator() == OO_MinusMinus, call->getNumArgs() == 2};
}

std::optional<BlockCall> blockCallOf(const CallExpr *call, const FunctionDecl *callee) {
  if (!callee || call->getNumArgs() != 3 || !isFromLibrary(callee) || callee->hasBody())
    return std::nullopt;
  StringRef name = callee->getName();
  name.consume_front("__builtin_");
  auto isPointer = [&](unsigned position) {
    return call->getArg(position)->getType()->isPointerType();
  };
  if (!isPointer(0) || !call->getArg(2)->getType()->isIntegerType())
    return std::nullopt;
  if (name == "memset" && call->getArg(1)->getType()->isIntegerType())
    return BlockCall::Set;
  if ((name != "memcpy" && name != "memmove") || !isPointer(1))
    return std::nullopt;
  return name == "memcpy" ? BlockCall::Copy : BlockCall::Move;
}

const InitListExpr *functionTableOf(const Expr *expr) {
  const VarDecl *table = variableOf(expr->IgnoreParenImpCasts());
  const ConstantArrayType *array =
      table ? table->getASTContext().getAsConstantArrayType(table->getType()) : nullptr;
  if (!array || !array->getElementType()->isFunctionPointerType() || !isConstantVariable(table))
    return nullptr;
  const auto *entries = dyn_cast_if_present<InitListExpr>(table->getAnyInitializer());
  auto isFunction = [](const Expr *entry) { return functionOf(entry) != nullptr; };
  return entries && entries->getNumInits() && llvm::all_of(entries->inits(), isFunction) ? entries
                                                                                         : nullptr;
}

const FunctionDecl *functionOf(const Expr *expr) {
  expr = expr->IgnoreParenImpCasts();
  if (const auto *op = dyn_cast<UnaryOperator>(expr); op && op->getOpcode() == UO_AddrOf)
    expr = op->getSubExpr()->IgnoreParens();
  const auto *name = dyn_cast<DeclRefExpr>(expr);
  return name ? dyn_cast<FunctionDecl>(name->getDecl()) : nullptr;
}

SmallVector<const Stmt *> partsOf(const Stmt *stmt) {
  if (const auto *argument = dyn_cast<CXXDefaultArgExpr>(stmt))
    return {argument->getExpr()};
  if (const auto *init = dyn_cast<CXXDefaultInitExpr>(stmt))
    return {init->getExpr()};
  if (const auto *directive = dyn_cast<OMPExecutableDirective>(stmt))
    return {directive->hasAssociatedStmt() ? directive->getRawStmt() : nullptr};
  if (const auto *shared = dyn_cast<OpaqueValueExpr>(stmt))
    return {shared->getSourceExpr()};
  SmallVector<const Stmt *> parts(stmt->children());
  if (const auto *list = dyn_cast<InitListExpr>(stmt))
    parts.push_back(list->getArrayFiller());
  return parts;
}

SmallVector<const Expr *> operandsOf(BinaryOperatorKind op, const Expr *expr) {
  if (!expr)
    return {};
  const auto *binary = dyn_cast<BinaryOperator>(essence(expr));
  if (!binary || binary->getOpcode() != op)
    return {expr->IgnoreParens()};
  SmallVector<const Expr *> operands = operandsOf(op, binary->getLHS());
  operands.append(operandsOf(op, binary->getRHS()));
  return operands;
}

const VarDecl *variableOf(const Expr *expr) {
  const auto *reference = dyn_cast<DeclRefExpr>(expr->IgnoreParens());
  return reference ? dyn_cast<VarDecl>(reference->getDecl()) : nullptr;
}

std::string nameOf(const ParmVarDecl *parameter) {
  if (parameter->getName().empty())
    return "unnamed" + std::to_string(parameter->getFunctionScopeIndex());
  return parameter->getNameAsString();
}

QualType passedType(const ParmVarDecl *parameter) {
  if (!parameter->isKNRPromoted())
    return parameter->getType();
  const ASTContext &ast = parameter->getASTContext();
  return parameter->getType()->isIntegerType() ? ast.getPromotedIntegerType(parameter->getType())
                                               : ast.DoubleTy;
}

bool isStructAssignment(const Stmt *stmt) {
  const auto *call = dyn_cast<CallExpr>(stmt);
  const FunctionDecl *callee = call ? call->getDirectCallee() : nullptr;
  return callee && callee->getOverloadedOperator() == OO_Equal && callee->isTrivial();
}

} // namespace gpuopt::frontend
