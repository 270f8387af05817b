// The bodies of the functions that are called.

#include "Lowering.h"

#include "clang/AST/ASTLambda.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

static constexpr int maxInlinedCalls = 10000;
static constexpr size_t maxCallDepth = 64;

void Lowering::functionBody(ArrayRef<const Stmt *> body) {
  frame.returned = newFlag("returned", true);
  sequence(body);
  dropIfUnread(frame.returned);
}

RValue Lowering::returnedValue(const Expr *expr) {
  return frame.function->getReturnType()->isReferenceType() ? RValue{place(expr)} : value(expr);
}

SmallVector<RValue> Lowering::operandsFor(const FunctionDecl *callee,
                                          ArrayRef<const Expr *> arguments, bool isBackwards) {
  std::string name = callee->getNameAsString();
  if (callee->isVariadic() || callee->getNumParams() != arguments.size())
    b.refuse("'" + name + "' must take a fixed number of arguments; give it a full prototype");
  SmallVector<RValue> operands(arguments.size());
  for (size_t position : llvm::seq(arguments.size())) {
    if (isBackwards)
      position = arguments.size() - 1 - position;
    QualType type = callee->getParamDecl(position)->getType();
    const Expr *argument = arguments[position];
    // An old-style definition gets its arguments promoted, or not converted at all.
    if (isNumber(type) && isNumber(argument->getType()))
      operands[position] = {convert(b, number(argument), type)};
    else if (type->isReferenceType())
      operands[position] = {place(argument)};
    else if (type->isPointerType() == argument->getType()->isPointerType() &&
             (type->isPointerType() || b.ast.hasSameUnqualifiedType(type, argument->getType())))
      operands[position] = value(argument);
    else
      b.refuse("an argument of '" + name + "' has the wrong type; give it a full prototype");
  }
  return operands;
}

/// Lowers `body` in a frame of `callee`, whose parameters hold `operands`.
RValue Lowering::enter(const FunctionDecl *callee, ArrayRef<RValue> operands, const Expr *site,
                       function_ref<RValue()> body) {
  if (llvm::is_contained(callStack, callee))
    b.refuse("'" + callee->getNameAsString() +
             "' is recursive, so it cannot be inlined; write it as a loop");
  if (++inlinedCalls > maxInlinedCalls || callStack.size() > maxCallDepth)
    b.refuse("inlining takes more than " + Twine(maxInlinedCalls) + " calls or " +
             Twine(maxCallDepth) + " levels; replace repeated calls by a loop");
  Frame inner;
  inner.function = callee;
  inner.marksSources = frame.marksSources && ((site == wholeStatement && !isLibraryCode(callee)) ||
                                              Uses(callee).hasLoop());
  if (inner.marksSources && isLibraryCode(callee))
    inner.libraryCall = frame.libraryCall.empty() ? b.text(site) : frame.libraryCall;
  bool marksSources = inner.marksSources;
  Operation *mark = sourceMark;
  llvm::SaveAndRestore<Operation *> callerMark(sourceMark, nullptr);
  llvm::SaveAndRestore callerFrame(frame, std::move(inner));
  callStack.push_back(callee);
  for (auto [parameter, operand] : llvm::zip(callee->parameters(), operands)) {
    evaluateSizes(parameter->getType());
    bind(parameter, operand);
  }
  RValue result = body();
  callStack.pop_back();

  // The helper's assignments have marks of their own, and the caller's comes after them.
  if (marksSources && mark && site != wholeStatement)
    mark->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  return result;
}

RValue Lowering::runBody(const FunctionDecl *callee) {
  if (!isa<clang::CompoundStmt>(callee->getBody()))
    b.refuse("the body of '" + callee->getNameAsString() + "' is no plain block; remove its 'try'");
  SmallVector<const Stmt *> body(callee->getBody()->children());
  QualType type = callee->getReturnType();
  if (type->isVoidType()) {
    functionBody(body);
    return {};
  }
  const auto *last = body.empty() ? nullptr : dyn_cast<clang::ReturnStmt>(body.back());
  if (last && last->getRetValue() &&
      llvm::none_of(llvm::drop_end(body), [](const Stmt *s) { return !!jumpsOutOf(s); })) {
    sequence(ArrayRef(body).drop_back());
    return returnedValue(last->getRetValue());
  }
  Place slot =
      memory.local(callee->getIdentifier() ? callee->getName() : "result",
                   type->isReferenceType() ? b.ast.getPointerType(type->getPointeeType()) : type);
  frame.result = slot;
  functionBody(body);
  return memory.load(slot);
}

/// `object` is null unless the callee is a member.
RValue Lowering::inlineCall(const clang::CallExpr *expr, const FunctionDecl *callee,
                            const Expr *object) {
  const auto *op = dyn_cast<clang::CXXOperatorCallExpr>(expr);
  ArrayRef<const Expr *> arguments(expr->getArgs(), expr->getNumArgs());
  if (op && object)
    arguments = arguments.drop_front();
  // An overloaded assignment evaluates its right side first, as the built-in one does.
  bool isBackwards = op && op->isAssignmentOp();
  const auto *method = dyn_cast<clang::CXXMethodDecl>(callee);
  std::optional<Place> target;
  if (object && !isBackwards)
    target = objectOf(object, method);
  SmallVector<RValue> operands = operandsFor(callee, arguments, isBackwards);
  if (object && isBackwards)
    target = objectOf(object, method);
  if (target && !target->object)
    b.refuse("this goes through a null pointer; point it at an object first");
  return enter(callee, operands, expr, [&] {
    frame.self = target;
    if (!object || !clang::isLambdaCallOperator(method))
      return runBody(callee);
    const VarDecl *named = variableOf(object->IgnoreImpCasts());
    return withCaptures(method->getParent(), named && named->hasLocalStorage(),
                        [&] { return runBody(callee); });
  });
}

} // namespace gpuopt::frontend
