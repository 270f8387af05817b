// Proves that a nest can run in tiles along wavefronts or lines, and decides what serves each
// access.
//
// A patch is loaded as for a whole tile, also where the domain clips that. So the proofs take each
// reference to run everywhere, and look only at how its subscripts can meet those of another.

#include "Patches.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Dependences.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

constexpr int64_t maxSkew = 4;
constexpr int64_t maxWorkers = 1024, maxTileSide = 4096;
/// What every chip allows a block.
constexpr int64_t sharedBytes = 63 << 10;

class RecurrenceFinder {
public:
  RecurrenceFinder(LoopOp loop, SkeletonAttr mark)
      : loop(loop), mark(mark), isWavefront(mark.getKind() == SkeletonKind::wavefront),
        firstLevel(depthOf(loop)) {
    for (const Access &access : accessesIn(loop))
      uses[access.array].push_back(access);
  }

  FailureOr<Recurrence> run() {
    if (failed(checkPlain(loop, mark)) || failed(findLoops()))
      return failure();
    skews.assign(found.sizes.size(), SmallVector<int64_t>(found.sizes.size()));
    if (failed(isWavefront ? findSkew() : checkLines()))
      return failure();
    addInstances();
    for (auto &[array, accesses] : uses)
      if (isVariable(array) && failed(addVariables(accesses)))
        return failure();
    for (Phase &phase : found.phases) {
      // The phases take turns in the same memory, of which each element type has its share.
      int64_t room = sharedBytes / (found.phases.size() > 1 ? countTypes() : 1);
      for (bool isWritten : {true, false})
        for (auto &[array, accesses] : uses)
          if (!isVariable(array) && writes(accesses) == isWritten)
            addPatches(phase, accesses, room);
    }
    return std::move(found);
  }

private:
  InFlightDiagnostic refuse() const { return skeleton::refuse(loop, mark); }
  static bool writes(ArrayRef<Access> accesses) {
    return llvm::any_of(accesses, std::mem_fn(&Access::writes));
  }

  LogicalResult findLoops() {
    found.sizes = SmallVector<int64_t>(mark.getSizes().asArrayRef());
    int64_t threads = 1;
    for (auto [at, size] : llvm::enumerate(found.sizes)) {
      if (size < 1 || size > maxTileSide)
        return refuse() << "a size must be 1 to " << maxTileSide;
      threads = std::min(threads * (at + 1 < found.sizes.size() ? size : 1), maxWorkers + 1);
    }
    if (found.sizes.size() < 2 || found.sizes.size() > 4 || threads > maxWorkers ||
        !mark.getPatch().empty())
      return refuse() << "give two to four sizes, of which all but the last make at most "
                      << maxWorkers << " threads, and no patch";
    for (LoopOp next = loop; found.band.size() + 1 < found.sizes.size();) {
      found.band.push_back(next);
      bool isPerfect =
          llvm::hasSingleElement(*next.getBody()) && isa<LoopOp>(next.getBody()->front());
      if (!isPerfect && (isWavefront || found.band.size() + 1 < found.sizes.size()))
        return refuse() << "loop '" << next.getName() << "' must hold one loop and nothing else "
                        << "for these sizes; distribute it, or give fewer";
      if (isPerfect)
        next = cast<LoopOp>(next.getBody()->front());
    }
    for (LoopOp inner : found.band.back().getOps<LoopOp>()) {
      if (!inner.getOps<LoopOp>().empty())
        return refuse() << "loop '" << inner.getName() << "' holds a loop that has no size";
      found.phases.push_back({inner, {}, isl::set::empty(poly::setSpace(depthOf(inner) + 1))});
    }
    WalkResult result = loop.walk([&](Operation *op) -> WalkResult {
      if (auto inner = dyn_cast<LoopOp>(op); inner && tripsOf(inner).step != 1)
        return refuse() << "loop '" << inner.getName() << "' skips values";
      if (isa<cf::AssertOp>(op))
        return refuse() << "a statement holds a check";
      return success();
    });
    if (!result.wasInterrupted() && found.phases.empty())
      return refuse() << "it holds no loop along the lines";
    return failure(result.wasInterrupted());
  }

  /// Whether all accesses are updates of one integer, whose order does not matter.
  bool isShared(ArrayRef<Access> accesses) const {
    return isWavefront && llvm::all_of(accesses, [&](const Access &access) {
             return access.update && access.update == accesses.front().update &&
                    access.update.getKind() != Operator::mul && !access.isIndirect() &&
                    elementTypeOf(access.array).isInteger() && safeElements(access) &&
                    !involvesDims(extended(subscriptsByIndices(access)), firstLevel,
                                  found.sizes.size());
           });
  }

  bool isVariable(Value array) {
    auto [entry, isNew] = areVariables.try_emplace(array);
    if (isNew)
      entry->second = isShared(uses[array]) || (isScalar(array) && isPrivateTo(array, loop));
    return entry->second;
  }

