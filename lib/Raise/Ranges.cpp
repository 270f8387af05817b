#include "Ranges.h"

#include "gpuopt/Polyhedral/Effort.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::raising {

/// All points whose first coordinate lies between the least and the greatest in `set`.
static isl::set firstToLast(const isl::set &set) {
  isl::pw_aff position = poly::dimension(set.space(), 0);
  return position.ge_set(leastOf(set).insert_domain(set.space()))
      .intersect(position.le_set(greatestOf(set).insert_domain(set.space())))
      .intersect_params(set.params());
}

/// The parameters for which `part` is known to be all of `whole`.
static isl::set whereFilled(const isl::set &whole, const isl::set &part) {
  return poly::ifQuick(
             [&] { return whole.subtract(part).params().complement().gist(part.params()); })
      .value_or(isl::set::empty(part.space().params()));
}

/// Whether remainders make the first and last element too long to write down.
static bool hasIntricateEnds(const isl::set &elements) {
  auto spellEnds = [&] {
    for (const isl::pw_multi_aff &end :
         {elements.lexmin_pw_multi_aff(), elements.lexmax_pw_multi_aff()})
      for (const isl::pw_aff &subscript : poly::results(end))
        poly::toC(poly::simplified(subscript, subscript.domain()), subscript.domain());
    return true;
  };
  return elements.involves_locals() && !poly::ifQuick(spellEnds);
}

namespace {
/// Elements of a view that are accessed, for certain or possibly.
struct Footprint {
  ArrayOp view;
  isl::set elements;
};

/// The ranges of one pointer in one direction.
class RangeWriter {
public:
  RangeWriter(Prologue &prologue, const UnorderedViews &unordered, Value base, Direction direction)
      : prologue(prologue), unordered(unordered), base(base), direction(direction),
        b(base.getLoc(), prologue.getNest()) {}

  void write(ArrayRef<Reference *> references);

private:
  isl::set elementsOf(const Reference &reference, ArrayOp view);
  bool hasConstantStrides(ArrayOp view);
  void add(SmallVector<Footprint> &footprints, const Footprint &next);
  void writeConstantStrides(Certainty certainty, ArrayRef<Footprint> footprints);
  void writeOrdered(Certainty certainty, Footprint footprint);
  void writeUnordered(Certainty certainty, Footprint footprint);
  Value addressOf(ArrayOp view, const isl::pw_multi_aff &element);
  void writeRange(Certainty certainty, const isl::set &used, Value begin, Value end, Value dense);
  bool wantsDensity(Certainty certainty) const {
    return certainty == Certainty::certain && direction == Direction::write;
  }

  Prologue &prologue;
  const UnorderedViews &unordered;
  Value base;
  Direction direction;
  ImplicitLocOpBuilder b;
};
} // namespace

/// Data may choose any subscript within the declared sizes.
isl::set RangeWriter::elementsOf(const Reference &reference, ArrayOp view) {
  const isl::set &where = reference.scope.where;
  isl::map touched = poly::tuple(where.space(), {}).as_map().intersect_domain(where);
  for (auto [dim, subscript] : llvm::enumerate(reference.subscripts)) {
    isl::set allowed = poly::setSpace(1).universe_set();
    isl::map next = subscript ? subscript->as_map() : allowed.insert_domain(where.space());
    if ((dim > 0 || view.getBounded()) &&
        !isBounded(prologue.withoutBounds(next.intersect_domain(where).range())))
      allowed = below(poly::dimension(allowed.space(), 0),
                      evaluateInvariant(prologue, view.getSizes()[dim]));
    touched = isl::manage(
        isl_map_flat_range_product(touched.release(), next.intersect_range(allowed).release()));
  }
  return prologue.withoutBounds(touched.range()).coalesce();
}

bool RangeWriter::hasConstantStrides(ArrayOp view) {
  return llvm::all_of(view.getStrides(), [&](Value stride) {
    return literalValue(evaluateInvariant(prologue, stride)).has_value();
  });
}

void RangeWriter::add(SmallVector<Footprint> &footprints, const Footprint &next) {
  for (Footprint &known : footprints) {
    if (known.view == next.view &&
        (!unordered.contains(known.view) || next.elements.is_subset(known.elements))) {
      known.elements = known.elements.unite(next.elements).coalesce();
      return;
    }
  }
  footprints.push_back(next);
}

