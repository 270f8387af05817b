// Each op looks up what it names, and calls its primitive.

#include "gpuopt/Schedule/Collapse.h"
#include "gpuopt/Schedule/Elimination.h"
#include "gpuopt/Schedule/LongRows.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Primitives.h"
#include "gpuopt/Schedule/Recompute.h"
#include "gpuopt/Schedule/Scan.h"
#include "gpuopt/Schedule/Skeleton.h"
#include "gpuopt/Schedule/Tensorize.h"
#include "gpuopt/Schedule/Version.h"
#include "gpuopt/TransformOps/TransformOps.h"

using namespace mlir;

namespace gpuopt::command {

static LoopOp findLoop(NestOp nest, int64_t number, StringRef name, Location loc) {
  StatementOp statement = scheduling::findStatement(nest, number, loc);
  return statement ? scheduling::findLoop(statement, name, loc) : nullptr;
}

template <typename Command>
static LoopOp loopOf(Command command, NestOp nest) {
  return findLoop(nest, command.getStatementAttr().getInt(), command.getLoop(), command.getLoc());
}

static LogicalResult findLoops(StatementOp statement, ArrayRef<Attribute> names, Location loc,
                               SmallVectorImpl<LoopOp> &loops) {
  if (!statement)
    return failure();
  for (Attribute name : names)
    if (!loops.emplace_back(scheduling::findLoop(statement, cast<StringAttr>(name), loc)))
      return failure();
  return success();
}

static LogicalResult findStatements(NestOp nest, ArrayAttr numbers, Location loc,
                                    SmallVectorImpl<StatementOp> &statements) {
  for (IntegerAttr number : numbers.getAsRange<IntegerAttr>())
    if (!statements.emplace_back(scheduling::findStatement(nest, number.getInt(), loc)))
      return failure();
  return success();
}

LogicalResult TileOp::edit(NestOp nest) {
  StatementOp statement = scheduling::findStatement(nest, getStatementAttr().getInt(), getLoc());
  ArrayRef<Attribute> names = getAcross() ? getAcrossAttr().getValue() : ArrayRef<Attribute>();
  SmallVector<LoopOp> across;
  if (failed(findLoops(statement, names, getLoc(), across)))
    return failure();
  LoopOp loop = loopOf(*this, nest);
  scheduling::Tiling tiling{getSizeAttr().getInt(), getControl(), getStrided(),
                            getControlInside(),     across,       getAligned()};
  return loop ? scheduling::tile(loop, tiling, getLoc()) : failure();
}

LogicalResult ReorderOp::edit(NestOp nest) {
  StatementOp statement = scheduling::findStatement(nest, getStatementAttr().getInt(), getLoc());
  SmallVector<LoopOp> order;
  if (failed(findLoops(statement, getOrder().getValue(), getLoc(), order)))
    return failure();
  return scheduling::reorder(statement, order, getLoc());
}

LogicalResult CollapseOp::edit(NestOp nest) {
  StatementOp statement = scheduling::findStatement(nest, getStatementAttr().getInt(), getLoc());
  SmallVector<LoopOp> loops;
  if (failed(findLoops(statement, getLoops().getValue(), getLoc(), loops)))
    return failure();
  return scheduling::collapse(loops, getInto(), getLoc());
}

LogicalResult ReindexOp::edit(NestOp nest) {
  SmallVector<StatementOp> statements;
  SmallVector<LoopOp> loops;
  if (failed(findStatements(nest, getStatements(), getLoc(), statements)) ||
      failed(findLoops(statements.front(), getLoops().getValue(), getLoc(), loops)))
    return failure();
  return scheduling::reindex(statements, loops, getFunction(), getLoc());
}

LogicalResult RebaseOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::rebase(loop, getStartAttr().getInt(), getLoc()) : failure();
}

LogicalResult RenameOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::rename(loop, getTo(), getLoc()) : failure();
}

LogicalResult FuseOp::edit(NestOp nest) {
  SmallVector<StatementOp> statements;
  if (failed(findStatements(nest, getStatements(), getLoc(), statements)))
    return failure();
  LoopOp loop = scheduling::findLoop(statements.front(), getLoop(), getLoc());
  return loop ? scheduling::fuse(statements, loop, getLoc()) : failure();
}

