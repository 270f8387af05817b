// Finds the shared stages that ask for windows, checks their indirect reads, and groups those into
// the slices that Window.cpp builds windows for.

#include "WideCopies.h"
#include "Window.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Support/Log.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace gpuopt {

/// More than the shared memory of any target holds. The kernel passes check the exact limit.
constexpr int64_t maxCells = 256 << 10;

static LogicalResult checkRead(const KernelShape &shape, ArrayOp array, const Access &read,
                               function_ref<InFlightDiagnostic()> refuse) {
  if (!array.getBounded())
    return refuse() << "a window might reach outside it; declare its size in the C";
  if (read.indirectDims.size() > 2)
    return refuse() << "data decides more than two of its subscripts; leave it in global memory";
  if (mayWrite(shape.kernel, array))
    return refuse() << "the kernel writes it; leave it in global memory";
  isl::set domain = domainOf(read.owner());
  if (!read.statement() ||
      !withoutBounds(read.op->getParentOfType<NestOp>(), domain).is_subset(domain))
    return refuse() << "it is read in a loop with a data-dependent trip count; leave it in "
                    << "global memory";
  return success();
}

/// Returns whether the stage has become windows.
static FailureOr<bool> stageWindowsOf(LoopOp loop, StageAttr stage) {
  llvm::MapVector<std::pair<Operation *, Operation *>, SmallVector<LoadOp>> groups;
  for (const Access &access : accessesIn(loop)) {
    auto array = access.array.getDefiningOp<ArrayOp>();
    if (stage.getMemory() == Memory::shared && array && array->hasAttr(attr::window) &&
        isNamed(array, stage.getArray()) && access.isIndirect() && !access.writes)
      groups[{array, access.owner()}].push_back(cast<LoadOp>(access.op));
  }
  KernelShape shape(loop->getParentOfType<KernelOp>());
  for (auto &[place, reads] : groups) {
    auto array = cast<ArrayOp>(place.first);
    int64_t length = array->getAttrOfType<IntegerAttr>(attr::window).getInt();
    auto refuse = [&] {
      return emitError(stage.getOrigin())
             << "no window of '" << array.getName() << "' can be kept across loop '"
             << loop.getName().split('.').first << "': ";
    };
    for (LoadOp read : reads)
      if (failed(checkRead(shape, array, Access(read), refuse)))
        return failure();
    markStaged(array);
    while (!reads.empty()) {
      FailureOr<WindowSlice> slice = takeSlice(shape, loop, reads, refuse);
      if (failed(slice))
        return failure();
      int64_t cells = slice->crossKey ? length * length : length;
      if (countRows(*slice) > maxCells / cells)
        return refuse() << countRows(*slice) << " windows of " << cells << " elements take more "
                        << "shared memory than any GPU has; use smaller tiles";
      logDecision(stage.getOrigin(), "'{0}' gets {1} windows of {2} elements", array.getName(),
                  countRows(*slice), length);
      addWindows(shape, loop, array, length, *slice, stage.getOrigin());
    }
  }
  return !groups.empty();
}

LogicalResult stageWindows(NestOp nest) {
  SmallVector<LoopOp> loops;
  nest.walk<WalkOrder::PreOrder>([&](LoopOp loop) {
    if (loop.getStagesAttr() && loop->getParentOfType<KernelOp>())
      loops.push_back(loop);
  });
  for (LoopOp loop : loops) {
    SmallVector<Attribute> others;
    for (StageAttr stage : loop.getStagesAttr().getAsRange<StageAttr>()) {
      FailureOr<bool> isDone = stageWindowsOf(loop, stage);
      if (failed(isDone))
        return failure();
      if (!*isDone)
        others.push_back(stage);
    }
    loop.setStagesAttr(ArrayAttr::get(nest.getContext(), others));
  }
  return success();
}

} // namespace gpuopt
