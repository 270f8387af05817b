#include "Survey.h"

#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/LoopRange.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace gpuopt::recipe {
namespace {

/// Stands for a distance without a constant limit.
constexpr int64_t unlimited = int64_t{1} << 40;
/// The length that is assumed for a dimension whose size is known only at run time.
constexpr double typicalLength = 1024;
/// What a call of the math library costs, in ops.
constexpr int64_t mathCost = 20;

class Record {
public:
  explicit Record(MLIRContext *context) : builder(context) {}

  void flag(StringRef name, bool value) { fields.set(name, builder.getBoolAttr(value)); }
  void text(StringRef name, StringRef value) { fields.set(name, builder.getStringAttr(value)); }
  void number(StringRef name, int64_t value) { fields.set(name, builder.getI64IntegerAttr(value)); }
  void numbers(StringRef name, ArrayRef<int64_t> values) {
    fields.set(name, builder.getI64ArrayAttr(values));
  }
  void list(StringRef name, ArrayRef<Attribute> values) {
    fields.set(name, builder.getArrayAttr(values));
  }
  Attribute done() { return fields.getDictionary(builder.getContext()); }

private:
  Builder builder;
  NamedAttrList fields;
};

using Positions = DenseMap<Operation *, int64_t>;

bool involves(const isl::pw_aff &function, unsigned dim) {
  return isl_pw_aff_involves_dims(function.get(), isl_dim_in, dim, 1) == isl_bool_true;
}

Attribute describeLoop(LoopOp loop) {
  using scheduling::End;
  Record record(loop.getContext());
  record.text("name", loop.getName());
  record.flag("mapped", loop.getMapping().has_value());
  record.flag("marked", scheduling::isHidden(loop) || loop.getUnroll() || loop.getVectorize() ||
                            loop.getPipeline());
  if (auto place = loop.getLoc()->findInstanceOf<FileLineColLoc>()) {
    record.text("file", place.getFilename());
    record.number("line", place.getLine());
  }
  scheduling::Trips trips = scheduling::tripsOf(loop);
  record.number("step", trips.step);
  if (trips.most)
    record.number("trips", *trips.most);

  bool isLoaded = false;
  llvm::SetVector<int64_t> follows;
  std::string bounds;
  for (End end : {End::Lower, End::Upper}) {
    std::optional<isl::pw_aff> bound = scheduling::boundOf(loop, end);
    isLoaded |= !bound;
    if (bound)
      bounds += poly::print(isl::manage(isl_pw_aff_drop_unused_params(bound->copy())));
    for (unsigned level : llvm::seq(depthOf(loop)))
      if (bound && involves(*bound, level))
        follows.insert(level + 1);
  }
  record.text("bounds", bounds);
  record.flag("loaded", isLoaded);
  record.numbers("follows", follows.getArrayRef());
  return record.done();
}

/// How far `subscript` moves when index `level` grows by 1. Under a division that counts as 1.
int64_t slopeOf(const isl::pw_aff &subscript, unsigned level) {
  int64_t slope = 0;
  isl::pw_multi_aff(subscript).foreach_piece([&](const isl::set &, const isl::multi_aff &piece) {
    isl::aff function = piece.at(0);
    if (isl_aff_involves_dims(function.get(), isl_dim_in, level, 1) != isl_bool_true)
      return;
    isl::val factor = isl::manage(
        isl_aff_get_coefficient_val(function.get(), isl_dim_in, static_cast<int>(level)));
    slope = std::max({slope, int64_t{1}, poly::toInteger(factor.abs()).value_or(1)});
  });
  return slope;
}

/// For each loop, the elements that one step of its index moves the access by.
SmallVector<int64_t> movesOf(const Access &access, const isl::pw_multi_aff &iterators,
                             int64_t bytes) {
  auto type = cast<MemRefType>(access.array.getType());
  auto array = access.array.getDefiningOp<ArrayOp>();
  isl::pw_multi_aff subscripts = access.subscripts().pullback(iterators);
  SmallVector<double> moves(depthOf(access.owner()), 0);
  double stride = 1;
  for (int dim : llvm::reverse(llvm::seq(static_cast<int>(type.getRank())))) {
    if (auto known = array ? getConstantIntValue(array.getStrides()[dim]) : std::nullopt)
      stride = std::abs(static_cast<double>(*known) / static_cast<double>(bytes));
    if (!llvm::is_contained(access.indirectDims, dim))
      for (auto [level, move] : llvm::enumerate(moves))
        move += stride * static_cast<double>(slopeOf(subscripts.at(dim), level));
    stride *= typicalLength;
  }
  return llvm::map_to_vector(
      moves, [](double move) { return static_cast<int64_t>(std::min(std::ceil(move), 0x1p62)); });
}

Attribute describeAccess(const Access &access, const isl::pw_multi_aff &iterators) {
  Type element = cast<MemRefType>(access.array.getType()).getElementType();
  int64_t bytes = byteSize(element);
  Record record(access.op->getContext());
  record.text("array", arrayName(access.array));
  record.text("subscripts", poly::print(access.subscripts()));
  record.number("bytes", bytes);
  record.flag("writes", access.writes);
  record.flag("indirect", access.isIndirect());
  record.flag("indirect_row", llvm::is_contained(access.indirectDims, 0));
  record.flag("conditional", access.conditional);
  record.flag("temporary", access.array.getDefiningOp<TemporaryOp>() != nullptr);
  record.numbers("moves", movesOf(access, iterators, bytes));
  return record.done();
}

Attribute describeStatement(StatementOp statement, const Positions &positions) {
  Record record(statement.getContext());
  if (!statement.getNumbers().empty())
    record.number("number", statement.getNumbers().front());
  record.numbers("loops", llvm::map_to_vector(loopsAround(statement),
                                              [&](LoopOp loop) { return positions.lookup(loop); }));
  SmallVector<Attribute> accesses;
  if (depthOf(statement) > 0 && !domainOf(statement).is_empty()) {
    isl::pw_multi_aff iterators = indicesOf(statement).reverse().as_pw_multi_aff();
    for (const Access &access : accessesIn(statement))
      accesses.push_back(describeAccess(access, iterators));
  }
  record.list("accesses", accesses);
  int64_t cost = 0;
  statement.walk(
      [&](Operation *op) { cost += op->getName().getDialectNamespace() == "math" ? mathCost : 1; });
  record.number("cost", cost);
  return record.done();
}

/// The dependences inside `loop` that no `assume_parallel` has waived.
std::vector<Dependence> findOpenDependences(LoopOp loop) {
  std::vector<Dependence> dependences = findDependencesAmong(statementsIn(loop));
  for (Dependence &dependence : dependences)
    dependence.pairs = unwaivedPairs(dependence, /*byReduce=*/false);
  return dependences;
}

void addDistances(Record &record, const isl::map &pairs, unsigned shared) {
  isl_map *common =
      isl_map_project_out(pairs.copy(), isl_dim_in, shared, pairs.domain_tuple_dim() - shared);
  common = isl_map_project_out(common, isl_dim_out, shared, pairs.range_tuple_dim() - shared);
  isl::set distances = isl::manage(common).deltas().project_out_all_params();
  SmallVector<int64_t> least;
  SmallVector<int64_t> most;
  for (int level : llvm::seq(static_cast<int>(shared))) {
    least.push_back(poly::toInteger(distances.dim_min_val(level)).value_or(-unlimited));
    most.push_back(poly::toInteger(distances.dim_max_val(level)).value_or(unlimited));
  }
  record.numbers("least", least);
  record.numbers("most", most);
}

/// The order of real or complex factors decides whether a product overflows, or meets its zero.
bool isRealProduct(const Dependence &dependence) {
  const Access &source = dependence.source;
  return dependence.isBetweenUpdates() && source.update.getKind() == Operator::mul &&
         !cast<MemRefType>(source.array.getType()).getElementType().isIntOrIndex();
}

/// Adds a record for each loop that carries a part of `dependence`, and one for the rest.
void describeDependence(const Dependence &dependence, const Positions &positions,
                        SmallVectorImpl<Attribute> &records) {
  const Access &source = dependence.source;
  const Access &sink = dependence.sink;
  unsigned shared = sharedDepth(source.owner(), sink.owner());
  Record record(source.op->getContext());
  record.number("source", positions.lookup(source.owner()));
  record.number("sink", positions.lookup(sink.owner()));
  record.flag("update", dependence.isBetweenUpdates() && source.isIndirect() == sink.isIndirect());
  record.flag("product", isRealProduct(dependence));
  record.flag("permitted", unwaivedPairs(dependence, /*byReduce=*/true).is_empty());
  record.flag("indirect", source.isIndirect() || sink.isIndirect());
  record.flag("temporary", source.array.getDefiningOp<TemporaryOp>() != nullptr);

  isl::map pairs = pairsOfIndices(dependence);
  for (unsigned level = 0; level <= shared && !pairs.is_empty(); ++level) {
    isl::map carried = level < shared ? pairs.subtract(equalAt(pairs, level)) : pairs;
    if (!carried.is_empty()) {
      record.number("level", level + 1);
      addDistances(record, carried, shared);
      records.push_back(record.done());
    }
    if (level < shared)
      pairs = equalAt(pairs, level);
  }
}

} // namespace

