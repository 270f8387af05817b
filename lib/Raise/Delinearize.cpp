// Finds the dimensions behind subscripts such as `i * n + j`.
//
// Each product of parameters that multiplies an iterator is the stride of a dimension. Subscripts
// then tell elements apart only if the dimensions do not run into each other. For an array that is
// written this is proved or required. For one that is only read it does not matter, and the view
// gets the sizes that its subscripts need.

#include "Scalars.h"
#include "Views.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>

using namespace mlir;

namespace gpuopt::raising {

/// The monomials that multiply iterators, and then the empty one. Long ones come first, and among
/// equals those of outer loops.
static std::vector<Monomial> stridesOf(const Reference &reference) {
  std::vector<Monomial> strides;
  for (const auto &[monomial, coefficient] : reference.polynomials.front()->terms)
    if (monomial.empty() || usesIterators(coefficient))
      strides.push_back(monomial);
  auto rank = [&](const Monomial &stride) {
    const isl::pw_aff &coefficient = reference.polynomials.front()->terms.at(stride);
    unsigned loop = 0;
    while (loop < reference.scope.depth() &&
           isl_pw_aff_involves_dims(coefficient.get(), isl_dim_in, loop, 1) == isl_bool_false)
      ++loop;
    return std::tuple(-std::ssize(stride), loop, stride);
  };
  std::ranges::sort(strides, {}, rank);
  return strides;
}

static Monomial quotient(const Monomial &whole, const Monomial &part) {
  Monomial rest;
  std::ranges::set_difference(whole, part, std::back_inserter(rest));
  return rest;
}

/// Fills the gaps between `values` if steps make their ends too hard to find.
static isl::set withSimpleEnds(const isl::set &values) {
  auto findSpan = [&] { return greatestOf(values).sub(leastOf(values)); };
  if (!values.involves_locals() || !isBounded(values) || poly::ifQuick(findSpan))
    return values;
  return poly::withoutDivisions(values).coalesce();
}

namespace {
struct Dimension {
  /// The stride in elements is `factor * monomial`.
  Monomial monomial;
  int64_t factor = 1;
  /// The ratio of the stride before to this one. It means nothing unless the strides nest.
  isl::pw_aff size;
};

/// The values that the subscripts of some references take in each dimension.
using Reach = SmallVector<isl::set>;

struct Member {
  Reference *reference;
  std::vector<isl::pw_aff> subscripts;
};

class ViewBuilder {
public:
  /// The first of `candidates` gives the strides, of which the others use some or all.
  ViewBuilder(Prologue &prologue, ArrayOp array, ArrayRef<Reference *> candidates);

  /// Moves the references that fit to a new view.
  void build(UnorderedViews &unordered);

private:
  std::vector<isl::pw_aff> distribute(const Reference &reference);
  void findSizes();
  void carry(Member &member) const;
  Reach reachOf(const Member &member) const;
  isl::set overlaps(const isl::set &values, unsigned dim) const;
  bool admits(const Member &member, const Reach &own) const;
  Value fitDimension(unsigned dim, Value stride, Value &offset);
  void requireApart(ValueRange strides);

