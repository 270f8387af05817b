// Copies a loop for some run-time sizes. A new parameter, the selector, is 1 where the copy runs
// and 0 where the original does. So the original's domains stay convex, which they would not with
// the negated condition, and the condition need not be affine.

#include "gpuopt/Schedule/Version.h"

#include "Condition.h"
#include "Order.h"
#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace gpuopt::scheduling {
namespace {

/// A comparison of two polynomials in the parameters.
struct Comparison {
  arith::CmpFPredicate predicate;
  AffineMap sides;
  /// For each symbol of `sides`, a set that has only its parameter.
  SmallVector<isl::set> symbols;
};

using Alternatives = SmallVector<Comparison, 2>;

struct Condition {
  /// The affine comparisons, which the copy may rely on.
  isl::set facts = isl::space::unit(poly::context()).universe_set();
  /// One comparison of each list must hold.
  SmallVector<Alternatives, 1> others;
};

} // namespace

static std::optional<Comparison> parsePolynomials(NestOp nest, StringRef text, Location loc) {
  size_t start = text.find_first_of("<>=");
  StringRef relation = text.substr(start).take_while([](char c) { return strchr("<>=", c); });
  auto predicate = llvm::StringSwitch<std::optional<arith::CmpFPredicate>>(relation)
                       .Case("<", arith::CmpFPredicate::OLT)
                       .Case("<=", arith::CmpFPredicate::OLE)
                       .Case(">", arith::CmpFPredicate::OGT)
                       .Case(">=", arith::CmpFPredicate::OGE)
                       .Case("==", arith::CmpFPredicate::OEQ)
                       .Default(std::nullopt);
  if (!predicate || text.contains(','))
    return std::nullopt;
  Comparison comparison{*predicate, {}, {}};
  SmallVector<std::string> symbols;
  bool areKnown = true;
  auto toSymbol = [&](StringRef name) {
    FailureOr<isl::set> alone = parseCondition(nest, {}, (name + " >= 0").str(), loc);
    areKnown &= succeeded(alone);
    if (succeeded(alone))
      comparison.symbols.push_back(*alone);
    return symbols.emplace_back("s" + std::to_string(symbols.size()));
  };
  std::string sides = replaceNames(
      (text.take_front(start) + "," + text.drop_front(start + relation.size())).str(), toSymbol);
  auto map = dyn_cast_if_present<AffineMapAttr>(parseAttribute(
      llvm::formatv("affine_map<()[{0}] -> ({1})>", llvm::join(symbols, ", "), sides).str(),
      nest.getContext()));
  if (!areKnown || !map)
    return std::nullopt;
  comparison.sides = map.getValue();
  return comparison;
}

/// Reads one comparison, and says why if it cannot.
static LogicalResult parseComparison(NestOp nest, StringRef text, Alternatives &found,
                                     Location loc) {
  {
    ScopedDiagnosticHandler silence(nest.getContext(), [](Diagnostic &) {});
    if (std::optional<Comparison> comparison = parsePolynomials(nest, text, loc)) {
      found.push_back(*comparison);
      return success();
    }
  }
  if (succeeded(parseCondition(nest, {}, text, loc)))
    emitError(loc) << "cannot read '" << text << "' as one comparison; write a condition such as "
                   << "'(m <= 16 or n <= 16) and m * n >= 4096'";
  return failure();
}

static FailureOr<Condition> parse(NestOp nest, StringRef text, Location loc) {
  Condition condition;
  for (StringRef part : llvm::split(text, " and ")) {
    part = part.trim();
    bool hasAlternatives = part.contains(" or ");
    if (hasAlternatives && part.starts_with("(") && part.ends_with(")"))
      part = part.drop_front().drop_back();
    else if (hasAlternatives && text.contains(" and "))
      return emitError(loc) << "put '" << part << "' in parentheses";
    Alternatives alternatives;
    for (StringRef one : llvm::split(part, " or "))
      if (failed(parseComparison(nest, one, alternatives, loc)))
        return failure();
    if (!hasAlternatives) {
      ScopedDiagnosticHandler silence(nest.getContext(), [](Diagnostic &) {});
      if (FailureOr<isl::set> fact = parseCondition(nest, {}, part, loc); succeeded(fact)) {
        condition.facts = condition.facts.intersect(fact->params());
        continue;
      }
    }
    condition.others.push_back(alternatives);
  }
  return condition;
}

/// In `double`, where a product of sizes cannot wrap.
static Value emitPolynomial(ImplicitLocOpBuilder &builder, AffineExpr expr,
                            ArrayRef<Value> symbols) {
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return arith::ConstantOp::create(
        builder, builder.getF64FloatAttr(static_cast<double>(constant.getValue())));
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Value left = emitPolynomial(builder, binary.getLHS(), symbols);
  Value right = emitPolynomial(builder, binary.getRHS(), symbols);
  if (expr.getKind() == AffineExprKind::Add)
    return arith::AddFOp::create(builder, left, right);
  assert(expr.getKind() == AffineExprKind::Mul && "words such as `mod` have become symbols");
  return arith::MulFOp::create(builder, left, right);
}

