// Bounds what a tile touches of an array by a box, and says exactly which cells of that to load and
// to store: other blocks may be writing the rest.

#include "Patches.h"

#include "gpuopt/Analysis/Arrays.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::skeleton {

bool isLinear(const isl::pw_multi_aff &element) {
  return element.isa_multi_aff() && !element.as_multi_aff().involves_locals();
}

std::optional<SmallVector<int64_t>> distanceBetween(const isl::pw_multi_aff &from,
                                                    const isl::pw_multi_aff &to) {
  SmallVector<int64_t> distances;
  for (const isl::pw_aff &difference : poly::results(to.sub(from))) {
    std::optional<int64_t> constant = poly::constantValue(difference);
    if (!constant)
      return std::nullopt;
    distances.push_back(*constant);
  }
  return distances;
}

namespace {

class PatchMaker {
public:
  PatchMaker(Recurrence &recurrence, ArrayRef<Access> accesses)
      : recurrence(recurrence), accesses(accesses), sizes(recurrence.sizes),
        anchor(recurrence.sites.at(accesses.front().op).element),
        levels(recurrence.firstLevel() + sizes.size()) {
    for (const isl::pw_aff &subscript : poly::results(anchor))
      factors.push_back(
          llvm::map_to_vector(llvm::seq(recurrence.firstLevel(), levels),
                              [&](unsigned level) { return factorIn(subscript.as_aff(), level); }));
    for (const Access &access : accesses)
      distances.push_back(*distanceBetween(anchor, recurrence.sites.at(access.op).element));
  }

  std::optional<Patch> run(ArrayRef<int64_t> lane, int64_t most) {
    isl::set none = isl::set::empty(poly::setSpace(factors.size()));
    Patch patch{accesses.front().array,
                accesses.front().op->getLoc(),
                anchor,
                {},
                {},
                {},
                {},
                1,
                none,
                none,
                isl::set::empty(poly::setSpace(levels + factors.size()))};
    double cells = 1;
    for (auto [dim, row] : llvm::enumerate(factors)) {
      auto [least, greatest] = std::ranges::minmax(
          llvm::map_to_vector(distances, [&](ArrayRef<int64_t> all) { return all[dim]; }));
      for (auto [factor, size] : llvm::zip_equal(row, sizes))
        (factor < 0 ? least : greatest) += factor * (size - 1);
      patch.first.push_back(least);
      patch.extents.push_back(greatest - least + 1);
      cells *= static_cast<double>(patch.extents.back());
    }
    if (cells > static_cast<double>(most))
      return std::nullopt;
    // Lanes that are an odd number of elements apart meet in no bank.
    auto isSpread = [&] {
      return std::inner_product(lane.begin(), lane.end(), patch.steps.begin(), int64_t{0}) % 2 != 0;
    };
    for (int64_t padding : {0, 1, 0})
      if (layOut(patch, padding); isSpread())
        break;

    for (auto [access, distance] : llvm::zip_equal(accesses, distances)) {
      std::optional<isl::set> safe = safeElements(access);
      if (!safe)
        return std::nullopt;
      patch.existing = patch.existing.unite(*safe).coalesce();
      if (!access.writes || access.conditional)
        patch.loaded = patch.loaded.unite(cellsOf(distance, nullptr)).coalesce();
      if (access.writes)
        patch.stored = patch.stored.unite(cellsOf(distance, &access)).coalesce();
    }
    return patch;
  }

  int64_t cellOf(size_t at, const Patch &patch) const {
    int64_t cell = 0;
    for (auto [distance, first, stride] :
         llvm::zip_equal(distances[at], patch.first, patch.strides))
      cell += (distance - first) * stride;
    return cell;
  }

private:
  void layOut(Patch &patch, int64_t padding) const {
    patch.strides.resize(factors.size());
    patch.steps.assign(sizes.size(), 0);
    patch.size = 1;
    for (size_t dim : llvm::reverse(llvm::seq(factors.size()))) {
      patch.strides[dim] = patch.size;
      patch.size *= patch.extents[dim] + (dim + 1 == factors.size() ? padding : 0);
      for (auto [step, factor] : llvm::zip_equal(patch.steps, factors[dim]))
        step += factor * patch.strides[dim];
    }
  }

  /// The cells that a reference touches in a whole tile, or with `store` those that it does write,
  /// after the tile's first coordinates.
  isl::set cellsOf(ArrayRef<int64_t> distance, const Access *store) const {
    unsigned firstCell = store ? levels : 0, firstPlace = firstCell + factors.size();
    isl::space space = poly::setSpace(firstPlace + sizes.size());
    isl::set all = space.universe_set();
    auto placeAt = [&](size_t at) { return poly::dimension(space, firstPlace + at); };
    for (auto [at, size] : llvm::enumerate(sizes))
      all = confine(all, firstPlace + at, size);
    for (auto [dim, row] : llvm::enumerate(factors)) {
      isl::aff cell = poly::constant(space, distance[dim]);
      for (auto [at, factor] : llvm::enumerate(row))
        cell = cell.add(placeAt(at).scale(factor));
      all = all.intersect(cell.eq_set(poly::dimension(space, firstCell + dim)));
    }
    if (store) {
      SmallVector<isl::pw_aff> point;
      for (unsigned level : llvm::seq(levels))
        point.push_back(
            level < recurrence.firstLevel()
                ? poly::dimension(space, level)
                : poly::dimension(space, level).add(placeAt(level - recurrence.firstLevel())));
      const auto &[domain, indices] = recurrence.instances.at(store->statement());
      isl::set where = domain.intersect(subscriptsByIndices(*store).domain().preimage(indices));
      if (store->conditional)
        where =
            where.intersect(safeElements(*store)->preimage(recurrence.sites.at(store->op).element));
      all = all.intersect(where.preimage(poly::tuple(space, point)));
    }
    return poly::prefix(all, firstPlace);
  }

  Recurrence &recurrence;
  ArrayRef<Access> accesses;
  ArrayRef<int64_t> sizes;
  isl::pw_multi_aff anchor;
  unsigned levels;
  /// By subscript, those of the tile's coordinates. By access, those from the anchor.
  SmallVector<SmallVector<int64_t>> factors, distances;
};

} // namespace

bool addPatch(Recurrence &recurrence, Phase &phase, ArrayRef<Access> accesses,
              ArrayRef<int64_t> lane, int64_t &room) {
  int64_t bytes = elementBytesOf(accesses.front().array);
  PatchMaker maker(recurrence, accesses);
  std::optional<Patch> patch = maker.run(lane, room / bytes);
  if (!patch || patch->size * bytes > room)
    return false;
  room -= patch->size * bytes;
  for (auto [at, access] : llvm::enumerate(accesses)) {
    Site &site = recurrence.sites.at(access.op);
    site.patch = phase.patches.size();
    site.cell = maker.cellOf(at, *patch);
  }
  phase.patches.push_back(*patch);
  return true;
}

} // namespace gpuopt::skeleton
