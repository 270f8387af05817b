// Index-set splitting and peeling: some iterations of a loop move to a copy of it.

#include "Condition.h"
#include "Order.h"
#include "Tree.h"
#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

/// The iterations of `statement` in which the outermost indices lie in `indices`.
static isl::set iterationsWith(StatementOp statement, const isl::set &indices) {
  isl::pw_multi_aff outer = leadingResults(scheduleOf(statement), indices.tuple_dim());
  return poly::parse<isl::set>(statement.getDomain()).intersect(indices.preimage(outer)).coalesce();
}

/// Keeps the part of a loop that lies in `indices`.
static void restrictTo(LoopOp loop, const isl::set &indices) {
  for (StatementOp statement : statementsIn(loop)) {
    statement.setDomain(poly::print(iterationsWith(statement, indices)));
    if (domainOf(statement).is_empty())
      statement.erase();
  }
  SmallVector<LoopOp> loops = loopsIn(loop);
  for (LoopOp inner : llvm::reverse(loops)) {
    pruneStages(inner);
    if (inner.getBody()->empty())
      inner.erase();
  }
}

/// Moves the iterations outside `kept` to a copy of the loop.
static void cut(LoopOp loop, const isl::set &kept, int64_t nextNumber) {
  isl::set all = iterationsOf(loop);
  unsigned depth = depthOf(loop);
  isl::map keptToRest = equalUpTo(isl::manage(isl_map_from_domain_and_range(
                                      all.intersect(kept).release(), all.subtract(kept).release())),
                                  depth);
  OpBuilder builder(loop);
  if (fallingAt(keptToRest, depth).is_empty())
    builder.setInsertionPointAfter(loop);
  auto rest = cast<LoopOp>(builder.clone(*loop));

  // A statement that falls wholly into one part keeps its numbers there.
  for (auto [original, copy] : llvm::zip_equal(statementsIn(loop), statementsIn(rest))) {
    isl::set keptPart = iterationsWith(original, kept).intersect(domainOf(original));
    if (keptPart.is_empty() || domainOf(original).is_subset(keptPart))
      continue;
    SmallVector<int64_t> numbers(copy.getNumbers().size());
    for (int64_t &number : numbers)
      number = nextNumber++;
    copy.setNumbers(numbers);
    copy->removeAttr(attr::mapped);
  }
  restrictTo(loop, kept);
  restrictTo(rest, kept.complement());
}

static LogicalResult checkCut(LoopOp loop, const isl::set &kept, int64_t firstNumber,
                              Location loc) {
  if (failed(checkNewNumber(loop->getParentOfType<NestOp>(), firstNumber, loc)))
    return failure();
  isl::set all = iterationsOf(loop);
  if (all.is_subset(kept) || all.is_disjoint(kept))
    return emitError(loc) << "this does not cut loop '" << loop.getName()
                          << "': all its iterations would be in one part";
  return success();
}

LogicalResult split(LoopOp loop, StringRef condition, int64_t firstNumber, Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  SmallVector<LoopOp> loops = loopsAround(loop);
  loops.push_back(loop);
  FailureOr<isl::set> kept = parseCondition(nest, loops, condition, loc);
  if (failed(kept) || failed(checkCut(loop, *kept, firstNumber, loc)))
    return failure();
  addParametersOf(nest, *kept);
  cut(loop, *kept, firstNumber);
  return success();
}

LogicalResult peel(LoopOp loop, int64_t count, int64_t firstNumber, Location loc) {
  std::optional<isl::pw_aff> bound = boundOf(loop, count > 0 ? End::Lower : End::Upper);
  if (!bound)
    return emitError(loc) << "loop '" << loop.getName()
                          << "' cannot be peeled at the end that is loaded from memory";
  unsigned depth = depthOf(loop);
  isl::space space = poly::setSpace(depth + 1);
  Indices indices = poly::results(space.identity_multi_aff_on_domain());
  isl::val distance = isl::val(poly::context(), count).mul(tripsOf(loop).step);
  isl::pw_aff limit = evaluate(*bound, indices).add_constant(distance);
  isl::set kept = count > 0 ? indices[depth].ge_set(limit) : indices[depth].le_set(limit);
  if (failed(checkCut(loop, kept, firstNumber, loc)))
    return failure();
  cut(loop, kept, firstNumber);
  return success();
}

} // namespace gpuopt::scheduling