  static bool isScalar(Value array) {
    auto temporary = array.getDefiningOp<TemporaryOp>();
    return temporary && temporary.getSizes().empty();
  }

  /// The distances, in the tile's loops, at which two references to a written array can meet.
  std::optional<isl::set> findMeetings(ArrayRef<Access> accesses, unsigned count) const {
    SmallVector<isl::map> elements;
    for (const Access &access : accesses) {
      isl::pw_multi_aff element = extended(subscriptsByIndices(access));
      if (access.isIndirect() || !isLinear(element))
        return std::nullopt;
      unsigned kept = firstLevel + count;
      elements.push_back(isl::manage(isl_map_project_out(element.as_map().release(), isl_dim_in,
                                                         kept, depthOf(access.op) - kept)));
    }
    isl::set all = isl::set::empty(poly::setSpace(count));
    for (auto [store, written] : llvm::zip_equal(accesses, elements)) {
      for (const isl::map &other : store.writes ? ArrayRef(elements) : ArrayRef<isl::map>()) {
        isl::map pairs = equalUpTo(written.apply_range(other.reverse()), firstLevel);
        isl::set distances = pairs.unite(pairs.reverse()).deltas();
        all = all.unite(
            isl::manage(isl_set_project_out(distances.release(), isl_dim_set, 0, firstLevel)));
      }
    }
    return all.coalesce();
  }

  LogicalResult findSkew() {
    unsigned count = found.sizes.size();
    isl::space space = poly::setSpace(count);
    isl::set zero = isl::manage(isl_set_from_point(isl_point_zero(space.copy())));
    isl::set forward =
        isl::manage(isl_set_lex_lt_set(zero.copy(), space.universe_set().release())).range();
    isl::set distances = isl::set::empty(space);
    for (auto &[array, accesses] : uses) {
      if (!writes(accesses) || isVariable(array))
        continue;
      std::optional<isl::set> meetings = findMeetings(accesses, count);
      if (!meetings)
        return refuse() << "a subscript of '" << arrayName(array) << "' is not linear";
      distances = distances.unite(meetings->intersect(forward)).coalesce();
    }
    // Each coordinate is its index plus multiples of the coordinates before it.
    SmallVector<isl::aff> coordinates;
    for (unsigned at : llvm::seq(count)) {
      auto rises = [&](ArrayRef<int64_t> factors) {
        isl::aff sum = poly::dimension(space, at);
        for (auto [coordinate, factor] : llvm::zip(coordinates, factors))
          sum = sum.add(coordinate.scale(factor));
        if (!distances.is_subset(sum.ge_set(poly::constant(space, 0))))
          return false;
        coordinates.push_back(sum);
        return true;
      };
      if (!search(skews[at], at, rises))
        return refuse() << "no slope of at most " << maxSkew << " keeps its dependences; they must "
                        << "have constant distances";
    }
    return success();
  }

  /// Tries the first `count` factors from 0 to `maxSkew`, the least sums first.
  static bool search(MutableArrayRef<int64_t> factors, unsigned count,
                     function_ref<bool(ArrayRef<int64_t>)> suits) {
    auto choices = static_cast<int64_t>(std::pow(maxSkew + 1, count));
    for (int64_t sum : llvm::seq_inclusive(int64_t{0}, maxSkew * count)) {
      for (int64_t choice : llvm::seq(choices)) {
        for (int64_t &factor : factors.take_front(count))
          factor = std::exchange(choice, choice / (maxSkew + 1)) % (maxSkew + 1);
        if (llvm::sum_of(factors) == sum && suits(factors))
          return true;
      }
    }
    return false;
  }

  LogicalResult checkLines() {
    for (const Dependence &conflict : findConflicts(accessesIn(loop)))
      for (LoopOp line : found.band)
        if (isCarriedAt(conflict, depthOf(line)))
          return refuse() << "loop '" << line.getName() << "' carries a dependence on '"
                          << arrayName(conflict.source.array) << "', so its lines are not "
                          << "independent";
    return success();
  }

  void addInstances() {
    unsigned depth = firstLevel + found.band.size();
    found.points = isl::set::empty(poly::setSpace(depth));
    for (StatementOp statement : statementsIn(loop)) {
      isl::space space = poly::setSpace(depthOf(statement));
      SmallVector<isl::pw_aff> all;
      for (unsigned level : llvm::seq(depthOf(statement))) {
        all.push_back(poly::dimension(space, level));
        for (unsigned before = firstLevel; before < level; ++before)
          all.back() = all.back().sub(
              poly::dimension(space, before).scale(skews[level - firstLevel][before - firstLevel]));
      }
      isl::pw_multi_aff toIndices = poly::tuple(space, all);
      isl::set domain = indicesOf(statement).range().preimage(toIndices).coalesce();
      found.instances.try_emplace(statement, domain, toIndices);
      found.points = found.points.unite(poly::prefix(domain, depth)).coalesce();
      for (Phase &phase : found.phases)
        if (phase.loop->isAncestor(statement))
          phase.points = phase.points.unite(domain).coalesce();
      for (const Access &access : accessesIn(statement))
        found.sites.try_emplace(
            access.op, Site{{}, {}, 0, extended(subscriptsByIndices(access)).pullback(toIndices)});
    }
  }

