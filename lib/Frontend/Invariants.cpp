// Turns integer ops into affine expressions that wrap and truncate as the C does. A local variable
// stands for the one assignment that reaches it.

#include "Invariants.h"

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "gpuopt/Support/Widths.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace gpuopt::frontend {

static constexpr int maxSteps = 64;

/// The stub computes modulo 2^64, so nothing needs saying for that width.
static AffineExpr asUnsigned(AffineExpr formula, unsigned width) {
  return width == 64 ? formula : formula % (uint64_t{1} << width);
}

static AffineExpr asSigned(AffineExpr formula, unsigned width) {
  int64_t half = width == 64 ? 0 : int64_t{1} << (width - 1);
  return asUnsigned(formula + half, width) - half;
}

static VariableInLoop identify(Value variable, Operation *loop) {
  return {variable.getDefiningOp()->getAttr(attr::name), LocationAttr(loop->getLoc())};
}

Value Invariants::reachingValue(memref::LoadOp load) {
  Value variable = load.getMemRef();
  if (!variable.getDefiningOp<memref::AllocaOp>() || !load.getIndices().empty())
    return nullptr;
  auto stores = llvm::make_filter_range(variable.getUsers(), llvm::IsaPred<memref::StoreOp>);
  for (Operation *use = load; !isa<func::FuncOp>(use); use = use->getParentOp()) {
    if (isa<LoopLikeOpInterface>(use)) {
      if (hindsight.carried.contains(identify(variable, use)) ||
          llvm::any_of(stores, [&](Operation *store) { return use->isAncestor(store); }))
        return nullptr;
      pendingHopes.push_back(identify(variable, use));
    }
    Operation *last = nullptr;
    for (Operation *store : stores)
      if (Operation *outer = use->getBlock()->findAncestorOpInBlock(*store);
          outer && outer->isBeforeInBlock(use) && (!last || last->isBeforeInBlock(outer)))
        last = outer;
    if (last)
      return isa<memref::StoreOp>(last) ? last->getOperand(0) : nullptr;
  }
  return nullptr;
}

std::optional<Invariant> Invariants::evaluateBinary(Operation *op) {
  std::optional<Invariant> lhs = evaluate(op->getOperand(0));
  std::optional<Invariant> rhs = lhs ? evaluate(op->getOperand(1)) : std::nullopt;
  if (!rhs)
    return std::nullopt;
  AffineExpr x = lhs->formula, y = rhs->formula;
  unsigned width = widthOf(op->getResult(0));
  auto spell = [&](AffineExpr formula, StringRef sign) {
    auto enclose = [](const std::string &text, bool mayBeBare) {
      return mayBeBare || !StringRef(text).contains(' ') ? text : "(" + text + ")";
    };
    return Invariant{formula, enclose(lhs->text, sign == "+" || sign == "-") + " " + sign.str() +
                                  " " + enclose(rhs->text, sign == "+")};
  };
  auto wrapped = [&](AffineExpr formula) {
    bool isExact = cast<arith::ArithIntegerOverflowFlagsInterface>(op).hasNoSignedWrap();
    return isExact ? formula : asSigned(formula, width);
  };
  if (isa<arith::AddIOp>(op))
    return spell(wrapped(x + y), "+");
  if (isa<arith::SubIOp>(op))
    return spell(wrapped(x - y), "-");
  if (isa<arith::MulIOp>(op))
    return spell(wrapped(x * y), "*");

  auto literal = dyn_cast<AffineConstantExpr>(y);
  int64_t by = literal ? literal.getValue() : 0;
  if (by <= 0 || by > INT32_MAX)
    return std::nullopt;
  if (isa<arith::AndIOp>(op) && llvm::isMask_64(by))
    return spell(x % (by + 1), "&");
  if (isa<arith::XOrIOp>(op) && by == 1)
    return spell(x + 1 - x % 2 * 2, "^");
  if (isa<arith::RemUIOp>(op) && (width < 64 || llvm::isPowerOf2_64(by)))
    return spell(asUnsigned(x, width) % by, "%");
  if (!isa<arith::DivSIOp, arith::RemSIOp>(op) || width == 64)
    return std::nullopt;
  AffineExpr minusOneIfNegative = x.floorDiv(uint64_t{1} << width);
  AffineExpr quotient = (x - minusOneIfNegative * (by - 1)).floorDiv(by);
  return isa<arith::DivSIOp>(op) ? spell(quotient, "/") : spell(x - quotient * by, "%");
}

