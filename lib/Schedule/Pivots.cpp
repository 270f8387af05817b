// Finds the pivots of a factorisation or a triangular solve, in whatever order its loops stand. A
// sum runs over the pivots, and the subscripts that never lie before those belong to the triangle.
// The dimensions of the arrays pass these roles on to the other statements, whose pivot is their
// first place in the triangle.

#include "Pivots.h"

#include "Tree.h"
#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Dialect/ProgramOps.h"

using namespace mlir;

namespace gpuopt::scheduling {

using Role = Coordinate::Role;

bool determines(StatementOp statement, unsigned depth, ArrayRef<isl::pw_aff> given,
                const isl::pw_multi_aff &function) {
  isl::set domain = domainOf(statement);
  Indices known = poly::results(scheduleOf(statement));
  known.truncate(depth);
  llvm::append_range(known, given);
  return poly::tuple(domain.space(), known)
      .as_map()
      .intersect_domain(domain)
      .reverse()
      .apply_range(function.as_map())
      .is_single_valued();
}

namespace {

class Reader {
public:
  Reader(LoopOp loop, Location loc) : loop(loop), depth(depthOf(loop)), loc(loc) {}

  FailureOr<Elimination> run() {
    for (StatementOp statement : separateEnds()) {
      found.steps.push_back({statement, poly::constant(domainOf(statement).space(), 0)});
      if (failed(findCoordinates(found.steps.back())))
        return failure();
      findSum(found.steps.back());
    }
    if (!findDirection())
      return refuse() << "it has no sum over one side of a triangle whose terms it computes itself";
    for (Eliminator &step : found.steps)
      if (step.isSum)
        classifySum(step);
    while (spreadRoles()) {
    }
    for (Eliminator &step : found.steps)
      if (failed(findPivot(step)))
        return failure();
    return found;
  }

private:
  InFlightDiagnostic refuse() {
    return emitError(loc) << "loop '" << loop.getName() << "' is no elimination: ";
  }

  InFlightDiagnostic refuse(const Eliminator &step, StringRef cause) {
    InFlightDiagnostic error = refuse() << cause << "; tile and split its loops by hand";
    error.attachNote(step.statement->getLoc()) << "this statement";
    return error;
  }

  /// Returns the statements that lie on or between cycles of dependences.
  SmallVector<StatementOp> separateEnds() {
    SmallVector<StatementOp> rest = statementsIn(loop);
    for (const Dependence &dependence : findDependencesAmong(rest)) {
      if (!liesWithin(dependence, depth))
        continue;
      StatementOp source = dependence.source.statement(), sink = dependence.sink.statement();
      if (source != sink || !dependence.isBetweenUpdates())
        edges.insert({source, sink});
      if (dependence.source.writes && !dependence.sink.writes && !dependence.sink.update &&
          dependence.sink.subscripts().size() > 0)
        readsResults.insert(sink);
    }
    for (bool isBefore : {true, false}) {
      auto isFree = [&](StatementOp one) {
        return llvm::none_of(rest, [&](StatementOp other) {
          return isBefore ? edges.contains({other, one}) : edges.contains({one, other});
        });
      };
      for (StatementOp *end = nullptr; (end = llvm::find_if(rest, isFree)) != rest.end();) {
        (isBefore ? found.before : found.after).push_back(*end);
        rest.erase(end);
      }
    }
    return rest;
  }

  static Indices directSubscripts(const Access &access) {
    if (access.isIndirect())
      return {};
    isl::set where = access.elements().domain();
    return llvm::map_to_vector(poly::results(access.subscripts()), [&](const isl::pw_aff &one) {
      return poly::simplified(one, where);
    });
  }

  /// The subscripts of a local variable only repeat the counters, so they come last.
  LogicalResult findCoordinates(Eliminator &step) {
    SmallVector<Access> accesses = accessesIn(step.statement);
    DenseMap<Operation *, size_t> positions;
    for (auto [position, access] : llvm::enumerate(accesses))
      positions[access.op] = position;
    llvm::sort(accesses, [&](const Access &first, const Access &second) {
      auto key = [&](const Access &access) {
        return std::tuple(!!access.array.getDefiningOp<TemporaryOp>(), !access.writes,
                          -cast<MemRefType>(access.array.getType()).getRank(),
                          positions.at(access.op));
      };
      return key(first) < key(second);
    });
    Indices values;
    for (const Access &access : accesses)
      for (const isl::pw_aff &subscript : directSubscripts(access))
        if (subscript.n_piece() == 1 && !subscript.involves_locals() &&
            !determines(step.statement, depth, values, subscript))
          step.coordinates.push_back({values.emplace_back(subscript)});
    isl::set domain = domainOf(step.statement);
    if (step.statement.getNumbers().empty() ||
        !withoutBounds(loop->getParentOfType<NestOp>(), domain).is_subset(domain))
      return refuse(step, "data decides how often a statement runs");
    if (!determines(step.statement, depth, values, domain.space().identity_multi_aff_on_domain()))
      return refuse(step, "the subscripts of a statement do not tell its iterations apart");
    return success();
  }

