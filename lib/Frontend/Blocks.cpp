// `memcpy`, `memmove` and `memset` become counted loops over the elements' own type, so that they
// have the same views of an array as the loops around them.

#include "Linkage.h"
#include "Lowering.h"

#include "gpuopt/Dialect/ProgramOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace gpuopt::frontend {

static Value asIndex(Emitter &b, Value integer) {
  if (std::optional<int64_t> known = constantOf(integer))
    return b.index(*known);
  if (auto widened = integer.getDefiningOp<arith::ExtSIOp>())
    return asIndex(b, widened.getIn());
  return integer.getType().isIndex() ? integer
                                     : arith::IndexCastOp::create(b, b.getIndexType(), integer);
}

/// `bytes / size` as an `index`, or null unless each term has that factor. A 64-bit size that wraps
/// around is no array's.
static Value divideTerms(Emitter &b, Prologue &prologue, Value bytes, int64_t size) {
  if (size == 1)
    return asIndex(b, bytes);
  bytes = prologue.contentsOf(bytes);
  if (std::optional<int64_t> known = constantOf(bytes))
    return *known % size == 0 ? b.index(*known / size) : nullptr;
  Operation *op = bytes.getDefiningOp();
  bool isWide = bytes.getType().isIndex() || bytes.getType().isInteger(64);
  auto part = [&](unsigned position, int64_t by) {
    return divideTerms(b, prologue, op->getOperand(position), by);
  };
  if (isWide && isa_and_present<arith::ExtSIOp, arith::IndexCastOp>(op))
    return part(0, size);
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
      !(isWide || cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap()))
    return nullptr;
  if (isa<arith::MulIOp>(op)) {
    for (unsigned position : {1, 0})
      if (Value factor = part(position, size))
        return b.multiply(part(1 - position, 1), factor);
    return nullptr;
  }
  Value first = part(0, size), second = first ? part(1, size) : nullptr;
  if (!second)
    return nullptr;
  return isa<arith::AddIOp>(op) ? b.add(first, second) : b.subtract(first, second);
}

/// The number of elements in `bytes`, of which the stub may have to check that it is whole.
Value Lowering::countElements(Value bytes, QualType element, const std::string &text) {
  int64_t size = b.bytes(element);
  if (Value count = divideTerms(b, prologue, bytes, size))
    return count;
  Value hoisted = constantOf(bytes) ? nullptr : prologue.hoist(bytes);
  if (!hoisted)
    hindsight.regretKernelScalars();
  if (!hoisted)
    b.refuse("'" + text + "' may be no whole number of elements; write it as a count times " +
             "'sizeof(" + element.getUnqualifiedType().getAsString() + ")'");
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue.end());
  Value divisor = b.integer(hoisted.getType(), size);
  Value rest = arith::RemUIOp::create(b, hoisted, divisor);
  RequireOp::create(b, logicalNot(b, isNonZero(b, rest)),
                    text + " is a multiple of " + std::to_string(size));
  return asIndex(b, arith::DivUIOp::create(b, hoisted, divisor));
}

/// The number whose every byte is `byte`.
static Value splat(Emitter &b, Value byte, Type type) {
  if (auto complex = dyn_cast<ComplexType>(type)) {
    Value part = splat(b, byte, complex.getElementType());
    return complex::CreateOp::create(b, type, part, part);
  }
  IntegerType word = b.getIntegerType(type.getIntOrFloatBitWidth());
  Value bits = byte;
  if (word != byte.getType())
    bits = b.createOrFold<arith::MulIOp>(
        b.createOrFold<arith::ExtUIOp>(word, byte),
        constant(b, b.getIntegerAttr(word, APInt::getSplat(word.getWidth(), APInt(8, 1)))));
  return b.createOrFold<arith::BitcastOp>(type, bits);
}

