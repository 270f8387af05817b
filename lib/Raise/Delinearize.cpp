// Finds the dimensions behind subscripts such as `i * n + j`.
//
// Each product of parameters that multiplies an iterator is the stride of a dimension. Subscripts
// then tell elements apart only if the dimensions do not run into each other. For an array that is
// written this is proved or required. For one that is only read it does not matter, and the view
// gets the sizes that its subscripts need.
//
// The accesses of two views are all taken to conflict. That costs little between different loop
// nests, so those share a view only where it asks no more of the caller than their own would.

#include "ForwardScalars.h"
#include "Strides.h"
#include "Views.h"
#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace gpuopt::raising {

/// isl's time for the ends of a set grows steeply with its pieces.
constexpr unsigned mostPieces = 6;

/// Fills the gaps between `values` if steps make their ends too hard to find.
static isl::set withSimpleEnds(const isl::set &values) {
  auto findSpan = [&] { return greatestOf(values).sub(leastOf(values)); };
  if (!values.involves_locals() || !isBounded(values) || poly::ifQuick(findSpan))
    return values;
  return poly::withoutDivisions(values).coalesce();
}

namespace {
/// The values that the subscripts of some references take in each dimension.
using Reach = SmallVector<isl::set>;

struct Member {
  Reference *reference;
  std::vector<isl::pw_aff> subscripts;
  Reach reach;
};

class ViewBuilder {
public:
  /// Each of `candidates` uses some or all of `monomials`.
  ViewBuilder(Prologue &prologue, ArrayOp array, ArrayRef<Monomial> monomials,
              ArrayRef<Reference *> candidates);

  /// Takes as many references of the first nest as fit.
  void start(ArrayRef<Reference *> nest);
  /// Takes all references of a further nest, or none.
  void extend(ArrayRef<Reference *> nest) { add(nest, Carry::rows, /*isApart=*/true); }
  bool isEmpty() const { return members.empty(); }
  /// Moves them to a new view.
  void build(UnorderedViews &unordered);

private:
  bool add(ArrayRef<Reference *> references, Carry carry, bool isApart);
  bool usesAllStrides(const Reference *reference) const;
  bool liesInRow(const isl::set &values, unsigned dim) const;
  bool belongsInRow(const Member &member, unsigned dim, const Reach &others, bool mustFollow) const;
  bool startsAlike(ArrayRef<Member> added, const isl::set &values, unsigned dim) const;
  isl::set overlaps(const isl::set &values, unsigned dim) const;
  std::optional<isl::pw_aff> findShift(unsigned dim, const isl::set &outside) const;
  Value fitDimension(unsigned dim, Value stride, Value &offset);
  void requireApart(ValueRange strides);

  Prologue &prologue;
  ArrayOp array;
  Strides layout;
  SmallVector<Dimension> &dims = layout.dims;
  bool isReadOnly;
  bool stridesNest = layout.nest;
  /// Whether `findRowLength` gave the strides.
  bool hasFixedRows;
  bool isOrdered = true;
  std::vector<Member> members;
  Reach reach;
};
} // namespace

ViewBuilder::ViewBuilder(Prologue &prologue, ArrayOp array, ArrayRef<Monomial> monomials,
                         ArrayRef<Reference *> candidates)
    : prologue(prologue), array(array), layout(prologue, monomials, candidates),
      isReadOnly(!isWritten(array)), hasFixedRows(stridesOf(*candidates.front()).size() == 1) {}

/// The parameters for which as many of the members run as can. An assumption must not hold only
/// because some loop is empty.
static isl::set whereAllRun(ArrayRef<Member> members) {
  isl::set all = members.front().reach.front().params();
  for (const Member &member : members.drop_front())
    if (isl::set both = all.intersect(member.reach.front().params()).coalesce();
        !both.is_empty() && both.n_basic_set() <= mostPieces)
      all = both;
  return all;
}

bool ViewBuilder::usesAllStrides(const Reference *reference) const {
  const Polynomial &subscript = *reference->polynomials.front();
  return hasFixedRows ? subscript.terms.size() > 1 || !subscript.isInvariant()
                      : stridesOf(*reference).size() == dims.size();
}

bool ViewBuilder::liesInRow(const isl::set &values, unsigned dim) const {
  return stridesNest && values.is_subset(below(poly::dimension(values.space(), 0), dims[dim].size));
}

/// The parameters for which `values` span more than a row of `dim`.
isl::set ViewBuilder::overlaps(const isl::set &values, unsigned dim) const {
  isl::pw_aff span = greatestOf(values).sub(leastOf(values));
  return span.ge_set(dims[dim].size).intersect(values.params());
}

