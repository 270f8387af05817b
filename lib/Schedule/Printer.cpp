// Prints a nest as pseudo-C, with the bounds of each loop recovered from the domains of its
// statements.

#include "gpuopt/Schedule/Printer.h"

#include "Condition.h"
#include "Tree.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"
#include "gpuopt/Schedule/Lookup.h"
#include "gpuopt/Skeleton/Mark.h"
#include "gpuopt/Support/Walks.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <isl/constraint.h>

using namespace mlir;

namespace gpuopt::scheduling {
namespace {

/// The loops that are open where a node is printed.
struct Scope {
  /// The parameters that stand for their indices.
  SmallVector<std::string> names;
  /// What their headers say of the indices.
  isl::set known;
  /// The indices of loops that are not printed, in terms of those that are.
  SmallVector<std::pair<std::string, isl::pw_aff>> fixed;
  unsigned indent = 0;
};

class Printer {
public:
  Printer(NestOp nest, NestOp unplanned, raw_ostream &out)
      : nest(nest), unplanned(unplanned), out(out) {}

  void print(Operation *node, const Scope &scope);

private:
  void printLoop(LoopOp loop, Scope scope);
  void printStatement(StatementOp statement, const Scope &scope);
  void printChildren(Operation *node, const Scope &scope);
  llvm::StringMap<std::string> countersOf(StatementOp statement, const Scope &scope) const;
  raw_ostream &line(const Scope &scope) { return out.indent(2 * scope.indent); }

