// Divides a nest into its band and its chains of taps, and decides how each access is served. Each
// point keeps the order of its own instances, and no dependence joins two points, so all are kept.

#include "Images.h"
#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

/// The factor of dimension `level` in each piece of a bound.
SmallVector<int64_t> factorsIn(const isl::pw_aff &bound, unsigned level) {
  SmallVector<int64_t> factors;
  bound.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    factors.push_back(factorIn(piece.at(0), level));
  });
  return factors;
}

/// Whether some parameter raises both.
bool risesWith(const isl::aff &formula, const isl::pw_aff &bound) {
  auto raisers = [](const isl::aff &one) {
    llvm::StringSet<> names;
    for (auto [at, name] : llvm::enumerate(poly::parameterNames(one.space())))
      if (isl::manage(isl_aff_get_coefficient_val(one.get(), isl_dim_param, static_cast<int>(at)))
              .is_pos())
        names.insert(name);
    return names;
  };
  llvm::StringSet<> own = raisers(formula);
  bool isShared = false;
  bound.foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    llvm::StringSet<> others = raisers(piece.at(0));
    isShared |= llvm::any_of(others.keys(), [&](StringRef name) { return own.contains(name); });
  });
  return isShared;
}

class SlideFinder {
public:
  SlideFinder(LoopOp loop, SkeletonAttr mark) : loop(loop), mark(mark) {}

  FailureOr<Slide> run() {
    if (failed(checkPlain(loop, mark)) || failed(findBand()))
      return failure();
    slide.points = isl::set::empty(poly::setSpace(slide.firstTap()));
    for (StatementOp statement : statementsIn(loop)) {
      isl::pw_multi_aff indices = indicesByCoordinates(statement);
      isl::set domain = indicesOf(statement).range().preimage(indices).coalesce();
      slide.work[statement] = {domain, indices, domain, domain};
      slide.points = slide.points.unite(poly::prefix(domain, slide.firstTap())).coalesce();
    }
    for (const Access &access : accessesIn(loop))
      if (access.writes)
        written.insert(access.array);
    for (Operation &node : *slide.band.back().getBody()) {
      Chain *chain = isa<LoopOp>(node) ? &slide.chains.emplace_back() : nullptr;
      if (chain && failed(findTaps(cast<LoopOp>(node), *chain)))
        return failure();
      for (const Access &access : accessesIn(&node))
        if (failed(addUse(access, chain)))
          return failure();
    }
    if (slide.chains.empty())
      return refuse() << "its parallel loops hold no loop over taps";
    findGuards();
    orderBand();
    return std::move(slide);
  }

private:
  InFlightDiagnostic refuse() const { return skeleton::refuse(loop, mark); }

  LogicalResult findBand() {
    std::vector<Dependence> conflicts = findConflicts(accessesIn(loop));
    size_t most = mark.getSizes().empty() ? SIZE_MAX : mark.getSizes().size();
    for (LoopOp next = loop; next && slide.band.size() < most;) {
      unsigned level = depthOf(next);
      auto carried = llvm::find_if(
          conflicts, [&](const Dependence &conflict) { return isCarriedAt(conflict, level); });
      if (carried != conflicts.end() && slide.band.empty())
        return refuse() << "it carries a dependence on '" << arrayName(carried->source.array)
                        << "'; put the loops over results outside those over taps";
      if (carried != conflicts.end())
        break;
      slide.band.push_back(next);
      next = llvm::hasSingleElement(*next.getBody()) ? dyn_cast<LoopOp>(next.getBody()->front())
                                                     : nullptr;
    }
    WalkResult result = loop.walk([&](LoopOp inner) -> WalkResult {
      if (tripsOf(inner).step == 1)
        return success();
      return refuse() << "loop '" << inner.getName() << "' skips values; scale() or normalise it";
    });
    return failure(result.wasInterrupted());
  }

  /// In `for (v = max(y - r, 0); v <= min(y + r, h - 1); v++)` the coordinate is `v - y`.
  std::optional<Term> originOf(LoopOp tap) {
    auto [entry, isNew] = origins.try_emplace(tap);
    if (!isNew)
      return entry->second;
    isl::pw_aff lower = *boundOf(tap, End::Lower), upper = *boundOf(tap, End::Upper);
    for (unsigned level : llvm::seq(slide.firstLevel(), slide.firstTap()))
      for (int64_t factor : factorsIn(lower, level))
        if (factor > 0 && llvm::is_contained(factorsIn(upper, level), factor) &&
            isShorterFrom(tap, {level, factor}))
          entry->second = Term{level, factor};
    return entry->second;
  }