LogicalResult DistributeOp::edit(NestOp nest) {
  SmallVector<StatementOp> statements;
  if (failed(findStatements(nest, getStatements(), getLoc(), statements)))
    return failure();
  LoopOp loop = scheduling::findLoop(statements.front(), getLoop(), getLoc());
  return loop ? scheduling::distribute(statements, loop, getLoc()) : failure();
}

LogicalResult SplitOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::split(loop, getCondition(), getFirstNumberAttr().getInt(), getLoc())
              : failure();
}

LogicalResult ShareLongRowsOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::shareLongRows(loop, getSlotsAttr().getInt(), getCondition(),
                                          getFirstNumberAttr().getInt(), getLoc())
              : failure();
}

LogicalResult VersionOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop
             ? scheduling::addVersion(loop, getCondition(), getFirstNumberAttr().getInt(), getLoc())
             : failure();
}

LogicalResult PeelOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::peel(loop, getCountAttr().getInt(), getFirstNumberAttr().getInt(),
                                 getLoc())
              : failure();
}

LogicalResult PrivatizeOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::privatize(loop, getArray(), getFirstNumberAttr().getInt(), getLoc())
              : failure();
}

LogicalResult SnapshotOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::snapshot(loop, getArray(), getFirstNumberAttr().getInt(), getLoc())
              : failure();
}

LogicalResult RecomputeOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::recompute(loop, getArray(), getFirstNumberAttr().getInt(), getLoc())
              : failure();
}

LogicalResult ExtractOp::edit(NestOp nest) {
  StatementOp statement = scheduling::findStatement(nest, getStatementAttr().getInt(), getLoc());
  LoopOp loop = statement ? scheduling::findLoop(statement, getLoop(), getLoc()) : nullptr;
  return loop ? scheduling::extract(statement, loop, getArray(), getFirstNumberAttr().getInt(),
                                    getLoc())
              : failure();
}

LogicalResult BlockPivotsOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::blockPivots(loop, getSizeAttr().getInt(), getLagAttr().getInt(),
                                        getFirstNumberAttr().getInt(), getLoc())
              : failure();
}

LogicalResult UnrollOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::unroll(loop, getFactorAttr().getInt(), getJam(), getLoc()) : failure();
}

LogicalResult VectorizeOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::vectorize(loop, getLoc()) : failure();
}

LogicalResult PipelineOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::pipeline(loop, getStagesAttr().getInt(), getLoc()) : failure();
}

template <typename Command>
static LogicalResult markSkeleton(Command command, NestOp nest, SkeletonKind kind,
                                  int64_t depth = 1) {
  LoopOp loop = loopOf(command, nest);
  SkeletonAttr mark = scheduling::makeMark(kind, command.getKernelAttr(), depth, command.getSizes(),
                                           command.getPatchAttr(), command.getLoc());
  return loop ? scheduling::markSkeleton(loop, mark) : failure();
}

LogicalResult TimeTileOp::edit(NestOp nest) {
  return markSkeleton(*this, nest, SkeletonKind::time_tile, getDepthAttr().getInt());
}

LogicalResult SlideOp::edit(NestOp nest) { return markSkeleton(*this, nest, SkeletonKind::slide); }

LogicalResult WavefrontOp::edit(NestOp nest) {
  return markSkeleton(*this, nest, SkeletonKind::wavefront);
}

LogicalResult LineSweepOp::edit(NestOp nest) {
  return markSkeleton(*this, nest, SkeletonKind::line_sweep);
}

LogicalResult StreamOp::edit(NestOp nest) {
  return markSkeleton(*this, nest, SkeletonKind::stream);
}

/// Adds the loops of a block or thread list, whose first entry goes to `x`.
static LogicalResult findMapped(StatementOp statement, ArrayAttr entries, HardwareDim x,
                                Location loc, SmallVectorImpl<scheduling::MappedLoop> &mapped) {
  if (entries.size() > 3)
    return emitError(loc) << "there are only three " << (x == HardwareDim::bx ? "block" : "thread")
                          << " dimensions; an inner list lays several loops on one";
  for (auto [axis, entry] : llvm::enumerate(entries)) {
    auto list = dyn_cast<ArrayAttr>(entry);
    SmallVector<LoopOp> loops;
    if (failed(findLoops(statement, list ? list.getValue() : ArrayRef(entry), loc, loops)))
      return failure();
    auto dim = static_cast<HardwareDim>(static_cast<size_t>(x) + axis);
    for (auto [position, loop] : llvm::enumerate(loops))
      mapped.push_back({loop, dim, static_cast<int64_t>(position)});
  }
  return success();
}