  void findSum(Eliminator &step) const {
    for (const Access &store : accessesIn(step.statement)) {
      if (!store.writes || store.isIndirect() || step.isSum)
        continue;
      auto *summed = llvm::find_if(step.coordinates, [&](const Coordinate &coordinate) {
        return !determines(step.statement, depth, directSubscripts(store), coordinate.value);
      });
      step.isSum = summed != step.coordinates.end();
      if (step.isSum)
        takePivot(step, summed);
    }
  }

  static void takePivot(Eliminator &step, Coordinate *pivot) {
    step.pivot = pivot->value;
    step.coordinates.erase(pivot);
  }

  static bool isNeverBefore(const Eliminator &step, const isl::pw_aff &place,
                            const isl::pw_aff &pivot, bool isBackward) {
    return domainOf(step.statement)
        .is_subset(isBackward ? place.le_set(pivot) : place.ge_set(pivot));
  }

  bool findDirection() {
    for (const Eliminator &step : found.steps) {
      for (bool isBackward : {false, true}) {
        found.isBackward = isBackward;
        if (step.isSum && readsResults.contains(step.statement) &&
            llvm::any_of(step.coordinates, [&](const Coordinate &coordinate) {
              return isNeverBefore(step, coordinate.value, step.pivot, isBackward);
            }))
          return true;
      }
    }
    return false;
  }

  void classifySum(Eliminator &step) {
    for (Coordinate &coordinate : step.coordinates) {
      bool isShared = llvm::any_of(accessesIn(step.statement), [&](const Access &access) {
        Indices subscripts = directSubscripts(access);
        return determines(step.statement, depth, subscripts, step.pivot) &&
               !determines(step.statement, depth, subscripts, coordinate.value);
      });
      coordinate.role = isNeverBefore(step, coordinate.value, step.pivot, found.isBackward)
                            ? Role::triangle
                        : isShared ? Role::side
                                   : Role::batch;
    }
  }

  /// Gives a dimension and the coordinate in it the same role. Returns whether that was news.
  bool spreadRoles() {
    bool hasChanged = false;
    for (Eliminator &step : found.steps) {
      Coordinate pivot{step.pivot, Role::triangle};
      SmallVector<Coordinate *> all(llvm::make_pointer_range(step.coordinates));
      if (step.isSum)
        all.push_back(&pivot);
      for (const Access &access : accessesIn(step.statement)) {
        for (auto [dim, subscript] : llvm::enumerate(directSubscripts(access))) {
          Role &role = roles[{access.array, dim}];
          for (Coordinate *coordinate : all) {
            if ((role == Role::unknown) == (coordinate->role == Role::unknown) ||
                !determines(step.statement, depth, subscript, coordinate->value))
              continue;
            role = coordinate->role = std::max(role, coordinate->role);
            hasChanged = true;
          }
        }
      }
    }
    return hasChanged;
  }

  LogicalResult findPivot(Eliminator &step) {
    auto count = [&](Role role) {
      return llvm::count_if(step.coordinates, [&](Coordinate &one) { return one.role == role; });
    };
    auto *first = llvm::find_if(step.coordinates, [&](const Coordinate &one) {
      return one.role == Role::triangle && llvm::all_of(step.coordinates, [&](Coordinate &other) {
               return other.role != Role::triangle ||
                      isNeverBefore(step, other.value, one.value, found.isBackward);
             });
    });
    bool hasPivot = step.isSum || first != step.coordinates.end();
    if (hasPivot && !step.isSum)
      takePivot(step, first);
    if (!hasPivot || count(Role::unknown) > 0 || count(Role::triangle) > 2)
      return refuse(step, "the iterations of a statement belong to no one pivot");
    return success();
  }

  LoopOp loop;
  unsigned depth;
  Location loc;
  Elimination found;
  DenseSet<std::pair<Operation *, Operation *>> edges;
  DenseSet<Operation *> readsResults;
  DenseMap<std::pair<Value, size_t>, Role> roles;
};

} // namespace

FailureOr<Elimination> findElimination(LoopOp loop, Location loc) {
  return Reader(loop, loc).run();
}

} // namespace gpuopt::scheduling
