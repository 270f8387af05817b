// Announces what host functions do, one after another, and suspends the frame around unknown code.

#include "gpuopt/Residency/Announce.h"

#include "HostAccesses.h"
#include "KnownCalls.h"
#include "Runtime.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace gpuopt::residency;

/// Without a target, no masked access counts as legal, so all become plain loads and stores.
static void expandMaskedAccesses(Function &function) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  ScalarizeMaskedMemIntrinPass().run(function, analyses);
}

/// Keeps the entry block's variables there when blocks are split, and gives each invoke a
/// successor of its own.
static void makeRoomForCalls(Function &function) {
  BasicBlock &entry = function.getEntryBlock();
  BasicBlock::iterator first = entry.getFirstNonPHIOrDbgOrAlloca();
  for (Instruction &instruction : make_early_inc_range(make_range(first, entry.end())))
    if (auto *local = dyn_cast<AllocaInst>(&instruction); local && local->isStaticAlloca())
      local->moveBefore(first);
  for (BasicBlock *block : to_vector(make_pointer_range(function)))
    if (auto *invoke = dyn_cast<InvokeInst>(block->getTerminator());
        invoke && !invoke->getNormalDest()->getSinglePredecessor())
      SplitEdge(block, invoke->getNormalDest());
}

/// The runtime may now change any memory during the function.
static void dropPromises(Function &function) {
  AttributeMask ofFunction, ofParameter;
  for (auto kind : {Attribute::Memory, Attribute::NoSync, Attribute::NoFree, Attribute::WillReturn,
                    Attribute::Speculatable})
    ofFunction.addAttribute(kind);
  for (auto kind : {Attribute::NoAlias, Attribute::ReadOnly, Attribute::ReadNone,
                    Attribute::WriteOnly, Attribute::Captures, Attribute::Dereferenceable})
    ofParameter.addAttribute(kind);
  function.removeFnAttrs(ofFunction);
  for (Argument &argument : function.args())
    argument.removeAttrs(ofParameter);
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallBase>(user))
      call->removeFnAttrs(ofFunction);
}

/// A function that is called by name may be a library's, which cannot announce its use of kept
/// memory. A callback is the program's own code, which must.
static bool getsKeptMemory(const CallBase &call) {
  Function *callee = calleeOf(call);
  return callee && !callee->getName().starts_with("gpuopt_");
}

static void endDeeperObjects(IRBuilderBase &b) {
  callRuntime(b, "gpuopt_end_stack", b.getVoidTy(), b.CreateStackSave());
}

static void suspendAround(Instruction &unknown, const Objects &objects) {
  IRBuilder<> b(&unknown);
  auto *call = dyn_cast<CallBase>(&unknown);
  auto useIf = [&](bool onlyReads) {
    return b.getInt32(onlyReads ? GPUOPT_READS : GPUOPT_UPDATES);
  };
  if (call && getsKeptMemory(*call))
    for (Use &argument : call->args())
      if (argument->getType() == b.getPtrTy() && !objects.staysOnHost(argument))
        callRuntime(b, "gpuopt_hand_over", b.getVoidTy(),
                    {argument, useIf(call->onlyReadsMemory() ||
                                     call->onlyReadsMemory(argument.getOperandNo()))});
  Value *frame =
      callRuntime(b, "gpuopt_suspend", b.getPtrTy(), useIf(call && call->onlyReadsMemory()));
  // The targets of an `asm goto` may have other predecessors.
  if (call && !isa<CallBrInst>(call))
    b.SetInsertPoint(after(&unknown));
  callRuntime(b, "gpuopt_resume", b.getVoidTy(), frame);
  if (call && call->hasFnAttr(Attribute::ReturnsTwice))
    endDeeperObjects(b);
}

/// An exception may come from within an unknown call, and pass functions that have objects.
static void resumeAtLandingPads(Function &function, ArrayRef<Instruction *> instructions) {
  if (!function.hasPersonalityFn())
    return;
  IRBuilder<> b(&function.getEntryBlock().front());
  Value *frame = b.CreateAlloca(b.getPtrTy(), nullptr, "frame");
  for (Instruction *instruction : instructions) {
    if (isa<InvokeInst>(instruction)) {
      b.SetInsertPoint(instruction);
      b.CreateStore(callRuntime(b, "gpuopt_current_frame", b.getPtrTy(), {}), frame);
    } else if (isa<LandingPadInst>(instruction)) {
      b.SetInsertPoint(after(instruction));
      callRuntime(b, "gpuopt_resume", b.getVoidTy(), b.CreateLoad(b.getPtrTy(), frame));
      endDeeperObjects(b);
    }
  }
}

void gpuopt::announceHostAccesses(Module &module) {
  HostFunctions functions(module, [](Function &function) {
    expandMaskedAccesses(function);
    makeRoomForCalls(function);
  });
  Objects objects(functions);
  for (Function *function : functions.all()) {
    SmallVector<Instruction *> original(make_pointer_range(instructions(function)));
    // Each step puts its calls closer to an instruction than the steps before it.
    auto unknowns = filter_to_vector(
        original, [&](Instruction *instruction) { return functions.isUnknown(*instruction); });
    // An atomic access is announced within the frame, and so only after that is resumed.
    for (Instruction *unknown : unknowns)
      if (!isa<CallBase>(unknown))
        suspendAround(*unknown, objects);
    announceAccesses(*function, original, functions, objects);
    objects.announce(*function, original);
    resumeAtLandingPads(*function, original);
    for (Instruction *unknown : unknowns)
      if (isa<CallBase>(unknown))
        suspendAround(*unknown, objects);
    dropPromises(*function);
    assert(!verifyFunction(*function, &errs()));
  }
}
