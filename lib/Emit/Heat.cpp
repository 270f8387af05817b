#include "Heat.h"

#include "gpuopt/Dialect/Builders.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/LoopKinds.h"
#include "gpuopt/Plan/TileProduct.h"

using namespace mlir;

namespace gpuopt {

constexpr int64_t maxWarmUnroll = 4;
constexpr int64_t maxWarmCopies = 64;

/// How often unrolling all loops inside `loop` would repeat a statement, up to a limit.
static int64_t copiesInside(LoopOp loop) {
  int64_t most = 1;
  for (LoopOp inner : loop.getOps<LoopOp>())
    most = std::max(most, extentOf(inner).value_or(INT32_MAX) * copiesInside(inner));
  return std::min(most, maxWarmCopies + 1);
}

/// Whether it is one of the loops in which a thread visits its part of a tensorized tile.
static bool visitsAccumulators(LoopOp loop) {
  auto kernel = loop ? loop->getParentOfType<KernelOp>() : nullptr;
  return kernel && loop.getVectorize() && holdsProduct(kernel);
}

Heat heatBeyond(const isl::set &whole, const Scope &scope) {
  return scope.isLoaded(whole) ? Heat::warm : Heat::cold;
}

void copyMarks(LoopOp loop, scf::ForOp emitted, bool isConstant, Heat heat) {
  Builder builder(loop.getContext());
  IntegerAttr unroll = heat == Heat::hot ? loop.getUnrollAttr() : nullptr;
  int64_t affordable = maxWarmCopies / copiesInside(loop);
  if (heat == Heat::warm && loop.getUnroll() == 0U &&
      extentOf(loop).value_or(INT64_MAX) <= affordable)
    unroll = loop.getUnrollAttr();
  if (heat == Heat::warm && loop.getUnroll().value_or(0) > 1)
    unroll = builder.getI64IntegerAttr(std::min(loop.getUnrollAttr().getInt(), maxWarmUnroll));
  // Rolled, a single thread at the edge would wait for memory long after all others have ended.
  if (heat != Heat::hot && isStream(loop) && affordable > 1)
    unroll = builder.getI64IntegerAttr(std::min(loop.getUnrollAttr().getInt(), affordable));
  if (!unroll && indexesRegisters(loop))
    unroll = builder.getI64IntegerAttr(0);
  if (loop.getVectorize() && !statementsIn(loop).front().getNumbers().empty() &&
      !visitsAccumulators(loop))
    emitted->setAttr(attr::vectorize, builder.getUnitAttr());
  else if (loop.getVectorize())
    emitted->setAttr(attr::vectorize, builder.getBoolAttr(false));
  else if (unroll && (isConstant || unroll.getInt() > 0))
    emitted->setAttr(attr::unroll, unroll);
  else if (heat != Heat::hot || isCollective(loop))
    keepRolled(emitted);
}

bool hasManyAccumulators(LoopOp loop) {
  return visitsAccumulators(loop) && !visitsAccumulators(dyn_cast<LoopOp>(loop->getParentOp())) &&
         extentOf(loop).value_or(0) * copiesInside(loop) > maxWarmCopies;
}

void rollOuterLoops(Operation *emitted) {
  int64_t copies = 1;
  emitted->walk([&](scf::ForOp inner) {
    std::optional<APInt> trips = inner.getStaticTripCount();
    copies *= trips ? trips->getSExtValue() : 1;
    if (copies > 2 * maxWarmUnroll && inner->removeAttr(attr::vectorize))
      keepRolled(inner);
  });
}

} // namespace gpuopt
