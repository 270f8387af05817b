#include "Tree.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

constexpr int64_t maxPadding = 1024;

LogicalResult stage(LoopOp loop, StageAttr request) {
  Location loc = request.getOrigin();
  StringRef array = request.getArray();
  if (findArrays(loop->getParentOfType<NestOp>(), array, loc).empty())
    return failure();
  if (!touches(loop, array))
    return emitError(loc) << "nothing in loop '" << loop.getName() << "' touches '" << array
                          << "', so there is nothing to copy";
  int64_t padding = request.getPadding();
  if (padding == 0 || padding == -1 || padding < -maxPadding || padding > maxPadding)
    return emitError(loc) << "the copy of '" << array << "' cannot have an alignment of " << padding
                          << "; use 1 for none, 2 to " << maxPadding << " for a multiple, or -2 to "
                          << -maxPadding << " for a coprime size";

  SmallVector<StageAttr> stages = stagesOf(loop);
  llvm::erase_if(stages, [&](StageAttr old) {
    return old.getArray() == array && old.getMemory() == request.getMemory();
  });
  stages.push_back(request);
  setStages(loop, stages);
  return success();
}

} // namespace gpuopt::scheduling
