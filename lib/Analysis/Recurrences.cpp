// Follows each store of a running value back to its loads, and classifies the ops on the way.

#include "gpuopt/Analysis/Recurrences.h"

#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Analysis/UpdateChain.h"
#include "gpuopt/Dialect/Builders.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

#include <map>

using namespace mlir;

namespace gpuopt {

PermitAttr scanPermitOf(StatementOp statement) {
  for (PermitAttr permit : permitsOf(statement))
    if (permit.getCombining() == Combining::scan)
      return permit;
  return {};
}

std::optional<int64_t> runningValueOf(const Access &access) {
  auto number = access.op->getAttrOfType<IntegerAttr>(attr::running);
  return number ? std::optional(number.getInt()) : std::nullopt;
}

namespace {

class Classifier {
public:
  explicit Classifier(Recurrence &recurrence)
      : recurrence(recurrence), element(elementTypeOf(recurrence.accesses.front().array)) {
    recurrence.type = element;
    for (const Access &access : recurrence.accesses)
      if (!access.writes)
        derived.insert_range(derivedFrom(access.op->getResult(0)));
  }

  /// Returns the op at which the value stops being a recurrence, or null.
  Operation *run() {
    for (const Access &access : recurrence.accesses) {
      if (!access.writes)
        continue;
      needControlOf(access.op);
      if (!follow(cast<StoreOp>(access.op).getValue()))
        return obstacle;
    }
    for (Operation *input : recurrence.inputs)
      if (isa<LoadOp>(input) && runningValueOf(Access(input)) == recurrence.number)
        return input;
    return decide();
  }

private:
  void need(Value value) {
    Operation *op = value.getDefiningOp();
    if (op && op->getParentOfType<StatementOp>())
      need(op);
    else if (Operation *loop = value.getParentBlock()->getParentOp();
             !op && isa<scf::SCFDialect>(loop->getDialect()))
      need(loop);
  }

  void need(Operation *op) {
    if (!recurrence.inputs.insert(op))
      return;
    needControlOf(op);
    for (Value operand : op->getOperands())
      need(operand);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        need(block.getTerminator());
    if (isa<memref::AllocaOp>(op))
      for (Operation *user : op->getUsers())
        if (!isa<memref::LoadOp>(user))
          need(user);
  }

  void needControlOf(Operation *op) {
    for (op = op->getParentOp(); !isa<StatementOp>(op); op = op->getParentOp()) {
      if (auto branch = dyn_cast<scf::IfOp>(op))
        need(branch.getCondition());
      else
        need(op);
    }
  }

  /// A value that does not follow from the running one replaces it.
  bool follow(Value value) {
    if (!derived.contains(value)) {
      recurrence.resets = true;
      need(value);
      return true;
    }
    Operation *op = value.getDefiningOp();
    if (!recurrence.chain.insert(value))
      return true;
    if (isa<FloatType>(value.getType()) && byteSize(value.getType()) > byteSize(recurrence.type))
      recurrence.type = value.getType();
    if (followOp(op))
      return true;
    obstacle = obstacle ? obstacle : op;
    return false;
  }

  bool followOp(Operation *op) {
    Value value = op->getResult(0);
    if (isa<LoadOp>(op))
      return runningValueOf(Access(op)) == recurrence.number;
    if (std::optional<Choice> choice = asChoice(value))
      return op->getNumResults() == 1 && followChoice(op, *choice);
    if (isa<arith::ExtFOp, arith::TruncFOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp>(op)) {
      if (value.getType().isInteger())
        integerCast = op;
      return follow(op->getOperand(0)) &&
             value.getType().getIntOrFloatBitWidth() >= element.getIntOrFloatBitWidth();
    }

    auto isDerived = [&](unsigned at) { return derived.contains(op->getOperand(at)); };
    std::optional<Operator> kind = operatorOf(op);
    bool isLinear = false;
    if (isa<arith::NegFOp, complex::NegOp>(op))
      isLinear = true;
    else if (isa<arith::DivFOp, arith::ShLIOp>(op))
      isLinear = !isDerived(1);
    else if (isa<math::FmaOp>(op))
      isLinear = isDerived(0) != isDerived(1);
    else if (kind == Operator::add)
      isLinear = isDerived(1) && (isDerived(0) || !op->hasTrait<OpTrait::IsCommutative>()) &&
                 (isDerived(0) || !isa<complex::AddOp>(op));
    if (!isLinear && (!kind || (isDerived(0) && isDerived(1))))
      return false;
    if (isLinear)
      recurrence.scales = true;
    else
      steps.emplace_back(op, UpdateAttr::get(op->getContext(), *kind));
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      if (!derived.contains(operand))
        need(operand);
      return !derived.contains(operand) || follow(operand);
    });
  }