Attribute survey(NestOp nest) {
  Positions positions;
  SmallVector<Attribute> loops;
  nest.walk<WalkOrder::PreOrder>([&](LoopOp loop) {
    loops.push_back(describeLoop(loop));
    positions[loop] = static_cast<int64_t>(loops.size());
  });
  SmallVector<Attribute> statements;
  for (StatementOp statement : statementsIn(nest)) {
    statements.push_back(describeStatement(statement, positions));
    positions[statement] = static_cast<int64_t>(statements.size());
  }
  SmallVector<Attribute> dependences;
  for (LoopOp outermost : nest.getOps<LoopOp>())
    for (const Dependence &dependence : findOpenDependences(outermost))
      describeDependence(dependence, positions, dependences);

  Record record(nest.getContext());
  record.list("loops", loops);
  record.list("statements", statements);
  record.list("dependences", dependences);
  return record.done();
}

Attribute describeObstacle(LoopOp loop) {
  unsigned depth = depthOf(loop);
  std::optional<Dependence> worst;
  auto weight = [](const Dependence &one) {
    return std::pair(!one.isBetweenUpdates(), one.source.writes && !one.sink.writes);
  };
  for (Dependence &dependence : findOpenDependences(loop)) {
    if (worst && weight(dependence) <= weight(*worst))
      continue;
    dependence.pairs = dependence.pairs.intersect(
        risingAt(equalUpTo(pairsOfIndices(dependence), depth), depth)
            .apply_domain(scheduleOf(dependence.source.statement()).as_map().reverse())
            .apply_range(scheduleOf(dependence.sink.statement()).as_map().reverse()));
    if (!dependence.pairs.is_empty())
      worst = dependence;
  }
  Record record(loop.getContext());
  if (worst) {
    record.text("array", arrayName(worst->source.array));
    record.flag("update", worst->isBetweenUpdates());
    record.flag("product", isRealProduct(*worst));
    record.text("example", describeExample(*worst));
  }
  return record.done();
}

} // namespace gpuopt::recipe