/// For a member that lacks a stride: nothing says that its subscripts were meant to stay within a
/// row, unless they lie among those of the `others`. It `mustFollow` them if it has no loop in
/// common with them, since it must not require their rows to be there.
bool ViewBuilder::belongsInRow(const Member &member, unsigned dim, const Reach &others,
                               bool mustFollow) const {
  const isl::set &values = member.reach[dim];
  if (others.empty())
    return false;
  if (liesInRow(values, dim))
    return true;
  isl::set alongside = values.intersect_params(others[dim].params());
  mustFollow |= llvm::none_of(member.subscripts, usesIterators);
  if (alongside.is_empty() || (mustFollow && !alongside.is_equal(values)))
    return false;
  return alongside.is_subset(others[dim]) || literalValue(member.subscripts[dim]) == 0;
}

/// Whether the members of another nest, which take `values`, count from the same first element.
bool ViewBuilder::startsAlike(ArrayRef<Member> added, const isl::set &values, unsigned dim) const {
  auto hasNoOffset = [&](const Member &member) {
    return usedParameters(member.subscripts[dim]).empty();
  };
  if (llvm::all_of(added, hasNoOffset) && llvm::all_of(members, hasNoOffset))
    return true;
  isl::pw_aff distance = leastOf(values).sub(leastOf(reach[dim]));
  return distance.isa_aff() && usedParameters(distance).empty();
}

static Reach unite(Reach one, const Reach &other) {
  for (auto [values, more] : llvm::zip(one, other))
    values = withSimpleEnds(values.unite(more).coalesce());
  return one;
}

/// Adds all of `references`, or none. They are `isApart` if they share no nest with the members.
bool ViewBuilder::add(ArrayRef<Reference *> references, Carry carry, bool isApart) {
  // The outermost subscript may be anything.
  auto limited = llvm::seq<unsigned>(stridesNest ? 1 : 0, dims.size());
  auto isFull = [&](const Reference *reference) { return usesAllStrides(reference); };
  ReferenceList sorted = llvm::filter_to_vector(references, isFull);
  llvm::append_range(sorted, llvm::make_filter_range(references, std::not_fn(isFull)));
  bool mustFollow = isApart && !usesAllStrides(sorted.front());
  std::vector<Member> all = members;
  Reach own, together = reach;
  for (Reference *reference : sorted) {
    Member &member = all.emplace_back(reference, layout.subscriptsOf(*reference, carry), Reach());
    for (const isl::pw_aff &subscript : member.subscripts)
      member.reach.push_back(withSimpleEnds(
          prologue.withoutBounds(image(subscript, reference->scope.where)).coalesce()));
    for (unsigned dim : limited)
      if (!isBounded(member.reach[dim]) ||
          !(usesAllStrides(reference) || belongsInRow(member, dim, together, mustFollow)))
        return false;
    own = unite(member.reach, own);
    together = unite(member.reach, together);
  }
  for (unsigned dim : limited) {
    if (isReadOnly || liesInRow(together[dim], dim))
      continue;
    if (isApart && (together[dim].intersect_params(prologue.typeRanges()).coalesce().n_basic_set() >
                        mostPieces ||
                    !startsAlike(ArrayRef(all).drop_front(members.size()), own[dim], dim)))
      return false;
    if (stridesNest && !prologue.canExclude(overlaps(together[dim], dim), whereAllRun(all)))
      return false;
  }
  members = std::move(all);
  reach = together;
  return true;
}

void ViewBuilder::start(ArrayRef<Reference *> nest) {
  if (add(nest, Carry::rows, /*isApart=*/false) || add(nest, Carry::ifNeeded, /*isApart=*/false))
    return;
  for (Reference *reference : nest)
    if (!add(reference, Carry::rows, /*isApart=*/false) && members.empty())
      return;
}

/// What to take from the subscripts of a dimension, which leave their row for the parameters
/// `outside`. Counted from their least value they ask least of the caller.
std::optional<isl::pw_aff> ViewBuilder::findShift(unsigned dim, const isl::set &outside) const {
  const isl::set &values = reach[dim];
  isl::pw_aff least = leastOf(values);
  if (literalValue(least).value_or(-1) < 0 && (least.isa_aff() || !stridesNest || isReadOnly))
    return least;
  if (!stridesNest || isReadOnly || outside.is_subset(overlaps(values, dim)))
    return std::nullopt;
  // A least value that depends on which loops run would hide the alignment of the rows.
  isl::set all = whereAllRun(members);
  isl::pw_aff usual = poly::simplified(least, all);
  if (usual.isa_aff() && least.lt_set(usual).is_disjoint(values.params()))
    return literalValue(usual) == 0 ? std::nullopt : std::optional(usual);
  return least;
}

