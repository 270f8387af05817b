// Each thread first *collects* the effect of its iterations on the running values, in a copy of
// their code. A scan of those tuples tells it the values at its first iteration, and from there it
// runs the C's own code, on registers. A value whose terms need another is collected after that
// one.

#include "BodyEdits.h"
#include "LookBack.h"
#include "Nodes.h"
#include "Rivals.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Plan/BoundSites.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt {
namespace {

using Values = Transfer::Values;

/// A running value, and the registers that stand for it.
struct State {
  const Recurrence &recurrence;
  Value array;
  /// From the indices around the scan's nodes.
  isl::pw_multi_aff element;
  /// Whether nothing but one run of those nodes ever sees it.
  bool isLocal;
  /// Whether it has no value before them.
  bool isFresh;
  /// Its value before the nodes, before this block's part, after what the block has scanned so
  /// far, and in this thread's iteration.
  Value first, entry, carry, current;
};

class Lowering {
public:
  Lowering(const Scan &scan, std::vector<Recurrence> found)
      : scan(scan), shape(scan.kernel), nest(scan.kernel->getParentOfType<NestOp>()),
        loc(scan.permit.getOrigin()), b(loc, scan.nodes.front()), recurrences(std::move(found)),
        depth(depthOf(scan.nodes.front())), spread(scan.threadDims) {
    if (scan.blockDim)
      spread.push_back(*scan.blockDim);
    for (const Recurrence &recurrence : recurrences)
      while (levels.size() <= recurrence.level)
        levels.emplace_back(recurrences, levels.size());
  }

  LogicalResult run() {
    for (const Recurrence &recurrence : recurrences)
      if (failed(addState(recurrence)))
        return failure();
    if (failed(findRivals(scan, recurrences, rivals)) || failed(start()))
      return failure();
    logDecision(loc, "{0} values are scanned in {1} stretches, across {2}", states.size(),
                scan.stretches.size(), scan.blockDim ? "blocks" : "threads");
    Operation *next = scan.nodes.back()->getNextNode();
    Block *block = scan.nodes.back()->getBlock();
    bool isOnePass = scan.stretches.size() == 1 && scan.stretches[0].outerNodes() == scan.nodes;
    if (lookBack && !isOnePass)
      for (unsigned level : llvm::seq(levels.size()))
        findEntries(level);
    for (const Stretch &stretch : scan.stretches)
      lower(stretch, levels.size(), {}, lookBack && isOnePass);
    b.setInsertionPoint(block, next ? next->getIterator() : block->end());
    finish();
    return success();
  }

private:
  Value addRegisters(const Twine &name, Type type, ArrayRef<int64_t> sizes = {}) {
    return shape.addBuffer(loc, name.str(), Memory::registers, sizes, type);
  }
  Values addTuple(unsigned level, const Twine &role, ArrayRef<int64_t> sizes = {}) {
    return llvm::map_to_vector(levels[level].getTypes(),
                               [&](Type type) { return addRegisters(role, type, sizes); });
  }
  /// Of a register in the statement at the builder. `round` counts for one that has rounds.
  isl::pw_multi_aff placeOf(Value registers, int64_t round) {
    isl::space space =
        poly::setSpace(depthOf(b.getBlock()->getParent()->getParentOfType<StatementOp>()));
    return poly::tuple(space,
                       SmallVector<isl::pw_aff>(cast<MemRefType>(registers.getType()).getRank(),
                                                poly::constant(space, round)));
  }
  Value get(Value registers, int64_t round = 0) {
    return addLoad(b, loc, registers, placeOf(registers, round));
  }
  void set(ValueRange registers, ValueRange values, int64_t round = 0) {
    for (auto [target, value] : llvm::zip_equal(registers, values))
      addStore(b, loc, value, target, placeOf(target, round));
  }
  void add(const isl::set &domain, const Twine &text, function_ref<void()> fill) {
    OpBuilder::InsertionGuard guard(b);
    addStatement(b, loc, domain, text);
    fill();
  }
  std::string namesAt(unsigned level) const {
    SmallVector<StringRef> names;
    for (const State &state : states)
      if (state.recurrence.level == level)
        names.push_back(arrayName(state.array));
    return llvm::join(names, ", ");
  }

  /// The part of `points` with the first of the threads that scan together.
  isl::set inFirstThread(isl::set points) const {
    for (unsigned dim : scan.threadDims)
      points = confine(points, dim, 1);
    return points;
  }

