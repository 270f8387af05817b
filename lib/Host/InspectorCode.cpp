// An inspector as C. It widens one extent for each pointer and direction, and reads the caller's
// arrays through views, which are private copies where it also writes.
//
// It is a branch-and-bound search for the extremes: a loop ends once the extents hold all that its
// other iterations could touch. A loop that carries nothing runs from both ends, where the extremes
// mostly lie.

#include "InspectorCode.h"

#include "Coverage.h"
#include "gpuopt/Dialect/KernelOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::host;

/// Whether the loop's iterations leave nothing behind but their ranges.
static bool carriesNothing(scf::ForOp loop) {
  WalkResult walked = loop.walk([&](Operation *op) {
    return isa<WriteOp, memref::StoreOp>(op) && loop.isDefinedOutsideOfLoop(op->getOperand(1))
               ? WalkResult::interrupt()
               : WalkResult::advance();
  });
  return !walked.wasInterrupted() && loop.getNumResults() == 0;
}

namespace {

class InspectorEmitter final : StatementEmitter {
public:
  explicit InspectorEmitter(func::FuncOp inspector) : inspector(inspector) {
    inspector.walk([&](RangeOp range) { ranges.push_back(range); });
  }

  FailureOr<std::string> emitFunction(const Signature &signature);

private:
  LogicalResult emitOp(Operation *op) override;
  void beginIteration(Operation *loop) override;
  LogicalResult emitLoop(Operation *loop);
  LogicalResult emitFromBothEnds(scf::ForOp loop, ArrayRef<RangeOp> inside);
  void emitExit(StringRef turn, const Iterations &remaining, ArrayRef<RangeOp> ahead,
                StringRef exit);
  std::string reach(Value pointer, Value offset, Type type);
  LogicalResult emit(memref::AllocaOp op);
  LogicalResult emit(memref::GetGlobalOp op);
  LogicalResult emitConversion(Operation *op);
  std::string element(Value memory, ValueRange subscripts);

  size_t numberOf(Value pointer) {
    return llvm::count_if(
        inspector.getArguments().take_front(cast<BlockArgument>(pointer).getArgNumber()),
        [](Value argument) { return isa<MemRefType>(argument.getType()); });
  }
  std::string extentOf(RangeOp range) {
    return nameOf(range.getBase()) + "_" + stringifyDirection(range.getDirection()).str();
  }

  func::FuncOp inspector;
  SmallVector<RangeOp> ranges;
  /// How many of them have been emitted.
  size_t passed = 0;
  /// The sizes of local arrays and tables.
  DenseMap<Value, SmallVector<std::string>> sizes;
  /// What each loop does first in an iteration.
  DenseMap<Operation *, std::function<void()>> heads;
  bool jumps = false;
};

} // namespace

/// Tests at the turns 0, 2, 4, 8 and so on, which costs next to nothing where it never succeeds.
void InspectorEmitter::emitExit(StringRef turn, const Iterations &remaining,
                                ArrayRef<RangeOp> ahead, StringRef exit) {
  open(llvm::formatv("if (!({0} & ({0} - 1)) && {0} != 1) ", turn));
  SmallVector<std::string> tests;
  for (auto [range, bytes] : llvm::zip_equal(ahead, emitBounds(*this, remaining, ahead)))
    tests.push_back(llvm::formatv("gpuopt_covers({0}, {1})", extentOf(range), bytes));
  line() << "if (" << llvm::join(tests, " && ") << ") " << exit << ";\n";
  close();
}

LogicalResult InspectorEmitter::emitFromBothEnds(scf::ForOp loop, ArrayRef<RangeOp> inside) {
  Type type = loop.getInductionVar().getType();
  std::string first = newVariable(type, nameOf(loop.getLowerBound()));
  std::string end = newVariable(type, nameOf(loop.getUpperBound()));
  std::string turn = freshName("turn");
  open(llvm::formatv("for (unsigned long {0} = 0; {1} < {2}; {0}++) ", turn, first, end));
  emitExit(turn, {loop, first, end}, inside, "break");
  define(loop.getInductionVar(), llvm::formatv("{0} & 1 ? --{1} : {2}++", turn, end, first).str());
  line() << "(void)" << nameOf(loop.getInductionVar()) << ";\n";
  if (failed(emitBlock(*loop.getBody())))
    return failure();
  close();
  return success();
}