void RangeWriter::writeRange(Certainty certainty, const isl::set &used, Value begin, Value end,
                             Value dense) {
  Value isUsed = prologue.emit(used);
  Value zero = prologue.emit(0);
  if (!isZeroInteger(begin))
    begin = b.createOrFold<arith::SelectOp>(isUsed, begin, zero);
  end = b.createOrFold<arith::SelectOp>(isUsed, end, zero);
  RangeOp::create(b, certainty, direction, base, begin, end,
                  dense ? dense : arith::ConstantIntOp::create(b, 0, 1));
}

/// Addresses are affine, so the fields of a struct join into one range.
void RangeWriter::writeConstantStrides(Certainty certainty, ArrayRef<Footprint> footprints) {
  SmallVector<std::pair<isl::pw_aff, int64_t>> addresses;
  int64_t unit = 0;
  for (auto [view, elements] : footprints) {
    isl::space space = elements.space();
    isl::pw_aff address = evaluateInvariant(prologue, view.getOffset()).insert_domain(space);
    for (auto [dim, stride] : llvm::enumerate(view.getStrides()))
      address = address.add(isl::pw_aff(poly::dimension(space, dim))
                                .scale(*literalValue(evaluateInvariant(prologue, stride))));
    addresses.emplace_back(address, byteSize(view.getType().getElementType()));
    unit = std::gcd(unit, std::gcd(content(address), addresses.back().second));
  }
  isl::set units = isl::set::empty(poly::setSpace(1));
  for (auto [footprint, address] : llvm::zip_equal(footprints, addresses))
    for (int64_t part : llvm::seq(address.second / unit))
      units =
          units.unite(image(address.first.scale_down(unit).add_constant(part), footprint.elements));
  units = units.coalesce();

  isl::pw_aff first = leastOf(units);
  isl::pw_aff end = greatestOf(units).add_constant(1);
  Value dense;
  if (wantsDensity(certainty)) {
    dense = prologue.emit(whereFilled(firstToLast(units), units));
  }
  writeRange(certainty, units.params(), prologue.emit(first.scale(unit)),
             prologue.emit(end.scale(unit)), dense);
}

Value RangeWriter::addressOf(ArrayOp view, const isl::pw_multi_aff &element) {
  Value address = view.getOffset();
  for (auto [subscript, stride] : llvm::zip_equal(poly::results(element), view.getStrides())) {
    auto shorter = poly::ifQuick([&] { return poly::simplified(subscript, subscript.domain()); });
    address = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(stride, prologue.emit(shorter.value_or(subscript))), address);
  }
  return address;
}

void RangeWriter::writeOrdered(Certainty certainty, Footprint footprint) {
  auto &[view, elements] = footprint;
  Value size = prologue.emit(byteSize(view.getType().getElementType()));
  Value dense;
  if (wantsDensity(certainty)) {
    // Whole rows, with nothing between them.
    isl::space space = elements.space();
    isl::set rows = firstToLast(elements);
    dense = b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, view.getStrides().back(), size);
    for (unsigned dim = 1; dim < view.getSizes().size(); ++dim) {
      Value length = view.getSizes()[dim];
      rows =
          rows.intersect(below(poly::dimension(space, dim), evaluateInvariant(prologue, length)));
      Value rowBytes = b.createOrFold<arith::MulIOp>(length, view.getStrides()[dim]);
      dense = b.createOrFold<arith::AndIOp>(
          b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, view.getStrides()[dim - 1],
                                        rowBytes),
          dense);
    }
    dense = b.createOrFold<arith::AndIOp>(dense, prologue.emit(whereFilled(rows, elements)));
  }
  Value begin = addressOf(view, elements.lexmin_pw_multi_aff());
  Value end = arith::AddIOp::create(b, addressOf(view, elements.lexmax_pw_multi_aff()), size);
  writeRange(certainty, elements.params(), begin, end, dense);
}