  LogicalResult addState(const Recurrence &recurrence) {
    Value array = recurrence.accesses.front().array;
    isl::map element;
    for (const Access &access : recurrence.accesses) {
      isl::map own = access.elements();
      own = isl::manage(
          isl_map_project_out(own.copy(), isl_dim_in, depth, own.domain_tuple_dim() - depth));
      element = element.is_null() ? own : element.unite(own);
    }
    element = eliminate(element.wrap(), spread).unwrap().coalesce();
    if (!element.is_single_valued())
      return emitError(loc, "the scan of '")
             << arrayName(array) << "' cannot be scheduled in this way: one of its loops also runs "
             << "over several elements; keep the loops outside the scanned one apart from it";
    auto writes = llvm::count_if(recurrence.accesses, std::mem_fn(&Access::writes));
    bool isFresh = scan.isWhole && array.getDefiningOp<TemporaryOp>() &&
                   llvm::count_if(array.getUsers(), llvm::IsaPred<StoreOp>) == writes &&
                   llvm::all_of(findConflicts(recurrence.accesses), [](const Dependence &one) {
                     return unwaivedPairs(one, /*byReduce=*/false).is_empty();
                   });
    bool isLocal = isFresh && llvm::hasNItems(array.getUsers(), recurrence.accesses.size());
    auto registers = [&](StringRef role) {
      return addRegisters(arrayName(array) + role, elementTypeOf(array));
    };
    Value first = registers("_first");
    states.push_back({recurrence, array, element.as_pw_multi_aff(), isLocal, isFresh, first,
                      scan.blockDim ? registers("_entry") : first, registers("_carry"),
                      registers("")});
    // The copies of the code must count as the code itself does, so all round alike.
    if (recurrence.type.isInteger())
      for (Operation *input : recurrence.inputs)
        if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp>(input))
          input->setAttr(attr::exact, b.getUnitAttr());
    return success();
  }

  /// Gives the registers the values from before the scan.
  LogicalResult start() {
    everyone = pointsAround(shape, scan.nodes, /*isUniform=*/true);
    SmallVector<std::pair<Value, isl::pw_multi_aff>> sources;
    for (const State &state : states)
      sources.emplace_back(state.array, state.element);
    if (scan.blockDim && failed(startBlocks(sources)))
      return failure();
    for (auto [state, source] : llvm::zip_equal(states, sources))
      add(state.isFresh ? everyone : everyone.intersect(state.element.domain()),
          "begin the scan of " + arrayName(state.array), [&] {
            Value value = state.isFresh ? createZero(b, loc, elementTypeOf(state.array))
                                        : addLoad(b, loc, source.first, source.second);
            set({state.first, state.carry}, {value, value});
          });
    return success();
  }

  /// The last block overwrites the values, so all read them from a copy.
  LogicalResult startBlocks(MutableArrayRef<std::pair<Value, isl::pw_multi_aff>> sources) {
    unsigned dim = *scan.blockDim;
    isl::set used = poly::prefix(withoutBounds(nest, everyone), shape.firstThread());
    isl::map upwards = used.space().map_from_set().universe_map();
    for (unsigned other : llvm::seq(shape.firstThread()))
      upwards = other == dim ? upwards.subtract(risingAt(upwards, dim)) : equalAt(upwards, other);
    isl::set blocks =
        isl::manage(isl_set_lower_bound_si(used.apply(upwards).release(), isl_dim_set, dim, 0))
            .coalesce();
    everyone = shape.forAllThreads(widen(blocks, depth));
    lookBack.emplace(shape, loc, blocks, dim, levels);

    SmallVector<isl::pw_aff> indices = leadingDims(blocks.space(), shape.firstThread());
    SmallVector<isl::pw_aff> line(ArrayRef(indices).drop_front(shape.hostDepth));
    line.erase(line.begin() + (dim - shape.hostDepth));
    isl::pw_multi_aff cell = poly::tuple(blocks.space(), line);
    indices.resize(depth, poly::constant(blocks.space(), 0));
    return lookBack->addClearingKernel([&](Transfer::Builder &inside, LookBack::AddStatement add) {
      for (auto [state, source] : llvm::zip_equal(states, sources)) {
        if (state.isFresh)
          continue;
        Value copy = addTemporary(nest, loc, arrayName(state.array) + "_first", line.size(),
                                  elementTypeOf(state.array));
        isl::pw_multi_aff element = state.element.pullback(poly::tuple(blocks.space(), indices));
        add(confine(blocks, dim, 1).intersect(element.domain()), "save " + arrayName(state.array));
        addStore(inside, loc, addLoad(inside, loc, state.array, element), copy, cell);
        isl::space space = everyone.space();
        source = {copy, cell.pullback(poly::tuple(space, leadingDims(space, shape.firstThread())))};
      }
    });
  }