/// Moves the subscripts of a dimension into `[0, size)`, and returns that size.
Value ViewBuilder::fitDimension(unsigned dim, Value stride, Value &offset) {
  const isl::pw_aff &row = dims[dim].size;
  isl::set &values = reach[dim];
  isl::pw_aff value = poly::dimension(values.space(), 0);
  auto outside = [&] { return values.subtract(below(value, row)).params(); };
  if (liesInRow(values, dim))
    return prologue.emit(row);

  isl::set used = values.params();
  if (std::optional<isl::pw_aff> first = findShift(dim, outside())) {
    isl::pw_aff shift = prologue.withoutPieces(*first, array.getName() + "_first");
    for (Member &member : members) {
      isl::pw_aff &subscript = member.subscripts[dim];
      subscript = subscript.sub(shift.insert_domain(subscript.space().domain()));
    }
    ImplicitLocOpBuilder b(array.getLoc(), prologue.getNest());
    offset = b.createOrFold<arith::AddIOp>(
        offset, b.createOrFold<arith::MulIOp>(prologue.emit(shift), stride));
    values = image(value.sub(first->insert_domain(values.space())), values).coalesce();
  }
  bool needsRow = stridesNest && !isReadOnly;
  if (needsRow)
    prologue.exclude(outside(), used, members.front().reference->op->getLoc());
  if (needsRow || liesInRow(values, dim))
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
  ImplicitLocOpBuilder b(array.getLoc(), prologue.getNest());
  Value unit = array.getStrides().front();
  Value offset = array.getOffset();
  // The pairs of `z[2 * i * step]` and `z[2 * i * step + 1]` lie apart for a step of either sign.
  if (dims.size() == 2 && dims.front().factor > 1 &&
      reach.back().is_subset(
          within(poly::dimension(reach.back().space(), 0), {0, dims.front().factor - 1})))
    stridesNest = false;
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

/// Groups references by the outermost loop around them that any of their subscripts follows. A time
/// loop thus holds several nests.
static SmallVector<ReferenceList> byNest(ArrayRef<Reference *> references) {
  DenseSet<Operation *> followed;
  for (const Reference *reference : references)
    for (auto [dim, loop] : llvm::enumerate(loopsAround(reference->site->op)))
      for (const auto &term : reference->polynomials.front()->terms)
        if (isl_pw_aff_involves_dims(term.second.get(), isl_dim_in, dim, 1) == isl_bool_true)
          followed.insert(loop);
  llvm::MapVector<Operation *, ReferenceList> nests;
  for (Reference *reference : references) {
    Operation *nest = reference->site->op;
    for (auto all = loopsAround(nest); LoopOp loop : llvm::reverse(all))
      nest = followed.contains(loop) ? loop : nest;
    nests[nest].push_back(reference);
  }
  return llvm::to_vector(nests.values());
}

/// Builds a view with the strides `monomials` for the first of `nests`, and for the others that
/// fit.
static void buildView(Prologue &prologue, ArrayOp array, ArrayRef<Monomial> monomials,
                      ArrayRef<ReferenceList> nests, UnorderedViews &unordered) {
  auto fitsStrides = [&](const Reference *reference) {
    return llvm::all_of(stridesOf(*reference),
                        [&](const Monomial &own) { return llvm::is_contained(monomials, own); });
  };
  ReferenceList first = llvm::filter_to_vector(nests.front(), fitsStrides), candidates = first;
  auto others = llvm::make_filter_range(nests.drop_front(), [&](const ReferenceList &nest) {
    return llvm::all_of(nest, fitsStrides);
  });
  for (const ReferenceList &nest : others)
    candidates.append(nest);
  ViewBuilder builder(prologue, array, monomials, candidates);
  builder.start(first);
  if (builder.isEmpty())
    return;
  for (const ReferenceList &nest : others)
    builder.extend(nest);
  builder.build(unordered);
}

void delinearize(Prologue &prologue, ArrayOp array, ArrayRef<Reference *> references,
                 UnorderedViews &unordered) {
  ReferenceList pending = llvm::filter_to_vector(references, [](const Reference *reference) {
    return reference->polynomials.front().has_value();
  });
  auto hasMoved = [&](const Reference *reference) { return reference->array != array; };
  while (!pending.empty()) {
    auto *richest = std::ranges::max_element(
        pending, {}, [](const Reference *reference) { return stridesOf(*reference).size(); });
    std::rotate(pending.begin(), richest, std::next(richest));
    Reference *leader = pending.front();
    std::vector<Monomial> strides = stridesOf(*leader);
    if (strides.size() == 1)
      break;
    buildView(prologue, array, strides, byNest(pending), unordered);
    llvm::erase_if(pending, [&](const Reference *one) { return one == leader || hasMoved(one); });
  }

  // Flat subscripts do for a nest unless it goes along several rows, and writes one of them.
  for (ReferenceList &nest : byNest(pending)) {
    auto writesAlong = [](const Reference *one) {
      return one->writes() && !one->polynomials.front()->isInvariant();
    };
    if (llvm::none_of(nest, writesAlong))
      continue;
    if (std::optional<Monomial> row = findRowLength(prologue, nest))
      buildView(prologue, array, {*row, {}}, nest, unordered);
  }
}

} // namespace gpuopt::raising
