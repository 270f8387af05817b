// Finds the functions that host code can call within a frame, and gives it copies of its own.

#include "HostFunctions.h"

#include "KnownCalls.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpuopt::residency {

static SmallVector<CallBase *> callsIn(Function &function) {
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction))
      calls.push_back(call);
  return calls;
}

static bool canAnnounce(const Function &function) {
  return !function.isDeclaration() && !function.isInterposable() &&
         !function.hasFnAttribute(Attribute::Naked) &&
         !function.getName().contains("gpuopt_region_");
}

/// The functions from which a region can be reached by direct calls.
static SmallPtrSet<Function *, 16> findRegionHolders(Module &module) {
  SetVector<Function *> found;
  for (Function &function : module)
    if (any_of(callsIn(function), [](CallBase *call) { return isRegion(*call); }))
      found.insert(&function);
  for (size_t next = 0; next < found.size(); ++next)
    for (User *user : found[next]->users())
      if (auto *call = dyn_cast<CallBase>(user); call && calleeOf(*call) == found[next])
        found.insert(call->getFunction());
  return {found.begin(), found.end()};
}

/// Tests a function pointer against the module's own functions, and calls those directly.
static void promote(CallBase &call, ArrayRef<Function *> addressed,
                    const SmallPtrSetImpl<Function *> &regionHolders) {
  constexpr size_t mostCandidates = 8;
  auto candidates = filter_to_vector(addressed, [&](Function *function) {
    return function->getFunctionType() == call.getFunctionType() &&
           isLegalToPromote(call, function);
  });
  for (Function *candidate : candidates)
    if (candidates.size() <= mostCandidates || regionHolders.contains(candidate))
      promoteCallWithIfThenElse(call, candidate);
}

static Function *copyOf(Function &function) {
  // A table of labels leads into the original.
  if (any_of(function, [](BasicBlock &block) { return block.hasAddressTaken(); }))
    return &function;
  ValueToValueMapTy mapping;
  Function *copy = CloneFunction(&function, mapping);
  copy->setName(function.getName() + ".announcing");
  copy->setLinkage(GlobalValue::InternalLinkage);
  copy->setComdat(nullptr);
  return copy;
}

void HostFunctions::copyCallees(Module &module) {
  SmallPtrSet<Function *, 16> regionHolders = findRegionHolders(module);
  SmallVector<Function *> addressed;
  for (Function &function : module)
    if (canAnnounce(function) && function.hasAddressTaken())
      addressed.push_back(&function);
  MapVector<Function *, Function *> copies;
  for (size_t next = 0; next < functions.size(); ++next) {
    for (CallBase *call : callsIn(*functions[next])) {
      if (auto *plain = dyn_cast<CallInst>(call); plain && plain->isMustTailCall())
        plain->setTailCallKind(CallInst::TCK_None);
      if (call->isIndirectCall())
        promote(*call, addressed, regionHolders);
    }
    for (CallBase *call : callsIn(*functions[next])) {
      Function *callee = calleeOf(*call);
      if (!callee || !canAnnounce(*callee) || functions.contains(callee))
        continue;
      Function *&copy = copies[callee];
      if (!copy)
        functions.insert(copy = copyOf(*callee));
      call->setCalledOperand(copy);
    }
  }
  for (Function *original : make_first_range(copies))
    if (original->hasLocalLinkage() && original->use_empty())
      original->eraseFromParent();
}

void HostFunctions::summarise() {
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    for (Function *function : reverse(functions)) {
      for (Instruction &instruction : instructions(function)) {
        if (reachesRegions(instruction))
          hasChanged |= withRegions.insert(function).second;
        // An exception disturbs only the function that catches it.
        auto *pad = dyn_cast<LandingPadInst>(&instruction);
        if (!disturbing.contains(function) && (pad ? pad->getNumClauses() : disturbs(instruction)))
          hasChanged |= disturbing.insert(function).second;
      }
    }
  }
}

HostFunctions::HostFunctions(Module &module, function_ref<void(Function &)> normalise) {
  for (Function &function : module)
    if (any_of(callsIn(function), [](CallBase *call) { return isEnter(*call); }))
      functions.insert(&function);
  copyCallees(module);
  for (Function *function : functions)
    normalise(*function);
  summarise();
}

Function *HostFunctions::helperOf(const Instruction &instruction) const {
  const auto *call = dyn_cast<CallBase>(&instruction);
  Function *callee = call ? calleeOf(*call) : nullptr;
  return callee && functions.contains(callee) && !callee->isInterposable() ? callee : nullptr;
}

static bool synchronises(const Instruction &instruction) {
  if (const auto *load = dyn_cast<LoadInst>(&instruction))
    // The guard of a local static leads to an unknown call whenever it matters.
    return isStrongerThanMonotonic(load->getOrdering()) &&
           !load->getPointerOperand()->getName().starts_with("_ZGV");
  if (const auto *store = dyn_cast<StoreInst>(&instruction))
    return isStrongerThanMonotonic(store->getOrdering());
  if (const auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return isStrongerThanMonotonic(update->getOrdering());
  return instruction.isAtomic();
}

bool HostFunctions::isUnknown(Instruction &instruction) const {
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return synchronises(instruction);
  return !isRegion(*call) && !isEnter(*call) && !isLeave(*call) && !helperOf(*call) &&
         !isa<MemTransferInst, MemSetInst>(call) && !knownUses(*call);
}

bool HostFunctions::reachesRegions(const Instruction &instruction) const {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && (isRegion(*call) || isEnter(*call) || isLeave(*call) ||
                  withRegions.contains(helperOf(*call)));
}

bool HostFunctions::disturbs(Instruction &instruction) const {
  auto *call = dyn_cast<CallBase>(&instruction);
  if (call && call->doesNotReturn())
    return false;
  return isa<LandingPadInst>(instruction) || reachesRegions(instruction) ||
         disturbing.contains(helperOf(instruction)) || (call && asAllocation(*call)) ||
         isUnknown(instruction);
}

} // namespace gpuopt::residency