  LogicalResult addVariables(ArrayRef<Access> accesses) {
    Value array = accesses.front().array;
    bool isUpdated = isShared(accesses);
    // A variable has one value for each iteration of the deepest loop that it is private to.
    unsigned depth = firstLevel;
    for (auto all = loopsAround(accesses.front().op);
         LoopOp around : llvm::drop_begin(all, firstLevel))
      if (!isUpdated && isPrivateTo(array, around))
        depth = depthOf(around) + 1;
    size_t first = found.variables.size();
    for (const Access &access : accesses) {
      Site &site = found.sites.at(access.op);
      unsigned deeper = depthOf(access.op) - depth;
      if ((!isUpdated &&
           depth < firstLevel + (isWavefront ? found.sizes.size() : found.band.size())) ||
          involvesDims(site.element, depth, deeper))
        return refuse() << "'" << arrayName(array) << "' passes values from one thread to another; "
                        << "keep them in an array";
      isl::pw_multi_aff element =
          isl::manage(isl_pw_multi_aff_drop_dims(site.element.copy(), isl_dim_in, depth, deeper));
      isl::map mine = element.as_map();
      if (!isUpdated)
        mine = mine.intersect_domain(
            poly::prefix(found.instances.at(access.statement()).first, depth));
      for (size_t number : llvm::seq(first, found.variables.size()))
        if (mine.is_subset(found.variables[number].element.as_map()))
          site.variable = number;
      if (site.variable)
        continue;
      if (!isUpdated && found.variables.size() > first)
        return refuse() << "an iteration has several values of '" << arrayName(array) << "'";
      site.variable = found.variables.size();
      found.variables.push_back({array, element, isUpdated ? access.update : nullptr});
    }
    return success();
  }

  int64_t countTypes() {
    DenseSet<Type> types;
    for (Value array : llvm::make_first_range(uses))
      if (!isVariable(array))
        types.insert(elementTypeOf(array));
    return std::max<int64_t>(types.size(), 1);
  }

  void addPatches(Phase &phase, ArrayRef<Access> all, int64_t &room) {
    bool isWritten = writes(all);
    if (isWritten && !isWavefront) {
      std::optional<isl::set> meetings = findMeetings(all, found.band.size());
      isl::set zero = isl::manage(
          isl_set_from_point(isl_point_zero(poly::setSpace(found.band.size()).release())));
      if (!meetings || !meetings->is_subset(zero))
        return;
    }
    SmallVector<SmallVector<Access>> groups;
    for (const Access &access : all) {
      const isl::pw_multi_aff &element = found.sites.at(access.op).element;
      if (!phase.loop->isAncestor(access.op) || access.isIndirect() || !isLinear(element))
        continue;
      auto *group = llvm::find_if(groups, [&](ArrayRef<Access> others) {
        return distanceBetween(found.sites.at(others.front().op).element, element);
      });
      (group == groups.end() ? groups.emplace_back() : *group).push_back(access);
    }
    // Two patches of a written array could hold the same element.
    if (isWritten && groups.size() > 1)
      return;
    // The fastest threads differ in the band's last loop, and on a wavefront lag behind each other.
    SmallVector<int64_t> lane(found.sizes.size());
    size_t fastest = found.band.size() - 1;
    while (fastest > 0 && found.sizes[fastest] == 1)
      --fastest;
    lane[fastest] = 1;
    lane.back() = isWavefront ? -1 : 0;
    for (ArrayRef<Access> group : groups)
      addPatch(found, phase, group, lane, room);
  }

  LoopOp loop;
  SkeletonAttr mark;
  bool isWavefront;
  unsigned firstLevel;
  llvm::MapVector<Value, SmallVector<Access>> uses;
  DenseMap<Value, bool> areVariables;
  /// For each of the tile's loops, how many of each earlier coordinate its own has added.
  SmallVector<SmallVector<int64_t>> skews;
  Recurrence found;
};

} // namespace

FailureOr<Recurrence> findRecurrence(LoopOp loop, SkeletonAttr mark) {
  return RecurrenceFinder(loop, mark).run();
}

std::string describe(const Recurrence &recurrence) {
  llvm::SetVector<StringRef> arrays;
  for (const Phase &phase : recurrence.phases)
    for (const Patch &patch : phase.patches)
      arrays.insert(arrayName(patch.array));
  auto spell = [](int64_t size) { return std::to_string(size); };
  return "tiles of " + llvm::join(llvm::map_range(recurrence.sizes, spell), " x ") +
         (arrays.empty() ? "" : ", " + llvm::join(arrays, " and ") + " in shared memory");
}

} // namespace gpuopt::skeleton
