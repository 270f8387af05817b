#include "Layout.h"

#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Plan/Constraints.h"
#include "gpuopt/Plan/IndexSpace.h"

#include <numeric>

using namespace mlir;

namespace gpuopt {
namespace {

/// The layout along one dimension of the array.
struct Axis {
  isl::pw_aff offset;
  /// Stride and size of each digit, largest stride first.
  SmallVector<std::pair<int64_t, int64_t>> digits;
  SmallVector<SmallVector<isl::pw_aff>> positions;
};

/// `factor` times an index that runs over `[0, extent)` while the buffer lives.
struct Term {
  unsigned dim;
  int64_t factor;
  int64_t extent;
};

/// A subscript as `fixed + constant + terms`, where `fixed` stays the same while the buffer lives.
struct LinearSubscript {
  isl::space space;
  isl::pw_aff fixed;
  int64_t constant;
  SmallVector<Term> terms;
};

std::optional<LinearSubscript> toLinear(const Access &access, unsigned arrayDim,
                                        const Lifetime &lifetime) {
  isl::pw_aff subscript = access.subscripts().at(static_cast<int>(arrayDim));
  subscript = subscript.gist(subscript.domain());
  if (!subscript.isa_aff())
    return std::nullopt;
  isl::aff fixed = subscript.as_aff();
  std::optional<int64_t> constant = poly::toInteger(fixed.constant_val());
  if (!constant)
    return std::nullopt;
  LinearSubscript linear{fixed.space().domain(), {}, *constant, {}};
  fixed = fixed.add_constant(-*constant);

  for (auto [dim, loop] : llvm::enumerate(loopsAround(access.op))) {
    if (dim < lifetime.depth && !llvm::is_contained(lifetime.spanned, dim))
      continue;
    auto at = static_cast<int>(dim);
    std::optional<int64_t> factor =
        poly::toInteger(isl::manage(isl_aff_get_coefficient_val(fixed.get(), isl_dim_in, at)));
    fixed = isl::manage(isl_aff_set_coefficient_si(fixed.release(), isl_dim_in, at, 0));
    std::optional<int64_t> extent = extentOf(loop);
    if (!factor || (*factor != 0 && !extent) || involvesDim(isl::pw_aff(fixed), dim))
      return std::nullopt;
    if (*factor != 0 && *extent > 1)
      linear.terms.push_back({static_cast<unsigned>(dim), *factor, *extent});
  }
  linear.fixed = fixed;
  while (poly::rank(linear.fixed.space().domain()) > lifetime.depth)
    linear.fixed = withoutLastDim(linear.fixed);
  return linear;
}

/// One subscript's share in a digit, and the values that it takes.
struct Share {
  isl::aff value;
  int64_t least;
  int64_t most;
};

/// Splits a subscript, less `origin`, over `strides`, of which the last divides everything.
SmallVector<Share> splitOver(const LinearSubscript &subscript, int64_t origin,
                             ArrayRef<int64_t> strides) {
  SmallVector<Share> shares;
  int64_t rest = subscript.constant - origin;
  SmallVector<Term> terms = subscript.terms;
  for (int64_t stride : strides) {
    int64_t nearest = llvm::divideFloorSigned(rest + (stride / 2), stride);
    rest -= nearest * stride;
    Share share{poly::constant(subscript.space, nearest), nearest, nearest};
    llvm::erase_if(terms, [&](const Term &term) {
      if (term.factor % stride != 0)
        return false;
      int64_t factor = term.factor / stride;
      share.value = share.value.add(poly::dimension(subscript.space, term.dim).scale(factor));
      (factor < 0 ? share.least : share.most) += factor * (term.extent - 1);
      return true;
    });
    shares.push_back(share);
  }
  return shares;
}

/// The factors of the terms, largest first, and last the divisor of all distances.
SmallVector<int64_t> candidateStrides(ArrayRef<LinearSubscript> subscripts) {
  SmallVector<int64_t> strides;
  int64_t unit = 0;
  for (const LinearSubscript &subscript : subscripts) {
    unit = std::gcd(unit, subscript.constant - subscripts.front().constant);
    for (const Term &term : subscript.terms) {
      strides.push_back(std::abs(term.factor));
      unit = std::gcd(unit, term.factor);
    }
  }
  strides.push_back(std::max<int64_t>(unit, 1));
  llvm::sort(strides, std::greater<>());
  strides.erase(llvm::unique(strides), strides.end());
  return strides;
}

/// Squeezes regular gaps out of linear subscripts, so that digits are sums of loop indices.
Axis squeeze(ArrayRef<LinearSubscript> subscripts) {
  // Distances round to the nearest stride, so x[4 * i + 2] stays beside x[4 * i] only if they are
  // taken from the middle.
  auto constants = llvm::map_to_vector(subscripts, std::mem_fn(&LinearSubscript::constant));
  llvm::sort(constants);
  int64_t origin = constants[constants.size() / 2];
  SmallVector<int64_t> strides = candidateStrides(subscripts);
  while (true) {
    auto shares = llvm::map_to_vector(
        subscripts, [&](const LinearSubscript &one) { return splitOver(one, origin, strides); });
    SmallVector<int64_t> least(strides.size(), INT64_MAX);
    SmallVector<int64_t> most(strides.size(), INT64_MIN);
    for (ArrayRef<Share> split : shares) {
      for (auto [at, share] : llvm::enumerate(split)) {
        least[at] = std::min(least[at], share.least);
        most[at] = std::max(most[at], share.most);
      }
    }

    // A digit needs a gap after all that the faster ones reach, or else it merges into them.
    int64_t reach = 0;
    size_t at = strides.size() - 1;
    for (; at > 0; --at) {
      reach += (most[at] - least[at]) * strides[at];
      if (reach + strides[at] >= strides[at - 1])
        break;
    }
    if (at > 0) {
      strides.erase(&strides[at - 1]);
      continue;
    }

    Axis axis{subscripts.front().fixed.add_constant(origin), {}, {}};
    axis.positions.resize(subscripts.size());
    for (auto [digit, stride] : llvm::enumerate(strides)) {
      axis.offset = axis.offset.add_constant(least[digit] * stride);
      if (most[digit] == least[digit])
        continue;
      axis.digits.emplace_back(stride, most[digit] - least[digit] + 1);
      for (auto [position, split] : llvm::zip_equal(axis.positions, shares))
        position.push_back(split[digit].value.add_constant(-least[digit]));
    }
    return axis;
  }
}

std::optional<Axis> findLinearAxis(ArrayRef<Access> accesses, unsigned arrayDim,
                                   const Lifetime &lifetime) {
  SmallVector<LinearSubscript> subscripts;
  for (const Access &access : accesses) {
    std::optional<LinearSubscript> linear = toLinear(access, arrayDim, lifetime);
    if (!linear || (!subscripts.empty() &&
                    poly::constantValue(linear->fixed.sub(subscripts.front().fixed)) != 0))
      return std::nullopt;
    subscripts.push_back(*linear);
  }
  return squeeze(subscripts);
}

/// A bounding box: for clamped, divided and indirect subscripts.
std::optional<Axis> findBoxAxis(ArrayRef<Access> accesses, unsigned arrayDim,
                                const Lifetime &lifetime) {
  auto isIndirect = [&](const Access &access) {
    return llvm::is_contained(access.indirectDims, arrayDim);
  };
  isl::set touched = isl::set::empty(poly::setSpace(lifetime.depth + 1));
  for (const Access &access : accesses) {
    isl::map elements = access.elements();
    isl::set all = elements.wrap().flatten();
    SmallVector<isl::pw_aff> dims = leadingDims(all.space(), lifetime.depth);
    dims.push_back(poly::dimension(all.space(), elements.domain_tuple_dim() + arrayDim));
    touched = touched.unite(all.apply(poly::tuple(all.space(), dims).as_map()));
  }
  std::optional<Box> box = findBox(eliminate(touched, lifetime.spanned).coalesce());
  bool isWhole = llvm::any_of(accesses, isIndirect);
  if (!box || (isWhole && poly::constantValue(box->offset) != 0))
    return std::nullopt;

  Axis axis{box->offset, {}, {}};
  axis.positions.resize(accesses.size());
  if (box->size == 1 && !isWhole)
    return axis;
  axis.digits.emplace_back(1, box->size);
  for (auto [position, access] : llvm::zip_equal(axis.positions, accesses)) {
    isl::pw_aff subscript = access.subscripts().at(static_cast<int>(arrayDim));
    position.push_back(subscript.sub(widen(box->offset, subscript.space().domain())));
  }
  return axis;
}

} // namespace

std::optional<Layout> findLayout(ArrayRef<Access> accesses, const Lifetime &lifetime) {
  Layout layout{lifetime, SmallVector<Access>(accesses), {}, {}, {}};
  layout.positions.resize(accesses.size());
  for (unsigned dim :
       llvm::seq<unsigned>(cast<MemRefType>(accesses[0].array.getType()).getRank())) {
    bool isIndirect = llvm::any_of(accesses, [&](const Access &access) {
      return llvm::is_contained(access.indirectDims, dim);
    });
    std::optional<Axis> axis = isIndirect ? std::nullopt : findLinearAxis(accesses, dim, lifetime);
    if (!axis)
      axis = findBoxAxis(accesses, dim, lifetime);
    if (!axis)
      return std::nullopt;
    layout.offsets.push_back(axis->offset);
    for (auto [stride, size] : axis->digits)
      layout.digits.push_back({dim, stride, size});
    for (auto [all, along] : llvm::zip_equal(layout.positions, axis->positions))
      all.append(along);
  }
  return layout;
}

SmallVector<int64_t> Layout::shape() const {
  return llvm::map_to_vector(digits, [](const BufferDigit &digit) { return digit.size; });
}

int64_t Layout::size() const {
  uint32_t product = 1;
  for (const BufferDigit &digit : digits)
    product = llvm::SaturatingMultiply<uint32_t>(product, std::min<int64_t>(digit.size, INT32_MAX));
  return product;
}

isl::pw_multi_aff Layout::element() const {
  isl::space space = cellSpace();
  auto subscripts =
      llvm::map_to_vector(offsets, [&](const isl::pw_aff &offset) { return widen(offset, space); });
  for (auto [at, digit] : llvm::enumerate(digits))
    subscripts[digit.arrayDim] = subscripts[digit.arrayDim].add(
        poly::dimension(space, lifetime.depth + at).scale(digit.stride));
  return poly::tuple(space, subscripts);
}

isl::pw_multi_aff Layout::position() const {
  isl::space space = cellSpace();
  return poly::tuple(space,
                     ArrayRef(leadingDims(space, poly::rank(space))).drop_front(lifetime.depth));
}

isl::set Layout::allCells(const isl::set &fillings) const {
  isl::set cells = widen(fillings, lifetime.depth + digits.size());
  for (auto [at, digit] : llvm::enumerate(digits))
    cells = confine(cells, lifetime.depth + at, digit.size);
  return cells;
}

isl::set Layout::footprint(size_t at) const {
  const Access &access = accesses[at];
  isl::set points = domainOf(access.owner()).intersect(access.subscripts().domain());
  SmallVector<isl::pw_aff> dims = leadingDims(points.space(), lifetime.depth);
  dims.append(positions[at]);
  SmallVector<unsigned> free = lifetime.spanned;
  for (auto [place, digit] : llvm::enumerate(digits))
    if (llvm::is_contained(access.indirectDims, digit.arrayDim))
      free.push_back(lifetime.depth + place);
  isl::set cells = eliminate(points.apply(poly::tuple(points.space(), dims).as_map()), free);
  return cells.intersect(allCells(poly::setSpace(lifetime.depth).universe_set())).coalesce();
}

void Layout::redirect(size_t at, Value buffer, bool isReversed) {
  Access &access = accesses[at];
  SmallVector<isl::pw_aff> subscripts = positions[at];
  SmallVector<BufferDigit> order = digits;
  if (isReversed) {
    std::ranges::reverse(subscripts);
    std::ranges::reverse(order);
  }
  auto indirect = llvm::map_to_vector(access.indirectDims, [&](int64_t dim) -> int64_t {
    return llvm::find_if(order, [&](const BufferDigit &digit) { return digit.arrayDim == dim; }) -
           order.begin();
  });
  isl::set where = access.subscripts().domain();
  access.redirect(buffer, poly::tuple(where.space(), subscripts).intersect_domain(where));
  if (!indirect.empty())
    setIndirectDims(access.op, indirect);
}

unsigned commonDepth(ArrayRef<Access> accesses) {
  assert(!accesses.empty());
  unsigned depth = depthOf(accesses.front().op);
  for (const Access &access : accesses)
    depth = std::min(depth, sharedDepth(accesses.front().op, access.op));
  return depth;
}

} // namespace gpuopt
