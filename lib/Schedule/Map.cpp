// Marks loops for blocks and threads. A statement gets its own copies of the loops that an earlier
// mapping needs otherwise.

#include "Tree.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

/// The mapping that one command gives to loops of each name.
using Wanted = llvm::StringMap<MappingAttr>;

/// The statements under `loop`, but for `subject`, that had a `map` of their own.
static SmallVector<StatementOp> ownersOf(LoopOp loop, StatementOp subject) {
  return llvm::filter_to_vector(statementsIn(loop), [&](StatementOp statement) {
    return statement != subject && statement->hasAttr(attr::mapped);
  });
}

/// Gives `statement` its own copies of the loops that an earlier `map` needs otherwise.
static void leaveOtherKernels(StatementOp statement, const Wanted &wanted) {
  SmallVector<LoopOp> loops = loopsAround(statement);
  const auto *contested = llvm::find_if(loops, [&](LoopOp loop) {
    return !ownersOf(loop, statement).empty() &&
           !isSameMapping(loop.getMappingAttr(), wanted.lookup(loop.getName()));
  });
  if (contested == loops.end())
    return;
  const auto *own =
      llvm::find_if(loops, [&](LoopOp loop) { return ownersOf(loop, statement).empty(); });
  Operation *branch = own == loops.end() ? statement.getOperation() : LoopOp(*own).getOperation();
  orderByDependences(llvm::to_vector_of<Operation *>(isolate(branch, *contested)));
}

/// Drops what the loops of `statement`, and those inside them, took from an earlier `map`.
static void dropInherited(StatementOp statement, const Wanted &wanted) {
  for (LoopOp loop : loopsAround(statement))
    if ((loop.getMapping() || wanted.contains(loop.getName())) && ownersOf(loop, statement).empty())
      for (LoopOp inner : loopsIn(loop))
        inner.removeMappingAttr();
}

static bool isInBlocks(StatementOp statement) {
  return llvm::any_of(loopsAround(statement), [](LoopOp loop) {
    return loop.getMapping() && !loop.getMappingAttr().isThread();
  });
}

/// Whether a loop in a sibling nest is free to follow its namesake.
static bool canInherit(LoopOp loop, MappingAttr mapping, StatementOp subject, bool staysInBlocks) {
  if (staysInBlocks && mapping.isThread() && isInBlocks(subject) &&
      llvm::none_of(statementsIn(loop), isInBlocks))
    return false;
  auto clashes = [&](LoopOp other) {
    MappingAttr taken = other.getMappingAttr();
    return taken && (taken.getKernel() != mapping.getKernel() || isSameMapping(taken, mapping));
  };
  return !loop.getMapping() && ownersOf(loop, subject).empty() &&
         llvm::none_of(loopsAround(loop), clashes) && llvm::none_of(loopsIn(loop), clashes);
}

static void setMapping(LoopOp loop, MappingAttr mapping, Location loc) {
  if (loop.getUnroll() || loop.getVectorize() || loop.getPipeline())
    emitWarning(loc) << "loop '" << loop.getName()
                     << "' is now mapped, so it is no longer unrolled, vectorized or pipelined";
  loop.removeUnrollAttr();
  loop.removeVectorizeAttr();
  loop.removePipelineAttr();
  loop.setMappingAttr(mapping);
}

LogicalResult map(StatementOp statement, StringRef kernel, ArrayRef<MappedLoop> loops, Location loc,
                  bool staysInBlocks) {
  if (!isIdentifier(kernel) || !llvm::isASCII(kernel))
    return emitError(loc) << "'" << kernel << "' cannot name a kernel; use a C identifier";
  auto name = StringAttr::get(statement.getContext(), kernel);
  if (auto earlier = statement->getAttrOfType<StringAttr>(attr::mapped); earlier && earlier != name)
    return emitError(loc) << "statement " << statement.getNumbers().front()
                          << " is already in kernel '" << earlier.getValue()
                          << "'; give the number of a statement in another nest";
  Wanted wanted;
  for (auto [loop, dim, position] : loops) {
    auto mapping = MappingAttr::get(name.getContext(), name, dim, position, loc);
    if (!wanted.try_emplace(loop.getName(), mapping).second)
      return emitError(loc) << "loop '" << loop.getName() << "' is mapped twice";
  }
  if (depthOf(statement) == 0)
    return emitError(loc) << "the statement is in no counted loop, so there is nothing to map";

  leaveOtherKernels(statement, wanted);
  dropInherited(statement, wanted);
  statement->setAttr(attr::mapped, name);
  for (LoopOp loop : loopsAround(statement))
    if (MappingAttr mapping = wanted.lookup(loop.getName()))
      setMapping(loop, mapping, loc);
  for (LoopOp loop : loopsIn(loopsAround(statement).front()))
    if (MappingAttr mapping = wanted.lookup(loop.getName());
        mapping && canInherit(loop, mapping, statement, staysInBlocks))
      setMapping(loop, mapping, loc);
  return success();
}

} // namespace gpuopt::scheduling