LogicalResult InspectorEmitter::emitLoop(Operation *loop) {
  auto counted = dyn_cast<scf::ForOp>(loop);
  bool isIndependent = counted && carriesNothing(counted);
  // Any other loop can only end the whole search, so later loops count too.
  ArrayRef<RangeOp> ahead = ArrayRef(ranges).drop_front(passed);
  if (isIndependent)
    ahead = ahead.take_while([&](RangeOp range) { return loop->isAncestor(range); });
  if ((!isIndependent && loop->getParentOfType<LoopLikeOpInterface>()) || !canBound(loop, ahead))
    return StatementEmitter::emitOp(loop);
  if (isIndependent && isOneInteger(counted.getStep()) && !counted.getUnsignedCmp())
    return emitFromBothEnds(counted, ahead);

  std::string turn = freshName("turn");
  line() << "unsigned long " << turn << " = 0;\n";
  jumps |= !isIndependent;
  heads[loop] = [=, this] {
    emitExit(turn, {loop, "", ""}, ahead, isIndependent ? "break" : "goto done");
    line() << turn << "++;\n";
  };
  return StatementEmitter::emitOp(loop);
}

void InspectorEmitter::beginIteration(Operation *loop) {
  if (std::function<void()> head = heads.lookup(loop))
    head();
}

/// Returns the address in the pointer's view.
std::string InspectorEmitter::reach(Value pointer, Value offset, Type type) {
  bool isWritten = llvm::any_of(pointer.getUsers(), llvm::IsaPred<WriteOp>);
  line() << llvm::formatv("if (!gpuopt_reach(call, {0}, {1}, &{2}, {3}, {4})) goto done;\n",
                          numberOf(pointer), int(isWritten), nameOf(pointer), nameOf(offset),
                          byteSize(type));
  jumps = true;
  return nameOf(pointer) + ".origin + " + nameOf(offset);
}

std::string InspectorEmitter::element(Value memory, ValueRange subscripts) {
  std::string position = subscripts.empty() ? "0" : nameOf(subscripts.front());
  for (size_t dim = 1; dim < subscripts.size(); ++dim)
    position =
        llvm::formatv("({0}) * {1} + {2}", position, sizes[memory][dim], nameOf(subscripts[dim]));
  return nameOf(memory) + "[" + position + "]";
}

LogicalResult InspectorEmitter::emit(memref::AllocaOp op) {
  StringRef type = typeName(op.getType().getElementType());
  if (type.empty())
    return emitError(op.getLoc()) << "the host cannot hold a value of type " << op.getType();
  SmallVector<std::string> &lengths = sizes[op];
  for (OpFoldResult size : op.getMixedSizes())
    lengths.push_back(isa<Value>(size) ? nameOf(cast<Value>(size))
                                       : std::to_string(*getConstantIntValue(size)));
  std::string count = "1L";
  for (const std::string &length : lengths)
    count += llvm::formatv(" * ({0} > 0 ? {0} : 1)", length);
  std::string name = names[op] = freshName("local");
  line() << llvm::formatv("{0}[{1}];\n", declare(type, name), count);
  // Filling an array would take longer than many a loop that uses it.
  if (lengths.empty())
    line() << name << "[0] = 0;\n";
  return success();
}

LogicalResult InspectorEmitter::emit(memref::GetGlobalOp op) {
  auto table = SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(op, op.getNameAttr());
  auto contents = dyn_cast_if_present<DenseElementsAttr>(table.getInitialValueAttr());
  Type type = op.getType().getElementType();
  if (!contents || contents.empty() || typeName(type).empty() || isa<ComplexType>(type))
    return emitError(op.getLoc()) << "the host cannot read the table '" << op.getName() << "'";
  SmallVector<std::string> values;
  OpBuilder builder(op.getContext());
  for (Attribute value : contents.getValues<Attribute>())
    values.push_back(literal(*OwningOpRef<arith::ConstantOp>(
        arith::ConstantOp::create(builder, op.getLoc(), cast<TypedAttr>(value)))));
  for (int64_t size : op.getType().getShape())
    sizes[op].push_back(std::to_string(size));
  std::string name = names[op] = freshName("table");
  line() << wrapList("static const " + declare(typeName(type), name) + "[] = ", values, 2 * depth,
                     "{}")
         << ";\n";
  return success();
}

/// A real that does not fit gives one integer on the CPU and another on a GPU, so the C must run.
/// The search goes on with the CPU's, for Python to tell whether that is a valid index.
LogicalResult InspectorEmitter::emitConversion(Operation *op) {
  Value result = op->getResult(0);
  unsigned bits = result.getType().getIntOrFloatBitWidth();
  if (bits > 64)
    return StatementEmitter::emitOp(op);
  std::string real = nameOf(op->getOperand(0)), fits = freshName("fits");
  bool isSigned = isa<arith::FPToSIOp>(op);
  line() << llvm::formatv(isSigned ? "int {0} = {1} >= -0x1p{2} && {1} < 0x1p{2};\n"
                                   : "int {0} = {1} > -1 && {1} < 2 * 0x1p{2};\n",
                          fits, real, bits - 1);
  line() << "if (!" << fits << ")\n";
  line() << "  gpuopt_require(call, 0, \"each real that decides an address fits its integer\");\n";
  define(result, llvm::formatv("({0})({1} ? (unsigned long)({2}){3} : 1UL << {4})",
                               typeName(result.getType()), fits,
                               isSigned ? "long" : "unsigned long", real, bits - 1)
                     .str());
  return success();
}

