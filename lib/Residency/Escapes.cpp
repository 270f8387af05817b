// The runtime must know when an object ends, so that it never copies back into dead memory. If it
// also knows where one begins, it need not copy in what is undefined, and can leave the object on
// the device across a call that cannot reach it.

#include "Escapes.h"

#include "KnownCalls.h"
#include "Runtime.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gpuopt::residency {

/// Adds the values through which the address goes on.
static Reach follow(Use &use, const HostFunctions &functions, SetVector<Value *> &derived) {
  auto *user = cast<Instruction>(use.getUser());
  if (isa<LoadInst, ICmpInst, BranchInst, SwitchInst>(user))
    return Reach::Host;
  if (isa<StoreInst>(user))
    return use.getOperandNo() == StoreInst::getPointerOperandIndex() ? Reach::Host
                                                                     : Reach::Anywhere;
  if (isa<GetElementPtrInst, CastInst, BinaryOperator, PHINode, SelectInst, FreezeInst>(user)) {
    derived.insert(user);
    return isa<PHINode, SelectInst, IntToPtrInst>(user) ? Reach::Regions : Reach::Host;
  }
  auto *call = dyn_cast<CallBase>(user);
  if (!call || !call->isArgOperand(&use) || functions.isUnknown(*call))
    return Reach::Anywhere;
  if (Function *helper = functions.helperOf(*call)) {
    if (use.getOperandNo() >= helper->arg_size())
      return Reach::Anywhere;
    derived.insert(helper->getArg(use.getOperandNo()));
    return Reach::Regions;
  }
  if (isRegion(*call))
    return Reach::Regions;
  if (isa<MemIntrinsic, LifetimeIntrinsic>(call) || isEnter(*call) || isLeave(*call) ||
      asDeallocation(*call))
    return Reach::Host;
  // It may return its argument, or a number made from it.
  if (call->getType()->isPointerTy() || isa<IntrinsicInst>(call))
    derived.insert(call);
  return call->doesNotCapture(use.getOperandNo()) || isa<IntrinsicInst>(call) ? Reach::Regions
                                                                              : Reach::Anywhere;
}

static Reach reachOf(Value *object, const HostFunctions &functions) {
  SetVector<Value *> derived;
  derived.insert(object);
  Reach reach = Reach::Host;
  for (size_t next = 0; next < derived.size() && reach != Reach::Anywhere; ++next)
    for (Use &use : derived[next]->uses())
      reach = std::max(reach, follow(use, functions, derived));
  return reach;
}

Objects::Objects(const HostFunctions &functions) {
  for (Function *function : functions.all()) {
    auto addLocal = [&](Value *local) {
      reaches[local] =
          functions.reachesRegions(*function) ? reachOf(local, functions) : Reach::Host;
    };
    for (Argument &argument : function->args())
      if (argument.hasByValAttr())
        addLocal(&argument);
    for (Instruction &instruction : instructions(function)) {
      if (isa<AllocaInst>(instruction))
        addLocal(&instruction);
      else if (auto *call = dyn_cast<CallBase>(&instruction); call && asAllocation(*call))
        reaches[call] = reachOf(call, functions);
    }
  }
}

bool Objects::isTracked(const Value *object) const {
  return reaches.lookup_or(object, Reach::Anywhere) != Reach::Host;
}

bool Objects::staysOnHost(const Value *pointer) const {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(pointer, objects, nullptr, /*MaxLookup=*/0);
  return all_of(
      objects, [&](const Value *object) { return !isTracked(object) || isConstantMemory(object); });
}

int Objects::flagsOf(const Value *object) const {
  return reaches.at(object) == Reach::Anywhere ? 0 : GPUOPT_OBJECT_PRIVATE;
}

/// The local variable that a `llvm.lifetime.start` or `llvm.lifetime.end` is about.
static AllocaInst *markedBy(const Instruction &instruction, Intrinsic::ID marker) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  return intrinsic && intrinsic->getIntrinsicID() == marker
             ? dyn_cast<AllocaInst>(intrinsic->getArgOperand(0))
             : nullptr;
}

static AllocaInst *localBegunBy(const Instruction &instruction) {
  auto *local = const_cast<AllocaInst *>(dyn_cast<AllocaInst>(&instruction));
  if (!local)
    return markedBy(instruction, Intrinsic::lifetime_start);
  bool hasMarker = any_of(local->users(), [](User *user) {
    return markedBy(*cast<Instruction>(user), Intrinsic::lifetime_start);
  });
  return hasMarker ? nullptr : local;
}

