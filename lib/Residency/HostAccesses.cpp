// Announces the host's accesses, and makes them at the address that the runtime gives.
//
// Between regions an access calls the runtime. In a loop without regions that would be slow, so
// there each access has a *window*: addresses that are known to need nothing. It calls only when it
// leaves its window, which is emptied after whatever may move data. If the access follows a line
// through its loop, the whole line is tested once before the loop, which then runs as it did.

#include "HostAccesses.h"

#include "KnownCalls.h"
#include "Runtime.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

namespace gpuopt::residency {

namespace {

struct Access {
  /// The operand that gets the runtime's address, or null if the memory is the host's for certain.
  Use *operand;
  /// The bytes to announce, and before which instruction.
  Value *begin, *bytes;
  Instruction *place;
  gpuopt_use use;
  bool hasWindow = false;
};

class AccessAnnouncer {
public:
  AccessAnnouncer(Function &function, const HostFunctions &functions, const Objects &objects)
      : function(function), functions(functions), objects(objects), b(function.getContext()),
        dominators(function), loops(dominators) {}

  void run(SmallVectorImpl<Instruction *> &instructions);

private:
  void markLoops(Instruction &instruction, SmallPtrSetImpl<Loop *> &marked);
  [[nodiscard]] bool isInPlainLoop(const Instruction &instruction) const;
  [[nodiscard]] bool mayRunOnDevice(Instruction &instruction) const;
  void add(Use &pointer, Value *bytes, gpuopt_use use);
  void collect(Instruction &instruction);
  void collectCall(CallBase &call);
  void widenToLoop(Access &access, ScalarEvolution &evolution, SCEVExpander &expander);
  void widenToLoops();
  Value *emitWindowTest(const Access &access, Value *window);
  void emit(ArrayRef<Instruction *> disturbances);
  void replaceByRuntime(MemIntrinsic &call);

  Function &function;
  const HostFunctions &functions;
  const Objects &objects;
  IRBuilder<> b;
  DominatorTree dominators;
  LoopInfo loops;
  SmallPtrSet<Loop *, 8> withRegions, disturbed;
  SmallVector<Access> accesses;
  SmallVector<Use *> strings;
};

} // namespace

void AccessAnnouncer::markLoops(Instruction &instruction, SmallPtrSetImpl<Loop *> &marked) {
  for (Loop *loop = loops.getLoopFor(instruction.getParent()); loop; loop = loop->getParentLoop())
    marked.insert(loop);
}

bool AccessAnnouncer::isInPlainLoop(const Instruction &instruction) const {
  Loop *loop = loops.getLoopFor(instruction.getParent());
  return loop && !withRegions.contains(loop);
}

bool AccessAnnouncer::mayRunOnDevice(Instruction &instruction) const {
  if (!isa<MemTransferInst, MemSetInst>(instruction) || !functions.reachesRegions(function) ||
      isInPlainLoop(instruction))
    return false;
  auto *copy = dyn_cast<MemTransferInst>(&instruction);
  return !objects.staysOnHost(cast<MemIntrinsic>(instruction).getRawDest()) &&
         !(copy && objects.staysOnHost(copy->getRawSource()));
}

void AccessAnnouncer::add(Use &pointer, Value *bytes, gpuopt_use use) {
  if (pointer->getType()->getPointerAddressSpace() != 0 || objects.staysOnHost(pointer))
    return;
  auto *user = cast<Instruction>(pointer.getUser());
  bool hasWindow = isInPlainLoop(*user);
  // A window holds more than is overwritten.
  accesses.push_back({&pointer, pointer, b.CreateZExtOrTrunc(bytes, b.getInt64Ty()), user,
                      hasWindow && use == GPUOPT_OVERWRITES ? GPUOPT_UPDATES : use, hasWindow});
}

void AccessAnnouncer::collectCall(CallBase &call) {
  const DataLayout &layout = function.getDataLayout();
  for (Use &argument : call.args())
    if (Type *copied = call.getParamByValType(argument.getOperandNo()))
      add(argument, b.getInt64(layout.getTypeAllocSize(copied)), GPUOPT_READS);
  if (isRegion(call) || functions.helperOf(call))
    return;
  for (const ArgumentUse &known : knownUses(call).value_or(SmallVector<ArgumentUse>())) {
    Use &argument = call.getArgOperandUse(known.position);
    if (objects.staysOnHost(argument))
      continue;
    if (known.extent == ArgumentUse::Extent::String)
      strings.push_back(&argument);
    else if (known.extent == ArgumentUse::Extent::Variable)
      accesses.push_back({nullptr, known.count,
                          b.getInt64(sizeOfVariable(known.count, layout).value_or(0)), &call,
                          known.use});
    else
      add(argument,
          known.size
              ? b.CreateMul(known.count, b.CreateZExtOrTrunc(known.size, known.count->getType()))
              : known.count,
          known.use);
  }
}

void AccessAnnouncer::collect(Instruction &instruction) {
  b.SetInsertPoint(&instruction);
  auto addValue = [&](unsigned pointer, Value *value, gpuopt_use use) {
    TypeSize size = function.getDataLayout().getTypeStoreSize(value->getType());
    add(instruction.getOperandUse(pointer), b.CreateTypeSize(b.getInt64Ty(), size), use);
  };
  if (isa<LoadInst>(instruction)) {
    addValue(0, &instruction, GPUOPT_READS);
  } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
    addValue(StoreInst::getPointerOperandIndex(), store->getValueOperand(), GPUOPT_OVERWRITES);
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    addValue(0, instruction.getOperand(1), GPUOPT_UPDATES);
  } else if (isa<MemTransferInst, MemSetInst>(instruction)) {
    auto &bulk = cast<MemIntrinsic>(instruction);
    // The source comes first, since the two may overlap.
    if (auto *copy = dyn_cast<MemTransferInst>(&bulk))
      add(copy->getRawSourceUse(), bulk.getLength(), GPUOPT_READS);
    add(bulk.getRawDestUse(), bulk.getLength(), GPUOPT_OVERWRITES);
  } else if (auto *call = dyn_cast<CallBase>(&instruction)) {
    collectCall(*call);
  }
}