  /// A tap that is clipped at both borders follows its point either way. Of the two ranges, the one
  /// to have is that which does not grow with the image.
  bool isShorterFrom(LoopOp tap, Term origin) const {
    unsigned level = depthOf(tap);
    isl::set plain = iterationsOf(tap);
    SmallVector<isl::pw_aff> indices = leadingDims(plain.space(), level + 1);
    indices[level] = indices[level].add(indices[origin.level].scale(origin.factor));
    isl::set shifted = plain.preimage(poly::tuple(plain.space(), indices));
    int64_t before = widthOf(plain, slide.firstLevel(), level).value_or(INT64_MAX);
    int64_t after = widthOf(shifted, slide.firstLevel(), level).value_or(INT64_MAX);
    if (before != after)
      return after < before;
    // The last point's own index ends at the size of the image, which a fixed end of taps lacks.
    isl::pw_aff size = *boundOf(slide.band[origin.level - slide.firstLevel()], End::Upper);
    bool hasOwnEnd = false;
    boundOf(tap, End::Upper)->foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
      hasOwnEnd |= factorIn(piece.at(0), origin.level) == 0 && !risesWith(piece.at(0), size);
    });
    return !hasOwnEnd;
  }

  isl::pw_multi_aff indicesByCoordinates(StatementOp statement) {
    isl::space space = poly::setSpace(depthOf(statement));
    SmallVector<isl::pw_aff> indices;
    for (auto [level, around] : llvm::enumerate(loopsAround(statement))) {
      isl::aff index = poly::dimension(space, level);
      if (std::optional<Term> origin = level < slide.firstTap() ? std::nullopt : originOf(around))
        index = index.add(poly::dimension(space, origin->level).scale(origin->factor));
      indices.push_back(index);
    }
    return poly::tuple(space, indices);
  }

  LogicalResult findTaps(LoopOp tap, Chain &chain) {
    unsigned level = depthOf(tap);
    isl::set all = isl::set::empty(poly::setSpace(level + 1));
    for (StatementOp statement : statementsIn(tap))
      all = all.unite(poly::prefix(slide.work[statement].domain, level + 1));
    all = all.coalesce();
    std::optional<int64_t> most = widthOf(all, slide.firstLevel(), level);
    Span span = spanOf(all, slide.firstLevel(), level);
    // With constant ends, guards take care of the sizes for which the loop is cut short.
    std::optional<int64_t> first = poly::toInteger(all.dim_min_val(static_cast<int>(level)));
    std::optional<int64_t> last = poly::toInteger(all.dim_max_val(static_cast<int>(level)));
    bool isFixed =
        first && last && most == *last - *first + 1 && reachesBoth(all, level, *first, *last);
    if (isFixed) {
      isl::space outer = poly::setSpace(slide.firstLevel());
      span = {poly::constant(outer, *first), poly::constant(outer, *last)};
    }
    chain.taps.push_back({tap, span, most, isFixed});

    auto inner = llvm::to_vector(tap.getOps<LoopOp>());
    if (inner.size() > 1)
      return refuse() << "loop '" << tap.getName() << "' holds several loops; fuse or distribute "
                      << "them";
    return inner.empty() ? success() : findTaps(inner.front(), chain);
  }

  /// Whether a loop spans `[first, last]` whenever the band has that many points in each direction.
  bool reachesBoth(const isl::set &all, unsigned level, int64_t first, int64_t last) const {
    isl::set large = poly::prefix(all, slide.firstLevel());
    for (unsigned dim : llvm::seq(slide.firstLevel(), slide.firstTap())) {
      Span span = spanOf(slide.points, slide.firstLevel(), dim);
      isl::set isLong = span.last.ge_set(span.first.add_constant(last - first));
      large = large.is_disjoint(isLong) ? large : large.intersect(isLong);
    }
    return llvm::all_of(ArrayRef{first, last}, [&](int64_t end) {
      isl::set there = poly::dimension(all.space(), level).eq_set(poly::constant(all.space(), end));
      return large.is_subset(poly::prefix(all.intersect(there), slide.firstLevel()));
    });
  }

  LogicalResult addUse(const Access &access, Chain *chain) {
    Work &work = slide.work[access.statement()];
    isl::pw_multi_aff subscripts =
        subscriptsByIndices(access).pullback(work.indices).intersect_domain(work.domain);
    Use &use = work.uses[access.op];
    use.element = extended(subscripts);
    if (written.contains(access.array))
      return addAccumulator(access, subscripts, use);
    if (std::optional<isl::set> safe = access.isIndirect() ? std::nullopt : safeElements(access))
      use.exists = safe->preimage(use.element);
    if (std::optional<Image> image = findImage(slide, access, subscripts, work.indices)) {
      auto same = llvm::find_if(chain->images, [&](const Image &other) {
        return other.array == image->array && other.dims == image->dims &&
               other.computed == image->computed && other.needed.is_equal(image->needed) &&
               other.element.as_map().is_equal(image->element.as_map());
      });
      use.image = same - chain->images.begin();
      if (same == chain->images.end())
        chain->images.push_back(*image);
    }
    return success();
  }

  /// The number of loops in whose iterations a local variable is private, or 0 for an array.
  unsigned privateDepth(const Access &access) {
    auto [entry, isNew] = privateDepths.try_emplace(access.array, 0);
    if (isNew)
      for (auto all = loopsAround(access.op);
           LoopOp around : llvm::drop_begin(all, slide.firstTap() - 1))
        if (isPrivateTo(access.array, around))
          entry->second = depthOf(around) + 1;
    return entry->second;
  }

  LogicalResult addAccumulator(const Access &access, const isl::pw_multi_aff &subscripts,
                               Use &use) {
    bool isVariable = privateDepth(access) != 0;
    unsigned depth = isVariable ? privateDepth(access) : slide.firstTap();
    unsigned deeper = depthOf(access.op) - depth;
    std::optional<isl::set> safe = isVariable ? std::nullopt : safeElements(access);
    if (access.isIndirect() || involvesDims(use.element, depth, deeper) || !(isVariable || safe))
      return refuse() << "a point must update the same few elements of '" << arrayName(access.array)
                      << "' at all its taps";
    isl::pw_multi_aff element =
        isl::manage(isl_pw_multi_aff_drop_dims(use.element.copy(), isl_dim_in, depth, deeper));
    isl::set where = poly::prefix(subscripts.domain(), depth);
    isl::map mine = element.as_map().intersect_domain(where);
    for (auto [number, other] : llvm::enumerate(slide.accumulators)) {
      if (other.array != access.array)
        continue;
      if (!use.accumulator && mine.is_subset(other.element.as_map()))
        use.accumulator = number;
      else if (!element.as_map().is_disjoint(other.element.as_map()))
        return refuse() << "it is not known whether two references to '" << arrayName(access.array)
                        << "' reach the same element";
    }
    bool isFirst = !use.accumulator;
    if (isFirst) {
      use.accumulator = slide.accumulators.size();
      isl::set none = isl::set::empty(slide.points.space());
      slide.accumulators.push_back({access.array, element, none, none});
      assigned.push_back(none);
    }
    if (isVariable)
      return success();
    Accumulator &accumulator = slide.accumulators[*use.accumulator];
    isl::set &given = assigned[*use.accumulator];
    if (access.conditional)
      where = where.intersect(safe->preimage(element));
    if (access.writes && !access.conditional && deeper == 0)
      given = given.unite(where).coalesce();
    accumulator.loaded = accumulator.loaded.unite(where.subtract(given)).coalesce();
    if (access.writes)
      accumulator.stored = accumulator.stored.unite(where).coalesce();
    return success();
  }

  /// The coordinates of a statement that its kernel visits, for the points of the band.
  isl::set visitedBy(StatementOp statement) const {
    isl::space space = poly::setSpace(depthOf(statement));
    isl::set visited = widen(slide.points, depthOf(statement));
    for (const Chain &chain : slide.chains) {
      for (const Tap &tap : chain.taps) {
        if (!tap.loop->isAncestor(statement))
          continue;
        isl::pw_aff coordinate = poly::dimension(space, depthOf(tap.loop));
        visited = visited.intersect(coordinate.ge_set(widen(tap.span.first, space)))
                      .intersect(coordinate.le_set(widen(tap.span.last, space)));
      }
    }
    return visited.coalesce();
  }

  void findGuards() {
    isl::set whole = slide.points;
    for (StatementOp statement : statementsIn(loop)) {
      Work &work = slide.work[statement];
      isl::set visited = visitedBy(statement);
      work.guard = visited.is_subset(work.domain) ? visited.space().universe_set()
                                                  : work.domain.gist(visited);
      if (depthOf(statement) == slide.firstTap())
        continue;
      isl::set missed =
          visited.intersect(release(work.domain, slide.firstLevel(), slide.band.size()))
              .subtract(work.domain);
      whole = whole.subtract(poly::prefix(missed, slide.firstTap())).coalesce();
    }
    slide.interior = linearHull(whole);
    for (StatementOp statement : statementsIn(loop)) {
      Work &work = slide.work[statement];
      isl::set visited = visitedBy(statement).intersect(widen(slide.interior, depthOf(statement)));
      work.innerGuard =
          visited.is_subset(work.guard) ? visited.space().universe_set() : work.guard.gist(visited);
    }
  }

  void orderBand() {
    slide.byStride = llvm::to_vector(llvm::reverse(llvm::seq<unsigned>(slide.band.size())));
    auto result = llvm::find_if(slide.accumulators,
                                [](const Accumulator &one) { return !one.stored.is_empty(); });
    if (result == slide.accumulators.end())
      return;
    llvm::sort(slide.byStride, [&](unsigned one, unsigned other) {
      return std::pair(placeInMemory(result->element, slide.firstLevel() + one), one) >
             std::pair(placeInMemory(result->element, slide.firstLevel() + other), other);
    });
  }

  LoopOp loop;
  SkeletonAttr mark;
  Slide slide;
  DenseSet<Value> written;
  DenseMap<Operation *, std::optional<Term>> origins;
  DenseMap<Value, unsigned> privateDepths;
  /// For each accumulator, the points that have overwritten it so far.
  SmallVector<isl::set> assigned;
};

} // namespace

FailureOr<Slide> findSlide(LoopOp loop, SkeletonAttr mark) { return SlideFinder(loop, mark).run(); }

} // namespace gpuopt::skeleton
