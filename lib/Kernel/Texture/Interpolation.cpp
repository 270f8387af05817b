#include "Interpolation.h"

#include "gpuopt/Dialect/TextureOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace gpuopt::kernel {
namespace {

/// The same number before C promoted it to a wider type.
Value unpromoted(Value value) {
  while (auto extension = value.getDefiningOp<arith::ExtFOp>())
    value = extension.getIn();
  return value;
}

template <typename OpT>
OpT definition(Value value) {
  return unpromoted(value).getDefiningOp<OpT>();
}

using Pair = std::pair<Value, Value>;

/// The operands of a commutative op in both orders, or nothing if it is null.
SmallVector<Pair, 2> bothOrders(Operation *op) {
  if (!op)
    return {};
  Value first = unpromoted(op->getOperand(0));
  Value second = unpromoted(op->getOperand(1));
  return {{first, second}, {second, first}};
}

bool isNonNegative(Value value) {
  if (APFloat constant(0.0); matchPattern(value, m_ConstantFloat(&constant)))
    return !constant.isNegative() && !constant.isNaN();
  Operation *op = unpromoted(value).getDefiningOp();
  if (isa_and_present<arith::MaxNumFOp, arith::MaximumFOp>(op))
    return llvm::any_of(op->getOperands(), isNonNegative);
  if (isa_and_present<arith::MinNumFOp, arith::MinimumFOp>(op))
    return llvm::all_of(op->getOperands(), isNonNegative);
  return isa_and_present<math::AbsFOp, math::SqrtOp>(op);
}

/// Whether a real or an integer is `floor(position)`.
bool isFloorOf(Value whole, Value position) {
  Operation *op = unpromoted(whole).getDefiningOp();
  if (isa_and_present<math::FloorOp>(op))
    return unpromoted(op->getOperand(0)) == position;
  if (isa_and_present<arith::FPToSIOp, arith::FPToUIOp>(op))
    return isFloorOf(op->getOperand(0), position) ||
           (unpromoted(op->getOperand(0)) == position && isNonNegative(position));
  if (!isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(op) ||
      byteSize(op->getResult(0).getType()) < byteSize(position.getType()))
    return false;
  Operation *integer = op->getOperand(0).getDefiningOp();
  bool keepsSign = isa<arith::SIToFPOp>(op) ? isa_and_present<arith::FPToSIOp>(integer)
                                            : isa_and_present<arith::FPToUIOp>(integer);
  return keepsSign && isFloorOf(op->getOperand(0), position);
}

/// Returns t if a weight is `t - floor(t)`, and otherwise null.
Value positionOf(Value weight) {
  if (auto rounding = definition<arith::TruncFOp>(weight))
    weight = rounding.getIn();
  auto difference = definition<arith::SubFOp>(weight);
  Value position = difference ? unpromoted(difference.getLhs()) : nullptr;
  return position && isFloorOf(difference.getRhs(), position) ? position : nullptr;
}

/// `(1 - weight) * left + weight * right`, of any values.
struct Blend {
  Value left, right, weight;
};

/// Matches `weight * factor + addend`.
std::optional<Blend> matchBlend(Value weight, Value factor, Value addend) {
  if (!positionOf(weight))
    return std::nullopt;
  if (auto step = definition<arith::SubFOp>(factor); step && unpromoted(step.getRhs()) == addend)
    return Blend{addend, unpromoted(step.getLhs()), weight};
  for (auto [complement, left] : bothOrders(definition<arith::MulFOp>(addend)))
    if (auto difference = definition<arith::SubFOp>(complement);
        difference && matchPattern(unpromoted(difference.getLhs()), m_OneFloat()) &&
        unpromoted(difference.getRhs()) == weight)
      return Blend{left, factor, weight};
  return std::nullopt;
}

std::optional<Blend> matchBlend(Operation *op) {
  SmallVector<std::pair<Operation *, Value>, 2> sums;
  if (auto fused = dyn_cast<math::FmaOp>(op))
    sums.emplace_back(op, unpromoted(fused.getC()));
  for (auto [product, addend] : bothOrders(dyn_cast<arith::AddFOp>(op)))
    sums.emplace_back(definition<arith::MulFOp>(product), addend);
  for (auto [product, addend] : sums)
    for (auto [weight, factor] : bothOrders(product))
      if (std::optional<Blend> blend = matchBlend(weight, factor, addend))
        return blend;
  return std::nullopt;
}

/// Restates a conjunction as forms that are not negative, or returns false.
bool collectBounds(Value condition, SmallVectorImpl<LinearForm> &bounds) {
  if (auto both = condition.getDefiningOp<arith::AndIOp>())
    return collectBounds(both.getLhs(), bounds) && collectBounds(both.getRhs(), bounds);
  auto comparison = condition.getDefiningOp<arith::CmpIOp>();
  if (!comparison)
    return false;
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = comparison.getPredicate();
  LinearForm low = LinearForm::of(comparison.getLhs());
  LinearForm high = LinearForm::of(comparison.getRhs());
  if (predicate == sgt || predicate == sge)
    std::swap(low, high);
  else if (predicate != slt && predicate != sle)
    return false;
  bounds.push_back(high.plus(low, -1));
  bounds.back().constant -= predicate == sgt || predicate == slt ? 1 : 0;
  return true;
}

/// A load, or `0 <= column && column < width ? load : 0`.
struct Sample {
  memref::LoadOp load;
  LinearForm subscript;
  LinearForm column;
  std::optional<LinearForm> width;
};

bool readGuard(Value condition, Sample &sample) {
  SmallVector<LinearForm, 2> bounds;
  if (!collectBounds(condition, bounds) || bounds.size() != 2)
    return false;
  auto launch = sample.load->getParentOfType<gpu::LaunchOp>();
  auto isOnHost = [&](const auto &term) { return isDefinedOutside(term.first, launch); };
  auto isInSubscript = [&](const auto &term) {
    return sample.subscript.terms.lookup(term.first) == term.second;
  };
  if (!llvm::all_of(bounds[0].terms, isInSubscript))
    std::swap(bounds[0], bounds[1]);
  sample.column = bounds[0];
  sample.width = bounds[0].plus(bounds[1]).plus({{}, 1});
  return llvm::all_of(sample.width->terms, isOnHost);
}

std::optional<Sample> matchSample(Value value) {
  auto guard = value.getDefiningOp<scf::IfOp>();
  if (guard) {
    unsigned number = cast<OpResult>(value).getResultNumber();
    if (!matchPattern(unpromoted(guard.elseYield().getOperand(number)), m_AnyZeroFloat()))
      return std::nullopt;
    value = guard.thenYield().getOperand(number);
  }
  auto load = definition<memref::LoadOp>(value);
  auto array = load ? load.getMemRef().getDefiningOp<ArrayOp>() : nullptr;
  if (!array || !canFilter(array))
    return std::nullopt;
  auto subscript = LinearForm::of(load.getIndices().back(), LinearForm::Precision::modulo32Bits);
  Sample sample{load, subscript, subscript, std::nullopt};
  auto isInGuard = [&](Value index) { return !isDefinedOutside(index, guard); };
  if (guard &&
      (llvm::any_of(load.getIndices(), isInGuard) || !readGuard(guard.getCondition(), sample)))
    return std::nullopt;
  return sample;
}

bool areNeighbours(Sample &left, Sample &right) {
  return left.load.getMemRef() == right.load.getMemRef() &&
         llvm::equal(left.load.getIndices().drop_back(), right.load.getIndices().drop_back()) &&
         right.subscript.exceeds(left.subscript, 1) && right.column.exceeds(left.column, 1) &&
         (left.width ? right.width && right.width->exceeds(*left.width, 0) : !right.width);
}

/// Reads what a flat array's subscript has beside the column as `row * rowLength`.
bool readRow(const LinearForm &start, Interpolation &found) {
  auto product = start.soleTerm() ? start.soleTerm().getDefiningOp<arith::MulIOp>() : nullptr;
  if (!product || start.constant != 0 || found.load.getIndices().size() != 1)
    return false;
  auto launch = found.op->getParentOfType<gpu::LaunchOp>();
  for (auto [row, length] : bothOrders(product))
    if (isDefinedOutside(length, launch)) {
      found.row = row;
      found.rowLength = length;
      return true;
    }
  return false;
}

} // namespace

