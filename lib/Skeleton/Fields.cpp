// Resolves the accesses of a stencil's stages into fields and constant offsets, and finds which
// fields take values from one step to the next.

#include "Fields.h"

#include "gpuopt/Dialect/ProgramOps.h"

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

constexpr int64_t maxReach = 16;
/// Of one read, as its subscripts are clamped in each dimension.
constexpr size_t maxNeighbours = 27;

ArrayRef<unsigned> gridDimsOf(const GridDims &dims, Value array) {
  auto found = dims.find(array);
  return found == dims.end() ? ArrayRef<unsigned>() : found->second;
}

isl::pw_multi_aff subscriptsIn(const Stage &stage, const Access &access) {
  return access.subscripts().pullback(stage.instance);
}

/// The subscripts with the point itself in the dimensions `along`.
isl::pw_multi_aff elementOf(const Stencil &stencil, const isl::pw_multi_aff &subscripts,
                            ArrayRef<unsigned> along) {
  SmallVector<isl::pw_aff> element = poly::results(extended(subscripts));
  for (auto [at, dim] : llvm::enumerate(along))
    element[dim] = poly::dimension(stencil.space(), stencil.firstPoint() + at);
  return poly::tuple(stencil.space(), element);
}

class FieldFinder {
public:
  FieldFinder(Stencil &stencil, const GridDims &dims, SkeletonAttr mark)
      : stencil(stencil), dims(dims), mark(mark) {
    for (const Access &access : accessesIn(stencil.loop))
      if (access.writes && written.insert(access.array).second &&
          isPrivateTo(access.array, stencil.loop))
        locals.insert(access.array);
  }

  LogicalResult run() {
    for (Stage &stage : stencil.stages)
      for (const Access &access : accessesIn(stage.statement))
        if (failed(add(stage, access)))
          return failure();
    for (Field &field : stencil.fields) {
      if (locals.contains(field.array))
        field.role = Field::Role::local;
      else if (field.written.is_empty())
        field.role = Field::Role::constant;
      else if (stencil.atAnyStep(field.exposed).is_disjoint(stencil.atAnyStep(field.written)))
        field.role = Field::Role::transient;
    }
    return success();
  }

private:
  InFlightDiagnostic refuse() const { return skeleton::refuse(stencil.loop, mark); }

  std::optional<SmallVector<Neighbour, 1>> findNeighbours(const isl::pw_multi_aff &subscripts,
                                                          ArrayRef<unsigned> along) const {
    SmallVector<Neighbour, 1> found = {{{}, subscripts.domain()}};
    for (auto [at, dim] : llvm::enumerate(along)) {
      isl::pw_aff distance = subscripts.at(static_cast<int>(dim))
                                 .sub(poly::dimension(stencil.space(), stencil.firstPoint() + at));
      isl::set values = distance.as_map().range();
      int64_t least = poly::toInteger(values.dim_min_val(0)).value_or(INT64_MIN);
      int64_t most = poly::toInteger(values.dim_max_val(0)).value_or(INT64_MAX);
      if (least < -maxReach || most > maxReach)
        return std::nullopt;
      for (const Neighbour &whole : std::exchange(found, {})) {
        for (int64_t value : llvm::seq_inclusive(least, most)) {
          Neighbour part = whole;
          part.offset[stencil.axes()[at]] = value;
          if (least != most)
            part.where =
                whole.where.intersect(distance.eq_set(poly::constant(stencil.space(), value)));
          if (least == most || !part.where.is_empty())
            found.push_back(part);
        }
      }
    }
    return found.size() <= maxNeighbours ? std::optional(found) : std::nullopt;
  }

  /// Whether the subscripts outside `along` choose one part of the array for the whole launch.
  bool isFixed(const isl::pw_multi_aff &element, ArrayRef<unsigned> along) const {
    for (auto [dim, subscript] : llvm::enumerate(poly::results(element)))
      if (!llvm::is_contained(along, dim) &&
          involvesDims(subscript, stencil.stepDim(), 1 + stencil.rank))
        return false;
    return true;
  }

  FailureOr<unsigned> fieldOf(Value array, const isl::pw_multi_aff &element,
                              const isl::set &where) {
    // A local variable matters only where it is used, and isl may spell its subscripts by that.
    isl::map mine = element.as_map();
    if (!dims.contains(array))
      mine = mine.intersect_domain(where);
    std::optional<unsigned> same;
    for (auto [number, field] : llvm::enumerate(stencil.fields)) {
      if (field.array != array)
        continue;
      if (!same && mine.is_subset(field.element.as_map()))
        same = number;
      else if (written.contains(array) && !mine.is_disjoint(field.element.as_map()))
        return refuse() << "it is not known whether two references to '" << arrayName(array)
                        << "' reach the same grid";
    }
    if (same)
      return *same;
    isl::set none = isl::set::empty(stencil.space());
    stencil.fields.push_back({array, Field::Role::carried, element, none, none, none, none});
    return static_cast<unsigned>(stencil.fields.size() - 1);
  }

