// Finds the coordinates in which a read under tap loops is staged. In `in[clamp(2 * y + dy)]` the
// element depends on `y` and `dy` only through `2 * y + dy`. The factors are guessed from the
// subscripts, and isl then proves that the sums decide the element.

#include "Images.h"

#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Skeleton/ComputedReads.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::skeleton {

/// The greatest stride of a convolution, and the greatest dilation.
constexpr int64_t maxFactor = 8;

using Dims = SmallVector<SmallVector<Term, 2>>;

static Dims pairLoops(const Slide &slide, const isl::pw_multi_aff &element, unsigned rank) {
  SmallVector<isl::aff> formulas;
  for (const isl::pw_aff &subscript : poly::results(element))
    subscript.foreach_piece(
        [&](const isl::set &, const isl::multi_aff &piece) { formulas.push_back(piece.at(0)); });
  Dims pairs;
  DenseSet<unsigned> taken;
  // Where one subscript holds several dimensions, the factors of a pair are the most alike.
  for (int64_t most : {int64_t{1}, maxFactor}) {
    for (const isl::aff &formula : formulas) {
      for (unsigned tap : llvm::seq(slide.firstTap(), rank)) {
        for (unsigned point : llvm::seq(slide.firstLevel(), slide.firstTap())) {
          int64_t stride = factorIn(formula, point), dilation = factorIn(formula, tap);
          int64_t common = std::gcd(stride, dilation) * (stride < 0 ? -1 : 1);
          if (stride == 0 || dilation == 0 || taken.contains(point) || taken.contains(tap) ||
              std::max(stride / common, std::abs(dilation / common)) > most)
            continue;
          pairs.push_back({{point, stride / common}, {tap, dilation / common}});
          taken.insert_range(ArrayRef{point, tap});
        }
      }
    }
  }
  return pairs;
}

/// The arguments of a statement's body by its indices, before planning and after.
static isl::pw_multi_aff argumentsByIndices(StatementOp statement) {
  if (auto text = statement->getAttrOfType<StringAttr>(attr::iterators))
    return poly::parse<isl::pw_multi_aff>(text);
  return indicesOf(statement).reverse().as_pw_multi_aff();
}

std::optional<Image> findImage(const Slide &slide, const Access &read,
                               const isl::pw_multi_aff &subscripts,
                               const isl::pw_multi_aff &indices) {
  std::optional<isl::pw_multi_aff> keys = subscripts;
  isl::pw_multi_aff counters;
  if (read.isIndirect()) {
    counters = argumentsByIndices(read.statement()).pullback(indices);
    keys = formsBehind(read, subscripts, counters);
  }
  if (!keys)
    return std::nullopt;
  isl::space space = subscripts.space().domain();
  unsigned rank = poly::rank(space);
  isl::pw_multi_aff element = extended(*keys);
  if (!involvesDims(element, slide.firstTap(), rank - slide.firstTap()))
    return std::nullopt;
  Dims dims = pairLoops(slide, element, rank);
  bool isShared = !dims.empty();
  for (unsigned level : llvm::seq(slide.firstLevel(), rank)) {
    auto hasLevel = [&](ArrayRef<Term> terms) {
      return terms.front().level == level || terms.back().level == level;
    };
    if (!involvesDim(element, level))
      isShared |= level < slide.firstTap();
    else if (llvm::none_of(dims, hasLevel))
      dims.push_back({{level, 1}});
  }
  if (!isShared)
    return std::nullopt;
  llvm::sort(dims, [&](ArrayRef<Term> one, ArrayRef<Term> other) {
    return std::pair(placeInMemory(element, one.front().level), one.front().level) <
           std::pair(placeInMemory(element, other.front().level), other.front().level);
  });

  SmallVector<isl::pw_aff> sums = leadingDims(space, slide.firstLevel());
  for (ArrayRef<Term> terms : dims) {
    sums.push_back(poly::constant(space, 0));
    for (Term term : terms)
      sums.back() = sums.back().add(poly::dimension(space, term.level).scale(term.factor));
  }
  isl::map readers = poly::tuple(space, sums).as_map().reverse();
  if (!readers.apply_range(keys->as_map()).is_single_valued())
    return std::nullopt;
  isl::map elements = readers.apply_range(subscripts.as_map());
  if (!read.isIndirect()) {
    std::optional<isl::set> safe = safeElements(read);
    if (!safe)
      return std::nullopt;
    if (read.conditional)
      elements = elements.intersect_range(*safe);
  }
  elements = elements.coalesce();
  Image image{read.array, read.op->getLoc(), dims, elements.domain().coalesce(),
              extended(elements.as_pw_multi_aff())};
  if (read.isIndirect()) {
    image.computed = read.op;
    image.reader = extended(
        counters.pullback(readers.intersect_range(subscripts.domain()).lexmin_pw_multi_aff()));
  }
  return image;
}

} // namespace gpuopt::skeleton
