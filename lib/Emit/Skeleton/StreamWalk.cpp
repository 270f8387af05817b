// Emits a block's walk through its tile, as StreamPlan.h lays it out. Each cell that a thread uses
// is a short queue of values by age, which the walk's loop carries.

#include "Masks.h"
#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Plan/IndexSpace.h"

using namespace mlir;

namespace gpuopt::skeleton {
namespace {

/// A load is tested against the ends of its tile once it would fetch this many planes in vain.
constexpr int64_t wastedPlanes = 4;

class Walker {
public:
  Walker(Code &code, Formulas &formulas, const StreamPlan &plan, const StreamTile &tile,
         const StreamThread &thread)
      : code(code), formulas(formulas), stencil(*plan.stencil), plan(plan), tile(tile),
        thread(thread), launch(thread.launch), state(plan, tile),
        masks(code, formulas, stencil, tile, thread) {}

  void run() {
    for (auto [cell, life] : state.cells) {
      queues[cell].assign(life.last - life.first + 1, code.zero(typeOf(cell.version)));
      queues[cell].front() = nullptr;
    }
    Value start = code.add(thread.first[z], plan.begin);
    if (stencil.rank == 1)
      return emitRound(start, nullptr);
    openSharedRows();
    for (int64_t early : llvm::seq(-tile.prefetch, int64_t{0})) {
      for (const Task &task : plan.tasks)
        if (task.isNeeded && !task.stage)
          emitLoads(task, code.add(start, early));
      advance();
    }
    Value rounds = code.sub(code.add(thread.end, plan.end), start);
    code.loop(code.index(0), rounds, tile.unrolling, carried(), [&](Value first, ValueRange old) {
      walk = code.getBlock()->getParentOp();
      auto value = old.begin();
      for (auto &[cell, queue] : queues)
        for (Value &slot : llvm::drop_begin(queue))
          slot = *value++;
      for (int64_t copy : llvm::seq(tile.unrolling)) {
        Value round = code.add(first, copy);
        emitRound(code.add(start, round), code.createOrFold<arith::AndIOp>(round, code.index(1)));
        advance();
      }
      return carried();
    });
  }

private:
  const Field &fieldOf(unsigned version) const {
    return stencil.fields[plan.versions[version].field];
  }
  Type typeOf(unsigned version) const { return fieldOf(version).type(); }
  /// The age at which a version is ready for use.
  int64_t delayOf(unsigned version) const {
    return plan.tasks[plan.versions[version].task].stage ? 0 : tile.prefetch;
  }

  Values carried() const {
    Values all;
    for (const auto &[cell, queue] : queues)
      llvm::append_range(all, llvm::drop_begin(queue));
    return all;
  }

  void advance() {
    for (auto &[cell, queue] : queues) {
      if (!queue.front() && queue.size() > 1)
        queue.front() = code.zero(typeOf(cell.version));
      queue.pop_back();
      queue.insert(queue.begin(), Value());
    }
  }

  // Neighbours.

  Value &slotOf(Cell cell, int64_t age) {
    return queues.at(cell)[age - state.cells.at(cell).first];
  }

  Value valueOf(Cell cell, int64_t age) {
    if (Value known = slotOf(cell, age))
      return known;
    assert(age == state.cells.at(cell).first && "older values are carried");
    if (int64_t lanes = llvm::divideFloorSigned(cell.column, tile.width)) {
      Value own = valueOf({cell.version, cell.row, llvm::mod(cell.column, tile.width)}, age);
      return slotOf(cell, age) = code.fromLane(own, lanes, traitsAround(launch).warpSize);
    }
    int64_t warps = llvm::divideFloorSigned(cell.row, tile.height);
    assert(warps != 0 && "a task runs before its users");
    Value warp = code.add(launch.getThreadIds().y, warps);
    warp = warps < 0 ? code.max(warp, code.index(0)) : code.min(warp, code.index(tile.warps - 1));
    SharedRow row{cell.version, llvm::mod(cell.row, tile.height), age};
    for (int64_t column : llvm::seq(tile.width))
      slotOf({cell.version, cell.row, column}, age) =
          code.load(sharedRows.at(row).first, placeOf(row, readHalf, warp, column));
    return slotOf(cell, age);
  }

  /// Rounds write and read the two halves of a buffer in turn, so that one barrier is enough.
  Values placeOf(SharedRow row, Value half, Value warp, int64_t column) {
    return {half,
            code.index(sharedRows.at(row).second),
            warp,
            code.index(column / tile.vector),
            launch.getThreadIds().x,
            code.index(column % tile.vector)};
  }

