// Each point of the tile becomes a thread, so that the checker judges the schedule as it does any
// mapping. Planning then gives each real thread many of these.
#include "gpuopt/Schedule/Tensorize.h"

#include "Tree.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Analysis/MultiplyAdd.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Schedule/Primitives.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace gpuopt::scheduling {

constexpr int64_t maxTileEdge = 1024;
constexpr int64_t maxWarps = 16;

/// Tells `check` what error to allow.
static void notePrecision(StatementOp statement, const MultiplyAdd &sum, Precision precision) {
  if (sum.factorType().isF64() || sum.factorType().isInteger())
    return;
  using enum Precision;
  constexpr std::array finestFirst = {native, tf32x3, tf32, f16, bf16};
  auto function = statement->getParentOfType<func::FuncOp>();
  auto noted = function->getAttrOfType<StringAttr>(attr::matrixPrecision);
  Precision earlier = noted ? symbolizePrecision(noted).value_or(native) : native;
  Precision coarsest =
      *std::max(llvm::find(finestFirst, earlier), llvm::find(finestFirst, precision));
  function->setAttr(attr::matrixPrecision,
                    StringAttr::get(statement.getContext(), stringifyPrecision(coarsest)));
}

/// A statement that was named only to map the blocks is free to follow the product's threads.
static void releaseNeighbours(StatementOp product, StringAttr kernel) {
  for (StatementOp other : statementsIn(loopsAround(product).front()))
    if (other->getAttr(attr::mapped) == kernel &&
        llvm::none_of(loopsAround(other), [](LoopOp loop) {
          return loop.getMapping() && loop.getMappingAttr().isThread();
        }))
      other->removeAttr(attr::mapped);
}

LogicalResult tensorize(StatementOp statement, ArrayRef<LoopOp> rows, ArrayRef<LoopOp> columns,
                        LoopOp sum, TensorizeAttr request) {
  Location loc = request.getOrigin();
  auto refuse = [&] {
    return emitError(loc, "statement ")
           << statement.getNumbers().front() << " cannot be tensorized: ";
  };
  FailureOr<MultiplyAdd> product = matchMultiplyAdd(statement, request.getPrecision(), refuse);
  if (failed(product))
    return failure();
  if (request.getWarps() > maxWarps ||
      (request.getWarps() != 0 && !llvm::isPowerOf2_64(request.getWarps())))
    return refuse() << "a tile has 1, 2, 4, 8 or 16 warps, not " << request.getWarps();

  SmallVector<LoopOp> tile(rows);
  llvm::append_range(tile, columns);
  if (rows.empty() || columns.empty() || llvm::is_contained(tile, sum))
    return refuse() << "name different loops for the rows, the columns and the sum";
  for (LoopOp loop : llvm::concat<LoopOp>(tile, MutableArrayRef(sum))) {
    if (loop.getMapping() && (loop == sum || !loop.getMappingAttr().isThread()))
      return refuse() << "loop '" << loop.getName() << "' is mapped to "
                      << stringifyHardwareDim(loop.getMappingAttr().getDim())
                      << "; tile it, and name the loop within a tile";
    if (tripsOf(loop).most.value_or(INT64_MAX) > maxTileEdge)
      return refuse() << "loop '" << loop.getName() << "' needs a constant length of at most "
                      << maxTileEdge << "; tile it, and name the loop within a tile";
  }

  auto kernel = statement->getAttrOfType<StringAttr>(attr::mapped);
  SmallVector<MappedLoop> mapped;
  LoopOp innermost;
  for (LoopOp loop : loopsAround(statement)) {
    MappingAttr mapping = loop.getMappingAttr();
    if (llvm::is_contained(tile, loop))
      continue;
    if (mapping && mapping.isThread())
      return refuse() << "loop '" << loop.getName() << "' is mapped to threads, but the whole "
                      << "block shares one tile; map it to blocks";
    if (!mapping) {
      innermost = loop;
      continue;
    }
    kernel = mapping.getKernel();
    mapped.push_back({loop, mapping.getDim(), mapping.getPosition()});
  }
  if (!kernel)
    return refuse()
           << "it is in no kernel; map the loops over its tiles to blocks with cudaize first";
  if (innermost != sum)
    return refuse() << "loop '" << innermost.getName() << "' lies inside '" << sum.getName()
                    << "'; permute them, so that a slab of the sum is innermost";
  for (auto [side, dim] : {std::pair(rows, HardwareDim::ty), {columns, HardwareDim::tx}})
    for (auto [position, loop] : llvm::enumerate(side))
      mapped.push_back({loop, dim, static_cast<int64_t>(position)});
  releaseNeighbours(statement, kernel);
  // A loop of the same name outside the kernel's blocks is another nest's, such as a later sum.
  if (failed(map(statement, kernel, mapped, loc, /*staysInBlocks=*/true)))
    return failure();
  statement->setAttr(attr::tensorize, request);
  notePrecision(statement, *product, request.getPrecision());
  return success();
}

} // namespace gpuopt::scheduling
