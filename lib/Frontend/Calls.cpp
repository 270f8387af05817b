// Function bodies: the imported one, and the calls in it.

#include "Linkage.h"
#include "Lowering.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

static constexpr int maxInlinedCalls = 10000;
static constexpr size_t maxCallDepth = 64;

Lowering::Lowering(Emitter &b, const FunctionDecl *function, func::FuncOp target,
                   Hindsight &hindsight)
    : b(b), function(function), hindsight(hindsight), uses(function), prologue(b, target),
      memory(b, prologue, hindsight) {}

void Lowering::run() {
  frame.function = function;
  callStack.push_back(function);
  bindParameters();
  QualType type = function->getReturnType();
  if (type->isPointerType() || type->isReferenceType())
    b.refuse("a pointer cannot be returned from the GPU; return an index");
  if (!type->isVoidType())
    frame.result = memory.pointee("result", prologue.resultArgument(b.bytes(type)), type,
                                  prologue.hoist(b.index(1)));
  functionBody({function->getBody()});
  memory.finish();
  checkStartup(b, externalVariables());
  prologue.finish();
}

void Lowering::functionBody(ArrayRef<const Stmt *> body) {
  frame.returned = newFlag("returned", true);
  sequence(body);
  dropIfUnread(frame.returned);
}

static StringRef adviceFor(StringRef callee) {
  if (callee.starts_with("omp_"))
    return "let the work depend on the loop counter, and not on the thread";
  callee.consume_front("__builtin_");
  return llvm::StringSwitch<StringRef>(callee)
      .Cases({"malloc", "calloc", "realloc", "free", "alloca", "aligned_alloc", "posix_memalign"},
             "declare a local array, or pass a workspace as a parameter")
      .Cases({"memset", "memcpy", "memmove"}, "write it as a loop")
      .Cases({"printf", "fprintf", "puts", "putchar", "fputs", "fflush", "fwrite", "scanf"},
             "do input and output in the caller")
      .Cases({"exit", "abort"}, "return an error code")
      .Cases({"rand", "random", "drand48"},
             "pass random numbers in an array, or compute them from the loop counter")
      .Case("__assert_fail", "move the assertion to the caller, or pass -DNDEBUG")
      .Default("define it in this file or in a header, so that it can be inlined");
}

void Lowering::callSinCos(const clang::CallExpr *expr) {
  Number angle = number(expr->getArg(0));
  Place sine = pointer(expr->getArg(1)), cosine = pointer(expr->getArg(2));
  memory.store(sine, {callLibrary(b, "sin", angle, sine.type)});
  memory.store(cosine, {callLibrary(b, "cos", angle, cosine.type)});
}

/// An argument that is passed by reference is read after the others have had their side effects.
SmallVector<Number> Lowering::libraryOperands(const clang::CallExpr *expr) {
  if (!isStdExtreme(expr) || !expr->getArg(1)->HasSideEffects(b.ast))
    return llvm::map_to_vector(expr->arguments(), [&](const Expr *item) { return number(item); });
  Place first = place(expr->getArg(0));
  Number second = number(expr->getArg(1));
  return {{memory.load(first)[0].number, second.type}, second};
}

Place Lowering::extremePlace(const clang::CallExpr *expr) {
  Place first = place(expr->getArg(0)), second = place(expr->getArg(1));
  Number x{memory.load(first)[0].number, expr->getType()};
  Number y{memory.load(second)[0].number, expr->getType()};
  bool isMin = expr->getDirectCallee()->getName() == "min";
  return memory.either(compare(b, isMin ? clang::BO_LT : clang::BO_GT, y, x), second, first);
}