  void share(SharedRow row, Value half, ValueRange values) {
    for (auto [column, value] : llvm::enumerate(values))
      code.store(value, sharedRows.at(row).first,
                 placeOf(row, half, launch.getThreadIds().y, static_cast<int64_t>(column)));
  }

  void openSharedRows() {
    llvm::MapVector<Value, SmallVector<SharedRow>> byArray;
    for (SharedRow row : state.sharedRows)
      byArray[fieldOf(row.version).array].push_back(row);
    for (auto &[array, rows] : byArray) {
      Type type = elementTypeOf(array);
      Value buffer = code.addShared(
          launch, arrayName(array),
          {2, std::ssize(rows), tile.warps, tile.width / tile.vector, tile.lanes, tile.vector},
          type);
      for (auto [position, row] : llvm::enumerate(rows)) {
        sharedRows[row] = {buffer, position};
        share(row, code.index(0), Values(tile.width, code.zero(type)));
      }
    }
  }

  // Memory.

  Value isNeeded(const Halo &halo, Value plane) {
    if (stencil.rank == 1)
      return nullptr;
    Value isAfter = code.atMost(code.add(thread.first[z], -halo.below[z]), plane);
    return code.both(isAfter, code.less(plane, code.add(thread.end, halo.above[z])));
  }

  /// The subscripts of `count` points of a row.
  SmallVector<Values, 0> elementsAt(const Field &field, Value plane, int64_t row, int64_t first,
                                    int64_t count) {
    return llvm::map_to_vector<0>(llvm::seq(first, first + count), [&](int64_t column) {
      return formulas.values(field.element, masks.pointAt(0, plane, row, column));
    });
  }

  /// Each value comes from one load and passes no choice, either of which would wait for it at
  /// once. So a tile at the rim loads its points one by one.
  void emitLoads(const Task &task, Value walked) {
    unsigned version = task.results.front();
    const Field &field = fieldOf(version);
    const Traffic &traffic = thread.traffic[plan.versions[version].field];
    const Home &home = *traffic.source;
    Value plane = code.add(walked, task.lead + tile.prefetch);
    bool isTested = traffic.isInPlace || plan.end - plan.begin - task.halo.along(z) >= wastedPlanes;
    code.setLoc(firstUseOf(field, /*writes=*/false));
    Value wanted = masks.both(masks.of(home.points, 0, plane), masks.within(task.halo));
    wanted = masks.onlyIf(isTested ? isNeeded(task.halo, plane) : nullptr, wanted);
    int64_t count = formulas.isOpen(home.points) ? 1 : tile.vector;
    auto loadAll = [&] {
      Values all;
      for (int64_t point = 0; point < tile.height * tile.width; point += count) {
        int64_t row = point / tile.width, column = point % tile.width;
        SmallVector<Values, 0> elements = elementsAt(field, plane, row, column, count);
        auto load = [&](ValueRange element) { return code.load(home.array, element); };
        all.append(code.branch(
            masks.has(wanted, row, column), SmallVector<Type>(count, field.type()),
            [&] { return Values(llvm::map_range(elements, load)); },
            [&] { return Values(count, code.zero(field.type())); }));
      }
      return all;
    };
    // Of a transient field only the rim is loaded, which most threads have no part in.
    int64_t points = tile.height * tile.width;
    bool isRare = field.role == Field::Role::transient;
    Values values = code.branch(isRare ? masks.hasAny(wanted, 0, 0, points) : nullptr,
                                SmallVector<Type>(points, field.type()), loadAll,
                                [&] { return Values(points, code.zero(field.type())); });
    for (int64_t point : llvm::seq(points))
      slotOf({version, point / tile.width, point % tile.width}, 0) = values[point];
  }

