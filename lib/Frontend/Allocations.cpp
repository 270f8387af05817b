// Memory that an iteration of a loop allocates is a local array of that iteration. Outside loops
// the host code allocates, and the runtime keeps such memory on the device.

#include "Lowering.h"
#include "Regions/Captures.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "clang/AST/ParentMapContext.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

/// In parallel, all iterations hold their memory at once, where the C needs that of one.
static constexpr int mostGibibytes = 8;

[[noreturn]] static void refuseAllocation(Emitter &b) {
  b.refuse("memory cannot be allocated here; declare a local array, or pass a workspace");
}

static scf::ForOp loopAround(Emitter &b) {
  return b.getInsertionBlock()->getParent()->getParentOfType<scf::ForOp>();
}

/// The variable that gets the address, for messages and recipes.
static StringRef nameFor(const Expr *allocation, clang::ASTContext &ast) {
  for (auto node = clang::DynTypedNode::create(*allocation); !ast.getParents(node).empty();) {
    node = ast.getParents(node)[0];
    const auto *assignment = node.get<clang::BinaryOperator>();
    const VarDecl *variable = assignment ? variableOf(assignment->getLHS()) : node.get<VarDecl>();
    if (variable && variable->getIdentifier())
      return variable->getName();
    if (!node.get<clang::CastExpr>() && !node.get<clang::ParenExpr>())
      break;
  }
  return "memory";
}

/// Has the stub check that the memory of all iterations is not too much. Returns false unless the
/// arguments tell how much it is.
static bool requireRoom(Emitter &b, Prologue &prologue, Value bytes) {
  scf::ForOp loop = loopAround(b);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  bool isKnown = true;
  auto real = [&](double value) -> Value {
    return arith::ConstantOp::create(b, b.getF64FloatAttr(value));
  };
  auto asReal = [&](Value integer) -> Value {
    integer = prologue.hoist(integer);
    isKnown &= integer != nullptr;
    if (!integer)
      return real(0);
    if (integer.getType().isIndex())
      integer = arith::IndexCastOp::create(b, b.getI64Type(), integer);
    return arith::SIToFPOp::create(b, b.getF64Type(), integer);
  };
  Value total = asReal(bytes);
  for (; loop; loop = loop->getParentOfType<scf::ForOp>()) {
    Value end = asReal(loop.getUpperBound());
    Value span = arith::SubFOp::create(b, end, asReal(loop.getLowerBound()));
    total = arith::MulFOp::create(b, total, span);
  }
  Value fits = arith::CmpFOp::create(b, arith::CmpFPredicate::OLE, total,
                                     real(std::ldexp(mostGibibytes, 30)));
  if (isKnown)
    RequireOp::create(b, fits,
                      "all iterations together allocate at most " + std::to_string(mostGibibytes) +
                          " GiB");
  return isKnown;
}

Place Lowering::allocate(StringRef name, Value bytes, bool isCleared) {
  if (!captures || !loopAround(b))
    refuseAllocation(b);
  if (!requireRoom(b, prologue, bytes)) {
    hindsight.regretKernelScalars();
    b.refuse("the size of this memory, or the length of a loop around it, is not known before the "
             "loops begin; allocate the largest size in each iteration");
  }
  captures->noteAllocation();
  return memory.untyped(name, prologue.hoist(bytes), isCleared);
}

void Lowering::release(const Expr *address) {
  Place freed = pointer(address);
  if (freed.object && !freed.object->allocation)
    b.refuse("only memory that the same iteration has allocated can be freed here; free it after "
             "the loops");
}

std::optional<RValue> Lowering::heapCall(const clang::CallExpr *expr, StringRef callee) {
  callee.consume_front("__builtin_");
  bool isCleared = callee == "calloc";
  if (!captures || !loopAround(b) || expr->getNumArgs() != (isCleared ? 2 : 1))
    return std::nullopt;
  if (callee == "free" && expr->getArg(0)->getType()->isPointerType()) {
    release(expr->getArg(0));
    return RValue();
  }
  auto isInteger = [](const Expr *size) { return size->getType()->isIntegerType(); };
  if (!(isCleared || callee == "malloc") || !llvm::all_of(expr->arguments(), isInteger) ||
      !expr->getType()->isVoidPointerType())
    return std::nullopt;
  auto size = [&](unsigned at) {
    return convert(b, number(expr->getArg(at)), b.ast.getSizeType());
  };
  Value bytes = size(0);
  if (isCleared)
    bytes = arith::MulIOp::create(b, bytes, size(1));
  return RValue{allocate(nameFor(expr, b.ast), bytes, isCleared)};
}

RValue Lowering::newOrDelete(const Expr *expr) {
  auto isLibrarys = [](const FunctionDecl *function) {
    return function && function->isReplaceableGlobalAllocationFunction() && !function->hasBody();
  };
  if (const auto *deletion = dyn_cast<clang::CXXDeleteExpr>(expr)) {
    if (!captures || !isLibrarys(deletion->getOperatorDelete()))
      refuseAllocation(b);
    release(deletion->getArgument());
    return {};
  }
  const auto *creation = cast<clang::CXXNewExpr>(expr);
  QualType element = creation->getAllocatedType();
  const Expr *init = creation->getInitializer();
  bool isCleared = llvm::isa_and_present<clang::ImplicitValueInitExpr>(init);
  if (!creation->getArraySize() || !isNumber(b.ast.getBaseElementType(element)) ||
      (init && !isCleared) || creation->getNumPlacementArgs() != 0 ||
      !isLibrarys(creation->getOperatorNew()))
    refuseAllocation(b);
  Value count = convert(b, number(*creation->getArraySize()), b.ast.getSizeType());
  Value bytes = arith::MulIOp::create(b, count, b.integer(count.getType(), b.bytes(element)));
  return {typed(allocate(nameFor(expr, b.ast), bytes, isCleared), element)};
}

Place Lowering::typed(Place pointer, QualType pointee) {
  Object *object = pointer.object;
  if (!object || !object->untypedBytes || pointee->isVoidType())
    return pointer;
  if (pointee->isIncompleteType() || pointee->isVariablyModifiedType() || b.bytes(pointee) == 0)
    refuseAllocation(b);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(object->allocation);
  Value count = countElements(object->untypedBytes, pointee, "the size of the allocation");
  memory.giveType(*object, pointee, count);
  pointer.type = pointee;
  if (!object->isCleared)
    return pointer;
  llvm::SaveAndRestore<Operation *> mark(sourceMark, nullptr);
  auto loop = scf::ForOp::create(b, b.index(0), count, b.index(1));
  loop->setAttr(attr::name, b.getStringAttr(unnamedCounter));
  b.setInsertionPointToStart(loop.getBody());
  Place first = pointer;
  first.levels[0].subscripts = {loop.getInductionVar()};
  fillWithZeros(first, "clear the new memory");
  return pointer;
}

} // namespace gpuopt::frontend