/// Only if every iteration makes the access, so that both ends of the line lie in its array.
void AccessAnnouncer::widenToLoop(Access &access, ScalarEvolution &evolution,
                                  SCEVExpander &expander) {
  Loop *loop = loops.getLoopFor(access.place->getParent());
  BasicBlock *latch = loop->getLoopLatch();
  if (disturbed.contains(loop) || !loop->getLoopPreheader() || !latch ||
      loop->getExitingBlock() != latch || !dominators.dominates(access.place->getParent(), latch) ||
      !loop->isLoopInvariant(access.bytes))
    return;
  const SCEV *first = evolution.getSCEV(access.begin), *last = first;
  if (!evolution.isLoopInvariant(first, loop)) {
    const auto *line = dyn_cast<SCEVAddRecExpr>(first);
    const SCEV *steps = evolution.getBackedgeTakenCount(loop);
    if (!line || line->getLoop() != loop || !line->isAffine() || isa<SCEVCouldNotCompute>(steps))
      return;
    first = line->getStart();
    last = line->evaluateAtIteration(steps, evolution);
  }
  Instruction *before = loop->getLoopPreheader()->getTerminator();
  if (!expander.isSafeToExpandAt(first, before) || !expander.isSafeToExpandAt(last, before))
    return;
  Value *one = expander.expandCodeFor(first, b.getPtrTy(), before);
  Value *other = expander.expandCodeFor(last, b.getPtrTy(), before);
  b.SetInsertPoint(before);
  Value *distance = b.CreatePtrDiff(b.getInt8Ty(), other, one);
  access.begin = b.CreateSelect(b.CreateIsNeg(distance), other, one);
  access.bytes =
      b.CreateAdd(b.CreateBinaryIntrinsic(Intrinsic::abs, distance, b.getFalse()), access.bytes);
  access.place = before;
}

void AccessAnnouncer::widenToLoops() {
  for (Loop *loop : loops.getLoopsInPreorder())
    if (!withRegions.contains(loop) && !loop->getLoopPreheader())
      InsertPreheaderForLoop(loop, &dominators, &loops, nullptr, /*PreserveLCSSA=*/false);
  TargetLibraryInfoImpl names(function.getParent()->getTargetTriple());
  TargetLibraryInfo library(names, &function);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  SCEVExpander expander(evolution, "line", /*PreserveLCSSA=*/false);
  for (Access &access : accesses)
    if (access.hasWindow)
      widenToLoop(access, evolution, expander);
}

