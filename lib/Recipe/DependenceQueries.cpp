#include "DependenceQueries.h"

#include "Values.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Analysis/NestSummary.h"
#include "gpuopt/Dialect/ProgramOps.h"

using namespace mlir;

namespace gpuopt::recipe {

/// Stands for a distance without a constant limit.
constexpr int64_t unlimited = int64_t{1} << 40;

/// The order of real or complex factors decides whether a product overflows, or meets its zero.
static bool isRealProduct(const Dependence &dependence) {
  const Access &source = dependence.source;
  return dependence.isBetweenUpdates() && source.update.getKind() == Operator::mul &&
         !elementTypeOf(source.array).isIntOrIndex();
}

/// Adds a record for each loop that carries a part of `dependence`, and one for the rest.
static void addDistances(const Dependence &dependence, const Positions &positions,
                         SmallVectorImpl<Attribute> &records) {
  const Access &source = dependence.source, &sink = dependence.sink;
  Record record(source.op->getContext());
  record.number("source", positions.lookup(source.owner()))
      .number("sink", positions.lookup(sink.owner()))
      .flag("update", dependence.isBetweenUpdates())
      .flag("product", isRealProduct(dependence))
      .flag("permitted", unwaivedPairs(dependence, /*byReduce=*/true).is_empty())
      .flag("indirect", source.isIndirect() || sink.isIndirect())
      .flag("temporary", !!source.array.getDefiningOp<TemporaryOp>())
      .flag("anti", !source.writes)
      .text("array", arrayName(source.array));
  for (const Distances &part : distancesOf(dependence))
    records.push_back(
        record.number("level", part.level + 1)
            .numbers("least", part.least, [](auto least) { return least.value_or(-unlimited); })
            .numbers("most", part.most, [](auto most) { return most.value_or(unlimited); })
            .done());
}

Attribute describeDistances(NestOp nest, std::optional<int64_t> around) {
  Operation *scope = scopeOf(nest, around);
  Positions positions;
  for (auto [position, statement] : llvm::enumerate(statementsIn(scope)))
    positions[statement] = static_cast<int64_t>(position) + 1;
  SmallVector<Attribute> records;
  for (LoopOp outermost : nest.getOps<LoopOp>())
    if (scope->isAncestor(outermost))
      for (const Dependence &dependence : findOpenDependences(outermost))
        addDistances(dependence, positions, records);
  return ArrayAttr::get(nest.getContext(), records);
}

Attribute describeObstacle(LoopOp loop) {
  Record record(loop.getContext());
  if (std::optional<Dependence> worst = findObstacle(loop))
    record.text("array", arrayName(worst->source.array))
        .flag("update", worst->isBetweenUpdates())
        .flag("product", isRealProduct(*worst))
        .text("example", describeExample(*worst));
  return record.done();
}

Attribute describeDependences(NestOp nest) {
  std::string text;
  llvm::raw_string_ostream out(text);
  for (const Dependence &dependence : findDependences(nest))
    out << arrayName(dependence.source.array) << ": " << describeExample(dependence) << "\n  "
        << poly::print(dependence.pairs) << "\n";
  return StringAttr::get(nest.getContext(), text);
}

Attribute countViolations(NestOp nest) {
  size_t count = nest.getIllegalSince() ? numberOfViolations(nest) : 0;
  return Builder(nest.getContext()).getI64IntegerAttr(static_cast<int64_t>(count));
}

} // namespace gpuopt::recipe
