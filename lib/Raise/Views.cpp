#include "Views.h"

#include "gpuopt/Dialect/Survey.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include <numeric>
#include <set>

using namespace mlir;

namespace gpuopt::raising {

ArrayOp addView(Prologue &prologue, ArrayOp array, Value offset, ValueRange sizes,
                ValueRange strides) {
  auto view = cast<ArrayOp>(prologue.builder().clone(*array));
  view.getOffsetMutable().assign(offset);
  view.getSizesMutable().assign(sizes);
  view.getStridesMutable().assign(strides);
  view.setBounded(false);
  view.getResult().setType(MemRefType::get(SmallVector<int64_t>(sizes.size(), ShapedType::kDynamic),
                                           array.getType().getElementType()));
  return view;
}

namespace {
/// The parameters for which a dimension is used, and those for which a subscript leaves it.
struct Overrun {
  isl::set relevant;
  isl::set violated;
  /// Some subscript depends on data, so only the declaration limits it.
  bool isTrusted = false;
};
} // namespace

static Overrun findOverrun(Prologue &prologue, ArrayOp array, unsigned dim,
                           ArrayRef<Reference *> references) {
  isl::pw_aff size = evaluateInvariant(prologue, array.getSizes()[dim]);
  isl::set none = isl::set::empty(isl::space::unit(poly::context()));
  Overrun overrun{none, none};
  for (const Reference *reference : references) {
    const std::optional<isl::pw_aff> &subscript = reference->subscripts[dim];
    const isl::set &where = reference->scope.where;
    if (!subscript || !isBounded(prologue.withoutBounds(image(*subscript, where)))) {
      overrun.isTrusted = true;
      continue;
    }
    isl::set outside = prologue.withoutBounds(where.subtract(below(*subscript, size)));
    overrun.violated = overrun.violated.unite(outside.params()).coalesce();
    overrun.relevant = overrun.relevant.unite(prologue.withoutBounds(where).params()).coalesce();
  }
  return overrun;
}

/// Whether data-dependent trip counts decide how far a subscript goes, and not just whether it is
/// used.
static bool isCutByData(const Prologue &prologue, const Reference &reference, unsigned dim) {
  const std::optional<isl::pw_aff> &subscript = reference.subscripts[dim];
  if (!subscript || !prologue.usesBounds(reference.scope.where))
    return false;
  isl::set values = poly::withoutDivisions(image(*subscript, reference.scope.where));
  return !prologue.withoutBounds(values).intersect_params(values.params()).is_subset(values);
}

/// Proves or requires that the inner subscripts lie within their sizes. Fails if the C seems to
/// run through the rows as through one.
static LogicalResult keepWithinRows(Prologue &prologue, ArrayOp array,
                                    ArrayRef<Reference *> references) {
  SmallVector<Overrun> overruns;
  // The stub fits the dimensions of a table to its subscripts.
  for (unsigned dim = 1 + tableRankOf(array); dim < array.getSizes().size(); ++dim) {
    Overrun overrun = findOverrun(prologue, array, dim, references);
    if (overrun.violated.intersect(prologue.typeRanges()).is_empty())
      continue;
    auto staysInFirstRow = [&](Reference *reference) {
      const std::optional<isl::pw_aff> &row = reference->subscripts[dim - 1];
      return row && literalValue(*row) == 0 &&
             !findOverrun(prologue, array, dim, reference).violated.is_empty();
    };
    if (llvm::any_of(references, staysInFirstRow) ||
        !prologue.canExclude(overrun.violated, overrun.relevant, 2))
      return failure();
    // The stub cannot tell where data stops, so there the declaration is trusted.
    auto isTestable = [&](Reference *reference) { return !isCutByData(prologue, *reference, dim); };
    overruns.push_back(
        findOverrun(prologue, array, dim, llvm::filter_to_vector(references, isTestable)));
  }
  for (const Overrun &overrun : overruns)
    prologue.exclude(overrun.violated, overrun.relevant, array.getLoc());
  return success();
}

/// C ignores the first size of a parameter, so it counts only where it is true or is needed.
static void checkFirstSize(Prologue &prologue, ArrayOp array, ArrayRef<Reference *> references) {
  if (!array.getBounded() || array.getSizes().empty() || !isa<BlockArgument>(array.getBase()))
    return;
  // Dependences take an indirect subscript to stay below the size. It would miss those beyond.
  auto isEndless = [&](const Reference *reference) {
    const std::optional<isl::pw_aff> &row = reference->subscripts.front();
    return row && !isBounded(prologue.withoutBounds(image(*row, reference->scope.where)));
  };
  auto isIndirect = [](const Reference *reference) { return !reference->subscripts.front(); };
  std::optional<int64_t> size = literalValue(evaluateInvariant(prologue, array.getSizes().front()));
  bool writes = llvm::any_of(references, std::mem_fn(&Reference::writes));
  if (size.value_or(1) <= 0 ||
      (writes && llvm::any_of(references, isEndless) && llvm::any_of(references, isIndirect)))
    return array.setBounded(false);
  Overrun overrun = findOverrun(prologue, array, 0, references);
  if (overrun.violated.intersect(prologue.typeRanges()).is_empty())
    return;
  // Only a copy on the chip needs the size, and takes a written array only if that is a constant.
  if (!overrun.isTrusted || (writes && !size) ||
      !prologue.canExclude(overrun.violated, overrun.relevant, 2))
    return array.setBounded(false);
  if (writes)
    return prologue.exclude(overrun.violated, overrun.relevant, array.getLoc());
  isl::set known = overrun.relevant.intersect(prologue.typeRanges());
  Value fits = prologue.emit(overrun.violated.gist(prologue.typeRanges()).complement());
  OpBuilder b = prologue.builder();
  RequireOp::create(b, array.getLoc(), fits, poly::toC(known.subtract(overrun.violated), known))
      ->setAttr(attr::ifStaged,
                b.getI64IntegerAttr(cast<BlockArgument>(array.getBase()).getArgNumber()));
}

static ArrayOp flatten(Prologue &prologue, ArrayOp array, ArrayRef<Reference *> references) {
  int64_t unit = 0;
  for (Value stride : array.getStrides())
    unit = std::gcd(unit, Evaluator(prologue, Scope()).subscript(stride)->content());
  unit = std::max<int64_t>(unit, 1);
  ImplicitLocOpBuilder b(array.getLoc(), prologue.getNest());
  SmallVector<Value> steps = llvm::map_to_vector(array.getStrides(), [&](Value stride) {
    return b.createOrFold<arith::DivSIOp>(stride, prologue.emit(unit));
  });
  ArrayOp flat = addView(prologue, array, array.getOffset(), prologue.emit(0), prologue.emit(unit));
  for (Reference *reference : references) {
    b.setInsertionPoint(reference->op);
    Value sum = prologue.emit(0);
    for (auto [index, step] : llvm::zip_equal(OperandRange(reference->indices()), steps))
      sum = arith::AddIOp::create(b, sum, arith::MulIOp::create(b, index, step));
    reference->indices().assign(sum);
    reference->array = flat;
    reference->evaluate(prologue);
  }
  return flat;
}

/// Whether all that is not affine are blocks of a run-time size, as in `C[i * n + k][j * n + l]`
/// with `k` and `l` below `n`. A flat subscript then has a stride for each block and for its
/// elements.
static bool hasBlocks(Prologue &prologue, ArrayOp array, ArrayRef<Reference *> references) {
  bool isFound = false;
  for (const Reference *reference : references) {
    for (auto [polynomial, affine] : llvm::zip(reference->polynomials, reference->subscripts)) {
      if (affine)
        continue;
      if (!polynomial || polynomial->terms.size() != 2 ||
          !reference->scope.where.is_subset(
              below(polynomial->terms.begin()->second,
                    prologue.product(polynomial->terms.rbegin()->first))))
        return false;
      isFound = true;
    }
  }
  return isFound && array.getType().getRank() > 1 && tableRankOf(array) == 0;
}

/// The row of `subscript` among rows of `length`, if some of its terms give it exactly.
static std::optional<isl::pw_aff> rowOf(const isl::aff &subscript, int64_t length,
                                        const isl::set &where) {
  isl::aff row = poly::constant(subscript.space().domain(), 0);
  for (isl_dim_type kind : {isl_dim_param, isl_dim_in}) {
    for (int at : llvm::seq(isl_aff_dim(subscript.get(), kind))) {
      isl::val rows =
          isl::manage(isl_aff_get_coefficient_val(subscript.get(), kind, at)).div(length);
      if (rows.is_int())
        row = isl::manage(isl_aff_set_coefficient_val(row.release(), kind, at, rows.release()));
    }
  }
  row = row.add_constant(subscript.constant_val().div(length).floor());
  for (int64_t carry : {0, 1, -1})
    if (where.is_subset(
            within(subscript.sub(row.add_constant(carry).scale(length)), {0, length - 1})))
      return row.add_constant(carry);
  return std::nullopt;
}

/// Splits the last dimension into rows of `length`, if every reference stays within a row and some
/// run along one.
static bool splitRows(ArrayRef<Reference *> references, int64_t length) {
  SmallVector<std::pair<isl::pw_aff, isl::pw_aff>> parts;
  for (const Reference *reference : references) {
    const isl::pw_aff &subscript = *reference->subscripts.back();
    std::optional<isl::pw_aff> row = rowOf(subscript.as_aff(), length, reference->scope.where);
    if (!row)
      return false;
    parts.emplace_back(*row, subscript.sub(row->scale(length)));
  }
  if (llvm::none_of(llvm::make_second_range(parts), usesIterators))
    return false;
  for (auto [reference, part] : llvm::zip_equal(references, parts)) {
    reference->subscripts.back() = part.first;
    reference->subscripts.emplace_back(part.second);
  }
  return true;
}

/// Turns `a[i * 64 + j]` into `a[i][j]`.
static void splitConstantStrides(Prologue &prologue, ArrayOp array,
                                 ArrayRef<Reference *> references) {
  std::set<int64_t, std::greater<>> lengths;
  for (const Reference *reference : references) {
    const std::optional<isl::pw_aff> &subscript = reference->subscripts.front();
    if (reference->array != array || !subscript || !subscript->isa_aff())
      return;
    for (int dim : llvm::seq(static_cast<int>(reference->scope.depth()))) {
      isl::val coefficient =
          isl::manage(isl_aff_get_coefficient_val(subscript->as_aff().get(), isl_dim_in, dim));
      lengths.insert(poly::toInteger(coefficient.abs()).value_or(0));
    }
  }
  SmallVector<int64_t> steps;
  for (int64_t length : lengths)
    if (length > 1 && (steps.empty() || steps.back() % length == 0) &&
        splitRows(references, length))
      steps.push_back(length);
  if (steps.empty())
    return;
  steps.push_back(1);

  isl::pw_aff declared = evaluateInvariant(prologue, array.getSizes().front());
  bool isBounded = array.getBounded() && content(declared) % steps.front() == 0;
  SmallVector<Value> sizes{isBounded ? prologue.emit(declared.scale_down(steps.front()))
                                     : prologue.emit(0)};
  for (auto [outer, inner] : llvm::zip(steps, llvm::drop_begin(steps)))
    sizes.push_back(prologue.emit(outer / inner));
  isl::pw_aff unit = evaluateInvariant(prologue, array.getStrides().front());
  SmallVector<Value> strides =
      llvm::map_to_vector(steps, [&](int64_t step) { return prologue.emit(unit.scale(step)); });
  ArrayOp view = addView(prologue, array, array.getOffset(), sizes, strides);
  view.setBounded(isBounded);
  for (Reference *reference : references)
    reference->array = view;
}

/// Consumers recognise a size that is a parameter by its value.
static void useParametersAsSizes(Prologue &prologue, ArrayOp array) {
  SmallVector<Value> sizes = llvm::map_to_vector(array.getSizes(), [&](Value size) {
    return prologue.emit(evaluateInvariant(prologue, size));
  });
  array.getSizesMutable().assign(sizes);
  array->moveBefore(prologue.getNest());
}

UnorderedViews chooseViews(Prologue &prologue, References &references) {
  UnorderedViews unordered;
  for (auto &[memory, uses] : byArray(references)) {
    auto array = memory.getDefiningOp<ArrayOp>();
    if (!array)
      continue;
    useParametersAsSizes(prologue, array);
    if (failed(keepWithinRows(prologue, array, uses)) || hasBlocks(prologue, array, uses))
      array = flatten(prologue, array, uses);
    if (array.getType().getRank() != 1) {
      checkFirstSize(prologue, array, uses);
      continue;
    }
    delinearize(prologue, array, uses, unordered);
    checkFirstSize(prologue, array, llvm::filter_to_vector(uses, [&](const Reference *reference) {
                     return reference->array == array;
                   }));
    splitConstantStrides(prologue, array, uses);
  }
  return unordered;
}

} // namespace gpuopt::raising
