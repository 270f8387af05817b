#include "Queries.h"

#include "Values.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Analysis/NestSummary.h"
#include "gpuopt/Analysis/Recurrences.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Schedule/Printer.h"
#include "gpuopt/Skeleton/Mark.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;

namespace gpuopt::recipe {

/// What a call of the math library costs, in ops.
constexpr int64_t mathCost = 20;

/// Adds the trip count as C, if it is one function of the parameters. One that is affine is the
/// `length`. Any other, such as `n / 2`, is about `span` over `divisor`.
static void addLength(Record &record, const LoopSummary &summary) {
  if (!summary.lower || !summary.upper || summary.trips.step != 1)
    return;
  isl::pw_aff all = summary.upper->sub(*summary.lower).add_constant(1);
  unsigned depth = poly::rank(all.space().domain());
  if (!all.isa_aff() || isl_pw_aff_involves_dims(all.get(), isl_dim_in, 0, depth) != isl_bool_false)
    return;
  isl::aff length = isl::manage(isl_aff_project_domain_on_params(all.as_aff().release()));
  bool isExact = !length.involves_locals();
  if (isl_aff_dim(length.get(), isl_dim_div) == 1) {
    isl::val factor = isl::manage(isl_aff_get_coefficient_val(length.get(), isl_dim_div, 0));
    isl::aff quotient = isl::manage(isl_aff_get_div(length.get(), 0));
    length = length.add(quotient.sub(quotient.floor()).scale(factor));
  }
  if (length.involves_locals())
    return;
  isl::val denominator = isl::manage(isl_aff_get_denominator_val(length.get()));
  isl::pw_aff span = length.scale(denominator);
  record.text(isExact ? "length" : "span", poly::toC(span, span.domain()))
      .number("divisor", poly::toInteger(denominator));
}

static bool followsOuterLoops(const std::optional<isl::pw_aff> &bound) {
  return bound && involvesDims(*bound, 0, poly::rank(bound->space().domain()));
}

static void addDetails(Record &record, LoopOp loop, const LoopSummary &summary) {
  record.flag("marked", scheduling::isHidden(loop) || loop.getUnroll() || loop.getVectorize() ||
                            loop.getPipeline() || skeleton::markedAround(loop));
  if (auto place = loop.getLoc()->findInstanceOf<FileLineColLoc>())
    record.text("file", place.getFilename()).number("line", place.getLine());
  std::string bounds;
  for (const std::optional<isl::pw_aff> &bound : {summary.lower, summary.upper})
    if (bound)
      bounds += poly::print(isl::manage(isl_pw_aff_drop_unused_params(bound->copy())));
  SmallVector<Attribute> stages;
  if (ArrayAttr all = loop.getStagesAttr())
    for (StageAttr stage : all.getAsRange<StageAttr>())
      stages.push_back(Record(loop.getContext())
                           .text("array", stage.getArray())
                           .text("memory", stringifyMemory(stage.getMemory()))
                           .flag("transposed", stage.getTransposed())
                           .number("padding", stage.getPadding())
                           .done());
  addLength(record, summary);
  record.flag("moving_start", followsOuterLoops(summary.lower))
      .flag("moving_end", followsOuterLoops(summary.upper))
      .number("step", summary.trips.step)
      .number("trips", summary.trips.most)
      .text("bounds", bounds)
      .flag("loaded", !summary.lower || !summary.upper)
      .numbers("follows", summary.follows, [](unsigned level) { return level + 1; })
      .list("stages", stages);
}

static Attribute describeLoop(LoopOp loop, NestSummary *summary) {
  Record record(loop.getContext());
  record.text("name", loop.getName())
      .flag("hidden", scheduling::isHidden(loop))
      .flag("vectorize", loop.getVectorize())
      .number("unroll", loop.getUnroll());
  if (MappingAttr mapping = loop.getMappingAttr())
    record.text("kernel", mapping.getKernel())
        .text("dim", stringifyHardwareDim(mapping.getDim()))
        .number("position", mapping.getPosition());
  if (LoopOp marked = skeleton::markedAround(loop))
    record.text("kernel", skeleton::markOf(marked).getKernel()).flag("skeleton", true);
  if (summary)
    addDetails(record, loop, summary->of(loop));
  return record.done();
}

/// Tells apart the local variables of one name.
static std::optional<int64_t> variableNumber(const Access &access) {
  auto variable = access.array.getDefiningOp<TemporaryOp>();
  if (!variable)
    return std::nullopt;
  return std::distance(variable->getBlock()->begin(), variable->getIterator());
}

/// The levels of the loops whose counters are in an access's indirect subscripts. With
/// `throughLoads`, also those that only pick what is loaded on the way.
static SmallVector<int64_t> levelsBehind(const Access &access, bool throughLoads) {
  StatementOp statement = access.statement();
  llvm::SetVector<Value> sources(llvm::from_range, access.op->getOperands());
  if (access.writes)
    sources.remove(cast<StoreOp>(access.op).getValue());
  llvm::SmallDenseSet<unsigned> iterators;
  auto noteIterators = [&](const isl::pw_aff &function, function_ref<void(unsigned)> note) {
    for (unsigned at : llvm::seq(statement.getBody()->getNumArguments()))
      if (involvesDim(function, at))
        note(at);
  };
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (llvm::is_contained(statement.getBody()->getArguments(), sources[next]))
      iterators.insert(cast<BlockArgument>(sources[next]).getArgNumber());
    if (!op || !statement->isAncestor(op) || (isa<LoadOp, BoundValuesOp>(op) && !throughLoads))
      continue;
    sources.insert_range(op->getOperands());
    if (isa<LoadOp>(op))
      for (const isl::pw_aff &subscript : poly::results(Access(op).subscripts()))
        noteIterators(subscript.gist(subscript.domain()),
                      [&](unsigned at) { iterators.insert(at); });
  }
  llvm::SetVector<int64_t> levels;
  for (auto [level, index] : llvm::enumerate(poly::results(scheduleOf(statement))))
    noteIterators(index, [&](unsigned at) {
      if (iterators.contains(at))
        levels.insert(static_cast<int64_t>(level) + 1);
    });
  return levels.takeVector();
}