LogicalResult MapOp::edit(NestOp nest) {
  StatementOp statement = scheduling::findStatement(nest, getStatementAttr().getInt(), getLoc());
  SmallVector<scheduling::MappedLoop> mapped;
  if (!statement || failed(findMapped(statement, getBlocks(), HardwareDim::bx, getLoc(), mapped)) ||
      failed(findMapped(statement, getThreads(), HardwareDim::tx, getLoc(), mapped)))
    return failure();
  return scheduling::map(statement, getKernel(), mapped, getLoc());
}

LogicalResult TensorizeOp::edit(NestOp nest) {
  StatementOp statement = scheduling::findStatement(nest, getStatementAttr().getInt(), getLoc());
  SmallVector<LoopOp> rows, columns, sum;
  if (failed(findLoops(statement, getRows().getValue(), getLoc(), rows)) ||
      failed(findLoops(statement, getColumns().getValue(), getLoc(), columns)) ||
      failed(findLoops(statement, getSumAttr(), getLoc(), sum)))
    return failure();
  return scheduling::tensorize(
      statement, rows, columns, sum.front(),
      TensorizeAttr::get(getContext(), getPrecision(), static_cast<int64_t>(getWarps()), getLoc()));
}

LogicalResult StageOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  auto request =
      StageAttr::get(getContext(), getArrayAttr(), getMemory(), getTransposed(),
                     static_cast<int64_t>(getPadding()),
                     static_cast<int64_t>(getSwizzle().value_or(0)), getPackAttr(), getLoc());
  if (loop && getWindowAttr())
    return scheduling::stageWindow(loop, request, getWindowAttr().getInt());
  return loop ? scheduling::stage(loop, request) : failure();
}

LogicalResult PlaceOp::edit(NestOp nest) {
  return scheduling::place(nest, getArray(), getPlacement(), getLinearFilter(), getLoc());
}

LogicalResult ReduceOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::reduce(loop, getCombining(), getLoc()) : failure();
}

LogicalResult ScanOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::scan(loop, getFirstNumberAttr().getInt(), getLoc()) : failure();
}

LogicalResult KeepLastStoreOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::keepLastStores(loop, getArray(), getLoc()) : failure();
}

LogicalResult ArbitrateOp::edit(NestOp nest) {
  StatementOp statement = scheduling::findStatement(nest, getStatementAttr().getInt(), getLoc());
  LoopOp loop = statement ? scheduling::findLoop(statement, getLoop(), getLoc()) : nullptr;
  return loop ? scheduling::arbitrate(statement, loop, getFirstNumberAttr().getInt(), getLoc())
              : failure();
}

LogicalResult AssumeParallelOp::edit(NestOp nest) {
  LoopOp loop = loopOf(*this, nest);
  return loop ? scheduling::assumeParallel(loop, getLoc()) : failure();
}

LogicalResult KnownOp::edit(NestOp nest) {
  return scheduling::assume(nest, getCondition(), getLoc());
}

LogicalResult SizeOp::edit(NestOp nest) {
  return scheduling::declareSize(nest, getArray(), getElements(), getLoc());
}

LogicalResult SpecializeOp::edit(NestOp nest) {
  if (getNames().size() != getValues().size())
    return mlir::emitError(getLoc(), "specialize needs one value for each name");
  SmallVector<std::pair<StringRef, int64_t>> values;
  for (auto [name, value] :
       llvm::zip(getNames().getAsValueRange<StringAttr>(), getValues().getAsRange<IntegerAttr>()))
    values.emplace_back(name, value.getInt());
  return scheduling::specialize(nest, values, getLoc());
}

LogicalResult LaunchBoundsOp::edit(NestOp nest) {
  return scheduling::boundLaunch(nest, getKernelAttr(), getBlocksAttr().getInt(), getLoc());
}

LogicalResult GuardTilesOp::edit(NestOp nest) {
  return scheduling::guardTiles(nest, getKernelAttr(), getLoc());
}

LogicalResult FastMathOp::edit(NestOp nest) {
  auto function = nest->getParentOfType<func::FuncOp>();
  if (!function)
    return mlir::emitError(getLoc(), "the nest is in no function");
  function->setAttr(attr::fastMath, UnitAttr::get(getContext()));
  return success();
}

} // namespace gpuopt::command