/// Returns the shift.
Value *AccessAnnouncer::emitWindowTest(const Access &access, Value *window) {
  auto field = [&](size_t offset) {
    return b.CreateLoad(b.getInt64Ty(), b.CreatePtrAdd(window, b.getInt64(offset)));
  };
  Value *begin = b.CreatePtrToInt(access.begin, b.getInt64Ty());
  Value *first = field(offsetof(gpuopt_window, begin)), *misses = nullptr;
  if (isa<Constant>(access.bytes)) {
    Value *distance = b.CreateSub(begin, first);
    misses = b.CreateICmpUGT(distance, field(offsetof(gpuopt_window, play)));
  } else {
    Value *startsEarly = b.CreateICmpSLT(begin, first), *end = b.CreateAdd(begin, access.bytes);
    misses = b.CreateOr(startsEarly, b.CreateICmpSGT(end, field(offsetof(gpuopt_window, end))));
  }
  b.SetInsertPoint(SplitBlockAndInsertIfThen(
      misses, access.place, false, MDBuilder(b.getContext()).createUnlikelyBranchWeights()));
  callRuntime(b, "gpuopt_move_window", b.getVoidTy(),
              {window, access.begin, access.bytes, b.getInt32(access.use)});
  b.SetInsertPoint(access.place);
  return field(offsetof(gpuopt_window, shift));
}

void AccessAnnouncer::emit(ArrayRef<Instruction *> disturbances) {
  size_t windowBytes = sizeof(gpuopt_window) * count_if(accesses, std::mem_fn(&Access::hasWindow));
  AllocaInst *windows = nullptr;
  if (windowBytes > 0) {
    b.SetInsertPoint(function.getEntryBlock().begin());
    windows = b.CreateAlloca(b.getInt64Ty(), b.getInt64(windowBytes / sizeof(long)), "windows");
    auto empty = [&](Instruction *last) {
      b.SetInsertPoint(after(last));
      b.CreateMemSet(windows, b.getInt8(0), windowBytes, windows->getAlign());
    };
    empty(windows);
    for_each(disturbances, empty);
  }
  size_t offset = 0;
  for (const Access &access : accesses) {
    b.SetInsertPoint(access.place);
    Value *address = nullptr;
    if (access.hasWindow) {
      Value *shift = emitWindowTest(access, b.CreatePtrAdd(windows, b.getInt64(offset)));
      offset += sizeof(gpuopt_window);
      b.SetInsertPoint(cast<Instruction>(access.operand->getUser()));
      address = b.CreatePtrAdd(access.operand->get(), shift);
    } else {
      address = callRuntime(b, "gpuopt_announce", b.getPtrTy(),
                            {access.begin, access.bytes, b.getInt32(access.use)});
    }
    if (access.operand)
      access.operand->set(address);
  }
  for (Use *string : strings) {
    b.SetInsertPoint(cast<Instruction>(string->getUser()));
    string->set(callRuntime(b, "gpuopt_announce_string", b.getPtrTy(), string->get()));
  }
}

void AccessAnnouncer::replaceByRuntime(MemIntrinsic &call) {
  b.SetInsertPoint(&call);
  Value *bytes = b.CreateZExtOrTrunc(call.getLength(), b.getInt64Ty());
  if (auto *copy = dyn_cast<MemTransferInst>(&call))
    callRuntime(b, "gpuopt_memmove", b.getVoidTy(),
                {call.getRawDest(), copy->getRawSource(), bytes});
  else
    callRuntime(b, "gpuopt_memset", b.getVoidTy(),
                {call.getRawDest(), b.CreateZExt(cast<MemSetInst>(call).getValue(), b.getInt32Ty()),
                 bytes});
  call.eraseFromParent();
}

void AccessAnnouncer::run(SmallVectorImpl<Instruction *> &instructions) {
  for (Instruction *instruction : instructions)
    if (functions.reachesRegions(*instruction))
      markLoops(*instruction, withRegions);
  SmallVector<Instruction *> disturbances;
  SmallSetVector<Instruction *, 4> replaced;
  for (Instruction *instruction : instructions) {
    if (mayRunOnDevice(*instruction))
      replaced.insert(instruction);
    else
      collect(*instruction);
    if (replaced.contains(instruction) || functions.disturbs(*instruction) ||
        objects.beginsObject(*instruction)) {
      markLoops(*instruction, disturbed);
      if (!isa<CallBrInst>(instruction))
        disturbances.push_back(instruction);
    }
  }
  widenToLoops();
  emit(disturbances);
  erase_if(instructions, [&](Instruction *instruction) { return replaced.contains(instruction); });
  for (Instruction *instruction : replaced)
    replaceByRuntime(*cast<MemIntrinsic>(instruction));
}

void announceAccesses(Function &function, SmallVectorImpl<Instruction *> &instructions,
                      const HostFunctions &functions, const Objects &objects) {
  AccessAnnouncer(function, functions, objects).run(instructions);
}

} // namespace gpuopt::residency
