// An inspector as C. It widens one extent for each pointer and direction, and reads the caller's
// arrays through views, which are private copies where it also writes.
//
// It is a branch-and-bound search for the extremes: a loop ends once the extents hold all that its
// other iterations could touch. A loop that carries nothing runs from both ends, where the extremes
// mostly lie.

#include "InspectorCode.h"

#include "Coverage.h"
#include "SliceCode.h"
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

class InspectorEmitter final : SliceEmitter {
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
  void emitRecall();
  std::string reach(Value pointer, Value offset, Type type);

  std::string extentOf(RangeOp range) {
    return nameOf(range.getBase()) + "_" + stringifyDirection(range.getDirection()).str();
  }

  func::FuncOp inspector;
  SmallVector<RangeOp> ranges;
  /// How many of them have been emitted.
  size_t passed = 0;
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
    return SliceEmitter::emitOp(loop);
  if (isIndependent && isOneInteger(counted.getStep()) && !counted.getUnsignedCmp())
    return emitFromBothEnds(counted, ahead);

  std::string turn = freshName("turn");
  line() << "unsigned long " << turn << " = 0;\n";
  jumps |= !isIndependent;
  heads[loop] = [=, this] {
    emitExit(turn, {loop, "", ""}, ahead, isIndependent ? "break" : "goto done");
    line() << turn << "++;\n";
  };
  return SliceEmitter::emitOp(loop);
}

void InspectorEmitter::beginIteration(Operation *loop) {
  if (std::function<void()> head = heads.lookup(loop))
    head();
}

/// The runtime knows the pointers, and takes the numbers that matter as bytes.
void InspectorEmitter::emitRecall() {
  auto numbers = llvm::filter_to_vector(inspector.getArguments(), [](Value argument) {
    return !isa<MemRefType>(argument.getType()) && !argument.use_empty();
  });
  line() << "char numbers[" << std::max<size_t>(numbers.size(), 1) << "][16] = {{0}};\n";
  for (auto [position, number] : llvm::enumerate(numbers))
    line() << llvm::formatv("__builtin_memcpy(numbers[{0}], &{1}, sizeof {1});\n", position,
                            nameOf(number));
  line() << "if (gpuopt_recall(call, numbers, sizeof numbers)) return;\n";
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

LogicalResult InspectorEmitter::emitOp(Operation *op) {
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case<scf::ForOp, scf::WhileOp>([&](Operation *loop) { return emitLoop(loop); })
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
      .Default([&](Operation *other) { return SliceEmitter::emitOp(other); });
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
  emitRecall();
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