  /// Lets the stretch run on the registers of the values below `level`, from `starts` on.
  void resume(const Stretch &stretch, unsigned level, ValueRange starts) {
    if (level == 0)
      return;
    b.setInsertionPoint(stretch.nodes.front());
    add(pointsAround(shape, stretch.nodes, /*isUniform=*/false), "go on from this thread's start",
        [&] {
          auto statement = cast<StatementOp>(b.getBlock()->getParentOp());
          for (auto [state, start] : llvm::zip_equal(states, starts))
            if (state.recurrence.level < level)
              set(state.current,
                  addLoad(b, loc, start, roundIn(statement, stretch.rounds)).getResult());
        });
    for (StatementOp statement : statementsOf(stretch.nodes))
      for (Access &access : accessesIn(statement))
        for (const State &state : states)
          if (runningValueOf(access) == state.recurrence.number && state.recurrence.level < level) {
            access.redirect(state.current, roundIn(statement, nullptr));
            access.op->removeAttr(attr::running);
          }
  }

  /// Adds code before the stretch that leaves the effect of each round in `tuple`.
  void collect(const Stretch &stretch, unsigned level, ValueRange tuple, ValueRange starts) {
    IRMapping copies;
    Nodes nodes = copyNodes(stretch.outerNodes(), copies);
    Stretch own = copyOf(stretch, copies);
    std::vector<Recurrence> present = *findRecurrences(statementsOf(nodes), loc);
    auto levelOf = [&](int64_t number) {
      return llvm::find_if(recurrences, [&](auto &one) { return one.number == number; })->level;
    };
    llvm::erase_if(present, [&](const Recurrence &one) { return levelOf(one.number) > level; });
    auto isNeeded = [&](Operation *op) {
      if (isa<StoreOp>(op))
        return op->hasAttr(attr::running) && levelOf(*runningValueOf(Access(op))) <= level;
      return llvm::any_of(present, [&](const Recurrence &one) { return one.inputs.contains(op); });
    };
    sliceNodes(nodes, isNeeded);
    present = *findRecurrences(statementsOf(nodes), loc);
    for (const Recurrence &recurrence : present)
      if (levelOf(recurrence.number) == level)
        levels[level].collect(recurrence, tuple, own.rounds);
    resume(own, level, starts);
    for (StatementOp statement : statementsOf(nodes)) {
      eraseDeadOps(statement);
      if (iteratorsOf(statement))
        statement.setTextAttr(b.getStrArrayAttr({"collect the effect on " + namesAt(level)}));
    }
    eraseEmpty(nodes);
  }

  /// Scans the values below `count` levels, and runs the stretch. With `total`, it scans one more
  /// level instead, and only joins its tuple to that.
  void lower(const Stretch &stretch, unsigned count, ValueRange total, bool looksBack) {
    Nodes outer = stretch.outerNodes();
    isl::set together = looksBack ? everyone : pointsAround(shape, outer, /*isUniform=*/true);
    int64_t rounds = stretch.rounds ? *extentOf(stretch.rounds) : 1;
    SmallVector<int64_t, 1> sizes(stretch.rounds ? 1 : 0, rounds);
    Values starts = llvm::map_to_vector(states, [&](const State &state) {
      return addRegisters(arrayName(state.array) + "_start", elementTypeOf(state.array), sizes);
    });
    int64_t threads = 1;
    for (unsigned dim : scan.threadDims)
      threads *= shape.threadExtent(dim);

    for (unsigned level : llvm::seq(count + (total.empty() ? 0 : 1))) {
      const Transfer &transfer = levels[level];
      Values tuple = addTuple(level, "effect", sizes);
      b.setInsertionPoint(outer.front());
      add(together, "start this thread's effect on " + namesAt(level), [&] {
        for (int64_t round : llvm::seq(rounds))
          set(tuple, transfer.identity(b), round);
      });
      collect(stretch, level, tuple, starts);
      b.setInsertionPoint(outer.front());
      add(together, "scan the threads' effects on " + namesAt(level), [&] {
        Values operands;
        for (int64_t round : llvm::seq(rounds))
          for (Value member : tuple)
            operands.push_back(get(member, round));
        ValueRange prefixes = transfer.scan(b, operands, threads);
        ValueRange sum = prefixes.take_back(tuple.size());
        if (level == count)
          return set(total, transfer.compose(b, getAll(total), sum));
        if (looksBack)
          enter(level, sum);
        for (auto [state, start] : llvm::zip_equal(states, starts)) {
          if (state.recurrence.level != level)
            continue;
          Value carry = get(state.carry);
          auto after = [&](ValueRange effect) {
            return transfer.apply(b, state.recurrence.number, carry, effect);
          };
          for (int64_t round : llvm::seq(rounds))
            set(start, after(prefixes.slice(round * tuple.size(), tuple.size())), round);
          set(state.carry, after(sum));
        }
      });
    }
    if (total.empty())
      resume(stretch, count, starts);
  }