LogicalResult InspectorEmitter::emitOp(Operation *op) {
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<scf::ForOp, scf::WhileOp>([&](Operation *loop) { return emitLoop(loop); })
      .Case<memref::AllocaOp, memref::GetGlobalOp>([&](auto memory) { return emit(memory); })
      .Case<arith::FPToSIOp, arith::FPToUIOp>([&](Operation *cast) { return emitConversion(cast); })
      .Case([&](RangeOp range) {
        line() << llvm::formatv("gpuopt_include(&{0}, {1}, {2});\n", extentOf(range),
                                nameOf(range.getBegin()), nameOf(range.getEnd()));
        ++passed;
        return success();
      })
      .Case([&](ReadOp read) {
        std::string address = reach(read.getMemory(), read.getOffset(), read.getType());
        define(read, "0");
        line() << llvm::formatv("__builtin_memcpy(&{0}, {1}, {2});\n", nameOf(read), address,
                                byteSize(read.getType()));
        return success();
      })
      .Case([&](WriteOp write) {
        Type type = write.getValue().getType();
        std::string address = reach(write.getMemory(), write.getOffset(), type);
        std::string value = newVariable(type, nameOf(write.getValue()));
        line() << llvm::formatv("__builtin_memcpy({0}, &{1}, {2});\n", address, value,
                                byteSize(type));
        return success();
      })
      .Case([&](memref::LoadOp load) {
        define(load, element(load.getMemRef(), load.getIndices()));
        return success();
      })
      .Case([&](memref::StoreOp store) {
        line() << element(store.getMemRef(), store.getIndices()) << " = "
               << nameOf(store.getValue()) << ";\n";
        return success();
      })
      .Default([&](Operation *other) { return StatementEmitter::emitOp(other); });
}

/// IR that somebody wrote may hold anything.
static LogicalResult checkMemory(func::FuncOp inspector) {
  WalkResult walked = inspector.walk([&](Operation *op) -> WalkResult {
    for (Value operand : op->getOperands()) {
      bool isArgument = llvm::is_contained(inspector.getArguments(), operand);
      bool isLocal =
          isa_and_nonnull<memref::AllocaOp, memref::GetGlobalOp>(operand.getDefiningOp());
      if (isa<MemRefType>(operand.getType()) &&
          !(isArgument && isa<RangeOp, ReadOp, WriteOp>(op)) &&
          !(isLocal && isa<memref::LoadOp, memref::StoreOp>(op)))
        return emitError(op->getLoc()) << "'" << op->getName() << "' cannot use this memory in an "
                                       << "inspector";
    }
    return WalkResult::advance();
  });
  return failure(walked.wasInterrupted());
}

FailureOr<std::string> InspectorEmitter::emitFunction(const Signature &signature) {
  if (failed(checkMemory(inspector)))
    return failure();
  openFunction("gpuopt_inspector", inspector, signature,
               [](Value argument) { return !argument.use_empty(); });
  for (Value argument : inspector.getArguments())
    if (isa<MemRefType>(argument.getType()) &&
        llvm::any_of(argument.getUsers(), llvm::IsaPred<ReadOp, WriteOp>))
      line() << "gpuopt_view " << nameOf(argument) << " = {0, 0, 0};\n";
  // Local copies of the extents stay in registers.
  std::map<std::string, std::string> extents;
  for (RangeOp range : ranges)
    extents.insert(
        {extentOf(range),
         llvm::formatv("call->pointers[{0}].found[GPUOPT_{1}]", numberOf(range.getBase()),
                       stringifyDirection(range.getDirection()).upper())});
  for (const auto &[local, home] : extents)
    line() << "gpuopt_extent " << local << " = " << home << ";\n";
  open("");
  if (failed(emitBlock(inspector.front())))
    return failure();
  close();
  if (jumps)
    line() << "done:;\n";
  for (const auto &[local, home] : extents)
    line() << home << " = " << local << ";\n";
  close();
  return text;
}

FailureOr<std::string> gpuopt::host::emitInspector(func::FuncOp inspector,
                                                   const Signature &signature) {
  return InspectorEmitter(inspector).emitFunction(signature);
}