static Value emitComparison(ImplicitLocOpBuilder &builder, NestOp nest,
                            const Comparison &comparison) {
  SmallVector<Value> symbols;
  for (const isl::set &alone : comparison.symbols) {
    addParametersOf(nest, alone);
    Value size = parameterValue(nest, poly::parameterNames(alone.space()).front());
    symbols.push_back(
        arith::SIToFPOp::create(builder, builder.getF64Type(),
                                arith::IndexCastOp::create(builder, builder.getI64Type(), size)));
  }
  Value left = emitPolynomial(builder, comparison.sides.getResult(0), symbols);
  Value right = emitPolynomial(builder, comparison.sides.getResult(1), symbols);
  return arith::CmpFOp::create(builder, comparison.predicate, left, right);
}

/// Returns the name of a parameter that is 1 where the sizes lie in `sizes` and pass `others`.
static std::string addSelector(NestOp nest, const isl::set &sizes, ArrayRef<Alternatives> others,
                               StringRef text, Location loc) {
  ImplicitLocOpBuilder builder(loc, nest);
  poly::ExprEmitter emitter = parameterEmitter(builder, loc, nest);
  Value holds = emitter.emit(sizes);
  for (ArrayRef<Comparison> alternatives : others) {
    Value any = emitComparison(builder, nest, alternatives.front());
    for (const Comparison &comparison : alternatives.drop_front())
      any = arith::OrIOp::create(builder, any, emitComparison(builder, nest, comparison));
    holds = arith::AndIOp::create(builder, holds, any);
  }
  Value one = arith::ConstantIndexOp::create(builder, 1);
  auto selector =
      arith::SelectOp::create(builder, holds, one, arith::ConstantIndexOp::create(builder, 0));
  selector->setAttr(attr::selects, builder.getStringAttr(text));
  return addParameter(nest, "version", selector);
}

static void restrictToSizes(LoopOp loop, const isl::set &sizes) {
  for (StatementOp statement : statementsIn(loop))
    statement.setDomain(
        poly::print(poly::parse<isl::set>(statement.getDomain()).intersect_params(sizes)));
}

LogicalResult addVersion(LoopOp loop, StringRef text, int64_t firstNumber, Location loc) {
  auto nest = loop->getParentOfType<NestOp>();
  FailureOr<Condition> condition = parse(nest, text, loc);
  if (failed(condition) || failed(checkNewNumber(nest, firstNumber, loc)))
    return failure();
  for (LoopOp around : loopsAround(loop))
    if (around.getMapping())
      return emitError(loc) << "the host chooses a version, so loop '" << loop.getName()
                            << "' cannot have one inside the mapped loop '" << around.getName()
                            << "'; give that loop the version";
  // Earlier versions have left their selectors in the domains, so at most one selector is 1.
  isl::set sizes = isl::set::empty(condition->facts.space());
  for (StatementOp statement : statementsIn(loop))
    sizes = sizes.unite(withoutBounds(nest, domainOf(statement)).params());
  sizes = poly::withoutDivisions(sizes).intersect(condition->facts).coalesce();
  if (sizes.is_empty())
    return emitError(loc) << "loop '" << loop.getName() << "' never runs with '" << text << "'";

  addParametersOf(nest, condition->facts);
  std::string name = addSelector(nest, sizes, condition->others, text, loc);
  isl::aff selector = poly::parameter(isl::space::unit(poly::context()), name);
  isl::set isSelected = selector.gt_set(poly::constant(selector.space().domain(), 0));

  // A variable that two kernels shared would have to live in device memory.
  IRMapping own;
  auto isInside = [&](Operation *user) { return loop->isAncestor(user); };
  for (TemporaryOp temporary : llvm::to_vector(nest->getBlock()->getOps<TemporaryOp>()))
    if (!temporary->use_empty() && llvm::all_of(temporary->getUsers(), isInside))
      OpBuilder(temporary).clone(*temporary, own);
  auto copy = cast<LoopOp>(OpBuilder(loop).clone(*loop, own));
  for (StatementOp statement : statementsIn(copy)) {
    SmallVector<int64_t> numbers(statement.getNumbers().size());
    for (int64_t &number : numbers)
      number = firstNumber++;
    statement.setNumbers(numbers);
  }
  restrictToSizes(copy, isSelected.intersect(condition->facts));
  restrictToSizes(loop, isSelected.complement());
  return success();
}

} // namespace gpuopt::scheduling