  void emitStores(unsigned version, Value plane) {
    const Field &field = fieldOf(version);
    const Traffic &traffic = thread.traffic[plan.versions[version].field];
    const Home &home = *traffic.target;
    code.setLoc(firstUseOf(field, /*writes=*/true));
    Value stored = masks.of(home.points, 0, plane);
    if (traffic.rim)
      stored =
          masks.either(stored, masks.onlyIf(traffic.takesRim, masks.of(*traffic.rim, 0, plane)));
    stored = masks.onlyIf(isNeeded({}, plane), masks.both(stored, masks.within({})));
    auto dividesRuns = [&](const isl::set &set) {
      return involvesDims(set.gist(formulas.getKnown()), stencil.firstPoint(), stencil.rank);
    };
    bool isOpen = dividesRuns(home.points) || (traffic.rim && dividesRuns(*traffic.rim));
    auto storeRun = [&](int64_t row, int64_t first) {
      auto each = [&](bool isTested) {
        int64_t column = first;
        for (ValueRange element : elementsAt(field, plane, row, first, tile.vector)) {
          Value value = valueOf({version, row, column}, delayOf(version));
          code.when(isTested ? masks.has(stored, row, column) : nullptr,
                    [&] { code.store(value, home.array, element); });
          ++column;
        }
        return Values();
      };
      code.branch(
          masks.has(stored, row, first, tile.vector), {}, [&] { return each(false); },
          [&] {
            if (isOpen && tile.vector > 1)
              code.when(masks.hasAny(stored, row, first, tile.vector), [&] { each(true); });
            return Values();
          });
    };
    // Only the last launches store a transient field.
    bool isRare = field.role == Field::Role::transient;
    code.when(isRare ? masks.hasAny(stored, 0, 0, tile.width * tile.height) : nullptr, [&] {
      for (int64_t row : llvm::seq(tile.height))
        for (int64_t first = 0; first < tile.width; first += tile.vector)
          storeRun(row, first);
    });
  }

  /// Reports name a field's traffic after this reference.
  Location firstUseOf(const Field &field, bool writes) const {
    for (const Stage &stage : stencil.stages)
      for (const Reference &reference : stage.references)
        if (reference.field && &stencil.fields[*reference.field] == &field &&
            isa<StoreOp>(reference.op) == writes)
          return reference.op->getLoc();
    return launch->getLoc();
  }

  /// Reads a table, before the walk if that does not change the element.
  Value readTable(const Reference &reference, int64_t step, Value plane, int64_t row,
                  int64_t column) {
    auto follows = [&](unsigned dim) {
      return involvesDim(reference.element, dim) || involvesDims(reference.exists, dim, 1);
    };
    Offset place = {0, row, column};
    for (auto [at, axis] : llvm::enumerate(stencil.axes()))
      place[axis] = follows(stencil.firstPoint() + at) ? place[axis] : 0;
    step = follows(stencil.stepDim()) ? step : 0;
    bool isFixed = stencil.rank == 1 || !follows(stencil.firstPoint());
    Value array = Access(reference.op).array;
    Value &value = tables[{array.getAsOpaquePointer(), poly::print(reference.element),
                           isFixed ? nullptr : plane.getAsOpaquePointer(), step, place}];
    if (value)
      return value;
    OpBuilder::InsertionGuard guard(code);
    if (isFixed && walk) {
      code.setInsertionPoint(walk);
      plane = thread.first[z];
    }
    Values point = masks.pointAt(step, plane, place[y], place[x]);
    return value = code.loadIf(formulas.holds(reference.exists, point), array,
                               formulas.values(reference.element, point));
  }

  // Stages.

  Value read(const Task &task, ArrayRef<Operand> operands, int64_t row, int64_t column) {
    Value chosen;
    for (auto [version, neighbour] : operands) {
      if (!version)
        return nullptr;
      const Offset &offset = neighbour->offset;
      Value value = valueOf({*version, row + offset[y], column + offset[x]},
                            plan.ageFor(*version, task, offset) + delayOf(*version));
      chosen = chosen ? code.choose(masks.has(conditions.at(&neighbour->where), row, column), value,
                                    chosen)
                      : value;
    }
    return chosen;
  }

  /// What one instance makes of a field. A store in a branch goes through a register.
  struct Result {
    Value older, value, cell;
  };

