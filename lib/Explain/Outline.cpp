#include "Outline.h"

#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/LoopRange.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <set>

using namespace mlir;

namespace gpuopt::explain {

NestOp nestIn(ModuleOp module) {
  NestOp found;
  module.walk([&](NestOp nest) { found = nest; });
  return found;
}

StringRef Reference::stride(const std::string &loop) const {
  auto found = strides.find(loop);
  return found == strides.end() ? StringRef() : found->second;
}

const Loop *fastestThreadLoop(const Statement &statement) {
  const std::vector<std::string> &names = statement.mapping[threadX];
  auto found = llvm::find_if(statement.loops, [&](const Loop &loop) {
    return !names.empty() && loop.name == names.back();
  });
  return found == statement.loops.end() ? nullptr : &*found;
}

namespace {

/// A sum of products of the function's scalars.
class Formula {
public:
  explicit Formula(int64_t constant = 0) { terms[{}] = constant; }

  /// Nothing if the value is anything else.
  static std::optional<Formula> of(Value value) {
    if (std::optional<int64_t> constant = getConstantIntValue(value))
      return Formula(*constant);
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      auto function = cast<func::FuncOp>(argument.getOwner()->getParentOp());
      auto origin =
          function.getArgAttrOfType<ArgumentAttr>(argument.getArgNumber(), attr::argument);
      Formula formula;
      formula.terms[{origin.getValue().str()}] = 1;
      return formula;
    }
    Operation *op = value.getDefiningOp();
    SmallVector<Formula> operands;
    for (Value operand : op->getOperands()) {
      std::optional<Formula> formula = of(operand);
      if (!formula)
        return std::nullopt;
      operands.push_back(*formula);
    }
    if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
      return of(apply.getMap().getResult(0), operands, apply.getMap().getNumDims());
    if (isa<arith::MulIOp>(op))
      return operands[0] * operands[1];
    if (isa<arith::AddIOp, arith::SubIOp>(op))
      return operands[0] + operands[1] * Formula(isa<arith::AddIOp>(op) ? 1 : -1);
    return isa<CastOpInterface>(op) ? std::optional(operands[0]) : std::nullopt;
  }

  Formula operator+(Formula other) const {
    for (const auto &[factors, coefficient] : terms)
      other.terms[factors] += coefficient;
    return other;
  }

  Formula operator*(const Formula &other) const {
    Formula product;
    for (const auto &[factors, coefficient] : terms)
      for (const auto &[both, otherCoefficient] : other.terms) {
        Factors all = factors;
        all.insert(both.begin(), both.end());
        product.terms[all] += coefficient * otherCoefficient;
      }
    return product;
  }

  /// As C, if `unit` divides it.
  std::optional<std::string> spell(int64_t unit) const {
    std::string text;
    for (const auto &[factors, coefficient] : llvm::reverse(terms)) {
      if (coefficient % unit != 0)
        return std::nullopt;
      if (coefficient == 0)
        continue;
      SmallVector<std::string> parts(factors.begin(), factors.end());
      if (std::abs(coefficient) != unit || parts.empty())
        parts.insert(parts.begin(), std::to_string(std::abs(coefficient) / unit));
      text += text.empty() ? (coefficient < 0 ? "-" : "") : (coefficient < 0 ? " - " : " + ");
      text += llvm::join(parts, " * ");
    }
    return text.empty() ? "0" : text;
  }

private:
  using Factors = std::multiset<std::string>;

  static std::optional<Formula> of(AffineExpr expr, ArrayRef<Formula> operands, unsigned dims) {
    if (auto constant = dyn_cast<AffineConstantExpr>(expr))
      return Formula(constant.getValue());
    if (auto dim = dyn_cast<AffineDimExpr>(expr))
      return operands[dim.getPosition()];
    if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
      return operands[dims + symbol.getPosition()];
    auto binary = cast<AffineBinaryOpExpr>(expr);
    auto left = of(binary.getLHS(), operands, dims), right = of(binary.getRHS(), operands, dims);
    if (!left || !right || expr.getKind() > AffineExprKind::Mul)
      return std::nullopt;
    return expr.getKind() == AffineExprKind::Add ? *left + *right : *left * *right;
  }

  std::map<Factors, int64_t> terms;
};

} // namespace