  Values getAll(ValueRange registers) {
    return llvm::map_to_vector(registers, [&](Value member) { return get(member); });
  }

  /// Finds the values of a level before this block's part, whose effect is `own`.
  void enter(unsigned level, ValueRange own) {
    Values before = lookBack->exchange(b, level, own);
    for (const State &state : states) {
      if (state.recurrence.level != level)
        continue;
      Value entry = levels[level].apply(b, state.recurrence.number, get(state.first), before);
      set({state.entry, state.carry}, {entry, entry});
    }
  }

  /// A block that cannot hold all its tuples goes through its part once more for their total.
  void findEntries(unsigned level) {
    Values total = addTuple(level, "total");
    b.setInsertionPoint(scan.nodes.front());
    add(everyone, "start this block's effect on " + namesAt(level),
        [&] { set(total, levels[level].identity(b)); });
    IRMapping copies;
    Nodes nodes = copyNodes(scan.nodes, copies);
    Operation *before = nodes.front()->getPrevNode();
    SmallVector<StatementOp> patterns = statementsOf(nodes);
    for (const Stretch &stretch : scan.stretches)
      lower(copyOf(stretch, copies), level, total, /*looksBack=*/false);
    llvm::for_each(patterns, std::mem_fn(&StatementOp::erase));
    eraseEmpty(llvm::to_vector(llvm::make_pointer_range(
        llvm::make_range(std::next(before->getIterator()), scan.nodes.front()->getIterator()))));
    b.setInsertionPoint(scan.nodes.front());
    add(everyone, "look back for " + namesAt(level), [&] {
      enter(level, getAll(total));
      for (const State &state : states)
        if (state.recurrence.level < level)
          set(state.carry, get(state.entry));
    });
  }

  /// Stores the values from after the scan.
  void finish() {
    isl::set last = inFirstThread(everyone);
    if (scan.blockDim) {
      SmallVector<isl::pw_aff> next = leadingDims(last.space(), depth);
      next[*scan.blockDim] = next[*scan.blockDim].add_constant(1);
      last = last.subtract(last.preimage(poly::tuple(last.space(), next))).coalesce();
    }
    for (const State &state : states)
      if (!state.isLocal)
        add(last.intersect(state.element.domain()), "end the scan of " + arrayName(state.array),
            [&] { addStore(b, loc, get(state.carry), state.array, state.element); });
    for (const Rivals &pair : rivals)
      add(last, "test that the counters have not met", [&] {
        testApart(b, pair, [&](size_t at, bool isAfter) {
          return get(isAfter ? states[at].carry : states[at].first);
        });
      });
  }

  const Scan &scan;
  KernelShape shape;
  NestOp nest;
  Location loc;
  Transfer::Builder b;
  /// Their ops are those from before the lowering.
  std::vector<Recurrence> recurrences;
  std::vector<Transfer> levels;
  std::vector<State> states;
  /// The number of indices around the scan's nodes, and those of them along which it runs.
  unsigned depth;
  SmallVector<unsigned> spread;
  /// The values of those indices that take part.
  isl::set everyone;
  std::optional<LookBack> lookBack;
  std::vector<Rivals> rivals;
};

} // namespace

LogicalResult lowerScans(NestOp nest) {
  FailureOr<std::vector<Scan>> scans = findScans(nest);
  if (failed(scans))
    return failure();
  for (const Scan &scan : *scans) {
    auto recurrences = findRecurrences(scan.statements, scan.permit.getOrigin());
    if (failed(recurrences) || failed(Lowering(scan, std::move(*recurrences)).run()))
      return failure();
  }
  return success();
}

} // namespace gpuopt
