// Shares the constant bank out among the arrays of a launch that ask for it. Those of constant size
// come first, and the others divide the rest.

#include "Launch.h"
#include "Watchers.h"

#include "gpuopt/Support/Log.h"
#include "llvm/ADT/MapVector.h"

namespace gpuopt {
#define GEN_PASS_DEF_PLACECONSTANTS
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

constexpr int64_t bankBytes = 65536;
/// Copies keep their offsets modulo the widest access.
constexpr int64_t alignment = 16;

/// The bytes behind a pointer that a copy has room for.
struct Window {
  ArrayOp array;
  int64_t first = 0;
  /// 0 if only the call can tell.
  int64_t bytes = 0;
};

Location originOf(ArrayOp array) { return array.getPlacementOrigin().value_or(array.getLoc()); }

/// The ends of a range that is empty when its loops do not run are `select(runs, end, 0)`.
std::optional<int64_t> whenNotEmpty(Value end) {
  auto choice = end.getDefiningOp<arith::SelectOp>();
  return choice && isZeroInteger(choice.getFalseValue()) ? whenNotEmpty(choice.getTrueValue())
                                                         : getConstantIntValue(end);
}

Window windowOf(ArrayOp array) {
  std::optional<int64_t> first;
  std::optional<int64_t> last;
  bool fixed = true;
  for (Operation *user : array.getBase().getUsers()) {
    auto range = dyn_cast<RangeOp>(user);
    if (!range)
      continue;
    std::optional<int64_t> begin = whenNotEmpty(range.getBegin());
    std::optional<int64_t> end = whenNotEmpty(range.getEnd());
    if (begin && end && *begin >= *end)
      continue;
    if (range.getCertainty() == Certainty::unknown)
      begin = std::nullopt;
    // A size entry may cut a possible range down to what fits.
    fixed = fixed && begin && end &&
            (range.getCertainty() == Certainty::certain || *end - *begin <= bankBytes);
    first = std::min(first.value_or(INT64_MAX), begin.value_or(0));
    last = std::max(last.value_or(INT64_MIN), end.value_or(0));
  }
  Window window{array, first.value_or(0) & -alignment};
  if (fixed && last)
    window.bytes = (*last - window.first + alignment - 1) & -alignment;
  return window;
}

SmallVector<Window> windowsOf(gpu::LaunchOp launch) {
  llvm::MapVector<Value, ArrayOp> placed;
  DenseSet<Value> written;
  launch.walk([&](Operation *op) {
    for (Value operand : op->getOperands()) {
      auto array = operand.getDefiningOp<ArrayOp>();
      if (array && !isa<memref::LoadOp>(op))
        written.insert(array.getBase());
      if (array && array.getPlacement() == Placement::constant)
        placed.try_emplace(array.getBase(), array);
    }
  });
  SmallVector<Window> windows;
  for (auto [base, array] : placed) {
    if (!written.contains(base) && isa<BlockArgument>(base))
      windows.push_back(windowOf(array));
    else
      emitRemark(originOf(array))
          << "'" << array.getName()
          << "' is read from global memory, because kernels write to the memory that it is part of";
  }
  return windows;
}

LogicalResult place(gpu::LaunchOp launch) {
  SmallVector<Window> windows = windowsOf(launch);
  int64_t free = bankBytes;
  for (Window window : windows) {
    if (window.bytes > free)
      return emitError(originOf(window.array))
             << "'" << window.array.getName() << "' needs " << window.bytes
             << " bytes of constant memory, but " << free << " of " << bankBytes
             << " are free; use copy_to_shared on a tile of it, or leave it in global memory";
    free -= window.bytes;
  }
  int64_t sharers = llvm::count_if(windows, [](const Window &window) { return window.bytes == 0; });

  // Such a device array must fit with its whole allocation, and often it will not.
  if (llvm::any_of(windows, [](Window window) { return hasOpenExtent(window.array.getBase()); })) {
    IRMapping mapping;
    launch = addVersion(launch, "constant", mapping);
  }
  ImplicitLocOpBuilder builder(launch.getLoc(), launch);
  SmallVector<Attribute> copies;
  int64_t position = 0;
  for (auto [array, first, bytes] : windows) {
    if (bytes == 0)
      bytes = (free / sharers) & -alignment;
    auto pointer = cast<BlockArgument>(array.getBase());
    require(launch, FitsConstantOp::create(builder, builder.getI1Type(), pointer, first, bytes),
            "the array fits constant memory");
    copies.push_back(
        builder.getDenseI64ArrayAttr({pointer.getArgNumber(), first, position, bytes}));
    logDecision(originOf(array), "'{0}' gets {1} bytes at {2}", array.getName(), bytes, position);
    position += bytes;
    assert(position <= bankBytes);
  }
  if (!copies.empty())
    launch->setAttr(attr::constants, builder.getArrayAttr(copies));
  return success();
}

struct PlaceConstants : gpuopt::impl::PlaceConstantsBase<PlaceConstants> {
  void runOnOperation() override {
    for (gpu::LaunchOp launch : collect<gpu::LaunchOp>(getOperation()))
      if (hasFallback(launch) && failed(place(launch)))
        return signalPassFailure();
  }
};

} // namespace
