#include "Tree.h"
#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

constexpr int64_t maxPadding = 1024;
constexpr int64_t maxWindow = 65536;

static bool isRearranged(StageAttr stage) { return stage.getSwizzle() != 0 || stage.getPack(); }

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
  if (request.getSwizzle() < 0 || request.getSwizzle() > maxPadding)
    return emitError(loc) << "the rows of '" << array << "' cannot be rotated by "
                          << request.getSwizzle() << "; a swizzle is 1 to " << maxPadding
                          << " elements, or 0 for none";
  if (request.getMemory() != Memory::shared && isRearranged(request))
    return emitError(loc) << "only a shared copy can be swizzled or packed";
  if (request.getPack() && !isIdentifier(request.getPack()))
    return emitError(loc, "the name of a pack must be a C identifier");

  SmallVector<StageAttr> stages = stagesOf(loop);
  llvm::erase_if(stages, [&](StageAttr old) {
    return old.getArray() == array && old.getMemory() == request.getMemory();
  });
  stages.push_back(request);
  setStages(loop, stages);
  return success();
}

LogicalResult stageWindow(LoopOp loop, StageAttr request, int64_t length) {
  Location loc = request.getOrigin();
  StringRef name = request.getArray();
  if (length < 1 || length > maxWindow)
    return emitError(loc) << "a window has 1 to " << maxWindow << " elements, not " << length;
  if (request.getMemory() != Memory::shared || request.getTransposed() ||
      request.getPadding() != 1 || isRearranged(request))
    return emitError(loc)
           << "a window is in shared memory, and neither transposed nor padded, swizzled or packed";
  SmallVector<Value> arrays = findArrays(loop->getParentOfType<NestOp>(), name, loc);
  if (arrays.empty())
    return failure();
  if (llvm::none_of(accessesIn(loop), [&](const Access &access) {
        return access.isIndirect() && !access.writes && llvm::is_contained(arrays, access.array);
      }))
    return emitError(loc) << "loop '" << loop.getName() << "' does not read '" << name
                          << "' at a subscript that depends on data; copy it without a window";
  for (Value array : arrays) {
    auto view = array.getDefiningOp<ArrayOp>();
    if (!view)
      return emitError(loc) << "'" << name << "' is not reached through a pointer; copy it "
                            << "without a window";
    if (auto old = view->getAttrOfType<IntegerAttr>(attr::window); old && old.getInt() != length)
      return emitError(loc) << "the windows of '" << name << "' already have " << old.getInt()
                            << " elements; use one length for all of them";
  }
  if (failed(stage(loop, request)))
    return failure();
  for (Value array : arrays)
    array.getDefiningOp()->setAttr(attr::window, Builder(loop).getI64IntegerAttr(length));
  return success();
}

} // namespace gpuopt::scheduling