/// The corners of the bounding box hold the extremes, whatever the strides.
void RangeWriter::writeUnordered(Certainty certainty, Footprint footprint) {
  auto &[view, elements] = footprint;
  isl::space space = elements.space();
  isl::set corners = space.universe_set().intersect_params(elements.params());
  Value begin = view.getOffset();
  Value size = prologue.emit(byteSize(view.getType().getElementType()));
  Value end = b.createOrFold<arith::AddIOp>(begin, size);
  for (auto [dim, stride] : llvm::enumerate(view.getStrides())) {
    isl::pw_aff least = leastOf(elements, dim);
    isl::pw_aff greatest = greatestOf(elements, dim);
    isl::pw_aff subscript = poly::dimension(space, dim);
    isl::set ends = subscript.eq_set(least.insert_domain(space))
                        .unite(subscript.eq_set(greatest.insert_domain(space)));
    corners = corners.intersect(ends);
    Value one = b.createOrFold<arith::MulIOp>(stride, prologue.emit(least));
    Value other = b.createOrFold<arith::MulIOp>(stride, prologue.emit(greatest));
    begin = b.createOrFold<arith::AddIOp>(b.createOrFold<arith::MinSIOp>(one, other), begin);
    end = b.createOrFold<arith::AddIOp>(b.createOrFold<arith::MaxSIOp>(one, other), end);
  }
  if (!corners.is_subset(elements))
    certainty = Certainty::possible;
  Value dense;
  if (wantsDensity(certainty) && view.getStrides().size() == 1 &&
      firstToLast(elements).is_subset(elements))
    dense =
        b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, view.getStrides().front(), size);
  writeRange(certainty, elements.params(), begin, end, dense);
}

void RangeWriter::write(ArrayRef<Reference *> references) {
  SmallVector<Footprint> certain;
  SmallVector<Footprint> possible;
  isl::set unknown = isl::set::empty(isl::space::unit(poly::context()));
  for (const Reference *reference : references) {
    auto view = reference->array.getDefiningOp<ArrayOp>();
    isl::set elements = elementsOf(*reference, view);
    if (!isBounded(elements))
      unknown = unknown.unite(elements.params());
    else if (!elements.is_empty())
      add(reference->isIndirect() || !reference->guards.empty() ? possible : certain,
          {view, elements});
  }
  auto widenIfIntricate = [](Footprint &footprint) {
    bool isIntricate = hasIntricateEnds(footprint.elements);
    if (isIntricate)
      footprint.elements = poly::withoutDivisions(footprint.elements).coalesce();
    return isIntricate;
  };
  llvm::for_each(possible, widenIfIntricate);
  for (Footprint footprint : std::exchange(certain, {}))
    (widenIfIntricate(footprint) ? possible : certain).push_back(footprint);
  llvm::erase_if(possible, [&](const Footprint &maybe) {
    return llvm::any_of(certain, [&](const Footprint &sure) {
      return sure.view == maybe.view && maybe.elements.is_subset(sure.elements);
    });
  });

  for (Certainty certainty : {Certainty::certain, Certainty::possible}) {
    SmallVector<Footprint> affine;
    for (Footprint footprint : certainty == Certainty::certain ? certain : possible) {
      if (hasConstantStrides(footprint.view))
        affine.push_back(footprint);
      else if (unordered.contains(footprint.view))
        writeUnordered(certainty, footprint);
      else
        writeOrdered(certainty, footprint);
    }
    if (!affine.empty())
      writeConstantStrides(certainty, affine);
  }
  if (!unknown.is_empty())
    writeRange(Certainty::unknown, unknown.coalesce(), prologue.emit(0), prologue.emit(1), nullptr);
}

void stateRanges(Prologue &prologue, References &references, const UnorderedViews &unordered) {
  for (BlockArgument base : prologue.getNest()->getBlock()->getArguments()) {
    for (Direction direction : {Direction::read, Direction::write}) {
      ReferenceList chosen;
      for (Reference &reference : references) {
        auto view = reference.op ? reference.array.getDefiningOp<ArrayOp>() : nullptr;
        if (view && view.getBase() == base && reference.writes() == (direction == Direction::write))
          chosen.push_back(&reference);
      }
      RangeWriter(prologue, unordered, base, direction).write(chosen);
    }
  }
}

} // namespace gpuopt::raising
