// Builds the tree of a nest. Counted loops become `gpuopt.loop`s, affine conditions go into
// domains, and each run of the code that is left becomes a statement.

#include "FindStatements.h"

#include "Cleanup.h"
#include "ForwardScalars.h"
#include "Spans.h"
#include "StatementText.h"
#include "gpuopt/C/Marks.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Polyhedral/Effort.h"
#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt::raising {

/// The values that a loop's limit can have, going by the type it was cast from.
static std::optional<Interval> limitRange(Value limit) {
  if (std::optional<int64_t> literal = getConstantIntValue(limit))
    return llvm::isInt<40>(*literal) ? std::optional(Interval{*literal, *literal}) : std::nullopt;
  Operation *op = limit.getDefiningOp();
  if (isa_and_nonnull<arith::IndexCastOp, arith::IndexCastUIOp>(op) &&
      widthOf(op->getOperand(0)) <= 32)
    return Interval::ofType(widthOf(op->getOperand(0)), isa<arith::IndexCastUIOp>(op));
  if (!isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) || !limit.getType().isIndex())
    return std::nullopt;
  std::optional<Interval> left = limitRange(op->getOperand(0));
  std::optional<Interval> right = left ? limitRange(op->getOperand(1)) : std::nullopt;
  if (!right)
    return std::nullopt;
  if (isa<arith::AddIOp>(op))
    return Interval{left->least + right->least, left->greatest + right->greatest};
  return Interval{left->least - right->greatest, left->greatest - right->least};
}

namespace {
struct Predicate {
  Value condition;
  bool taken;
  /// None if data plays no part.
  std::optional<Guard> guard;
  Operation *branch;
};

/// What surrounds the code that is being outlined.
struct Place {
  /// The nest or a loop.
  Operation *parent;
  Scope scope;
  /// For each loop, its position among its siblings, and whether it counts down.
  SmallVector<std::pair<int64_t, bool>> path;
  SmallVector<Predicate> predicates;
  SmallVector<Guard> bounds;
};

class Outliner {
public:
  explicit Outliner(Prologue &prologue) : prologue(prologue) {}

  void visit(Block::iterator begin, Block::iterator end, const Place &place);
  Outline result;

private:
  /// A statement or a bound under construction.
  struct Body {
    const Place &place;
    Block *block;
    OpBuilder builder;
    IRMapping copies;
  };
  /// The copy of a value in the statement that computes it.
  struct Home {
    Value value;
    Operation *parent;
    Value slot = nullptr;
  };

  void visit(Block &block, const Place &place) {
    visit(block.begin(), std::prev(block.end()), place);
  }
  bool requireOnEntry(scf::IfOp branch, const Place &place);
  std::optional<Place> enterLoop(scf::ForOp loop, const Place &outer);
  std::string addBound(scf::ForOp loop, StringRef name, const Place &place);
  void addStatement(ArrayRef<Operation *> run, const Place &place);
  Body openBody(Operation *site, const Place &place);
  Value import(Value value, Body &body);
  Operation *copy(Operation *op, Body &body);

  Prologue &prologue;
  Repeatable isRepeatable;
  DenseMap<Value, Home> homes;
  DenseMap<Operation *, int64_t> childCounts;
  Operation *lastBound = nullptr;
};
} // namespace