/// A call that returns a reference gives a pointer.
RValue Lowering::call(const clang::CallExpr *expr) {
  const FunctionDecl *callee = expr->getDirectCallee();
  if (!callee)
    b.refuse("a call through a pointer is not supported; call the function by its name");
  if (const auto *method = dyn_cast<clang::CXXMethodDecl>(callee); method && !method->isStatic())
    b.refuse("the member function '" + callee->getQualifiedNameAsString() +
             "' is not supported; use plain functions, pointers and '_Complex'");
  if (const auto *member = dyn_cast<clang::MemberExpr>(expr->getCallee()->IgnoreParenImpCasts());
      member && member->getBase()->HasSideEffects(b.ast))
    value(member->getBase());
  std::string name = callee->getNameAsString();
  // Hints for a CPU's compiler.
  if (name == "__builtin_assume_aligned")
    return value(expr->getArg(0));
  if (name == "__builtin_assume")
    return {};
  if (name == "__builtin_prefetch" && !expr->getArg(0)->HasSideEffects(b.ast))
    return {};
  const FunctionDecl *definition = callee->getDefinition();
  if (isFromLibrary(callee)) {
    bool takesNumbers = llvm::all_of(
        expr->arguments(), [](const Expr *argument) { return isNumber(argument->getType()); });
    if (takesNumbers && isLibraryFunction(name, expr->getNumArgs())) {
      SmallVector<Number> operands = libraryOperands(expr);
      RValue result{callLibrary(b, name, operands, expr->getType())};
      return expr->isGLValue() ? RValue{memory.fixed(name, expr->getType(), result)} : result;
    }
    if ((name == "sincos" || name == "sincosf") && expr->getNumArgs() == 3 &&
        isNumber(expr->getArg(0)->getType()) && expr->getArg(1)->getType()->isPointerType() &&
        expr->getArg(2)->getType()->isPointerType()) {
      callSinCos(expr);
      return {};
    }
  }
  if (definition && definition->hasDefiningAttr())
    b.refuse("'" + name + "' stands for another function; call that one by its name");
  if (!definition || !definition->getBody())
    b.refuse("'" + name + "' has no definition here, so it cannot run on the GPU; " +
             adviceFor(name));
  checkInlinable(b, definition);
  return inlineCall(expr, definition);
}

RValue Lowering::returnedValue(const Expr *expr) {
  return frame.function->getReturnType()->isReferenceType() ? RValue{place(expr)} : value(expr);
}

RValue Lowering::inlineCall(const clang::CallExpr *expr, const FunctionDecl *callee) {
  std::string name = callee->getNameAsString();
  if (llvm::is_contained(callStack, callee))
    b.refuse("'" + name + "' is recursive, so it cannot be inlined; write it as a loop");
  if (callee->isVariadic() || callee->getNumParams() != expr->getNumArgs())
    b.refuse("'" + name + "' must take a fixed number of arguments; give it a full prototype");
  if (++inlinedCalls > maxInlinedCalls || callStack.size() > maxCallDepth)
    b.refuse("inlining takes more than " + Twine(maxInlinedCalls) + " calls or " +
             Twine(maxCallDepth) + " levels; replace repeated calls by a loop");
  SmallVector<RValue> operands(expr->getNumArgs());
  auto order = llvm::to_vector(llvm::seq(expr->getNumArgs()));
  // An overloaded assignment evaluates its right side first, as the built-in one does.
  if (const auto *op = dyn_cast<clang::CXXOperatorCallExpr>(expr); op && op->isAssignmentOp())
    std::ranges::reverse(order);
  for (unsigned position : order) {
    QualType type = callee->getParamDecl(position)->getType();
    const Expr *argument = expr->getArg(position);
    // An old-style definition gets its arguments promoted.
    if (isNumber(type) && isNumber(argument->getType()))
      operands[position] = {convert(b, number(argument), type)};
    else
      operands[position] = type->isReferenceType() ? RValue{place(argument)} : value(argument);
  }

  bool marksSources =
      frame.marksSources && (expr == wholeStatement || Uses(callee->getBody()).hasLoop());
  Operation *mark = sourceMark;
  llvm::SaveAndRestore<Operation *> callerMark(sourceMark, nullptr);
  llvm::SaveAndRestore callerFrame(frame, Frame());
  frame.function = callee;
  frame.marksSources = marksSources;
  callStack.push_back(callee);
  for (auto [parameter, operand] : llvm::zip(callee->parameters(), operands)) {
    evaluateSizes(parameter->getType());
    bind(parameter, operand);
  }

  RValue result;
  SmallVector<const Stmt *> body(callee->getBody()->children());
  QualType type = callee->getReturnType();
  const auto *last = body.empty() ? nullptr : dyn_cast<clang::ReturnStmt>(body.back());
  if (type->isVoidType()) {
    functionBody(body);
  } else if (last && last->getRetValue() &&
             llvm::none_of(llvm::drop_end(body), [](const Stmt *s) { return jumpsOutOf(s); })) {
    sequence(ArrayRef(body).drop_back());
    result = returnedValue(last->getRetValue());
  } else {
    Place slot = memory.local(
        name, type->isReferenceType() ? b.ast.getPointerType(type.getNonReferenceType()) : type);
    frame.result = slot;
    functionBody(body);
    result = memory.load(slot);
  }
  callStack.pop_back();

  // The helper's assignments have marks of their own, and the caller's comes after them.
  if (marksSources && mark && expr != wholeStatement)
    mark->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  return result;
}

} // namespace gpuopt::frontend