  void emitInstance(const Task &task, Value plane, int64_t row, int64_t column) {
    const Stage &stage = *task.stage;
    Values point = masks.pointAt(task.step, plane, row, column);
    llvm::SmallDenseMap<unsigned, Result> results;
    for (unsigned version : task.results)
      if (std::optional<unsigned> older = plan.versions[version].older)
        results[plan.versions[version].field].older =
            valueOf({*older, row, column}, plan.ageFor(*older, task) + delayOf(*older));

    DenseMap<Operation *, std::pair<const Reference *, Value>> inputs;
    for (auto [reference, operands] : llvm::zip_equal(stage.references, task.operands)) {
      code.setLoc(reference.op->getLoc());
      inputs[reference.op] = {
          &reference, reference.field ? read(task, operands, row, column)
                                      : readTable(reference, task.step, plane, row, column)};
      if (!isa<StoreOp>(reference.op) || reference.op->getParentOp() == stage.statement)
        continue;
      Result &result = results[*reference.field];
      Type type = stencil.fields[*reference.field].type();
      if (!result.cell) {
        result.cell = code.addRegister(launch, type);
        memref::StoreOp::create(code, result.older ? result.older : code.zero(type), result.cell);
      }
    }
    auto valueIn = [&](const Result &result) {
      return result.cell ? memref::LoadOp::create(code, result.cell) : result.value;
    };
    auto lower = [&](Operation *original, const Access &copy) -> Value {
      auto [reference, input] = inputs.lookup(original);
      if (reference && copy.writes) {
        Result &result = results[*reference->field];
        result.value = cast<StoreOp>(copy.op).getValue();
        if (stencil.fields[*reference->field].role != Field::Role::local)
          keepRounded(result.value);
        if (result.cell)
          memref::StoreOp::create(code, result.value, result.cell);
      } else if (reference && reference->field && reference->neighbours.empty()) {
        return valueIn(results[*reference->field]);
      }
      return input || copy.writes ? input : code.zero(elementTypeOf(copy.array));
    };
    emitBody(
        code, stage.statement, [&](unsigned at) { return counterOf(stage, at, point); }, lower);

    for (unsigned version : task.results) {
      const Result &result = results[plan.versions[version].field];
      Value value = valueIn(result);
      slotOf({version, row, column}, 0) =
          result.older ? code.choose(masks.has(conditions.at(&stage.domain), row, column), value,
                                     result.older)
                       : value;
    }
  }

  void emitStage(const Task &task, Value plane) {
    conditions[&task.stage->domain] = masks.of(task.stage->domain, task.step, plane);
    for (ArrayRef<Operand> operands : task.operands)
      for (const Operand &operand : operands.drop_front(operands.empty() ? 0 : 1))
        conditions[&operand.neighbour->where] =
            masks.of(operand.neighbour->where, task.step, plane);
    for (int64_t row : llvm::seq(tile.height))
      for (int64_t column : llvm::seq(tile.width))
        emitInstance(task, plane, row, column);
  }

  Value counterOf(const Stage &stage, unsigned at, ValueRange point) {
    isl::pw_multi_aff &all = counters[&stage];
    if (all.is_null())
      all = extended(countersOf(stage.statement).pullback(stage.instance));
    return formulas.values(all, point)[at];
  }

  void emitRound(Value walked, Value half) {
    readHalf = half;
    for (const Task &task : plan.tasks)
      if (task.isNeeded && !task.stage)
        emitLoads(task, walked);
    if (!sharedRows.empty())
      gpu::BarrierOp::create(code);
    for (const Task &task : plan.tasks) {
      if (!task.isNeeded)
        continue;
      Value plane = code.add(walked, task.lead);
      if (task.stage)
        emitStage(task, plane);
      for (SharedRow row : state.sharedRows)
        if (llvm::is_contained(task.results, row.version))
          share(row, code.sub(code.index(1), half),
                Values(llvm::map_range(llvm::seq(tile.width), [&](int64_t column) {
                  return valueOf({row.version, row.row, column}, row.age - 1);
                })));
    }
    for (auto [number, version] : llvm::enumerate(plan.versions))
      if (version.isFinal)
        emitStores(number, code.add(walked, plan.tasks[version.task].lead));
  }

  Code &code;
  Formulas &formulas;
  const Stencil &stencil;
  const StreamPlan &plan;
  const StreamTile &tile;
  const StreamThread &thread;
  gpu::LaunchOp launch;
  StreamState state;
  Masks masks;

  /// The walk's loop, once it exists.
  Operation *walk = nullptr;
  /// By age. The newest is null until the round has made it.
  std::map<Cell, Values> queues;
  /// The buffer of each, and its position there.
  std::map<SharedRow, std::pair<Value, int64_t>> sharedRows;
  Value readHalf;
  std::map<std::tuple<void *, std::string, void *, int64_t, Offset>, Value> tables;
  /// The masks of the stage that is being emitted.
  DenseMap<const isl::set *, Value> conditions;
  DenseMap<const Stage *, isl::pw_multi_aff> counters;
};

} // namespace

void emitWalk(Code &code, Formulas &formulas, const StreamPlan &plan, const StreamTile &tile,
              const StreamThread &thread) {
  Walker(code, formulas, plan, tile, thread).run();
}

} // namespace gpuopt::skeleton
