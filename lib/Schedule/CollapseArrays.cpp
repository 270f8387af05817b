// The accesses and arrays of a collapse.

#include "BoundEdits.h"
#include "Collapser.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Dialect/PackedOps.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <set>

using namespace mlir;

namespace gpuopt::scheduling {

std::optional<SmallVector<int64_t>> coefficientsOf(const isl::pw_aff &function) {
  if (!function.isa_aff() || function.as_aff().involves_locals())
    return std::nullopt;
  isl::aff expression = function.as_aff();
  SmallVector<int64_t> coefficients;
  for (int dim : llvm::seq(isl_aff_dim(expression.get(), isl_dim_in))) {
    std::optional<int64_t> coefficient = poly::toInteger(
        isl::manage(isl_aff_get_coefficient_val(expression.get(), isl_dim_in, dim)));
    if (!coefficient)
      return std::nullopt;
    coefficients.push_back(*coefficient);
  }
  return coefficients;
}

isl::pw_aff atOrigin(const isl::pw_aff &function) {
  isl::space space = function.space().domain();
  isl::pw_aff value = function.pullback(isl::multi_aff::zero(space.map_from_set()));
  return isl::manage(isl_pw_aff_project_domain_on_params(value.release()));
}

Value earliestEqual(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !isPure(op) || op->getNumResults() != 1)
    return value;
  for (OpOperand &operand : op->getOpOperands())
    operand.set(earliestEqual(operand.get()));
  auto isEqual = [&](Operation &other) {
    return OperationEquivalence::isEquivalentTo(&other, op, OperationEquivalence::IgnoreLocations);
  };
  return llvm::find_if(*op->getBlock(), isEqual)->getResult(0);
}

Value Collapser::emit(const isl::pw_aff &function) {
  isl::set anywhere = function.space().params().universe_set();
  return earliestEqual(parameterEmitter(prologue, loc, nest, anywhere).emit(function));
}

Value Collapser::constant(int64_t value) {
  return earliestEqual(arith::ConstantIndexOp::create(prologue, loc, value));
}

Value Collapser::plus(Value left, Value right) {
  return earliestEqual(prologue.createOrFold<arith::AddIOp>(loc, left, right));
}

Value Collapser::times(Value left, Value right) {
  return earliestEqual(prologue.createOrFold<arith::MulIOp>(loc, left, right));
}

Value Collapser::asDivisor(Value size) {
  return earliestEqual(prologue.createOrFold<arith::MaxSIOp>(loc, size, constant(1)));
}

bool Collapser::Sweep::operator==(const Sweep &other) const {
  return dim == other.dim && steps == other.steps && first.ne_set(other.first).is_empty();
}

std::optional<Collapser::Sweep> Collapser::sweepOf(const Reference &reference, unsigned dim) const {
  Value array = reference.access.array;
  auto temporary = array.getDefiningOp<TemporaryOp>();
  bool canMerge = temporary ? dim + temporary.getSizes().size() < reference.subscripts.size()
                            : stridedArrayOf(array) && !array.getDefiningOp<TriangleOp>() &&
                                  dimensionGroupsOf(array)[dim].size() == 1;
  const isl::pw_aff &subscript = reference.subscripts[dim];
  std::optional<SmallVector<int64_t>> factors = coefficientsOf(subscript);
  if (!canMerge || !factors)
    return std::nullopt;
  Sweep sweep{dim, atOrigin(subscript), {}};
  for (auto [at, counter] :
       llvm::zip_equal(reference.member->positions, reference.member->counters)) {
    int64_t factor = std::exchange((*factors)[at], 0);
    sweep.steps.push_back(factor * counter.step);
    sweep.first = sweep.first.add(counter.first.scale(factor)).coalesce();
  }
  if (llvm::count(*factors, 0) != std::ssize(*factors))
    return std::nullopt;
  return sweep;
}

void Collapser::addReference(const Access &access, const Member &member) {
  isl::pw_multi_aff function = access.subscripts();
  isl::set guard = function.domain();
  Reference reference{access, &member, {}, guard.gist(domainOf(member.statement)), {}, {}};
  // A loop of one iteration may share a subscript with another.
  isl::set equalities = poly::withoutDivisions(domainOf(member.statement)).affine_hull();
  for (auto [dim, subscript] : llvm::enumerate(poly::results(function))) {
    bool isIgnored = llvm::is_contained(access.indirectDims, dim);
    reference.subscripts.push_back(isIgnored ? poly::constant(guard.space(), 0)
                                             : subscript.gist(guard).gist(equalities).coalesce());
    if (member.moves(reference.subscripts.back()))
      reference.movingDims.push_back(dim);
  }
  for (unsigned dim : reference.movingDims)
    if (std::optional<Sweep> sweep = sweepOf(reference, dim))
      reference.sweeps.push_back(*sweep);
  if (reference.sweeps.size() != reference.movingDims.size())
    reference.sweeps.clear();
  references.push_back(reference);
}

