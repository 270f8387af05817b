#include "Regroup.h"

#include "gpuopt/Plan/KernelShape.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace gpuopt {
namespace {

bool isSum(Operation *op) {
  return isa_and_present<arith::AddFOp, arith::SubFOp>(op) && !op->hasAttr(attr::exact);
}

/// Null stands for zero.
Value addOrSubtract(ImplicitLocOpBuilder &builder, Value first, Value second, bool subtracts) {
  if (!second)
    return first;
  if (!first)
    return subtracts ? arith::NegFOp::create(builder, second) : second;
  if (subtracts)
    return arith::SubFOp::create(builder, first, second);
  return arith::AddFOp::create(builder, first, second);
}

struct Term {
  Value value;
  bool isNegated;
};

/// The terms from left to right, through the inner sums that nothing else needs.
SmallVector<Term> termsOf(Value sum, ValueTest isRow) {
  SmallVector<Term> terms;
  SmallVector<Term> pending = {{sum, false}};
  while (!pending.empty()) {
    auto [value, isNegated] = pending.pop_back_val();
    Operation *op = value.getDefiningOp();
    if (!isSum(op) || isRow(value) || (value != sum && !value.hasOneUse())) {
      terms.push_back({value, isNegated});
      continue;
    }
    pending.push_back({op->getOperand(1), isNegated != isa<arith::SubFOp>(op)});
    pending.push_back({op->getOperand(0), isNegated});
  }
  return terms;
}

/// `offset + fraction * slope`, where a cell decides both. A null offset is zero.
struct Line {
  Value offset;
  Value slope;
};

/// Follows a fraction through the ops of its block that keep a value linear in it.
class LineFinder {
public:
  LineFinder(Operation *fraction, ValueTest isCell)
      : builder(fraction->getLoc(), fraction), isCell(isCell) {
    Value value = fraction->getResult(0);
    one = arith::ConstantOp::create(builder, builder.getFloatAttr(value.getType(), 1));
    lines[value] = {nullptr, one};
    for (Operation *op = fraction->getNextNode(); op; op = op->getNextNode())
      follow(op);
  }

  /// The lines that some other kind of op uses, if a cell has a say in their slope.
  SmallVector<std::pair<Value, Line>> outermost() const {
    return llvm::filter_to_vector(lines, [&](const std::pair<Value, Line> &entry) {
      return entry.second.offset && scaled.contains(entry.first) &&
             llvm::any_of(entry.first.getUsers(), [&](Operation *user) {
               return user->getNumResults() != 1 || !lines.contains(user->getResult(0));
             });
    });
  }

private:
  void follow(Operation *op) {
    bool isProduct = isa<arith::MulFOp>(op) && !op->hasAttr(attr::exact);
    if (!isProduct && !isSum(op))
      return;
    auto isLine = [&](Value value) { return lines.contains(value); };
    Value left = op->getOperand(0);
    Value right = op->getOperand(1);
    if ((!isLine(left) && !isLine(right)) || (isProduct && isLine(left) && isLine(right)) ||
        !llvm::all_of(op->getOperands(), [&](Value v) { return isLine(v) || isCell(v); }))
      return;
    builder.setInsertionPoint(op);
    Line line;
    if (isProduct) {
      Line known = lines[isLine(left) ? left : right];
      Value factor = isLine(left) ? right : left;
      line = {times(known.offset, factor), times(known.slope, factor)};
    } else {
      Line first = isLine(left) ? lines[left] : Line{left, nullptr};
      Line second = isLine(right) ? lines[right] : Line{right, nullptr};
      bool subtracts = isa<arith::SubFOp>(op);
      line = {addOrSubtract(builder, first.offset, second.offset, subtracts),
              addOrSubtract(builder, first.slope, second.slope, subtracts)};
    }
    lines[op->getResult(0)] = line;
    if (isProduct || scaled.contains(left) || scaled.contains(right))
      scaled.insert(op->getResult(0));
  }

  Value times(Value part, Value factor) {
    if (!part || part == one)
      return part ? factor : part;
    return arith::MulFOp::create(builder, part, factor);
  }

  ImplicitLocOpBuilder builder;
  ValueTest isCell;
  Value one;
  llvm::MapVector<Value, Line> lines;
  DenseSet<Value> scaled;
};

} // namespace

void addRowTermsFirst(Value sum, ValueTest isRow) {
  if (!isSum(sum.getDefiningOp()))
    return;
  SmallVector<Term> terms = termsOf(sum, isRow);
  auto isFixed = [&](const Term &term) { return isRow(term.value); };
  if (llvm::count_if(terms, isFixed) < 2 ||
      llvm::is_sorted(terms, [&](Term one, Term other) { return isFixed(one) && !isFixed(other); }))
    return;
  ImplicitLocOpBuilder builder(sum.getLoc(), sum.getDefiningOp());
  Value total;
  for (bool takesFixed : {true, false})
    for (const Term &term : terms)
      if (isFixed(term) == takesFixed)
        total = addOrSubtract(builder, total, term.value, term.isNegated);
  sum.replaceAllUsesWith(total);
}

void foldKeyIntoLines(Value key, ValueTest isCell) {
  auto conversion = key.getDefiningOp<arith::FPToSIOp>();
  if (!conversion)
    return;
  auto floor = conversion.getIn().getDefiningOp<math::FloorOp>();
  Value real = floor ? floor.getOperand() : conversion.getIn();
  for (Operation *fraction : llvm::to_vector(real.getUsers())) {
    if (!isSum(fraction) || !isa<arith::SubFOp>(fraction) || fraction->getOperand(0) != real)
      continue;
    Value whole = fraction->getOperand(1);
    auto back = whole.getDefiningOp<arith::SIToFPOp>();
    if (!back || back.getIn() != key)
      continue;
    for (auto [value, line] : LineFinder(fraction, isCell).outermost()) {
      ImplicitLocOpBuilder builder(value.getLoc(), value.getDefiningOp());
      Value negated = arith::NegFOp::create(builder, whole);
      Value intercept = math::FmaOp::create(builder, negated, line.slope, line.offset);
      value.replaceAllUsesWith(math::FmaOp::create(builder, real, line.slope, intercept));
    }
  }
}

} // namespace gpuopt