/// In a planned nest, the subscripts are functions of the loops' indices, which count in ones.
static std::optional<std::string> strideOf(const Access &access, unsigned level) {
  auto view = access.array.getDefiningOp<ArrayOp>();
  auto pointer = view ? dyn_cast<BlockArgument>(view.getBase()) : nullptr;
  if (!pointer || access.isIndirect())
    return std::nullopt;
  isl::pw_multi_aff subscripts = access.subscripts();
  isl::space space = subscripts.space().domain();
  SmallVector<isl::pw_aff> next;
  for (unsigned dim : llvm::seq(poly::rank(space)))
    next.emplace_back(poly::dimension(space, dim).add_constant(dim == level ? 1 : 0));
  isl::pw_multi_aff steps = subscripts.pullback(poly::tuple(space, next)).sub(subscripts);

  Formula bytes;
  for (auto [step, stride] : llvm::zip(poly::results(steps), view.getStrides())) {
    std::optional<int64_t> constant = poly::constantValue(step);
    std::optional<Formula> factor = constant == 0 ? Formula() : Formula::of(stride);
    if (!constant || !factor)
      return std::nullopt;
    bytes = bytes + *factor * Formula(*constant);
  }
  auto origin = view->getParentOfType<func::FuncOp>().getArgAttrOfType<ArgumentAttr>(
      pointer.getArgNumber(), attr::argument);
  return bytes.spell(std::max<int64_t>(1, origin.getElementBytes()));
}

static Reference describe(const Access &access) {
  return {Place::of(access.op->getLoc()),
          rootName(arrayName(access.array)).str(),
          arrayName(access.array).str(),
          access.writes,
          {}};
}

static void addLoop(Mapping &mapping, LoopOp loop) {
  MappingAttr place = loop.getMappingAttr();
  std::vector<std::string> &names = mapping[static_cast<size_t>(place.getDim())];
  names.resize(std::max<size_t>(names.size(), place.getPosition() + 1));
  names[place.getPosition()] = loop.getName().str();
}

static void closeGaps(Mapping &mapping) {
  for (std::vector<std::string> &names : mapping)
    std::erase(names, "");
}

static Statement describe(StatementOp op) {
  Statement statement;
  if (!op.getNumbers().empty())
    statement.number = op.getNumbers().front();
  for (LoopOp loop : loopsAround(op)) {
    if (scheduling::isHidden(loop))
      continue;
    Loop &described = statement.loops.emplace_back();
    described.name = loop.getName().str();
    described.trips = scheduling::tripsOf(loop).most;
    if (ArrayAttr stages = loop.getStagesAttr())
      llvm::append_range(described.stages, stages.getAsRange<StageAttr>());
    if (MappingAttr mapping = loop.getMappingAttr()) {
      described.dim = mapping.getDim();
      statement.mappedTo = mapping.getKernel().str();
      addLoop(statement.mapping, loop);
    }
  }
  closeGaps(statement.mapping);
  for (const Access &access : accessesIn(op))
    statement.references.push_back(describe(access));
  return statement;
}

static void addStrides(Statement &statement, StatementOp planned) {
  for (const Access &access : accessesIn(planned)) {
    Reference wanted = describe(access);
    auto found = llvm::find_if(statement.references, [&](const Reference &reference) {
      return reference.place == wanted.place && reference.array == wanted.array &&
             reference.writes == wanted.writes;
    });
    if (found == statement.references.end())
      continue;
    for (auto [level, loop] : llvm::enumerate(loopsAround(planned)))
      if (std::optional<std::string> stride = strideOf(access, level))
        found->strides.try_emplace(loop.getName().str(), *stride);
  }
}

Outline::Outline(ModuleOp scheduled, ModuleOp planned) {
  planned.walk([&](KernelOp kernel) {
    Mapping &mapping = mappings[kernel.getName()];
    kernel.walk([&](LoopOp loop) {
      if (loop.getMapping() && !scheduling::isHidden(loop))
        addLoop(mapping, loop);
    });
    closeGaps(mapping);
  });

  SmallVector<StatementOp> plannedStatements = statementsIn(nestIn(planned));
  ScopedDiagnosticHandler silence(scheduled.getContext(), [](Diagnostic &) {});
  for (StatementOp op : statementsIn(nestIn(scheduled))) {
    std::ignore = poly::guarded(op.getLoc(), [&] {
      Statement &statement = statements.emplace_back(describe(op));
      for (StatementOp other : plannedStatements) {
        auto kernel = other->getParentOfType<KernelOp>();
        if (!kernel || other.getNumbers() != op.getNumbers() || other.getLoc() != op.getLoc())
          continue;
        statement.kernels.insert(kernel.getName());
        addStrides(statement, other);
      }
      return success();
    });
  }
}

std::pair<const Statement *, const Reference *> Outline::find(const KernelReport &kernel,
                                                              const AccessReport &access) const {
  // A copy that fills a buffer is there for the C's reads, and one that drains it for its writes.
  bool writes =
      (access.action != Action::read) != (access.addedBy && access.space == Space::shared);
  std::pair<const Statement *, const Reference *> best;
  auto fit = [&](const Reference *reference) {
    return std::pair(reference->fullName == access.array, reference->writes == writes);
  };
  for (const Statement &statement : statements)
    for (const Reference &reference : statement.references)
      if (statement.kernels.contains(kernel.name) && reference.array == rootName(access.array) &&
          (access.addedBy || reference.place == access.place) &&
          (!best.second || fit(&reference) > fit(best.second)))
        best = {&statement, &reference};
  return best;
}

} // namespace gpuopt::explain
