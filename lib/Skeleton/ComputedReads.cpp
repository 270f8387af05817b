// Finds what decides a subscript such as `(y + dy + h) % h`, which is computed from the counters
// but is not affine: the linear forms of the counters at which its other operations begin.

#include "gpuopt/Skeleton/ComputedReads.h"

#include "gpuopt/Analysis/Nest.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"

#include <map>

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

/// By counter.
using Factors = SmallVector<int64_t>;

/// No stride or dilation of a convolution is as large, and products of two do not overflow.
constexpr int64_t largeFactor = 1 << 20;

class FormFinder {
public:
  explicit FormFinder(StatementOp statement) : statement(statement) {}

  /// Adds the forms in `value`, whose steps move the subscript by about `weight`.
  void collect(Value value, double weight);

  std::multimap<double, Factors, std::greater<>> forms;

private:
  std::optional<Factors> linearForm(Value value);
  std::optional<Factors> linearFormOf(Operation *op);

  StatementOp statement;
  DenseMap<Value, std::optional<Factors>> known;
  DenseSet<Value> collected;
};

} // namespace

static SmallVector<Value> inputsOf(Operation *op) {
  llvm::SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs.takeVector();
}

static bool liesIn(StatementOp statement, Value value) {
  return statement->isAncestor(value.getParentBlock()->getParentOp());
}

/// Equal forms give equal values, also where those wrap around.
std::optional<Factors> FormFinder::linearForm(Value value) {
  Factors factors(statement.getBody()->getNumArguments(), 0);
  if (!liesIn(statement, value) || getConstantIntValue(value))
    return factors;
  if (auto counter = dyn_cast<BlockArgument>(value)) {
    factors[counter.getArgNumber()] = 1;
    return factors;
  }
  if (auto found = known.find(value); found != known.end())
    return found->second;
  std::optional<Factors> form = linearFormOf(value.getDefiningOp());
  return known[value] = form;
}

std::optional<Factors> FormFinder::linearFormOf(Operation *op) {
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::IndexCastOp, arith::TruncIOp>(op))
    return std::nullopt;
  Value first = op->getOperand(0), second = op->getOperands().back();
  std::optional<Factors> left = linearForm(first), right = linearForm(second);
  // A sum that has wrapped around is no longer linear once it is widened.
  if (!left || !right || (isa<arith::IndexCastOp>(op) && !first.getType().isIndex()))
    return std::nullopt;
  int64_t ofLeft = 1, ofRight = isa<arith::AddIOp>(op) ? 1 : isa<arith::SubIOp>(op) ? -1 : 0;
  if (isa<arith::MulIOp>(op)) {
    ofLeft = getConstantIntValue(second).value_or(0);
    ofRight = getConstantIntValue(first).value_or(0);
    if (ofLeft == 0 && ofRight == 0)
      return std::nullopt;
  }
  auto isSmall = [](int64_t factor) { return -largeFactor < factor && factor < largeFactor; };
  if (!isSmall(ofLeft) || !isSmall(ofRight))
    return std::nullopt;
  for (auto [one, other] : llvm::zip_equal(*left, *right))
    one = ofLeft * one + ofRight * other;
  return llvm::all_of(*left, isSmall) ? left : std::nullopt;
}

void FormFinder::collect(Value value, double weight) {
  if (!collected.insert(value).second)
    return;
  if (std::optional<Factors> form = linearForm(value)) {
    forms.emplace(weight, *form);
    return;
  }
  Operation *op = value.getDefiningOp();
  for (Value input : inputsOf(op))
    collect(input, isa<arith::MulIOp>(op) ? 2 * weight : weight);
}

std::optional<SmallVector<Operation *>> subscriptOpsOf(const Access &read) {
  StatementOp statement = read.statement();
  llvm::SetVector<Value> values(llvm::from_range, read.indirect());
  DenseSet<Operation *> needed;
  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    if (!liesIn(statement, value) || llvm::is_contained(statement.getBody()->getArguments(), value))
      continue;
    Operation *op = value.getDefiningOp();
    if (!op || !isMemoryEffectFree(op) || isa<BoundValuesOp>(op))
      return std::nullopt;
    needed.insert(op);
    values.insert_range(inputsOf(op));
  }
  SmallVector<Operation *> ops;
  statement.walk([&](Operation *op) {
    if (needed.contains(op))
      ops.push_back(op);
  });
  return ops;
}

std::optional<isl::pw_multi_aff> formsBehind(const Access &read,
                                             const isl::pw_multi_aff &subscripts,
                                             const isl::pw_multi_aff &counters) {
  if (read.conditional || !subscriptOpsOf(read))
    return std::nullopt;
  isl::space space = subscripts.space().domain();
  SmallVector<isl::pw_aff> all, inputs = poly::results(counters);
  for (auto [dim, subscript] : llvm::enumerate(poly::results(subscripts))) {
    const auto *place = llvm::find(read.indirectDims, static_cast<int64_t>(dim));
    if (place == read.indirectDims.end()) {
      all.push_back(subscript);
      continue;
    }
    FormFinder finder(read.statement());
    finder.collect(read.indirect()[place - read.indirectDims.begin()], 1);
    for (const Factors &factors : llvm::make_second_range(finder.forms)) {
      isl::pw_aff sum = poly::constant(space, 0);
      for (auto [factor, counter] : llvm::zip(factors, inputs))
        sum = sum.add(counter.scale(factor));
      all.push_back(sum);
    }
  }
  return poly::tuple(space, all).intersect_domain(subscripts.domain());
}

} // namespace gpuopt::skeleton