void Outliner::visit(Block::iterator begin, Block::iterator end, const Place &place) {
  SmallVector<Operation *> run;
  auto endRun = [&] { addStatement(std::exchange(run, {}), place); };
  for (Operation &op : llvm::make_range(begin, end)) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      if (std::optional<Place> inner = enterLoop(loop, place)) {
        endRun();
        auto builder = OpBuilder::atBlockEnd(&place.parent->getRegion(0).front());
        inner->parent = LoopOp::create(builder, loop.getLoc(), inner->scope.loops.back());
        if (loop->hasAttr(c::parallelName))
          result.parallelLoops.push_back(cast<LoopOp>(inner->parent));
        inner->path.back().first = childCounts[place.parent]++;
        visit(*loop.getBody(), *inner);
        continue;
      }
    }
    auto branch = dyn_cast<scf::IfOp>(op);
    if (branch && requireOnEntry(branch, place))
      continue;
    if (!branch || branch.getNumResults() != 0 || !containsOp<SourceOp, scf::ForOp>(branch)) {
      run.push_back(&op);
      continue;
    }
    Condition condition = Evaluator(prologue, place.scope).condition(branch.getCondition());
    if (!condition.isExact() && !containsOp<scf::ForOp>(branch)) {
      run.push_back(&op);
      continue;
    }
    endRun();
    for (Region &region : branch->getRegions()) {
      bool taken = region.getRegionNumber() == 0;
      Place inner = place;
      inner.scope = place.scope.restrictedTo(condition.branch(taken));
      // Tiling and scanning such a set can take isl minutes. The accesses keep the exact set.
      bool isWidened = condition.branch(taken).involves_locals() &&
                       poly::hasIrregularRemainders(inner.scope.where);
      if (isWidened)
        inner.scope = place.scope.restrictedTo(poly::withRegularSteps(condition.branch(taken)));
      std::optional<Guard> guard;
      if (!condition.isExact())
        guard = result.addGuard(place.scope.depth());
      if (guard || isWidened)
        inner.predicates.push_back({branch.getCondition(), taken, guard, branch});
      if (!region.empty())
        visit(region.front(), inner);
    }
  }
  endRun();
}

/// Leaves a check to the stub if counters and arguments decide it, as in a matrix's accessor.
bool Outliner::requireOnEntry(scf::IfOp branch, const Place &place) {
  if (branch.getNumResults() != 0 || !place.predicates.empty() || !place.bounds.empty())
    return false;
  SmallVector<Operation *> effects;
  for (Region &arm : branch->getRegions())
    for (Operation &op : arm.getOps())
      if (!isMemoryEffectFree(&op))
        effects.push_back(&op);
  auto check = effects.size() == 1 ? dyn_cast<cf::AssertOp>(effects[0]) : nullptr;
  if (!check || getConstantIntValue(check.getArg()) != 0)
    return false;
  Condition condition = Evaluator(prologue, place.scope).condition(branch.getCondition());
  if (!condition.isExact())
    return false;
  const isl::set &where = place.scope.where;
  isl::set failing = where.intersect(condition.branch(check->getBlock() == branch.thenBlock()));
  prologue.exclude(failing.params(), where.params(), check.getLoc(), check.getMsg());
  return true;
}

/// Fails for a loop that must stay inside a statement.
std::optional<Place> Outliner::enterLoop(scf::ForOp loop, const Place &outer) {
  int64_t step = getConstantIntValue(loop.getStep()).value_or(0);
  if (step <= 0)
    return std::nullopt;
  Place inner = outer;
  Scope &scope = inner.scope;
  for (isl::set *set : {&scope.where, &scope.facts})
    *set = isl::manage(isl_set_add_dims(set->release(), isl_dim_set, 1));
  std::string wanted = loop->getAttrOfType<StringAttr>(attr::name).str();
  std::string name = wanted;
  for (int suffix = 1; llvm::is_contained(scope.loops, name); ++suffix)
    name = wanted + "_" + std::to_string(suffix);
  scope.loops.push_back(name);

  Counter counter{outer.scope.depth()};
  isl::space space = scope.where.space();
  isl::pw_aff iterator = poly::dimension(space, counter.dim);
  isl::pw_aff zero = poly::constant(space, 0);
  Evaluator evaluator(prologue, scope);
  auto limit = [&](Value bound) { return evaluator.comparand(bound, loop.getUnsignedCmp()); };
  std::optional<Polynomial> lower = limit(loop.getLowerBound());
  std::optional<Polynomial> span;
  if (Value stated = statedSpan(loop.getLowerBound(), loop.getUpperBound()))
    span = evaluator.span(stated);
  else if (std::optional<Polynomial> upper = limit(loop.getUpperBound()); lower && upper)
    span = *upper - *lower;
  std::optional<isl::pw_aff> first = lower ? lower->affine(prologue) : std::nullopt;
  std::optional<isl::pw_aff> length = span ? span->affine(prologue) : std::nullopt;

  isl::pw_aff covered = iterator;
  if (first && length) {
    counter.isNegated = loop->hasAttr(attr::downward);
    covered = (counter.isNegated ? iterator.neg() : iterator).sub(*first);
  } else {
    counter.base = loop.getLowerBound();
  }
  if (!length) {
    auto repeats = [&](const Predicate &predicate) { return isRepeatable(predicate.condition); };
    if (loop.getUnsignedCmp() || !isRepeatable(loop.getLowerBound()) ||
        !isRepeatable(loop.getUpperBound()) || !llvm::all_of(outer.predicates, repeats))
      return std::nullopt;
    length = poly::parameter(space, addBound(loop, name, outer));
    inner.bounds.push_back(result.addGuard(counter.dim, true));
  }
  scope = scope.restrictedTo(covered.ge_set(zero)
                                 .intersect(covered.lt_set(*length))
                                 .intersect(covered.mod(step).eq_set(zero)));
  scope.counters[loop.getInductionVar()] = counter;
  inner.path.emplace_back(0, counter.isNegated);

  std::optional<Interval> from = limitRange(loop.getLowerBound());
  std::optional<Interval> to = limitRange(loop.getUpperBound());
  if (first && from && to)
    scope.facts =
        scope.facts.intersect(within(covered.add(*first), {from->least, to->greatest - 1}));
  return inner;
}