/// What the bytes of `from` mean in the type of `to`.
static RValue copyOf(Emitter &b, Memory &memory, const Place &from, const Place &to) {
  RValue scalars = memory.load(from);
  if (b.ast.hasSameUnqualifiedType(from.type, to.type))
    return scalars;
  if (!isNumber(from.type) || !isNumber(to.type) || from.type->isComplexType() ||
      to.type->isComplexType() || b.bytes(from.type) != b.bytes(to.type))
    b.refuse("this copies the bytes of '" + from.type.getUnqualifiedType().getAsString() +
             "' to '" + to.type.getAsString() + "'; give both sides one type");
  return {b.createOrFold<arith::BitcastOp>(b.scalarType(to.type), scalars[0].number)};
}

/// The first number or struct of a block, which may run on through all rows of its array.
Place Lowering::startOfBlock(const Expr *argument) {
  Place start = pointer(argument);
  if (!start.object)
    b.refuse("this goes through a null pointer; point it at an array first");
  while (start.type->isArrayType())
    start = memory.firstElement(start);
  if (start.type->isVoidType())
    start.type = start.object->element;
  if (start.type->isIncompleteType() || !start.type.isTriviallyCopyableType(b.ast) ||
      b.bytes(start.type) == 0)
    b.refuse("the bytes of '" + start.type.getAsString() + "' cannot be moved; assign its fields");
  return memory.linear(start);
}

/// A forward loop does what `memmove` does unless it writes ahead of what it reads. Nothing else
/// lies behind a different pointer, which the stub checks.
bool Lowering::mayWriteAhead(const Place &to, const Place &from) {
  // The caller of these promises it.
  if (llvm::any_of(callStack, [](const FunctionDecl *caller) {
        return isFromLibrary(caller) &&
               llvm::is_contained({"copy", "copy_n", "move"}, caller->getName());
      }))
    return false;
  if (to.object != from.object)
    return to.object->base && to.object->base == from.object->base;
  return !pointIntoSameArray(to, from) || constantOf(memory.distance(to, from)).value_or(1) > 0;
}

RValue Lowering::blockCall(const clang::CallExpr *expr, BlockCall kind) {
  Place to = startOfBlock(expr->getArg(0));
  std::optional<Place> from;
  Value byte;
  if (kind == BlockCall::Set)
    byte = b.createOrFold<arith::TruncIOp>(b.getI8Type(), number(expr->getArg(1)).value);
  else
    from = startOfBlock(expr->getArg(1));
  Value bytes = convert(b, number(expr->getArg(2)), b.ast.getSizeType());
  Value count = countElements(bytes, to.type, b.text(expr->getArg(2)));
  if (kind == BlockCall::Move && mayWriteAhead(to, *from))
    b.refuse("the two sides of this move may overlap; write the loop in the order that it needs");

  llvm::SaveAndRestore<Operation *> mark(sourceMark, nullptr);
  OpBuilder::InsertionGuard guard(b);
  Place target = to;
  if (constantOf(count) != 1) {
    checkNoFailureBefore();
    auto loop = scf::ForOp::create(b, b.index(0), count, b.index(1));
    loop->setAttr(attr::name, b.getStringAttr(unnamedCounter));
    b.setInsertionPointToStart(loop.getBody());
    target = memory.advance(to, loop.getInductionVar());
    if (from)
      from = memory.advance(*from, loop.getInductionVar());
  }
  markSource(b.text(expr));
  RValue contents;
  int64_t covered = 0;
  for (const Place &scalar : memory.scalarsOf(target)) {
    covered += b.bytes(scalar.type);
    if (byte)
      contents.emplace_back(splat(b, byte, b.scalarType(scalar.type)));
  }
  if (covered != b.bytes(to.type) && to.object->kind == Object::Kind::Pointee)
    b.refuse("'" + to.type.getAsString() + "' has padding, which kernels do not write; assign " +
             "the structs in a loop");
  memory.store(target, from ? copyOf(b, memory, *from, target) : contents);
  return {to};
}

} // namespace gpuopt::frontend
