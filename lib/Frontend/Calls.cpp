// What a call stands for: an op, a loop, or a function to inline.

#include "Linkage.h"
#include "Lowering.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "clang/Basic/Builtins.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;

namespace gpuopt::frontend {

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
  skipAfterFailures();
}

static StringRef adviceFor(StringRef callee) {
  if (callee.starts_with("omp_"))
    return "let the work depend on the loop counter, and not on the thread";
  callee.consume_front("__builtin_");
  return llvm::StringSwitch<StringRef>(callee)
      .Cases({"malloc", "calloc", "realloc", "free", "alloca", "aligned_alloc", "posix_memalign"},
             "declare a local array, or pass a workspace as a parameter")
      .Cases({"printf", "fprintf", "puts", "putchar", "fputs", "fflush", "fwrite", "scanf"},
             "do input and output in the caller")
      .Cases({"exit", "abort"}, "return an error code")
      .Cases({"rand", "random", "drand48"},
             "pass random numbers in an array, or compute them from the loop counter")
      .Case("__assert_fail", "move the assertion to the caller, or pass -DNDEBUG")
      .Default("name its file with --with, or define it in a header, so that it can be inlined");
}

void Lowering::callSinCos(const clang::CallExpr *expr) {
  Number angle = number(expr->getArg(0));
  Place sine = pointer(expr->getArg(1)), cosine = pointer(expr->getArg(2));
  memory.store(sine, {callLibrary(b, "sin", angle, sine.type)});
  memory.store(cosine, {callLibrary(b, "cos", angle, cosine.type)});
}

/// `modf`: the fraction, which is 0 for an infinity, and the integer part.
static std::pair<Value, Value> splitAtPoint(Emitter &b, Number real) {
  Value whole = callLibrary(b, "trunc", real, real.type);
  Value zero = constant(b, zeroAttr(whole.getType()));
  Value rest = applyBinary(b, clang::BO_Sub, real, {whole, real.type});
  rest.getDefiningOp()->setAttr(attr::exact, b.getUnitAttr());
  rest = arith::SelectOp::create(b, compare(b, clang::BO_EQ, real, {whole, real.type}), zero, rest);
  return {callLibrary(b, "copysign", {{rest, real.type}, real}, real.type), whole};
}