  bool followChoice(Operation *op, const Choice &choice) {
    if (!derived.contains(choice.condition)) {
      need(choice.condition);
      return follow(choice.ifTrue) && follow(choice.ifFalse);
    }
    bool keepsIfTrue = derived.contains(choice.ifTrue);
    Value running = choice.taken(keepsIfTrue), term = choice.taken(!keepsIfTrue);
    UpdateAttr extremum = asExtremum(choice, running);
    // A rounded term ties with other values than the one that was compared.
    if (!isa<arith::SelectOp>(op) || !extremum || derived.contains(term) ||
        (term.getDefiningOp<arith::TruncFOp>() &&
         !llvm::is_contained(choice.condition.getDefiningOp()->getOperands(), term)))
      return false;
    steps.emplace_back(op, extremum);
    need(term);
    return follow(running);
  }

  /// Adding commutes with comparing only while nothing wraps.
  bool isShifted() {
    UpdateAttr extremum;
    bool adds = false;
    for (auto [op, update] : steps) {
      auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
      if (update.isSum() && flagged && flagged.hasNoSignedWrap())
        adds = true;
      else if (llvm::is_contained({Operator::min, Operator::max}, update.getKind()) &&
               (!extremum || extremum == update))
        extremum = update;
      else
        return false;
    }
    if (!adds || !extremum || !element.isInteger(32) || integerCast || recurrence.scales)
      return false;
    recurrence.update = extremum;
    recurrence.type = IntegerType::get(element.getContext(), 64);
    return true;
  }

  Operation *decide() {
    if ((recurrence.shifts = isShifted()))
      return nullptr;
    auto isArithmetic = [](UpdateAttr update) {
      return update.isSum() || update.getKind() == Operator::mul;
    };
    for (auto [op, update] : steps) {
      if (!recurrence.update)
        recurrence.update = update;
      recurrence.scales |= update != recurrence.update;
    }
    for (auto [op, update] : steps)
      if (recurrence.scales && !isArithmetic(update))
        return op;
    if (recurrence.scales)
      recurrence.update = UpdateAttr::get(element.getContext(), Operator::add);
    UpdateAttr update = recurrence.update;
    // Narrowing commutes with sums, products and bitwise operators, but not with comparisons.
    if (update && integerCast &&
        llvm::is_contained({Operator::min, Operator::max, Operator::umin, Operator::umax},
                           update.getKind()))
      return integerCast;
    if (update && isArithmetic(update) && !element.isIntOrIndex())
      recurrence.isPlain = update.isSum() && !recurrence.scales && !takesBack();
    return nullptr;
  }

  /// Whether a sum adds and subtracts in one go, as `(s + C) - C` does to round on purpose.
  bool takesBack() const {
    auto termOf = [&](Operation *step) {
      Value term = step->getOperand(derived.contains(step->getOperand(0)) ? 1 : 0);
      while (isa_and_nonnull<arith::NegFOp, arith::ExtFOp>(term.getDefiningOp()))
        term = term.getDefiningOp()->getOperand(0);
      // All that the loop does not change counts as one term.
      bool varies = term.getParentRegion()->getParentOfType<StatementOp>() &&
                    !matchPattern(term, m_Constant());
      return varies ? term : Value();
    };
    DenseSet<std::pair<Block *, Value>> terms;
    for (Operation *step : llvm::make_first_range(steps))
      if (!terms.insert({step->getBlock(), termOf(step)}).second)
        return true;
    return false;
  }

  Recurrence &recurrence;
  Type element;
  llvm::SetVector<Value> derived;
  SmallVector<std::pair<Operation *, UpdateAttr>> steps;
  Operation *obstacle = nullptr, *integerCast = nullptr;
};

} // namespace

static LogicalResult refuse(Location loc, const Recurrence &recurrence, Operation *at,
                            const Twine &cause) {
  InFlightDiagnostic error = emitError(loc)
                             << "'" << arrayName(recurrence.accesses.front().array)
                             << "' cannot be scanned: " << cause << "; keep the loop sequential";
  error.attachNote(at->getLoc()) << "here";
  return error;
}

FailureOr<std::vector<Recurrence>> findRecurrences(ArrayRef<StatementOp> statements, Location loc) {
  std::map<int64_t, Recurrence> found;
  for (StatementOp statement : statements)
    for (const Access &access : accessesIn(statement))
      if (std::optional<int64_t> number = runningValueOf(access))
        found[*number].accesses.push_back(access);
  for (auto &[number, recurrence] : found) {
    recurrence.number = number;
    if (Operation *obstacle = Classifier(recurrence).run())
      return refuse(loc, recurrence, obstacle,
                    "its next value is neither a*s + b, nor s joined to a term by one of *, min, "
                    "max, and, or and xor, with terms and tests that do not depend on s");
  }
  for (bool hasRisen = true; std::exchange(hasRisen, false);)
    for (auto &[number, recurrence] : found)
      for (Operation *input : recurrence.inputs) {
        auto other = isa<LoadOp>(input) ? runningValueOf(Access(input)) : std::nullopt;
        if (!other || found[*other].level < recurrence.level)
          continue;
        recurrence.level = found[*other].level + 1;
        hasRisen = true;
        if (recurrence.level >= found.size())
          return refuse(loc, recurrence, input,
                        "it and '" + arrayName(Access(input).array) + "' depend on each other");
      }
  auto all = llvm::make_second_range(found);
  return std::vector<Recurrence>(all.begin(), all.end());
}

} // namespace gpuopt
