#include "Shapes.h"

#include "Formulas.h"
#include "gpuopt/Analysis/Sizes.h"
#include "gpuopt/Dialect/Survey.h"

using namespace mlir;

namespace gpuopt::bindings {
namespace {

using Maybe = SizeEvaluator::Maybe;

/// The bytes [begin, end) past a pointer.
struct Span {
  SizePolynomial begin, end;
};

} // namespace

static Formula formulaOf(const SizePolynomial &polynomial) {
  std::optional<Formula> sum;
  for (const auto &[product, coefficient] : llvm::reverse(polynomial.terms)) {
    bool subtracts = sum && coefficient < 0 && coefficient != INT64_MIN;
    Formula term{.number = subtracts ? -coefficient : coefficient};
    for (const std::string &name : product.names)
      term = term.number == 1 ? Formula{.name = name}
                              : Formula{.op = '*', .operands = {term, Formula{.name = name}}};
    sum = sum ? Formula{.op = subtracts ? '-' : '+', .operands = {*sum, term}} : term;
  }
  return sum.value_or(Formula());
}

static std::optional<Span> spanOf(Value pointer, SizeEvaluator &evaluator) {
  std::optional<Span> span;
  for (Operation *user : pointer.getUsers()) {
    auto range = dyn_cast<RangeOp>(user);
    if (!range)
      continue;
    Maybe begin = evaluator.evaluate(range.getBegin()), end = evaluator.evaluate(range.getEnd());
    if (span) {
      begin = SizeEvaluator::extreme(begin, span->begin, /*wantsGreater=*/false);
      end = SizeEvaluator::extreme(end, span->end, /*wantsGreater=*/true);
    }
    if (!begin || !end || range.getCertainty() == Certainty::unknown)
      return std::nullopt;
    span = Span{*begin, *end};
  }
  return span;
}

/// The strides in bytes, if all views agree on them and leave no gaps between elements. Otherwise
/// the array has one dimension.
static std::vector<SizePolynomial> stridesOf(Value pointer, int64_t elementBytes,
                                             SizeEvaluator &evaluator) {
  std::vector<SizePolynomial> agreed;
  for (Operation *user : pointer.getUsers()) {
    auto view = dyn_cast<ArrayOp>(user);
    if (!view)
      continue;
    std::vector<SizePolynomial> strides;
    for (Value value : view.getStrides()) {
      Maybe stride = evaluator.evaluate(value);
      if (!stride || signOf(*stride) != 1 ||
          (!strides.empty() && longDivide(strides.back(), *stride).second != 0))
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
  return agreed.empty() ? std::vector<SizePolynomial>{elementBytes} : agreed;
}

/// The number of rows of `stride` bytes up to the span's end, if it is safe to take that for the
/// array's length. It is not where the accesses leave out a margin or start at a given place.
static std::optional<Extent> countRows(const Span &span, const SizePolynomial &stride) {
  auto [rows, rest] = longDivide(span.end, stride);
  if (degreeOf(stride) == 0 ? degreeOf(rest) > 0 : !signOf(rest))
    return std::nullopt;
  if (degreeOf(stride) == 0)
    rows = rows + llvm::divideCeilSigned(rest.constantTerm(), stride.constantTerm());
  else if (signOf(rest) > 0)
    rows = rows + 1;
  bool beginsInFirstRow = signOf(span.begin) >= 0 && signOf(stride - span.begin) > 0;
  SizePolynomial skipped = longDivide(span.begin, stride).first;
  int64_t extra = rows.constantTerm();
  if ((rows - extra).terms.size() != 1 || signOf(rows) != 1 || extra < 0 ||
      !(beginsInFirstRow || (extra == 0 && degreeOf(skipped) == 0 && signOf(skipped) > 0)))
    return std::nullopt;
  return Extent{formulaOf(rows), /*isLeast=*/true};
}

static void deriveShape(PointerUse &use, Value pointer, SizeEvaluator &evaluator) {
  int64_t elementBytes = std::max<int64_t>(use.variable->type.bytes, 1);
  std::vector<SizePolynomial> strides = stridesOf(pointer, elementBytes, evaluator);
  std::optional<Span> span = spanOf(pointer, evaluator);
  // A last row that ends early does not say how long the rows are.
  if (span && (strides.size() == 1 || longDivide(span->end, strides.front()).second == 0))
    use.flat = countRows(*span, elementBytes);
  if (strides.size() == 1)
    return;
  use.shape.push_back(span ? countRows(*span, strides.front()) : std::nullopt);
  for (auto [outer, inner] : llvm::zip(strides, llvm::drop_begin(strides)))
    use.shape.emplace_back(Extent{formulaOf(longDivide(outer, inner).first)});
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

/// The arguments that the stub evaluates from `pointer` on entry.
static SmallVector<Value> evaluatedFrom(BlockArgument pointer) {
  return llvm::filter_to_vector(ValueRange(pointer.getOwner()->getArguments()), [&](Value other) {
    OnEntryAttr evaluation = evaluationOf(other);
    return evaluation && llvm::is_contained(evaluation.getOperands(), pointer.getArgNumber());
  });
}

static void noteEntryValues(PointerUse &use, BlockArgument pointer) {
  SmallVector<Value> values = evaluatedFrom(pointer);
  if (values.empty())
    return;
  bool areInFirstElement = llvm::all_of(values, [&](Value value) {
    AffineMap offset = evaluationOf(value).getFormula().getValue();
    return offset.isSingleConstant() && offset.getSingleConstantResult() >= 0 &&
           offset.getSingleConstantResult() < use.variable->type.bytes;
  });
  use.isOneElement = areInFirstElement && (use.isOneElement || pointer.use_empty());
  use.isNumber = use.isOneElement && pointer.use_empty() && use.variable->type.number;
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

  SizeEvaluator evaluator(/*isRough=*/false), rough(/*isRough=*/true);
  std::vector<PointerUse> uses;
  forEachLeaf(prototype, [&](const std::string &label, const CVariable &variable) {
    if (variable.isPointer())
      uses.push_back({label, &variable});
    else if (Value value = arguments.lookup(label); value && value.getType().isIntOrIndex())
      for (SizeEvaluator *each : {&evaluator, &rough})
        each->name(value, label);
  });
  for (PointerUse &use : uses) {
    Value pointer = arguments.lookup(use.label);
    // A size entry may read an array that the function does not.
    bool isUnused = (!pointer || (pointer.use_empty() &&
                                  evaluatedFrom(cast<BlockArgument>(pointer)).empty())) &&
                    callee.sizedPointers.empty();
    use.isOptional =
        !function.isExternal() && (isUnused || arguments.contains("(" + use.label + " != 0)"));
    if (function.isExternal()) {
      Type type = c::resolve(callee.signature, use.label).type;
      use.isWritten = !type || !isa<c::ConstType>(c::innermost(type));
    } else if (pointer) {
      use.isWritten = llvm::any_of(pointer.getUsers(), [](Operation *user) {
        auto range = dyn_cast<RangeOp>(user);
        return range && range.getDirection() == Direction::write;
      });
      deriveShape(use, pointer, evaluator);
      if (std::optional<Span> span = spanOf(pointer, rough)) {
        use.reach = formulaOf(span->end);
        use.isOneElement = span->begin == 0 && span->end == use.variable->type.bytes;
      }
      noteEntryValues(use, cast<BlockArgument>(pointer));
    }
    applyDeclaration(use);
  }
  return uses;
}

} // namespace gpuopt::bindings
