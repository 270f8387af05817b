#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Dialect/TextureOps.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

LogicalResult place(NestOp nest, StringRef array, Placement placement, bool linearFilter,
                    Location loc) {
  SmallVector<Value> arrays = findArrays(nest, array, loc);
  if (arrays.empty())
    return failure();
  if (linearFilter && placement != Placement::texture)
    return emitError(loc) << "only a texture has a filter";
  for (const Access &access : accessesIn(nest)) {
    auto meets = [&](Value read) { return mayOverlap(read, access.array); };
    if (!access.writes || llvm::none_of(arrays, meets))
      continue;
    InFlightDiagnostic error = emitError(loc) << "'" << array << "' is written, so it cannot be in "
                                              << stringifyPlacement(placement)
                                              << " memory; use copy_to_shared or copy_to_registers";
    error.attachNote(access.op->getLoc()) << "it is written here";
    return error;
  }

  for (Value value : arrays) {
    ArrayOp view = stridedArrayOf(value);
    if (!view) {
      emitRemark(loc) << "'" << array << "' stays where it is: it is not reached through a pointer";
      continue;
    }
    if (view.getPlacement() && view.getPlacement() != placement)
      emitWarning(loc) << "'" << arrayName(value) << "' is no longer in "
                       << stringifyPlacement(*view.getPlacement()) << " memory";
    view.setPlacement(placement);
    view.setPlacementOriginAttr(loc);
    if (linearFilter)
      view->setAttr(attr::linearFilter, UnitAttr::get(nest.getContext()));
    else
      view->removeAttr(attr::linearFilter);
  }
  return success();
}

} // namespace gpuopt::scheduling