std::string Outliner::addBound(scf::ForOp loop, StringRef name, const Place &place) {
  auto builder = OpBuilder::atBlockBegin(prologue.getNest().getBody());
  if (lastBound)
    builder.setInsertionPointAfter(lastBound);
  Location loc = loop.getLoc();
  auto bound = BoundOp::create(builder, loc, prologue.addBound(name + "_count"),
                               prologue.print(place.scope.where, place.scope.loops));
  lastBound = bound;
  Body body = openBody(bound, place);
  Type index = builder.getIndexType();
  Value lower = castIndex(body.builder, import(loop.getLowerBound(), body), index);
  Value upper = castIndex(body.builder, import(loop.getUpperBound(), body), index);
  Value length = emitSpan(body.builder, loc, lower, upper);
  while (auto branch = dyn_cast<scf::IfOp>(body.builder.getBlock()->getParentOp())) {
    scf::YieldOp::create(body.builder, loc, length);
    body.builder.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(body.builder, loc, prologue.emit(0));
    body.builder.setInsertionPointAfter(branch);
    length = branch.getResult(0);
  }
  YieldOp::create(body.builder, loc, length);
  return bound.getName().str();
}

/// Leaves the builder under the predicates of `place`.
Outliner::Body Outliner::openBody(Operation *site, const Place &place) {
  Block *block = &site->getRegion(0).emplaceBlock();
  Body body{place, block, OpBuilder::atBlockEnd(block), {}};
  OpBuilder &builder = body.builder;
  Location loc = site->getLoc();
  Site &record = result.sites.emplace_back(Site{site, place.scope, place.bounds});
  record.scope.counters.clear();
  for (unsigned dim : llvm::seq(place.scope.depth()))
    record.scope.counters[block->addArgument(builder.getIndexType(), loc)] = Counter{dim};

  for (const Predicate &predicate : place.predicates) {
    Value condition = import(predicate.condition, body);
    if (!predicate.taken)
      condition = arith::XOrIOp::create(builder, loc, condition,
                                        arith::ConstantIntOp::create(builder, loc, 1, 1));
    auto branch = isa<BoundOp>(site)
                      ? scf::IfOp::create(builder, loc, builder.getIndexType(), condition, true)
                      : scf::IfOp::create(builder, loc, condition, false);
    if (predicate.guard)
      result.predicates[&branch.getThenRegion()] = *predicate.guard;
    builder.setInsertionPointToStart(branch.thenBlock());
  }
  return body;
}