std::optional<Invariant> Invariants::evaluate(Value value) {
  if (--stepsLeft < 0 || !value.getType().isIntOrIndex() || widthOf(value) == 1)
    return std::nullopt;
  if (std::optional<int64_t> known = constantOf(value))
    return Invariant{getAffineConstantExpr(*known, value.getContext()), std::to_string(*known)};
  Operation *op = value.getDefiningOp();
  if (!op && isa<func::FuncOp>(value.getParentBlock()->getParentOp()))
    return Invariant{prologue.symbolFor(value), prologue.sourceOf(value).str()};
  if (auto load = dyn_cast_if_present<memref::LoadOp>(op)) {
    Value stored = reachingValue(load);
    return stored ? evaluate(stored) : std::nullopt;
  }
  if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::AndIOp, arith::XOrIOp,
                      arith::DivSIOp, arith::RemSIOp, arith::RemUIOp>(op))
    return evaluateBinary(op);
  bool fillsWithZeros = isa_and_present<arith::IndexCastUIOp, arith::ExtUIOp>(op);
  if (!fillsWithZeros && !isa_and_present<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(op))
    return std::nullopt;
  std::optional<Invariant> operand = evaluate(op->getOperand(0));
  unsigned from = widthOf(op->getOperand(0)), to = widthOf(value);
  if (operand && to < from)
    operand->formula = asSigned(operand->formula, to);
  else if (operand && to > from && fillsWithZeros)
    operand->formula = asUnsigned(operand->formula, from);
  return operand;
}

std::optional<Invariant> Invariants::find(Value value) {
  stepsLeft = maxSteps;
  pendingHopes.clear();
  std::optional<Invariant> found = evaluate(value);
  if (found)
    hopes.insert_range(pendingHopes);
  return found;
}

/// Looks through variables, and through casts between 64-bit integers.
Value Invariants::originOf(Value value) {
  auto load = value.getDefiningOp<memref::LoadOp>();
  if (Value stored = load ? reachingValue(load) : nullptr)
    return originOf(stored);
  auto cast = value.getDefiningOp<arith::IndexCastOp>();
  return cast && widthOf(value) == 64 && widthOf(cast.getIn()) == 64 ? originOf(cast.getIn())
                                                                     : value;
}

bool Invariants::compare(Value first, Value second) {
  first = originOf(first);
  second = originOf(second);
  Operation *x = first.getDefiningOp(), *y = second.getDefiningOp();
  return first == second ||
         (--stepsLeft > 0 && x && y && x->getNumRegions() == 0 && isMemoryEffectFree(x) &&
          x->getNumResults() == 1 &&
          OperationEquivalence::isEquivalentTo(
              x, y, [&](Value one, Value other) { return success(compare(one, other)); }, nullptr,
              OperationEquivalence::IgnoreLocations));
}

bool Invariants::areEqual(Value first, Value second) {
  stepsLeft = maxSteps;
  pendingHopes.clear();
  bool isEqual = compare(first, second);
  hopes.insert_range(pendingHopes);
  return isEqual;
}

bool Invariants::confirm() {
  size_t known = hindsight.carried.size();
  prologue.function().walk([&](memref::StoreOp store) {
    if (!store.getMemRef().getDefiningOp<memref::AllocaOp>())
      return;
    for (Operation *loop = store; (loop = loop->getParentOfType<LoopLikeOpInterface>());)
      if (VariableInLoop assigned = identify(store.getMemRef(), loop); hopes.contains(assigned))
        hindsight.carried.insert(assigned);
  });
  return hindsight.carried.size() == known;
}

} // namespace gpuopt::frontend