bool Objects::beginsObject(const Instruction &instruction) const {
  AllocaInst *local = localBegunBy(instruction);
  return local && isTracked(local);
}

static Value *bytesOf(IRBuilderBase &b, Value *local) {
  const DataLayout &layout = b.GetInsertBlock()->getDataLayout();
  if (auto *argument = dyn_cast<Argument>(local))
    return b.getInt64(argument->getPassPointeeByValueCopySize(layout));
  auto *array = cast<AllocaInst>(local);
  return b.CreateMul(
      b.CreateZExtOrTrunc(array->getArraySize(), b.getInt64Ty()),
      b.CreateTypeSize(b.getInt64Ty(), layout.getTypeAllocSize(array->getAllocatedType())));
}

void Objects::announceHeap(CallBase &call) const {
  IRBuilder<> b(&call);
  auto widen = [&](Value *size) { return b.CreateZExtOrTrunc(size, b.getInt64Ty()); };
  if (std::optional<Allocation> made = asAllocation(call); made && isTracked(&call)) {
    b.SetInsertPoint(after(&call));
    int flags = flagsOf(&call) | (made->isMalloced ? GPUOPT_OBJECT_MALLOCED : 0) |
                (made->isCleared ? GPUOPT_OBJECT_CLEARED : GPUOPT_OBJECT_UNDEFINED);
    Value *bytes = widen(made->count);
    callRuntime(
        b, "gpuopt_begin_object", b.getVoidTy(),
        {&call, made->size ? b.CreateMul(bytes, widen(made->size)) : bytes, b.getInt32(flags)});
  }
  std::optional<Deallocation> ended = asDeallocation(call);
  if (!ended || staysOnHost(call.getArgOperand(0)))
    return;
  if (ended->isFree)
    callRuntime(b, "gpuopt_before_free", b.getVoidTy(), call.getArgOperand(0));
  else
    callRuntime(b, "gpuopt_end_object", b.getVoidTy(),
                {call.getArgOperand(0), ended->size ? widen(ended->size) : b.getInt64(-1)});
}

void Objects::announce(Function &function, ArrayRef<Instruction *> instructions) const {
  // What begins before the frame is announced after it, and may have contents by then.
  BasicBlock &entry = function.getEntryBlock();
  auto enter = find_if(entry, [](Instruction &instruction) {
    return isa<CallBase>(instruction) && isEnter(cast<CallBase>(instruction));
  });
  IRBuilder<> b(function.getContext());
  bool hasLocals = false;
  auto begin = [&](Value *local, Instruction *place) {
    bool isEarly =
        enter != entry.end() && place->getParent() == &entry && !enter->comesBefore(place);
    b.SetInsertPoint(isEarly ? after(&*enter) : place);
    int flags = flagsOf(local) | GPUOPT_OBJECT_ON_STACK |
                (isEarly || isa<Argument>(local) ? 0 : GPUOPT_OBJECT_UNDEFINED);
    callRuntime(b, "gpuopt_begin_object", b.getVoidTy(),
                {local, bytesOf(b, local), b.getInt32(flags)});
    hasLocals = true;
  };
  auto end = [&](Value *local) {
    callRuntime(b, "gpuopt_end_object", b.getVoidTy(), {local, bytesOf(b, local)});
  };
  auto copied = filter_to_vector(make_pointer_range(function.args()), [&](Argument *argument) {
    return argument->hasByValAttr() && isTracked(argument);
  });
  for (Argument *argument : copied)
    begin(argument, &entry.front());
  for (Instruction *instruction : instructions)
    if (beginsObject(*instruction))
      begin(localBegunBy(*instruction), after(instruction));

  for (Instruction *instruction : instructions) {
    b.SetInsertPoint(instruction);
    auto *call = dyn_cast<CallBase>(instruction);
    if (AllocaInst *local = markedBy(*instruction, Intrinsic::lifetime_end)) {
      if (isTracked(local))
        end(local);
    } else if (call && call->getIntrinsicID() == Intrinsic::stackrestore && hasLocals) {
      callRuntime(b, "gpuopt_end_stack", b.getVoidTy(), call->getArgOperand(0));
    } else if (call) {
      announceHeap(*call);
    } else if (isa<ReturnInst>(instruction) && hasLocals) {
      for_each(copied, end);
      callRuntime(b, "gpuopt_end_stack", b.getVoidTy(),
                  b.CreateIntrinsic(Intrinsic::addressofreturnaddress, b.getPtrTy(), {}));
    }
  }
}

} // namespace gpuopt::residency
