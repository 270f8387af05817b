#include "Tree.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

static std::vector<Dependence> carriedBy(LoopOp loop) {
  unsigned depth = depthOf(loop);
  std::vector<Dependence> carried = findDependencesAmong(statementsIn(loop));
  std::erase_if(carried,
                [&](const Dependence &dependence) { return !isCarriedAt(dependence, depth); });
  return carried;
}

LogicalResult reduce(LoopOp loop, Combining combining, Location loc) {
  if (combining == Combining::scan)
    return emitError(loc, "a reduction combines by a tree or by atomics; use scan() instead");
  std::vector<Dependence> carried = carriedBy(loop);
  if (llvm::none_of(carried, std::mem_fn(&Dependence::isBetweenUpdates))) {
    InFlightDiagnostic error = emitError(loc)
                               << "loop '" << loop.getName() << "' carries no reduction: ";
    if (carried.empty())
      return error << "its iterations are independent, so it can be mapped as it is";
    return error << "its dependence on '" << arrayName(carried.front().source.array)
                 << "' is not between +, *, min, max, and, or or xor updates";
  }
  for (const Dependence &dependence : carried)
    if (combining == Combining::tree && dependence.isBetweenUpdates() &&
        dependence.source.isIndirect())
      return emitError(loc) << "data decides which elements of '"
                            << arrayName(dependence.source.array) << "' loop '" << loop.getName()
                            << "' updates, so a tree cannot combine them; use "
                               "{combine=\"atomic\"}";
  addPermits(loop, combining, loc);
  return success();
}

LogicalResult assumeParallel(LoopOp loop, Location loc) {
  auto isHidden = [](const Dependence &dependence) {
    return dependence.source.isIndirect() || dependence.sink.isIndirect() ||
           dependence.source.array != dependence.sink.array;
  };
  if (llvm::none_of(carriedBy(loop), isHidden))
    emitRemark(loc) << "loop '" << loop.getName()
                    << "' carries no dependence through an indirect subscript, so there is nothing "
                       "to assume";
  addPermits(loop, std::nullopt, loc);
  return success();
}

} // namespace gpuopt::scheduling