static Attribute describeAccess(const AccessSummary &summary) {
  const Access &access = summary.access;
  MLIRContext *context = access.op->getContext();
  auto spell = [&](const Stride &stride) -> Attribute {
    return StringAttr::get(context, stride.exact ? spellSize(*stride.exact) : "");
  };
  Record record(context);
  if (summary.declared)
    record.text("declared", spellSize(*summary.declared));
  for (bool throughLoads : {false, true})
    record.numbers(throughLoads ? "uses" : "counts",
                   access.isIndirect() ? levelsBehind(access, throughLoads)
                                       : SmallVector<int64_t>(),
                   std::identity());
  auto temporary = access.array.getDefiningOp<TemporaryOp>();
  return record.text("array", arrayName(access.array))
      .flag("scalar", temporary && temporary.getSizes().empty())
      .text("subscripts", poly::print(access.subscripts()))
      .number("bytes", elementBytesOf(access.array))
      .text("type", llvm::formatv("{0}", elementTypeOf(access.array)).str())
      .flag("writes", access.writes)
      .flag("indirect", access.isIndirect())
      .flag("indirect_row", llvm::is_contained(access.indirectDims, 0))
      .flag("conditional", access.conditional)
      .flag("update", !!access.update)
      .flag("temporary", !!temporary)
      .number("variable", variableNumber(access))
      .numbers("moves", summary.strides, std::mem_fn(&Stride::typical))
      .list("strides", llvm::map_to_vector(summary.strides, spell))
      .done();
}

