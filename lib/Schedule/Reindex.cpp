// The primitives that only change a loop's index, such as shifting, skewing and reversal.

#include "Tree.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Schedule/Primitives.h"

using namespace mlir;

namespace gpuopt::scheduling {

/// With these, the index of any loop that can run to its end fits in 64 bits.
constexpr int64_t maxCoefficient = int64_t{1} << 20;
constexpr int64_t maxOffset = int64_t{1} << 52;

static LogicalResult checkMagnitude(const isl::pw_aff &index, Location loc) {
  bool fits = true;
  isl::pw_multi_aff(index).foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    isl::aff function = piece.at(0);
    fits &= function.constant_val().abs().le(maxOffset);
    for (isl_dim_type kind : {isl_dim_in, isl_dim_div})
      for (int at : llvm::seq(isl_aff_dim(function.get(), kind)))
        fits &= isl::manage(isl_aff_get_coefficient_val(function.get(), kind, at))
                    .abs()
                    .le(maxCoefficient);
  });
  if (fits)
    return success();
  return emitError(loc) << "the new index could overflow: with those of earlier commands, a factor "
                           "may be at most 2^20 and an offset at most 2^52";
}

/// Adds the statements without a number, which no command can list, to a loop that is all listed.
static llvm::SetVector<StatementOp> withUnnumbered(ArrayRef<StatementOp> listed, unsigned depth) {
  llvm::SetVector<StatementOp> all(listed.begin(), listed.end());
  for (StatementOp statement : listed) {
    SmallVector<StatementOp> neighbours = statementsIn(loopsAround(statement)[depth]);
    if (llvm::all_of(neighbours,
                     [&](StatementOp s) { return s.getNumbers().empty() || all.contains(s); }))
      all.insert_range(neighbours);
  }
  return all;
}

LogicalResult reindex(ArrayRef<StatementOp> statements, ArrayRef<LoopOp> loops, StringRef function,
                      Location loc) {
  std::optional<isl::multi_aff> parsed = poly::tryParse<isl::multi_aff>(function);
  isl::space indexSpace = poly::setSpace(loops.size());
  if (loops.empty() || !parsed || !parsed->space().is_equal(indexSpace.map_from_set()))
    return emitError(loc) << "expected an affine function from " << loops.size()
                          << " indices to as many, without parameters";
  isl::map relation = parsed->as_map();
  if (!relation.is_injective() || !indexSpace.universe_set().is_subset(relation.domain()))
    return emitError(loc) << "this change of indices is not one-to-one, so iterations would be "
                             "lost; keep the matrix invertible and every factor non-zero";
  SmallVector<unsigned> depths = llvm::map_to_vector(loops, [](LoopOp l) { return depthOf(l); });
  if (llvm::SmallDenseSet<unsigned>(llvm::from_range, depths).size() != depths.size())
    return emitError(loc) << "a loop is listed twice";
  unsigned deepest = *llvm::max_element(depths);
  for (StatementOp statement : statements)
    if (depthOf(statement) <= deepest)
      return emitError(loc) << "statement " << statement.getNumbers().front()
                            << " is not inside that many loops";

  llvm::SetVector<StatementOp> all = withUnnumbered(statements, deepest);
  for (StatementOp statement : all) {
    Indices indices = poly::results(scheduleOf(statement));
    Indices old = llvm::map_to_vector(depths, [&](unsigned depth) { return indices[depth]; });
    for (int at : llvm::seq(static_cast<int>(depths.size())))
      if (failed(checkMagnitude(evaluate(parsed->at(at), old), loc)))
        return failure();
  }
  for (StatementOp statement : all) {
    editIndices(statement, [&](Indices &indices) {
      Indices old = llvm::map_to_vector(depths, [&](unsigned depth) { return indices[depth]; });
      for (auto [at, depth] : llvm::enumerate(depths))
        indices[depth] = evaluate(parsed->at(static_cast<int>(at)), old);
    });
  }
  return success();
}

LogicalResult rebase(LoopOp loop, int64_t start, Location loc) {
  std::optional<isl::pw_aff> first = boundOf(loop, End::Lower);
  if (!first)
    return emitError(loc) << "loop '" << loop.getName()
                          << "' cannot be rebased: its first index is loaded from memory";
  if (failed(checkMagnitude(poly::constant(poly::setSpace(0), start), loc)))
    return failure();
  unsigned depth = depthOf(loop);
  editIndices(loop, [&](Indices &indices) {
    indices[depth] = indices[depth].sub(evaluate(*first, indices)).add_constant(start);
  });
  return success();
}

} // namespace gpuopt::scheduling
