// The conditions under which a statement can run on the matrix units.
#include "Matrix/Request.h"

#include "gpuopt/Plan/BoundSites.h"
#include "gpuopt/Plan/IndexSpace.h"

using namespace mlir;

namespace gpuopt {

static isl::pw_multi_aff simplified(const isl::pw_multi_aff &function, const isl::set &where) {
  SmallVector<isl::pw_aff> results = poly::results(function);
  for (isl::pw_aff &result : results)
    result = poly::simplified(result, where.intersect(result.domain()));
  return poly::tuple(where.space(), results);
}

InFlightDiagnostic Request::refuse() const {
  return emitError(mark.getOrigin(), "statement ")
         << StatementOp(statement).getNumbers().front() << " cannot be tensorized: ";
}

LogicalResult Request::check(const Coarsening &coarsening) {
  FailureOr<MultiplyAdd> found =
      matchMultiplyAdd(statement, mark.getPrecision(), [&] { return refuse(); });
  if (failed(found))
    return failure();
  sum = *found;
  simplifyBody();
  if (failed(findSumLoops()) || failed(orientFactors(coarsening)) ||
      failed(checkDomain(coarsening)) || failed(checkWrites()))
    return failure();
  return takeMarks();
}

bool Request::isAlongSum(const Coarsening &coarsening, size_t side) const {
  return followsSum(statement, sum.terms.front().factors[side].value, coarsening.sides[side].back(),
                    depthOf(statement) - 1);
}

/// A factor is evaluated where the other side's indices have no value.
void Request::simplifyBody() {
  isl::set domain = domainOf(statement);
  for (Access &access : accessesIn(statement))
    access.redirect(access.array, simplified(access.subscripts(), domain));
  if (std::optional<isl::pw_multi_aff> iterators = iteratorsOf(statement))
    setIterators(statement, simplified(*iterators, domain));
}

isl::pw_multi_aff Request::firstTerm() const {
  isl::space space = poly::setSpace(depthOf(top));
  SmallVector<isl::pw_aff> indices = leadingDims(space, depthOf(top));
  indices.resize(depthOf(statement), poly::constant(space, 0));
  return poly::tuple(space, indices);
}

LogicalResult Request::findSumLoops() {
  isl::pw_multi_aff subscripts = Access(sum.store).subscripts();
  for (auto loop = dyn_cast<LoopOp>(statement->getParentOp());
       loop && depthOf(loop) >= shape.depth() && llvm::hasSingleElement(*loop.getBody()) &&
       !involvesDim(subscripts, depthOf(loop));
       loop = dyn_cast<LoopOp>(loop->getParentOp()))
    top = loop;
  if (!top || !extentOf(cast<LoopOp>(statement->getParentOp())))
    return refuse() << "the third loop must be innermost, have a constant length, hold nothing "
                    << "else, and add to one element; distribute it, or name the loop of the sum";
  return success();
}

LogicalResult Request::orientFactors(const Coarsening &coarsening) {
  auto fits = [&](const ProductTerm &term) {
    return !variesWith(statement, term.factors[0].value, coarsening.sides[1]) &&
           !variesWith(statement, term.factors[1].value, coarsening.sides[0]);
  };
  for (ProductTerm &term : sum.terms) {
    if (!fits(term))
      std::swap(term.factors[0], term.factors[1]);
    if (!fits(term))
      return refuse() << "one factor must be the same for all columns, and the other for all "
                      << "rows; name loops along which they are, or move a factor out of the sum";
  }
  return success();
}

LogicalResult Request::checkDomain(const Coarsening &coarsening) const {
  isl::set domain = domainOf(statement);
  if (!withBoundsKnownAt(shape, top, /*isUniform=*/true, domain).is_subset(domain))
    return refuse() << "a data-dependent trip count differs within the tile; map the loops that "
                    << "it depends on to blocks";
  auto sums = llvm::to_vector(llvm::seq(depthOf(top), depthOf(statement)));
  isl::set spanned = eliminate(domain, sums);
  for (ArrayRef<unsigned> side : coarsening.sides)
    spanned = spanned.intersect(eliminate(domain, side));
  if (!spanned.is_subset(domain))
    return refuse() << "a bound of the sum depends on the row and the column at once; split the "
                    << "loops, so that each bound follows one of them";
  return success();
}

LogicalResult Request::checkWrites() const {
  Access store(sum.store);
  for (const Access &read : accessesIn(statement)) {
    if (read.op == sum.old || read.writes || !mayOverlap(read.array, store.array))
      continue;
    if (read.array == store.array) {
      isl::map pairs = store.elements().apply_range(read.elements().reverse());
      pairs = equalUpTo(pairs, shape.firstThread());
      for (unsigned dim : llvm::seq(shape.depth(), depthOf(top)))
        pairs = equalAt(pairs, dim);
      if (pairs.is_empty())
        continue;
    }
    return refuse() << "it reads elements of '" << arrayName(read.array) << "' that the tile "
                    << "writes; split off those iterations, or keep a copy of the factor";
  }
  return success();
}

/// The product does its own staging, so it takes over the commands that ask for that.
LogicalResult Request::takeMarks() {
  LogicalResult result = success();
  top.walk([&](LoopOp loop) {
    stages = std::max<int64_t>(stages, loop.getPipeline().value_or(0));
    if (ArrayAttr all = loop.getStagesAttr())
      for (StageAttr stage : all.getAsRange<StageAttr>())
        emitRemark(stage.getOrigin(), "this copy of '")
            << stage.getArray().getValue() << "' is not needed: tensorize keeps the factors in "
            << "shared memory and the result in registers, in the layouts of the matrix units";
    if (loop.getVectorize() || (loop.getUnroll() && loop != statement->getParentOp()))
      result = refuse() << "loop '" << loop.getName() << "' is unrolled or vectorized, but the "
                        << "units run it; leave that out";
    loop.removeStagesAttr();
    loop.removePipelineAttr();
    loop.removeUnrollAttr();
  });
  return result;
}

bool Request::isTriangular(const Coarsening &coarsening) const {
  auto sums = llvm::to_vector(llvm::seq(depthOf(top), depthOf(statement)));
  return gpuopt::isTriangular(statement, {coarsening.sides[0], coarsening.sides[1], sums});
}

void Request::divideSlab(int64_t depth) {
  auto inner = cast<LoopOp>(statement->getParentOp());
  int64_t slabs = llvm::divideCeilSigned(extentOf(inner).value_or(1), depth);
  unsigned last = depthOf(statement);
  isl::space space = poly::setSpace(last + 1);
  SmallVector<isl::pw_aff> old = leadingDims(space, last);
  old.back() = old.back().scale(depth).add(poly::dimension(space, last));
  isl::pw_multi_aff oldFromNew = poly::tuple(space, old);
  reindex(statement, oldFromNew, confine(domainOf(statement).preimage(oldFromNew), last, depth));
  OpBuilder builder(statement);
  LoopOp part = addLoop(builder, inner.getLoc(), inner.getName(), depth);
  statement->moveBefore(part.getBody(), part.getBody()->end());
  inner.setName((inner.getName() + ".slab").str());
  inner.setExtent(slabs);
}

} // namespace gpuopt