/// The set of the names that stand for what a statement writes, or reads.
static Attribute describeArrays(StatementOp statement, bool writes) {
  NamedAttrList names;
  auto yes = BoolAttr::get(statement.getContext(), true);
  for (const Access &access : accessesIn(statement)) {
    if (access.writes != writes)
      continue;
    for (StringRef name = arrayName(access.array); !name.empty();
         name = name.contains('.') ? name.rsplit('.').first : "")
      names.set(name, yes);
  }
  return names.getDictionary(statement.getContext());
}

/// Adds the number of loops outside the scanned one, and whether any schedule may regroup it.
static void describeScan(Record &record, StatementOp statement) {
  PermitAttr permit = scanPermitOf(statement);
  if (!permit)
    return;
  auto scanned = llvm::filter_to_vector(
      statementsIn(statement->getParentOfType<NestOp>()), [&](StatementOp other) {
        return scanPermitOf(other) && scanPermitOf(other).getId() == permit.getId();
      });
  FailureOr<std::vector<Recurrence>> recurrences = findRecurrences(scanned, permit.getOrigin());
  record.number("scan_depth", poly::parse<isl::pw_multi_aff>(permit.getLoops()).size())
      .flag("scans_plainly", succeeded(recurrences) &&
                                 llvm::all_of(*recurrences, std::mem_fn(&Recurrence::isPlain)));
}

static Attribute describeStatement(StatementOp statement, const Positions &positions,
                                   NestSummary *summary) {
  Record record(statement.getContext());
  record.numbers("numbers", statement.getNumbers(), std::identity())
      .numbers("loops", loopsAround(statement), [&](LoopOp loop) { return positions.at(loop); })
      .set("reads", describeArrays(statement, /*writes=*/false))
      .set("writes", describeArrays(statement, /*writes=*/true))
      .flag("holds_loop", containsOp<LoopLikeOpInterface>(statement))
      .set("domain", statement.getDomainAttr())
      .set("schedule", statement.getScheduleAttr());
  if (!summary)
    return record.done();
  describeScan(record, statement);
  SmallVector<Attribute> accesses;
  for (const AccessSummary &access : summary->accessesOf(statement))
    if (!access.strides.empty())
      accesses.push_back(describeAccess(access));
  int64_t cost = 0;
  statement.walk(
      [&](Operation *op) { cost += op->getName().getDialectNamespace() == "math" ? mathCost : 1; });
  return record.list("accesses", accesses).number("cost", cost).done();
}

Operation *scopeOf(NestOp nest, std::optional<int64_t> number) {
  auto hasNumber = [&](StatementOp one) { return llvm::is_contained(one.getNumbers(), number); };
  for (LoopOp outermost : nest.getOps<LoopOp>())
    if (number && llvm::any_of(statementsIn(outermost), hasNumber))
      return outermost;
  return nest;
}

static int64_t countLoopsBefore(Operation *scope, NestOp nest) {
  int64_t count = 0;
  nest.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op == scope)
      return WalkResult::interrupt();
    count += isa<LoopOp>(op) ? 1 : 0;
    return isa<StatementOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  return count;
}

Attribute describeNest(NestOp nest, bool isDetailed, std::optional<int64_t> around) {
  Operation *scope = scopeOf(nest, around);
  NestSummary summary(nest);
  NestSummary *details = isDetailed ? &summary : nullptr;
  Positions positions;
  SmallVector<Attribute> loops, statements;
  scope->walk<WalkOrder::PreOrder>([&](LoopOp loop) {
    loops.push_back(describeLoop(loop, details));
    positions[loop] = std::ssize(loops);
  });
  for (StatementOp statement : statementsIn(scope))
    statements.push_back(describeStatement(statement, positions, details));
  return Record(nest.getContext())
      .list("loops", loops)
      .list("statements", statements)
      .number("loops_before", countLoopsBefore(scope, nest))
      .flag("is_whole", scope == nest || llvm::hasSingleElement(*scope->getBlock()))
      .done();
}