  LogicalResult add(Stage &stage, const Access &access) {
    isl::pw_multi_aff subscripts = subscriptsIn(stage, access);
    if (subscripts.domain().is_empty())
      return success();
    bool isLocal = locals.contains(access.array), isWritten = written.contains(access.array);
    std::optional<isl::set> safe;
    if (!isLocal && !(safe = safeElements(access)))
      return refuse() << "data decides whether an element of '" << arrayName(access.array)
                      << "' is touched, so it may not exist; declare the array with its sizes";

    ArrayRef<unsigned> along = gridDimsOf(dims, access.array);
    std::optional<SmallVector<Neighbour, 1>> neighbours;
    isl::pw_multi_aff element;
    if (isWritten || (along.size() == stencil.rank && access.array.getDefiningOp<ArrayOp>())) {
      element = elementOf(stencil, subscripts, along);
      if (isLocal || isFixed(element, along))
        neighbours = findNeighbours(subscripts, along);
    }
    if (!neighbours && isWritten)
      return refuse() << "a reference to '" << arrayName(access.array) << "' lies more than "
                      << maxReach << " points from the one that is written, or wraps around";
    if (!neighbours) {
      element = extended(subscripts);
      stage.references.push_back({access.op, std::nullopt, {}, element, safe->preimage(element)});
      return success();
    }

    FailureOr<unsigned> number = fieldOf(access.array, element, subscripts.domain());
    if (failed(number))
      return failure();
    isl::set exists =
        safe && access.conditional ? safe->preimage(element) : stencil.space().universe_set();
    unsigned field = *number;
    return addToField(stage, access, {access.op, field, *neighbours, element, exists});
  }

  LogicalResult addToField(Stage &stage, const Access &access, Reference reference) {
    Field &field = stencil.fields[*reference.field];
    auto isOwn = [](const Neighbour &neighbour) { return neighbour.offset == Offset{}; };
    bool isAllOwn = llvm::all_of(reference.neighbours, isOwn);
    bool followsStore = llvm::any_of(stage.references, [&](const Reference &earlier) {
      return earlier.field == reference.field && isa<StoreOp>(earlier.op);
    });
    if (!isAllOwn && (access.writes || (followsStore && llvm::any_of(reference.neighbours, isOwn))))
      return refuse() << "one iteration writes '" << arrayName(access.array)
                      << "' and another grid at different points; give each a loop of its own";

    auto extend = [](isl::set &set, const isl::set &more) { set = set.unite(more).coalesce(); };
    for (const Neighbour &neighbour : reference.neighbours) {
      auto distances =
          llvm::map_to_vector(stencil.axes(), [&](Axis axis) { return neighbour.offset[axis]; });
      isl::set points =
          moved(neighbour.where, stencil.firstPoint(), distances).intersect(reference.exists);
      // A write that data may skip passes the old value on.
      if (!access.writes || access.conditional) {
        extend(field.read, points);
        extend(field.exposed, points.subtract(field.overwritten));
      }
      if (access.writes)
        extend(field.written, points);
      if (access.writes && !access.conditional)
        extend(field.overwritten, points);
    }
    if (access.writes || (followsStore && isAllOwn))
      reference.neighbours.clear();
    stage.references.push_back(reference);
    return success();
  }

  Stencil &stencil;
  const GridDims &dims;
  SkeletonAttr mark;
  DenseSet<Value> written, locals;
};

} // namespace

bool changesComponents(const Stencil &stencil, const GridDims &dims) {
  for (const Stage &stage : stencil.stages) {
    for (const Access &access : accessesIn(stage.statement)) {
      if (!access.writes || !dims.contains(access.array))
        continue;
      isl::pw_multi_aff element =
          elementOf(stencil, subscriptsIn(stage, access), dims.at(access.array));
      if (involvesDim(element, stencil.stepDim()) && !isPrivateTo(access.array, stencil.loop))
        return true;
    }
  }
  return false;
}

LogicalResult findFields(Stencil &stencil, const GridDims &dims, SkeletonAttr mark) {
  return FieldFinder(stencil, dims, mark).run();
}

} // namespace gpuopt::skeleton