  NestOp nest;
  NestOp unplanned;
  raw_ostream &out;
};

} // namespace

/// Turns the last dimension's lower or upper bounds in a convex set into functions of the others.
static SmallVector<isl::pw_aff> boundsIn(const isl::basic_set &range, End end) {
  auto last = static_cast<int>(range.tuple_dim()) - 1;
  auto *isBound = end == End::Lower ? isl_constraint_is_lower_bound : isl_constraint_is_upper_bound;
  SmallVector<isl::pw_aff> bounds;
  isl_constraint_list *all = isl_basic_set_get_constraint_list(range.get());
  for (int at : llvm::seq(isl_constraint_list_size(all))) {
    isl_constraint *constraint = isl_constraint_list_get_at(all, at);
    if (isl_constraint_involves_dims(constraint, isl_dim_set, last, 1) == isl_bool_true &&
        (isl_constraint_is_equality(constraint) == isl_bool_true ||
         isBound(constraint, isl_dim_set, last) == isl_bool_true)) {
      isl::aff bound = isl::manage(isl_constraint_get_bound(constraint, isl_dim_set, last));
      bounds.emplace_back(end == End::Lower ? bound.ceil() : bound.floor());
    }
    isl_constraint_free(constraint);
  }
  isl_constraint_list_free(all);
  return bounds;
}

/// Drops each bound that another one implies wherever `known` holds.
static void dropRedundant(SmallVector<isl::pw_aff> &bounds, End end, const isl::set &known) {
  for (size_t at = bounds.size(); at-- > 0;) {
    auto implies = [&](const isl::pw_aff &other) {
      return &other != &bounds[at] && known.is_subset(end == End::Lower ? other.ge_set(bounds[at])
                                                                        : other.le_set(bounds[at]));
    };
    if (llvm::any_of(bounds, implies))
      bounds.erase(bounds.begin() + at);
  }
}

static std::string toText(const isl::pw_aff &function, const Scope &scope) {
  return poly::toC(function, scope.known.space().universe_set());
}

static std::string joinBounds(ArrayRef<isl::pw_aff> bounds, StringRef joiner, int64_t offset,
                              const Scope &scope) {
  SmallVector<std::string> texts = llvm::map_to_vector(
      bounds, [&](const isl::pw_aff &bound) { return toText(bound.add_constant(offset), scope); });
  if (texts.empty())
    return "...";
  return texts.size() == 1 ? texts.front() : (joiner + "(" + llvm::join(texts, ", ") + ")").str();
}

static std::string describeMarks(LoopOp loop) {
  SmallVector<std::string> marks;
  if (MappingAttr mapping = loop.getMappingAttr())
    marks.push_back(llvm::formatv("{0} of {1}", stringifyHardwareDim(mapping.getDim()),
                                  mapping.getKernel().getValue()));
  if (SkeletonAttr mark = skeleton::markOf(loop))
    marks.push_back(skeleton::describe(loop, mark));
  if (std::optional<uint64_t> factor = loop.getUnroll())
    marks.push_back(*factor == 0 ? "unrolled" : "unrolled by " + std::to_string(*factor));
  if (loop.getVectorize())
    marks.emplace_back("vectorized");
  if (std::optional<uint64_t> stages = loop.getPipeline())
    marks.push_back(llvm::formatv("pipelined in {0} stages", *stages));
  for (StageAttr stage : stagesOf(loop))
    marks.push_back(
        llvm::formatv("{0} in {1}", stage.getArray().getValue(),
                      stage.getMemory() == Memory::shared ? "shared memory" : "registers"));
  return marks.empty() ? "" : "  // " + llvm::join(marks, ", ");
}

void Printer::printLoop(LoopOp loop, Scope scope) {
  std::string name = poly::freshName(loop.getName(), [&](StringRef taken) {
    return llvm::is_contained(scope.names, taken) || parameterValue(nest, taken) ||
           boundNamed(nest, taken);
  });
  scope.names.push_back(name);
  isl::set exact = iterationsOf(loop).detect_equalities();
  isl::basic_set hull = isl::manage(isl_set_simple_hull(poly::withoutDivisions(exact).release()));
  isl::pw_aff index = poly::bind(poly::dimension(exact.space(), depthOf(loop)), scope.names);
  auto boundsAt = [&](End end) {
    SmallVector<isl::pw_aff> bounds = boundsIn(hull, end);
    for (isl::pw_aff &bound : bounds)
      bound = poly::bind(bound, scope.names).gist(scope.known);
    dropRedundant(bounds, end, scope.known);
    return bounds;
  };
  SmallVector<isl::pw_aff> lower = boundsAt(End::Lower);
  SmallVector<isl::pw_aff> upper = boundsAt(End::Upper);
  std::string first = joinBounds(lower, "max", 0, scope);
  std::string limit = joinBounds(upper, "min", 1, scope);

  int64_t step = tripsOf(loop).step;
  if (step > 1 && !lower.empty()) {
    isl::pw_aff start = poly::splitAt(exact, depthOf(loop)).lexmin_pw_multi_aff().at(0);
    start = poly::bind(start, ArrayRef(scope.names).drop_back());
    start = start.gist_params(start.domain()).coalesce();
    first = toText(start, scope);
    isl::pw_aff phase = index.sub(start).mod(step);
    scope.known = scope.known.intersect(phase.eq_set(phase.scale(0)));
  }
  for (const isl::pw_aff &bound : lower)
    scope.known = scope.known.intersect(index.ge_set(bound));
  for (const isl::pw_aff &bound : upper)
    scope.known = scope.known.intersect(index.le_set(bound));

  // Planning leaves loops of one iteration, which are no part of the recipe.
  if (loop->getParentOfType<KernelOp>() && !loop.getMapping() && !skeleton::markOf(loop) &&
      lower.size() == 1 && scope.known.is_subset(index.eq_set(lower.front()))) {
    scope.fixed.emplace_back(name, lower.front());
    printChildren(loop, scope);
    return;
  }
  line(scope) << llvm::formatv("for ({0} = {1}; {0} < {2}; {0}{3}) {{", name, first, limit,
                               step == 1 ? "++" : " += " + std::to_string(step))
              << describeMarks(loop) << "\n";
  ++scope.indent;
  printChildren(loop, scope);
  --scope.indent;
  line(scope) << "}\n";
}

/// Rewrites a set of parameters without the indices of loops that are not printed.
static isl::set withoutFixed(isl::set set, const Scope &scope) {
  for (const auto &[name, value] : llvm::reverse(scope.fixed)) {
    isl::pw_aff index = poly::parameter(set.space(), name);
    set = set.intersect(index.eq_set(value)).project_out_param(name);
  }
  return set;
}

/// What the C's counters are in terms of the loops, where the names do not say it.
llvm::StringMap<std::string> Printer::countersOf(StatementOp statement, const Scope &scope) const {
  isl::set point = domainOf(statement);
  for (auto [name, index] : llvm::zip_equal(scope.names, poly::results(scheduleOf(statement))))
    point = point.intersect(index.eq_set(poly::parameter(point.space(), name)));
  isl::set named = point;
  if (auto iterators = statement->getAttrOfType<StringAttr>(attr::iterators)) {
    // A planned statement has lost the names of its counters.
    SmallVector<StatementOp> originals = statementsIn(unplanned);
    auto *original = llvm::find_if(
        originals, [&](StatementOp s) { return s.getNumbers() == statement.getNumbers(); });
    if (statement.getNumbers().empty() || original == originals.end())
      return {};
    named = domainOf(*original);
    point = point.apply(poly::parse<isl::map>(iterators));
  }
  for (const auto &fixed : scope.fixed)
    point = point.project_out_param(fixed.first);
  isl::pw_multi_aff values = point.lexmin_pw_multi_aff();

  llvm::StringMap<std::string> counters;
  for (unsigned at : llvm::seq(std::min(named.tuple_dim(), point.tuple_dim()))) {
    const char *name = isl_set_get_dim_name(named.get(), isl_dim_set, at);
    isl::pw_aff value = values.at(static_cast<int>(at));
    if (name && !value.ne_set(poly::parameter(value.domain().space(), name)).is_empty())
      counters[name] = toText(value.gist_params(value.domain()).coalesce(), scope);
  }
  return counters;
}

static std::string substitute(StringRef text, const llvm::StringMap<std::string> &counters) {
  return replaceNames(text, [&](StringRef name) {
    auto found = counters.find(name);
    if (found == counters.end())
      return name.str();
    bool isSubscript = name.begin() != text.begin() && name.end() != text.end() &&
                       name.begin()[-1] == '[' && *name.end() == ']';
    bool isAtom = StringRef(found->second).find_first_of(" -") == StringRef::npos;
    return isSubscript || isAtom ? found->second : "(" + found->second + ")";
  });
}

void Printer::printStatement(StatementOp statement, const Scope &scope) {
  if (domainOf(statement).is_empty())
    return;
  isl::set runs = withoutFixed(poly::bind(indicesOf(statement).range(), scope.names), scope);
  isl::set known = withoutFixed(scope.known, scope);
  bool isGuarded = !known.is_subset(runs);
  Scope inner = scope;
  if (isGuarded) {
    line(scope) << "if (" << poly::toC(runs.coalesce(), known) << ") {\n";
    ++inner.indent;
  }

  SmallVector<StringRef> texts;
  if (ArrayAttr text = statement.getTextAttr())
    llvm::append_range(texts, text.getAsValueRange<StringAttr>());
  if (texts.empty())
    texts.push_back("...");
  llvm::StringMap<std::string> counters = countersOf(statement, scope);
  for (auto [at, text] : llvm::enumerate(texts)) {
    line(inner) << substitute(text, counters);
    if (!text.ends_with(";") && !text.ends_with("}") && !text.ends_with("{"))
      out << ";";
    if (at == 0 && !statement.getNumbers().empty()) {
      out << "  // statement ";
      llvm::interleaveComma(statement.getNumbers(), out);
    }
    out << "\n";
  }
  if (isGuarded)
    line(scope) << "}\n";
}

void Printer::printChildren(Operation *node, const Scope &scope) {
  for (Operation &child : node->getRegion(0).front())
    print(&child, scope);
}

/// Whether a node is one copy or reduction step that planning made. Its text says more than its
/// loops and guards would.
static bool isPlannedStep(Operation *node) {
  auto isRecipeLoop = [](LoopOp loop) { return !isHidden(loop) || loop.getMapping(); };
  if (!isa<LoopOp, StatementOp>(node) || llvm::any_of(loopsIn(node), isRecipeLoop) ||
      containsOp<BarrierOp>(node))
    return false;
  SmallVector<StatementOp> statements = statementsIn(node);
  return statements.size() == 1 && !statements.front().getOrder() &&
         !statements.front()->hasAttr(attr::iterators) && statements.front().getText();
}

void Printer::print(Operation *node, const Scope &scope) {
  if (isPlannedStep(node)) {
    for (StringRef text : statementsIn(node).front().getTextAttr().getAsValueRange<StringAttr>())
      line(scope) << text << ";\n";
  } else if (auto loop = dyn_cast<LoopOp>(node)) {
    if (statementsIn(loop).empty() || iterationsOf(loop).is_empty())
      return;
    printLoop(loop, scope);
  } else if (auto statement = dyn_cast<StatementOp>(node)) {
    printStatement(statement, scope);
  } else if (auto kernel = dyn_cast<KernelOp>(node)) {
    line(scope) << "kernel " << kernel.getName() << " {\n";
    Scope inner = scope;
    ++inner.indent;
    printChildren(kernel, inner);
    line(scope) << "}\n";
  } else if (auto buffer = dyn_cast<BufferOp>(node)) {
    line(scope) << (buffer.getMemory() == Memory::shared ? "shared " : "register ")
                << buffer.getType().getElementType() << " " << buffer.getName();
    for (int64_t size : buffer.getType().getShape())
      out << "[" << size << "]";
    out << ";\n";
  } else if (isa<BarrierOp>(node)) {
    line(scope) << "barrier();\n";
  }
}

void printCode(NestOp unplanned, NestOp planned, raw_ostream &out,
               std::optional<int64_t> statement) {
  NestOp nest = planned ? planned : unplanned;
  auto isWanted = [&](StatementOp s) { return llvm::is_contained(s.getNumbers(), *statement); };
  Scope scope;
  scope.known = contextOf(nest);
  for (Operation &node : *nest.getBody())
    if (!statement || llvm::any_of(statementsIn(&node), isWanted))
      Printer(nest, unplanned, out).print(&node, scope);
}

void StepPrinter::print(NestOp nest, raw_ostream &out) {
  Scope scope;
  scope.known = contextOf(nest);
  llvm::hash_code around = llvm::hash_value(nest->getAttrDictionary().getAsOpaquePointer());
  for (BoundOp bound : nest.getOps<BoundOp>())
    around = llvm::hash_combine(around, bound.getName());
  for (Operation &node : *nest.getBody()) {
    llvm::hash_code key = around;
    node.walk([&](Operation *op) {
      key = llvm::hash_combine(key, op->getName(), op->getAttrDictionary(), depthOf(op));
    });
    if (!texts.contains(key)) {
      std::string text;
      llvm::raw_string_ostream os(text);
      Printer(nest, nest, os).print(&node, scope);
      texts[key] = std::move(text);
    }
    out << texts[key];
  }
}

} // namespace gpuopt::scheduling