/// The names of the loops whose indices share an iterator with `subscript`.
static ArrayAttr loopsAlong(StatementOp statement, const isl::pw_aff &subscript) {
  auto iterators = llvm::seq(statement.getBody()->getNumArguments());
  SmallVector<Attribute> names;
  for (auto [loop, index] :
       llvm::zip_equal(loopsAround(statement), poly::results(scheduleOf(statement)))) {
    auto isShared = [&](unsigned at) {
      return involvesDim(index, at) && involvesDim(subscript, at);
    };
    if (!scheduling::isHidden(loop) && llvm::any_of(iterators, isShared))
      names.push_back(loop.getNameAttr());
  }
  return ArrayAttr::get(statement.getContext(), names);
}

static Attribute describeDimension(const Access &access, int dim) {
  isl::pw_aff subscript = access.subscripts().at(dim);
  Record record(access.op->getContext());
  record.set("loops", loopsAlong(access.statement(), subscript.gist(subscript.domain())))
      .flag("indirect", llvm::is_contained(access.indirectDims, dim));
  if (ArrayOp array = stridedArrayOf(access.array))
    if (SmallVector<int64_t, 2> group = dimensionGroupsOf(access.array)[dim]; group.size() == 1)
      record.number("stride", getConstantIntValue(array.getStrides()[group[0]]));
  return record.done();
}

Attribute describeAccesses(StatementOp statement) {
  SmallVector<Attribute> accesses;
  for (const Access &access : accessesIn(statement)) {
    SmallVector<Attribute> dimensions;
    for (int dim : llvm::seq(static_cast<int>(cast<MemRefType>(access.array.getType()).getRank())))
      dimensions.push_back(describeDimension(access, dim));
    accesses.push_back(Record(statement.getContext())
                           .text("array", arrayName(access.array))
                           .flag("writes", access.writes)
                           .number("element_bytes", elementBytesOf(access.array))
                           .list("dimensions", dimensions)
                           .done());
  }
  return ArrayAttr::get(statement.getContext(), accesses);
}

Attribute describeRange(LoopOp loop) {
  Trips trips = tripsOf(loop);
  Record record(loop.getContext());
  record.number("step", trips.step).number("trips", trips.most);
  if (auto lower = constantBoundOf(loop, End::Lower)) {
    record.number("lower", lower->value);
    if (!lower->isClipped)
      record.number("first", lower->value);
  }
  if (auto upper = constantBoundOf(loop, End::Upper))
    record.number("upper", upper->value);
  return record.done();
}

OwningOpRef<ModuleOp> copyAlone(NestOp nest) {
  Operation *function = nest->getParentOp();
  auto module = cast<ModuleOp>(function->getParentOp());
  OwningOpRef<ModuleOp> copy = ModuleOp::create(module.getLoc());
  (*copy)->setAttrs(module->getAttrDictionary());
  for (Operation &op : module)
    if (&op == function || !isa<FunctionOpInterface>(op))
      copy->push_back(op.clone());
  return copy;
}

static OwningOpRef<ModuleOp> tryToPlan(NestOp nest, const RecipeOptions &options) {
  bool isMapped = false;
  nest.walk([&](LoopOp loop) { isMapped |= loop.getMapping().has_value(); });
  if (!(isMapped || skeleton::holdsMark(nest)) || !options.plan)
    return nullptr;
  // The recipe may be half way, so a refusal means nothing yet.
  ScopedDiagnosticHandler silence(nest.getContext(), [](Diagnostic &) { return success(); });
  OwningOpRef<ModuleOp> copy = copyAlone(nest);
  return succeeded(options.plan(*copy)) ? std::move(copy) : nullptr;
}

Attribute renderCode(NestOp nest, std::optional<int64_t> statement, const RecipeOptions &options) {
  OwningOpRef<ModuleOp> copy = tryToPlan(nest, options);
  NestOp planned;
  if (copy)
    copy->walk([&](NestOp found) { planned = found; });
  std::string text;
  llvm::raw_string_ostream out(text);
  scheduling::printCode(nest, planned, out, statement);
  return StringAttr::get(nest.getContext(), text);
}

} // namespace gpuopt::recipe