  Prologue &prologue;
  ArrayOp array;
  bool isReadOnly;
  bool stridesNest = true;
  bool isOrdered = true;
  SmallVector<Dimension> dims;
  std::vector<Member> members;
  Reach reach;
};
} // namespace

ViewBuilder::ViewBuilder(Prologue &prologue, ArrayOp array, ArrayRef<Reference *> candidates)
    : prologue(prologue), array(array), isReadOnly(!isWritten(array)) {
  for (const Monomial &monomial : stridesOf(*candidates.front())) {
    stridesNest &= dims.empty() || std::ranges::includes(dims.back().monomial, monomial);
    dims.push_back({monomial, 1, prologue.product({})});
  }
  for (Reference *reference : candidates)
    members.push_back({reference, distribute(*reference)});
  findSizes();
  for (Member &member : members)
    carry(member);
}

/// Gives each term to the outermost dimension whose stride divides it.
std::vector<isl::pw_aff> ViewBuilder::distribute(const Reference &reference) {
  const Polynomial &polynomial = *reference.polynomials.front();
  std::vector<isl::pw_aff> subscripts(dims.size(), poly::constant(polynomial.domain(), 0));
  for (const auto &[monomial, coefficient] : polynomial.terms) {
    auto *dim = llvm::find_if(dims, [&](const Dimension &known) {
      return std::ranges::includes(monomial, known.monomial);
    });
    Polynomial term(poly::constant(polynomial.domain(), 0));
    term.terms[quotient(monomial, dim->monomial)] = coefficient;
    isl::pw_aff &subscript = subscripts[dim - dims.begin()];
    subscript = poly::simplified(subscript.add(*term.affine(prologue)), reference.scope.where);
  }
  return subscripts;
}

void ViewBuilder::findSizes() {
  int64_t factor = 0;
  for (unsigned dim : llvm::seq(dims.size() - 1)) {
    for (const Member &member : members)
      factor = std::gcd(factor, content(member.subscripts[dim]));
    dims[dim].factor = std::max<int64_t>(factor, 1);
    for (Member &member : members)
      member.subscripts[dim] = member.subscripts[dim].scale_down(dims[dim].factor);
  }
  if (!stridesNest)
    return;
  for (auto [outer, inner] : llvm::zip(dims, llvm::drop_begin(dims)))
    inner.size = prologue.product(quotient(outer.monomial, inner.monomial))
                     .scale(outer.factor / inner.factor);
}

/// Reads `a[i * n + j + n]` as `a[i + 1][j]`.
void ViewBuilder::carry(Member &member) const {
  const isl::set &where = member.reference->scope.where;
  for (size_t dim = dims.size() - 1; stridesNest && dim > 0; --dim) {
    isl::pw_aff &subscript = member.subscripts[dim];
    auto without = [&](int64_t rows) {
      return subscript.sub(dims[dim].size.insert_domain(where.space()).scale(rows));
    };
    std::vector<std::string> inSize = usedParameters(dims[dim].size);
    auto fits = [&](int64_t rows) { return where.is_subset(below(without(rows), dims[dim].size)); };
    auto cancels = [&](int64_t rows) {
      return llvm::none_of(usedParameters(without(rows)), [&](const std::string &name) {
        return llvm::is_contained(inSize, name);
      });
    };
    SmallVector<int64_t> carries{0};
    for (int64_t rows = 1; rows <= 8; ++rows)
      carries.append({rows, -rows});
    auto *found = llvm::find_if(carries, fits);
    if (found == carries.end())
      found = llvm::find_if(carries, cancels);
    if (found == carries.end())
      continue;
    subscript = without(*found);
    member.subscripts[dim - 1] = member.subscripts[dim - 1].add_constant(*found);
  }
}

Reach ViewBuilder::reachOf(const Member &member) const {
  return llvm::map_to_vector(member.subscripts, [&](const isl::pw_aff &subscript) {
    return withSimpleEnds(
        prologue.withoutBounds(image(subscript, member.reference->scope.where)).coalesce());
  });
}

/// The parameters for which `values` span more than a row of `dim`.
isl::set ViewBuilder::overlaps(const isl::set &values, unsigned dim) const {
  isl::pw_aff span = greatestOf(values).sub(leastOf(values));
  return span.ge_set(dims[dim].size).intersect(values.params());
}

bool ViewBuilder::admits(const Member &member, const Reach &own) const {
  bool usesAllStrides = stridesOf(*member.reference).size() == dims.size();
  for (auto [dim, values] : llvm::enumerate(own)) {
    if (dim == 0 && stridesNest)
      continue;
    if (!isBounded(values))
      return false;
    isl::set together =
        reach.empty() ? values : withSimpleEnds(values.unite(reach[dim]).coalesce());
    if (!usesAllStrides) {
      // Nothing says that its subscripts were meant to stay within a row.
      if (reach.empty())
        return false;
      isl::pw_aff value = poly::dimension(values.space(), 0);
      bool isInRow = stridesNest && values.is_subset(below(value, dims[dim].size));
      isl::set alongside = values.intersect_params(reach[dim].params());
      bool isAmongOthers =
          alongside.is_subset(reach[dim]) || literalValue(member.subscripts[dim]) == 0;
      // A lone `a[0]` must not require the rows to be there.
      bool mayRunAlone =
          !alongside.is_equal(values) && llvm::none_of(member.subscripts, usesIterators);
      if (!isInRow && (!isAmongOthers || mayRunAlone))
        return false;
    }
    if (!isReadOnly && stridesNest &&
        !prologue.canExclude(overlaps(together, dim), together.params()))
      return false;
  }
  return true;
}

/// Moves the subscripts of a dimension into `[0, size)`, and returns that size.
Value ViewBuilder::fitDimension(unsigned dim, Value stride, Value &offset) {
  const isl::pw_aff &row = dims[dim].size;
  isl::set &values = reach[dim];
  auto outside = [&] {
    return values.subtract(below(poly::dimension(values.space(), 0), row)).params();
  };
  if (stridesNest && outside().is_empty())
    return prologue.emit(row);

  isl::set used = values.params();
  isl::pw_aff least = leastOf(values);
  bool needsRow = stridesNest && !isReadOnly;
  if (literalValue(least).value_or(-1) < 0 || (needsRow && !prologue.canExclude(outside(), used))) {
    isl::pw_aff shift = prologue.withoutPieces(least, array.getName() + "_first");
    for (Member &member : members) {
      isl::pw_aff &subscript = member.subscripts[dim];
      subscript = subscript.sub(shift.insert_domain(subscript.space().domain()));
    }
    ImplicitLocOpBuilder b(array.getLoc(), prologue.getNest());
    offset = b.createOrFold<arith::AddIOp>(
        offset, b.createOrFold<arith::MulIOp>(prologue.emit(shift), stride));
    isl::pw_aff value = poly::dimension(values.space(), 0);
    values = image(value.sub(least.insert_domain(values.space())), values).coalesce();
  }
  if (needsRow)
    prologue.exclude(outside(), used, members.front().reference->op->getLoc());
  if (needsRow || (stridesNest && outside().is_empty()))
    return prologue.emit(row);
  isOrdered = false;
  return prologue.emit(greatestOf(values).add_constant(1));
}

/// Each stride must exceed all that the dimensions with no greater stride span together.
void ViewBuilder::requireApart(ValueRange strides) {
  ImplicitLocOpBuilder b(array.getLoc(), prologue.getNest());
  auto compare = [&](arith::CmpIPredicate predicate, Value left, Value right) {
    return b.createOrFold<arith::CmpIOp>(predicate, left, right);
  };
  Value zero = prologue.emit(0);
  SmallVector<Value> steps;
  SmallVector<Value> spans;
  for (auto [stride, values] : llvm::zip_equal(strides, reach)) {
    steps.push_back(arith::MaxSIOp::create(b, stride, arith::SubIOp::create(b, zero, stride)));
    spans.push_back(prologue.emit(isBounded(values) ? greatestOf(values).sub(leastOf(values))
                                                    : prologue.product({})));
  }
  Value apart = arith::ConstantIntOp::create(b, 1, 1);
  for (auto [dim, step] : llvm::enumerate(steps)) {
    Value inner = zero;
    for (size_t other : llvm::seq(steps.size())) {
      if (other == dim)
        continue;
      Value isInner = compare(arith::CmpIPredicate::sle, steps[other], step);
      Value bytes = arith::MulIOp::create(b, steps[other], spans[other]);
      inner =
          b.createOrFold<arith::AddIOp>(inner, arith::SelectOp::create(b, isInner, bytes, zero));
    }
    Value clears = arith::OrIOp::create(b, compare(arith::CmpIPredicate::eq, spans[dim], zero),
                                        compare(arith::CmpIPredicate::sgt, step, inner));
    apart = b.createOrFold<arith::AndIOp>(clears, apart);
  }
  Value unused = prologue.emit(reach.front().params().complement());
  prologue.require(b.createOrFold<arith::OrIOp>(apart, unused),
                   "the strides of " + array.getName() + " keep its elements apart",
                   members.front().reference->op->getLoc());
}

void ViewBuilder::build(UnorderedViews &unordered) {
  for (const Member &member : std::exchange(members, {})) {
    Reach own = reachOf(member);
    if (!admits(member, own)) {
      if (members.empty())
        return;
      continue;
    }
    for (auto [values, before] : llvm::zip(own, reach))
      values = withSimpleEnds(values.unite(before).coalesce());
    reach = own;
    members.push_back(member);
  }

  ImplicitLocOpBuilder b(array.getLoc(), prologue.getNest());
  Value unit = array.getStrides().front();
  Value offset = array.getOffset();
  isOrdered = stridesNest;
  // `x[i * step + first]` has one dimension, whose stride may have either sign.
  const isl::pw_aff &last = members.front().subscripts.back();
  bool hasNoColumns = llvm::all_of(members, [&](const Member &member) {
    const isl::pw_aff &own = member.subscripts.back();
    auto ofParameters = [](const isl::pw_aff &function) {
      return isl::manage(isl_pw_aff_project_domain_on_params(function.copy()));
    };
    return !usesIterators(own) &&
           isl_pw_aff_is_equal(ofParameters(own).get(), ofParameters(last).get()) == isl_bool_true;
  });
  if (hasNoColumns) {
    Value first = prologue.emit(isl::manage(isl_pw_aff_project_domain_on_params(last.copy())));
    offset = b.createOrFold<arith::AddIOp>(offset, b.createOrFold<arith::MulIOp>(first, unit));
    dims.pop_back();
    reach.pop_back();
    for (Member &member : members)
      member.subscripts.pop_back();
    isOrdered = false;
  }

  SmallVector<Value> sizes;
  SmallVector<Value> strides;
  for (auto [dim, dimension] : llvm::enumerate(dims)) {
    Value stride = b.createOrFold<arith::MulIOp>(unit, prologue.emit(dimension.factor));
    for (unsigned factor : dimension.monomial)
      stride = b.createOrFold<arith::MulIOp>(prologue.emit(prologue.product({factor})), stride);
    strides.push_back(stride);
    sizes.push_back(dim == 0 ? prologue.emit(0) : fitDimension(dim, stride, offset));
  }
  if (!isReadOnly && !isOrdered)
    requireApart(strides);
  ArrayOp view = addView(prologue, array, offset, sizes, strides);
  if (!isOrdered)
    unordered.insert(view);
  for (const Member &member : members) {
    member.reference->array = view;
    member.reference->subscripts.assign(member.subscripts.begin(), member.subscripts.end());
  }
}

void delinearize(Prologue &prologue, ArrayOp array, ArrayRef<Reference *> references,
                 UnorderedViews &unordered) {
  ReferenceList pending = llvm::filter_to_vector(references, [](const Reference *reference) {
    return reference->polynomials.front().has_value();
  });
  while (!pending.empty()) {
    auto *richest = std::ranges::max_element(
        pending, {}, [](const Reference *reference) { return stridesOf(*reference).size(); });
    std::rotate(pending.begin(), richest, std::next(richest));
    Reference *leader = pending.front();
    std::vector<Monomial> strides = stridesOf(*leader);
    if (strides.size() == 1)
      return;
    ReferenceList candidates = llvm::filter_to_vector(pending, [&](const Reference *reference) {
      return llvm::all_of(stridesOf(*reference),
                          [&](const Monomial &own) { return llvm::is_contained(strides, own); });
    });
    ViewBuilder(prologue, array, candidates).build(unordered);
    llvm::erase_if(pending, [&](const Reference *reference) {
      return reference == leader || reference->array != array;
    });
  }
}

} // namespace gpuopt::raising