/// Dependences show in a view only if different subscripts of it are different elements.
LogicalResult Collapser::checkOneToOne(const Reference &reference) const {
  auto refuseAccess = [&] {
    InFlightDiagnostic error = refuse();
    error.attachNote(reference.access.op->getLoc()) << "this is the access";
    return std::move(error) << "they write '" << arrayName(reference.access.array) << "', and ";
  };
  auto isPlain = [](const Sweep &sweep) {
    return llvm::count(sweep.steps, 0) + 1 == std::ssize(sweep.steps);
  };
  if (!reference.needsView() || !llvm::all_of(reference.sweeps, isPlain))
    return refuseAccess() << "a subscript of it is not one of their counters plus a fixed offset; "
                          << "give cudaize an inner list of loops instead";
  for (size_t at : llvm::seq(digits.size())) {
    LoopOp loop = digits[at].loop;
    if (poly::constantValue(digits[at].extent) != 1 &&
        llvm::none_of(reference.sweeps, [&](const Sweep &sweep) { return sweep.steps[at] != 0; }))
      return refuseAccess() << "its subscripts use some of them but not '" << loop.getName()
                            << "'; leave that loop out";
  }
  return success();
}

LogicalResult Collapser::check(const Reference &reference) const {
  Value array = reference.access.array;
  if (reference.movingDims.empty())
    return success();
  for (unsigned dim : reference.movingDims)
    if (usesBound(reference.subscripts[dim]))
      return refuse() << "a subscript of '" << arrayName(array)
                      << "' varies with a data-dependent trip count";
  auto isInside = [&](Operation *user) { return outermost->isAncestor(user); };
  bool isLocal = array.getDefiningOp<TemporaryOp>() != nullptr;
  if (isLocal && !llvm::all_of(array.getUsers(), isInside))
    return refuse() << "the local variable '" << arrayName(array) << "' is also used outside them; "
                    << "give cudaize an inner list of loops instead";

  auto same = llvm::make_filter_range(
      references, [&](const Reference &other) { return other.access.array == array; });
  if (!isLocal && llvm::none_of(same, [](const Reference &other) { return other.access.writes; }))
    return success();
  if (failed(checkOneToOne(reference)))
    return failure();
  for (const Reference &other : same) {
    if (other.sweeps == reference.sweeps)
      continue;
    InFlightDiagnostic error =
        refuse() << "they write '" << arrayName(array) << "' and reach it through subscripts that "
                 << "differ along them, which would hide its dependences; give cudaize an inner "
                 << "list of loops instead";
    error.attachNote(reference.access.op->getLoc()) << "this is one access";
    error.attachNote(other.access.op->getLoc()) << "and this is another";
    return error;
  }
  return success();
}

namespace {

/// A constant times some values.
struct Product {
  uint64_t coefficient = 1;
  std::multiset<const void *> factors;

  Product(std::initializer_list<Value> values) {
    for (SmallVector<Value> left(values); !left.empty();) {
      Value value = left.pop_back_val();
      if (std::optional<int64_t> known = getConstantIntValue(value))
        coefficient *= *known;
      else if (auto product = value.getDefiningOp<arith::MulIOp>())
        left.append({product.getLhs(), product.getRhs()});
      else
        factors.insert(value.getAsOpaquePointer());
    }
  }
  bool operator==(const Product &) const = default;
};

struct Dimension {
  Value size;
  Value stride;
};

} // namespace

static MemRefType withRank(Value array, size_t rank) {
  return MemRefType::get(SmallVector<int64_t>(rank, ShapedType::kDynamic), elementTypeOf(array));
}