/// A value of the original code, inside a body. It was computed before the body ran, so to
/// compute it again speculates nothing.
Value Outliner::import(Value value, Body &body) {
  if (Value known = body.copies.lookupOrNull(value))
    return known;
  if (prologue.defines(value))
    return value;
  OpBuilder &builder = body.builder;
  Location loc = value.getLoc();
  Value imported;
  if (isa<BlockArgument>(value)) {
    Counter counter = body.place.scope.counters.find(value)->second;
    imported = body.block->getArgument(counter.dim);
    if (counter.isNegated)
      imported = arith::SubIOp::create(builder, loc, prologue.emit(0), imported);
    if (counter.base) {
      Value base = castIndex(builder, import(counter.base, body), imported.getType());
      imported = builder.createOrFold<arith::AddIOp>(loc, imported, base);
    }
    imported = castIndex(builder, imported, value.getType());
  } else if (isRepeatable(value)) {
    return copy(value.getDefiningOp(), body)->getResult(cast<OpResult>(value).getResultNumber());
  } else {
    Home &home = homes.find(value)->second;
    if (!home.slot) {
      OpBuilder other = prologue.builder();
      home.slot = memref::AllocaOp::create(other, loc, MemRefType::get({}, value.getType()));
      result.variables[home.slot] = home.parent;
      other.setInsertionPointAfterValue(home.value);
      memref::StoreOp::create(other, loc, home.value, home.slot);
    }
    imported = memref::LoadOp::create(builder, loc, home.slot);
  }
  body.copies.map(value, imported);
  return imported;
}

Operation *Outliner::copy(Operation *op, Body &body) {
  for (Value input : inputsOf(op))
    import(input, body);
  Operation *copied = body.builder.clone(*op, body.copies);
  copied->walk([](Operation *inner) { inner->removeAttr(attr::text); });
  return copied;
}

void Outliner::addStatement(ArrayRef<Operation *> run, const Place &place) {
  if (run.empty())
    return;
  llvm::SetVector<int64_t> numbers;
  Lines lines;
  SmallVector<Operation *> code;
  std::optional<Location> loc;
  for (Operation *top : run) {
    if (!isa<SourceOp, memref::AllocaOp>(top))
      code.push_back(top);
    lines.append(linesOf(top));
    top->walk([&](Operation *op) {
      if (isa<SourceOp>(op)) {
        if (auto number = op->getAttrOfType<IntegerAttr>(attr::number))
          numbers.insert(number.getInt());
        loc = loc.value_or(op->getLoc());
      } else if (auto variable = dyn_cast<memref::AllocaOp>(op)) {
        result.variables[variable] = place.parent;
        variable->moveBefore(prologue.getNest());
      }
    });
  }

  for (const Predicate &predicate : llvm::reverse(place.predicates))
    lines = underBranch(predicate.branch, predicate.taken, lines);

  const Scope &scope = place.scope;
  isl::space space = scope.where.space();
  SmallVector<isl::pw_aff> schedule;
  SmallVector<isl::pw_aff> order;
  for (auto [dim, step] : llvm::enumerate(place.path)) {
    schedule.push_back(poly::dimension(space, dim).scale(step.second ? -1 : 1));
    order.append({poly::constant(space, step.first), schedule.back()});
  }
  order.push_back(poly::constant(space, childCounts[place.parent]));

  auto builder = OpBuilder::atBlockEnd(&place.parent->getRegion(0).front());
  auto print = [&](ArrayRef<isl::pw_aff> results) {
    return builder.getStringAttr(prologue.print(poly::tuple(space, results), scope.loops));
  };
  auto statement = StatementOp::create(
      builder, loc.value_or(run.back()->getLoc()), numbers.getArrayRef(),
      prologue.print(scope.where, scope.loops), print(order), print(schedule).getValue(),
      lines.empty() ? nullptr : builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(lines)),
      nullptr);
  if (!numbers.empty() || !llvm::all_of(code, [&](Operation *op) {
        return op->getNumResults() != 0 && isRepeatable(op->getResult(0));
      }))
    ++childCounts[place.parent];
  Body body = openBody(statement, place);
  for (Operation *op : code) {
    Operation *copied = copy(op, body);
    copied->walk([](SourceOp source) { source.erase(); });
    for (auto [original, value] : llvm::zip_equal(op->getResults(), copied->getResults()))
      homes[original] = {value, place.parent};
  }
}

Outline outline(Prologue &prologue) {
  NestOp nest = prologue.getNest();
  Operation *end = nest->getBlock()->getTerminator();
  Outliner outliner(prologue);
  outliner.visit(std::next(nest->getIterator()), end->getIterator(), {nest, {}, {}, {}, {}});
  while (end->getPrevNode() != nest)
    end->getPrevNode()->erase();
  removeDeadCode(nest);
  return std::move(outliner.result);
}

} // namespace gpuopt::raising
