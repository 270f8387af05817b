#include "Shapes.h"

#include "Formulas.h"
#include "Polynomial.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace gpuopt::bindings {
namespace {

using Maybe = std::optional<Polynomial>;

/// Follows the prologue's arithmetic for the case that all sizes are large, so no loop is empty.
class Evaluator {
public:
  /// A rough one gives only the order of magnitude, and therefore knows more operations.
  explicit Evaluator(bool isRough) : isRough(isRough) {}

  void name(Value argument, const std::string &label) {
    known[argument] = Polynomial::variable(label);
  }
  Maybe evaluate(Value value);

private:
  Maybe compute(Operation *op);
  Maybe apply(AffineExpr expr, affine::AffineApplyOp op);
  Maybe select(arith::SelectOp op);

  bool isRough;
  DenseMap<Value, Maybe> known;
};

/// The bytes [begin, end) past a pointer.
struct Span {
  Polynomial begin, end;
};

} // namespace

static Maybe extreme(const Maybe &a, const Maybe &b, bool wantsGreater) {
  std::optional<int> order = a && b ? (*a - *b).sign() : std::nullopt;
  if (!order)
    return std::nullopt;
  return (*order > 0) == wantsGreater ? a : b;
}

Maybe Evaluator::apply(AffineExpr expr, affine::AffineApplyOp op) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return evaluate(op.getDimOperands()[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return evaluate(op.getSymbolOperands()[symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Maybe lhs = apply(binary.getLHS(), op), rhs = apply(binary.getRHS(), op);
  if (lhs && rhs && expr.getKind() == AffineExprKind::Add)
    return *lhs + *rhs;
  if (lhs && rhs && expr.getKind() == AffineExprKind::Mul)
    return *lhs * *rhs;
  if (!isRough || !lhs || !rhs)
    return std::nullopt;
  return expr.getKind() == AffineExprKind::Mod ? rhs : lhs;
}

Maybe Evaluator::select(arith::SelectOp op) {
  Maybe ifTrue = evaluate(op.getTrueValue()), ifFalse = evaluate(op.getFalseValue());
  // This is how a range becomes empty with its loops.
  if (ifFalse == Polynomial() || ifFalse == ifTrue)
    return ifTrue;
  auto test = op.getCondition().getDefiningOp<arith::CmpIOp>();
  Maybe lhs = test ? evaluate(test.getLhs()) : Maybe(), rhs = test ? evaluate(test.getRhs()) : lhs;
  std::optional<int> order = lhs && rhs ? (*lhs - *rhs).sign() : std::nullopt;
  if (!order)
    return isRough ? extreme(ifTrue, ifFalse, /*wantsGreater=*/true) : Maybe();
  return arith::applyCmpPredicate(test.getPredicate(), APInt(8, *order + 1), APInt(8, 1)) ? ifTrue
                                                                                          : ifFalse;
}

Maybe Evaluator::compute(Operation *op) {
  if (APInt constant; matchPattern(op, m_ConstantInt(&constant)))
    return constant.sextOrTrunc(64).getSExtValue();
  if (auto affine = dyn_cast<affine::AffineApplyOp>(op))
    return apply(affine.getAffineMap().getResult(0), affine);
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return select(choice);
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp, arith::ExtSIOp, arith::ExtUIOp>(op))
    return evaluate(op->getOperand(0));
  // A clamp that only keeps index arithmetic from overflowing.
  if (APInt limit; isa<arith::MinSIOp, arith::MinUIOp, arith::MaxSIOp>(op) &&
                   matchPattern(op->getOperand(1), m_ConstantInt(&limit)) &&
                   !limit.isSignedIntN(48))
    return evaluate(op->getOperand(0));
  if (isRough && isa<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp, arith::CeilDivSIOp,
                     arith::ShRSIOp, arith::ShRUIOp, arith::AndIOp>(op))
    return evaluate(op->getOperand(0));
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp, arith::MinSIOp, arith::MaxSIOp>(op))
    return std::nullopt;
  Maybe lhs = evaluate(op->getOperand(0)), rhs = evaluate(op->getOperand(1));
  if (!lhs || !rhs || isa<arith::MinSIOp, arith::MaxSIOp>(op))
    return extreme(lhs, rhs, isa<arith::MaxSIOp>(op));
  if (isa<arith::MulIOp>(op))
    return *lhs * *rhs;
  return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs - *rhs;
}

Maybe Evaluator::evaluate(Value value) {
  if (auto found = known.find(value); found != known.end())
    return found->second;
  Maybe result = value.getDefiningOp() ? compute(value.getDefiningOp()) : Maybe();
  constexpr size_t mostTerms = 64, highestDegree = 16;
  if (result && (result->termCount() > mostTerms || result->degree() > highestDegree))
    result.reset();
  return known[value] = result;
}

static std::optional<Span> spanOf(Value pointer, Evaluator &evaluator) {
  std::optional<Span> span;
  for (Operation *user : pointer.getUsers()) {
    auto range = dyn_cast<RangeOp>(user);
    if (!range)
      continue;
    Maybe begin = evaluator.evaluate(range.getBegin()), end = evaluator.evaluate(range.getEnd());
    if (span) {
      begin = extreme(begin, span->begin, /*wantsGreater=*/false);
      end = extreme(end, span->end, /*wantsGreater=*/true);
    }
    if (!begin || !end || range.getCertainty() == Certainty::unknown)
      return std::nullopt;
    span = Span{*begin, *end};
  }
  return span;
}

/// The strides in bytes, if all views agree on them and leave no gaps between elements. Otherwise
/// the array has one dimension.
static std::vector<Polynomial> stridesOf(Value pointer, int64_t elementBytes,
                                         Evaluator &evaluator) {
  std::vector<Polynomial> agreed;
  for (Operation *user : pointer.getUsers()) {
    auto view = dyn_cast<ArrayOp>(user);
    if (!view)
      continue;
    std::vector<Polynomial> strides;
    for (Value value : view.getStrides()) {
      Maybe stride = evaluator.evaluate(value);
      if (!stride || stride->sign() != 1 ||
          (!strides.empty() && strides.back().divide(*stride).second != Polynomial()))
        return {elementBytes};
      strides.push_back(*stride);
      // Further dimensions are those of a struct's field.
      if (*stride == elementBytes)
        break;
    }
    if (strides.empty() || strides.back() != elementBytes || (!agreed.empty() && agreed != strides))
      return {elementBytes};
    agreed = strides;
  }
  return agreed.empty() ? std::vector<Polynomial>{elementBytes} : agreed;
}

/// The number of rows of `stride` bytes up to the span's end, if it is safe to take that for the
/// array's length. It is not where the accesses leave out a margin or start at a given place.
static std::optional<Extent> countRows(const Span &span, const Polynomial &stride) {
  auto [rows, rest] = span.end.divide(stride);
  if (stride.degree() == 0 ? rest.degree() > 0 : !rest.sign())
    return std::nullopt;
  if (stride.degree() == 0)
    rows = rows + llvm::divideCeilSigned(rest.constantTerm(), stride.constantTerm());
  else if (rest.sign() > 0)
    rows = rows + 1;
  bool beginsInFirstRow = span.begin.sign() >= 0 && (stride - span.begin).sign() > 0;
  Polynomial skipped = span.begin.divide(stride).first;
  int64_t extra = rows.constantTerm();
  if ((rows - extra).termCount() != 1 || rows.sign() != 1 || extra < 0 ||
      !(beginsInFirstRow || (extra == 0 && skipped.degree() == 0 && skipped.sign() > 0)))
    return std::nullopt;
  return Extent{rows.formula(), /*isLeast=*/true};
}

static void deriveShape(PointerUse &use, Value pointer, Evaluator &evaluator) {
  int64_t elementBytes = std::max<int64_t>(use.variable->type.bytes, 1);
  std::vector<Polynomial> strides = stridesOf(pointer, elementBytes, evaluator);
  std::optional<Span> span = spanOf(pointer, evaluator);
  // A last row that ends early does not say how long the rows are.
  if (span && (strides.size() == 1 || span->end.divide(strides.front()).second == Polynomial()))
    use.flat = countRows(*span, elementBytes);
  if (strides.size() == 1)
    return;
  use.shape.push_back(span ? countRows(*span, strides.front()) : std::nullopt);
  for (auto [outer, inner] : llvm::zip(strides, llvm::drop_begin(strides)))
    use.shape.emplace_back(Extent{outer.divide(inner).first.formula()});
}

/// What the C declares comes before what its accesses suggest.
static void applyDeclaration(PointerUse &use) {
  std::vector<std::optional<Extent>> declared;
  declared.reserve(use.variable->extents.size());
  for (const std::optional<Formula> &extent : use.variable->extents)
    declared.push_back(extent ? std::optional(Extent{*extent}) : std::nullopt);
  if (use.variable->type.isOpaque() || (declared.size() == 1 && !declared[0]))
    return;
  if (declared.size() == 1 && !use.shape.empty()) {
    use.flat = declared[0];
    return;
  }
  if (!declared[0] && use.shape.size() == declared.size())
    declared[0] = use.shape[0];
  use.shape = declared;
  use.flat.reset();
  use.isDeclared = true;
}

std::vector<PointerUse> findPointerUses(const Callee &callee, const Prototype &prototype) {
  func::FuncOp function = callee.function;
  llvm::StringMap<Value> arguments;
  for (BlockArgument value : function.getArguments()) {
    unsigned position = value.getArgNumber();
    auto origin = function.getArgAttrOfType<ArgumentAttr>(position, attr::argument);
    if (!c::signatureOf(function))
      arguments[prototype.parameters[position].name] = value;
    else if (!origin.getIsResult())
      arguments[origin.getValue()] = value;
  }

  Evaluator evaluator(/*isRough=*/false), rough(/*isRough=*/true);
  std::vector<PointerUse> uses;
  forEachLeaf(prototype, [&](const std::string &label, const CVariable &variable) {
    if (variable.isPointer())
      uses.push_back({label, &variable});
    else if (Value value = arguments.lookup(label); value && value.getType().isIntOrIndex())
      for (Evaluator *each : {&evaluator, &rough})
        each->name(value, label);
  });
  for (PointerUse &use : uses) {
    Value pointer = arguments.lookup(use.label);
    // A size entry may read an array that the function does not.
    bool isUnused = (!pointer || pointer.use_empty()) && callee.sizedPointers.empty();
    use.isOptional = isUnused || arguments.contains("(" + use.label + " != 0)");
    if (pointer) {
      use.isWritten = llvm::any_of(pointer.getUsers(), [](Operation *user) {
        auto range = dyn_cast<RangeOp>(user);
        return range && range.getDirection() == Direction::write;
      });
      deriveShape(use, pointer, evaluator);
      if (std::optional<Span> span = spanOf(pointer, rough)) {
        use.reach = span->end.formula();
        use.isOneElement = span->begin == 0 && span->end == use.variable->type.bytes;
      }
    }
    applyDeclaration(use);
  }
  return uses;
}

} // namespace gpuopt::bindings