/// The new dimension takes the place of the fastest that it absorbs.
Value Collapser::addView(const Reference &reference) {
  ArrayOp old = stridedArrayOf(reference.access.array);
  auto oldGroups = dimensionGroupsOf(reference.access.array);
  auto strideOf = [&](const Sweep &sweep) { return old.getStrides()[oldGroups[sweep.dim][0]]; };
  Value offset = old.getOffset();
  for (const Sweep &sweep : reference.sweeps)
    offset = plus(offset, times(strideOf(sweep), emit(sweep.first)));

  // Digits that are contiguous in memory need no division between them.
  SmallVector<Dimension> merged;
  for (auto [at, digit] : llvm::enumerate(digits)) {
    Value stride = constant(0);
    for (const Sweep &sweep : reference.sweeps)
      stride = plus(times(strideOf(sweep), constant(sweep.steps[at])), stride);
    if (!merged.empty() && (isOneInteger(merged.back().size) ||
                            Product{merged.back().stride} == Product{stride, digit.size}))
      merged.back() = {times(merged.back().size, digit.size), stride};
    else if (merged.empty() || !isOneInteger(digit.size))
      merged.push_back({digit.size, stride});
  }

  for (Dimension &dimension : llvm::drop_begin(merged))
    dimension.size = asDivisor(dimension.size);

  SmallVector<Value> sizes;
  SmallVector<Value> strides;
  SmallVector<ReassociationIndices> groups;
  auto addGroup = [&](ArrayRef<Dimension> dimensions) {
    groups.emplace_back();
    for (Dimension dimension : dimensions) {
      groups.back().push_back(std::ssize(sizes));
      sizes.push_back(dimension.size);
      strides.push_back(dimension.stride);
    }
  };
  for (auto [dim, group] : llvm::enumerate(oldGroups)) {
    if (dim == reference.movingDims.back())
      addGroup(merged);
    else if (!llvm::is_contained(reference.movingDims, dim))
      addGroup(llvm::map_to_vector(
          group, [&](int64_t at) { return Dimension{old.getSizes()[at], old.getStrides()[at]}; }));
  }

  auto array = cast<ArrayOp>(prologue.clone(*old));
  array.getOffsetMutable().assign(offset);
  array.getSizesMutable().assign(sizes);
  array.getStridesMutable().assign(strides);
  // A guard may have kept some of the view's elements out of reach.
  array.setBounded(false);
  array.getResult().setType(withRank(old, sizes.size()));
  if (groups.size() == sizes.size())
    return earliestEqual(array);
  return earliestEqual(memref::CollapseShapeOp::create(prologue, array.getLoc(), array, groups));
}

Value Collapser::addTemporary(const Reference &reference) {
  Value old = reference.access.array;
  Value &temporary = temporaries[old];
  if (!temporary) {
    temporary = prologue.clone(*old.getDefiningOp())->getResult(0);
    auto type = cast<MemRefType>(old.getType());
    temporary.setType(type.clone(type.getShape().drop_front(reference.movingDims.size() - 1)));
  }
  return temporary;
}

void Collapser::rewrite(const Reference &reference) {
  Access access = reference.access;
  const Member &member = *reference.member;
  isl::space space = member.number.space().domain();
  OpBuilder builder(access.op);
  ValueRange iterators = access.statement().getBody()->getArguments();
  SmallVector<isl::pw_aff> subscripts;
  SmallVector<int64_t> indirectDims;
  SmallVector<Value> indirect;
  for (auto [dim, subscript] : llvm::enumerate(reference.subscripts)) {
    bool moves = llvm::is_contained(reference.movingDims, dim);
    if (moves && reference.needsView()) {
      if (dim == reference.movingDims.back())
        subscripts.push_back(member.number);
      continue;
    }
    if (Value earlier = indirectAt(access, dim); moves || earlier) {
      indirectDims.push_back(std::ssize(subscripts));
      indirect.push_back(moves ? emitAt(builder, access.op->getLoc(), subscript, iterators)
                               : earlier);
    }
    subscripts.push_back(moves ? poly::constant(space, 0) : subscript.pullback(member.oldFromNew));
  }

  isl::pw_multi_aff function = poly::tuple(space, subscripts);
  // Subscripts without a domain have no printed form.
  bool isGuardLost = member.moves(reference.guard) || reference.guard.is_empty();
  if (!isGuardLost)
    function = function.intersect_domain(reference.guard.preimage(member.oldFromNew));
  Value array = access.array;
  if (reference.needsView())
    array = stridedArrayOf(array) ? addView(reference) : addTemporary(reference);
  access.redirect(array, isl::manage(isl_pw_multi_aff_drop_unused_params(function.release())));
  setIndirect(access.op, indirectDims, indirect);
  if (isGuardLost && !access.conditional) {
    makeConditional(access.op);
    distrustDeclaredSize(array);
  }
}

} // namespace gpuopt::scheduling