/// `frexp`: a fraction from 0.5 to 1, and the exponent. Zeros, infinities and NaNs stay, with 0.
static std::pair<Value, Value> splitOffExponent(Emitter &b, Number real) {
  constexpr int64_t fractionBits = 52, allOnes = 0x7ff, ofHalf = 1022, lift = 64;
  auto number = [&](int64_t value) { return b.integer(b.getI64Type(), value); };
  auto equals = [&](Value x, int64_t y) {
    return arith::CmpIOp::create(b, arith::CmpIPredicate::eq, x, number(y));
  };
  auto bitsOf = [&](Value x) { return arith::BitcastOp::create(b, b.getI64Type(), x); };
  auto fieldOf = [&](Value bits) {
    return arith::AndIOp::create(b, arith::ShRUIOp::create(b, bits, number(fractionBits)),
                                 number(allOnes));
  };
  Value x = convert(b, real, b.ast.DoubleTy);
  Value isSubnormal = equals(fieldOf(bitsOf(x)), 0);
  Value lifted = arith::MulFOp::create(b, x, constant(b, b.getF64FloatAttr(std::ldexp(1, lift))));
  Value bits = bitsOf(arith::SelectOp::create(b, isSubnormal, lifted, x)), field = fieldOf(bits);
  Value stays = arith::OrIOp::create(b, equals(field, 0), equals(field, allOnes));
  Value excess = arith::SubIOp::create(b, field, number(ofHalf));
  bits = arith::SubIOp::create(b, bits, arith::ShLIOp::create(b, excess, number(fractionBits)));
  Value fraction = arith::BitcastOp::create(b, x.getType(), bits);
  Value exponent = arith::SubIOp::create(
      b, excess, arith::SelectOp::create(b, isSubnormal, number(lift), number(0)));
  return {convert(b, {arith::SelectOp::create(b, stays, x, fraction), b.ast.DoubleTy}, real.type),
          convert(b, {arith::SelectOp::create(b, stays, number(0), exponent), b.ast.LongTy},
                  b.ast.IntTy)};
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

/// Nothing unless the library's function has ops of its own.
std::optional<RValue> Lowering::libraryCall(const clang::CallExpr *expr,
                                            const FunctionDecl *callee) {
  StringRef name = callee->getName();
  // Hints for a CPU's compiler.
  if (name == "__builtin_assume_aligned" || name == "__builtin_launder")
    return value(expr->getArg(0));
  if (name == "__builtin_assume" || name == "__builtin_unreachable" ||
      (name == "__builtin_prefetch" && !expr->getArg(0)->HasSideEffects(b.ast)))
    return RValue();
  // A constant argument has been folded before.
  if (name == "__builtin_constant_p")
    return zero(expr->getType());
  // Clang knows these, and does not instantiate them.
  if (llvm::is_contained({clang::Builtin::BImove, clang::Builtin::BImove_if_noexcept,
                          clang::Builtin::BIforward, clang::Builtin::BIas_const,
                          clang::Builtin::BIaddressof, clang::Builtin::BI__addressof,
                          clang::Builtin::BI__builtin_addressof},
                         callee->getBuiltinID()))
    return RValue{expr->isGLValue() ? place(expr->getArg(0)) : addressOf(expr->getArg(0))};
  if (std::optional<RValue> result = heapCall(expr, name))
    return result;
  if (std::optional<BlockCall> kind = blockCallOf(expr, callee))
    return blockCall(expr, *kind);
  auto isNumeric = [](const Expr *operand) { return isNumber(operand->getType()); };
  if (llvm::all_of(expr->arguments(), isNumeric) && !expr->getType()->isRecordType() &&
      isLibraryFunction(name, expr->getNumArgs())) {
    SmallVector<Number> operands = libraryOperands(expr);
    RValue result{callLibrary(b, name, operands, expr->getType())};
    return expr->isGLValue() ? RValue{memory.fixed(name, expr->getType(), result)} : result;
  }
  if ((name == "sincos" || name == "sincosf") && expr->getNumArgs() == 3 &&
      isNumeric(expr->getArg(0)) && expr->getArg(1)->getType()->isPointerType() &&
      expr->getArg(2)->getType()->isPointerType()) {
    callSinCos(expr);
    return RValue();
  }
  name.consume_front("__builtin_");
  bool isModf = name == "modf" || name == "modff";
  QualType type = expr->getType();
  if ((isModf || name == "frexp" || name == "frexpf") && expr->getNumArgs() == 2 &&
      type->isRealFloatingType() && isNumeric(expr->getArg(0)) &&
      b.ast.hasSameType(expr->getArg(1)->getType(),
                        b.ast.getPointerType(isModf ? type : b.ast.IntTy))) {
    Number real{convert(b, number(expr->getArg(0)), type), type};
    auto [returned, stored] = isModf ? splitAtPoint(b, real) : splitOffExponent(b, real);
    memory.store(pointer(expr->getArg(1)), {stored});
    return RValue{returned};
  }
  return std::nullopt;
}

const FunctionDecl *Lowering::definitionOf(const FunctionDecl *callee) {
  std::string name = callee->getQualifiedNameAsString();
  const FunctionDecl *definition = callee->getDefinition();
  if (definition && definition->hasDefiningAttr())
    b.refuse("'" + name + "' stands for another function; call that one by its name");
  if (StringRef cause = whyUndefined(callee); !cause.empty())
    b.refuse("'" + name + "' " + cause);
  if (!definition || !definition->getBody())
    b.refuse("'" + name + "' has no definition here, so it cannot run on the GPU; " +
             adviceFor(name));
  checkInlinable(b, definition);
  return definition;
}

/// A call that returns a reference gives a pointer.
RValue Lowering::call(const clang::CallExpr *expr) {
  if (expr->getType()->isVoidType() && failure(expr))
    return {};
  if (isa<clang::CXXPseudoDestructorExpr>(expr->getCallee()->IgnoreParens()))
    return {};
  const FunctionDecl *callee = expr->getDirectCallee();
  return callee ? call(expr, callee) : indirectCall(expr);
}

RValue Lowering::call(const clang::CallExpr *expr, const FunctionDecl *callee) {
  const auto *member = dyn_cast<clang::MemberExpr>(expr->getCallee()->IgnoreParenImpCasts());
  const auto *method = dyn_cast<clang::CXXMethodDecl>(callee);
  if (method && method->isImplicitObjectMemberFunction()) {
    const Expr *object = member ? member->getBase() : expr->getArg(0);
    if (method->isVirtual() && !(member && member->hasQualifier()) &&
        !declaresSameEntity(method->getDevirtualizedMethod(object, /*IsAppleKext=*/false), method))
      b.refuse("'" + method->getQualifiedNameAsString() + "' is virtual, so which function " +
               "runs is not known; make it 'final', and call it on its own class");
    return inlineCall(expr, definitionOf(method), object);
  }
  if (member && isa<FunctionDecl>(member->getMemberDecl()))
    discard(member->getBase());
  if (!method && isFromLibrary(callee))
    if (std::optional<RValue> result = libraryCall(expr, callee))
      return *result;
  return inlineCall(expr, definitionOf(callee), nullptr);
}

} // namespace gpuopt::frontend
