#include "Partials.h"

#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Plan/Constraints.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/Steps.h"

using namespace mlir;

namespace gpuopt {

/// The shape of a block: lanes along the array's last dimension if that is long, and the other
/// threads along the blocks' results.
constexpr int64_t blockThreads = 512;
constexpr int64_t loadsInFlight = 8;

/// The dimensions of the entries from `first` on.
static isl::pw_multi_aff dimsFrom(const Partials &partials, unsigned first) {
  isl::space space = partials.entries.space();
  return poly::tuple(space, ArrayRef(leadingDims(space, poly::rank(space))).drop_front(first));
}

/// Adds a mapped nest over the entries, lets `fill` write its statement, and makes it a kernel.
static LogicalResult addKernel(OpBuilder &builder, const KernelShape &shape, Location loc,
                               const Partials &partials, StringRef purpose,
                               function_ref<void(StatementOp)> fill) {
  isl::space space = partials.entries.space();
  unsigned rank = poly::rank(space);
  unsigned firstSubscript = shape.hostDepth + partials.blockDims;
  SmallVector<isl::pw_aff> schedule = leadingDims(space, shape.hostDepth);
  SmallVector<LoopOp> loops;
  StringAttr name = builder.getStringAttr(KernelOp(shape.kernel).getName() + "_" + purpose);
  auto add = [&](const isl::aff &index, std::optional<HardwareDim> dim) {
    loops.push_back(addLoop(builder, loc, purpose + "." + Twine(loops.size()), std::nullopt));
    if (dim)
      loops.back().setMappingAttr(MappingAttr::get(builder.getContext(), name, *dim,
                                                   static_cast<int64_t>(loops.size()), loc));
    schedule.push_back(index);
  };

  int64_t width = blockThreads, lanes = traitsAround(shape.kernel).warpSize;
  for (unsigned dim : llvm::seq(firstSubscript, rank)) {
    isl::aff subscript = poly::dimension(space, dim);
    std::optional<Box> box = dim + 1 == rank ? findBox(partials.entries) : std::nullopt;
    if (dim + 1 < rank || (box && box->size < lanes / 2)) {
      add(subscript, HardwareDim::bx);
      continue;
    }
    add(subscript.scale_down(lanes).floor(), HardwareDim::bx);
    add(subscript.mod(lanes), HardwareDim::tx);
    width /= lanes;
  }
  isl::aff block = poly::dimension(space, shape.hostDepth);
  add(block.mod(width), width == blockThreads ? HardwareDim::tx : HardwareDim::ty);
  add(block.scale_down(width).floor(), std::nullopt);
  for (unsigned dim : llvm::seq(shape.hostDepth + 1, firstSubscript))
    add(poly::dimension(space, dim), std::nullopt);
  loops.back().setUnroll(loadsInFlight);

  StatementOp statement =
      addStatement(builder, loc, partials.entries,
                   purpose + " the blocks' parts of " + arrayName(partials.array));
  setSchedule(statement, poly::tuple(space, schedule));
  fill(statement);
  return failure(failed(normalizeLoops(loops.front())) || failed(formKernels(loops.front())));
}

LogicalResult addClearingKernel(const KernelShape &shape, Location loc, const Partials &partials) {
  OpBuilder builder(shape.kernel);
  return addKernel(builder, shape, loc, partials, "clear", [&](StatementOp) {
    storeTuple(builder, loc, partials.combiner.identity(builder, loc), partials.table,
               dimsFrom(partials, shape.hostDepth));
  });
}

FailureOr<Finish> addFinishingKernel(const KernelShape &shape, Location loc,
                                     const Partials &partials) {
  OpBuilder builder(shape.kernel);
  builder.setInsertionPointAfter(shape.kernel);
  Finish finish;
  auto fill = [&](StatementOp statement) {
    unsigned firstSubscript = shape.hostDepth + partials.blockDims;
    const Combiner &combiner = partials.combiner;
    finish.part = loadTuple(builder, loc, partials.table, dimsFrom(partials, shape.hostDepth));
    finish.update = addUpdate(
        builder, loc, combiner.getUpdate(), partials.array, dimsFrom(partials, firstSubscript),
        partials.isUncertain, [&](Value old) {
          return combiner.isPlain() ? combiner.apply(builder, loc, old, finish.part) : old;
        });

    isl::space space = partials.entries.space();
    SmallVector<Attribute> permits;
    for (unsigned dim : llvm::seq(shape.hostDepth, firstSubscript)) {
      std::string loops = poly::print(poly::tuple(space, leadingDims(space, dim + 1)));
      permits.push_back(PermitAttr::get(builder.getContext(), dim, builder.getStringAttr(loops),
                                        Combining::tree, loc));
    }
    statement.setPermitsAttr(builder.getArrayAttr(permits));
  };
  if (failed(addKernel(builder, shape, loc, partials, "finish", fill)))
    return failure();
  return finish;
}

} // namespace gpuopt