bool canFilter(ArrayOp array) {
  return array.getPlacement() == Placement::texture && array->hasAttr(attr::linearFilter) &&
         array.getType().getElementType().isF32() && !array.getStrides().empty() &&
         getConstantIntValue(array.getStrides().back()) == 4;
}

void exposeSubscripts(Operation *function) {
  for (memref::LoadOp load : collect<memref::LoadOp>(function)) {
    auto array = load.getMemRef().getDefiningOp<ArrayOp>();
    auto guard = dyn_cast<scf::IfOp>(load->getParentOp());
    if (!array || !canFilter(array) || !guard || guard.getNumResults() == 0)
      continue;
    for (Operation &op : llvm::make_early_inc_range(*load->getBlock()))
      if (canSpeculate(&op) &&
          llvm::all_of(op.getOperands(), [&](Value v) { return isDefinedOutside(v, guard); }))
        op.moveBefore(guard);
  }
  cleanUp(function);
}

std::optional<Interpolation> Interpolation::match(Operation *op) {
  std::optional<Blend> blend = matchBlend(op);
  std::optional<Sample> left = blend ? matchSample(blend->left) : std::nullopt;
  std::optional<Sample> right = left ? matchSample(blend->right) : std::nullopt;
  if (!right || !areNeighbours(*left, *right))
    return std::nullopt;
  Interpolation found{op, left->load, blend->weight, left->column, left->width, {}, {}};
  if (left->subscript.exceeds(left->column, 0) ||
      readRow(left->subscript.plus(left->column, -1), found))
    return found;
  return std::nullopt;
}

Value Interpolation::emitCoordinate(ImplicitLocOpBuilder &builder) const {
  Type real = builder.getF32Type();
  auto add = [&](Value value, int64_t texels) -> Value {
    if (value.getType() != real)
      value = arith::TruncFOp::create(builder, real, value);
    auto centre = builder.getFloatAttr(real, static_cast<double>(texels) + 0.5);
    return arith::AddFOp::create(builder, value, arith::ConstantOp::create(builder, centre));
  };
  // A large constant would cancel, and cost the fraction its bits.
  if (Value whole = column.soleTerm();
      whole && llvm::isInt<8>(column.constant) && isFloorOf(whole, positionOf(weight)))
    return add(positionOf(weight), column.constant);
  Value index = width ? column.emit(builder) : memref::LoadOp(load).getIndices().back();
  Value integer = arith::IndexCastOp::create(builder, builder.getI64Type(), index);
  Value whole = arith::SIToFPOp::create(builder, real, integer);
  return arith::AddFOp::create(builder, whole, add(weight, 0));
}

} // namespace gpuopt::kernel
