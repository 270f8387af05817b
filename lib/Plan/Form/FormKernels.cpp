// Divides a nest's tree into host loops and kernels. Neighbouring nodes share a launch for as long
// as no dependence passes between its blocks, and a loop that carries one stays on the host. The
// mapped loops of each kernel then move to its top.

#include "WideCopies.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Plan/IndexSpace.h"
#include "gpuopt/Plan/KernelShape.h"
#include "gpuopt/Plan/Steps.h"
#include "gpuopt/Skeleton/Mark.h"
#include "gpuopt/Support/Log.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

using namespace mlir;

namespace gpuopt {
namespace {

constexpr int64_t maxThreads = 1024;
constexpr int64_t maxThreadsAlongZ = 64;

/// One digit of a hardware index. Slots sort from the slowest block digit to the fastest thread's.
struct Slot {
  explicit Slot(MappingAttr mapping)
      : isThread(mapping.isThread()), axis(-static_cast<int>(mapping.getDim())),
        position(mapping.getPosition()) {}
  auto operator<=>(const Slot &) const = default;

  bool isThread;
  int axis;
  int64_t position;
};

/// Neighbouring nodes that one launch runs.
using Group = SmallVector<Operation *>;

/// The mapped loops around and inside a group, by slot.
std::map<Slot, SmallVector<LoopOp>> slotsOf(const Group &group) {
  std::map<Slot, SmallVector<LoopOp>> slots;
  auto note = [&](LoopOp loop) {
    if (loop.getMapping())
      slots[Slot(loop.getMappingAttr())].push_back(loop);
  };
  llvm::for_each(loopsAround(group.front()), note);
  for (Operation *node : group)
    node->walk<WalkOrder::PreOrder>(note);
  return slots;
}

/// The kernels that the mapped loops around and inside a group ask for.
llvm::SetVector<StringAttr> kernelNamesOf(const Group &group) {
  llvm::SetVector<StringAttr> names;
  for (auto &[slot, loops] : slotsOf(group))
    for (LoopOp loop : loops)
      names.insert(loop.getMappingAttr().getKernel());
  return names;
}

/// A statement's index in `slot`. One that has no loop there runs at 0.
isl::aff indexIn(const Slot &slot, StatementOp statement) {
  SmallVector<LoopOp> loops = loopsAround(statement);
  isl::space space = poly::setSpace(loops.size());
  for (auto [level, loop] : llvm::enumerate(loops))
    if (loop.getMapping() && Slot(loop.getMappingAttr()) == slot)
      return poly::dimension(space, level);
  return poly::constant(space, 0);
}

LogicalResult admitSkeleton(LoopOp loop, SkeletonAttr mark) {
  for (const Access &access : accessesIn(loop))
    if (skeleton::reliesOnDeclaredSize(access))
      markStaged(access.array);
  return skeleton::checkPlain(loop, mark);
}

/// Decides which loops run on the host, and which nodes share a launch.
class Partition {
public:
  LogicalResult divide(ArrayRef<Operation *> nodes) {
    Group open;
    auto close = [&] {
      if (!open.empty())
        groups.push_back(std::exchange(open, {}));
    };
    for (Operation *node : nodes) {
      if (SkeletonAttr mark = skeleton::markOf(node)) {
        close();
        groups.push_back({node});
        if (failed(admitSkeleton(cast<LoopOp>(node), mark)))
          return failure();
        continue;
      }
      if (skeleton::holdsMark(node) || !fitsOneLaunch({node})) {
        logDecision(node->getLoc(), "loop '{0}' takes several launches",
                    cast<LoopOp>(node).getName());
        close();
        if (failed(keepOutsideKernels(cast<LoopOp>(node))))
          return failure();
        continue;
      }
      Group joined = open;
      joined.push_back(node);
      if (!open.empty() && (kernelNamesOf(open) != kernelNamesOf({node}) || !fitsOneLaunch(joined)))
        close();
      open.push_back(node);
    }
    close();
    return success();
  }

  SmallVector<Group> groups;

private:
  LogicalResult keepOutsideKernels(LoopOp loop) {
    if (ArrayAttr stages = loop.getStagesAttr(); stages && !stages.empty()) {
      auto stage = cast<StageAttr>(stages[0]);
      InFlightDiagnostic error = emitError(stage.getOrigin())
                                 << "the copy of '" << stage.getArray().getValue()
                                 << "' cannot span loop '" << loop.getName()
                                 << "', which takes several launches; start it at an inner loop";
      if (std::optional<Dependence> crossing = findCrossing({loop}))
        error.attachNote() << "blocks depend on one another through '"
                           << arrayName(crossing->source.array) << "'";
      return error;
    }
    return divide(childrenOf(loop));
  }

  bool fitsOneLaunch(const Group &group) {
    if (group.size() == 1 && isa<StatementOp>(group.front()))
      return true;
    return kernelNamesOf(group).size() <= 1 && !findCrossing(group);
  }

  /// Makes `conflicts` hold at least those inside `group`.
  void analyse(const Group &group) {
    auto isCovered = [&](Operation *node) {
      return llvm::any_of(analysed, [&](Operation *outer) { return outer->isAncestor(node); });
    };
    if (llvm::all_of(group, isCovered))
      return;
    SmallVector<Access> accesses;
    for (Operation *node : analysed = group)
      llvm::append_range(accesses, accessesIn(node));
    conflicts = findConflicts(accesses);
    for (Dependence &conflict : conflicts)
      for (bool byReduce : {false, true})
        conflict.pairs = unwaivedPairs(conflict, byReduce);
  }

  /// A conflict between two blocks of one launch of `group`.
  std::optional<Dependence> findCrossing(const Group &group) {
    auto isInside = [&](const Access &access) {
      return llvm::any_of(group, [&](Operation *node) { return node->isAncestor(access.op); });
    };
    auto slots = slotsOf(group);
    if (llvm::all_of(slots, [](const auto &entry) { return entry.first.isThread; }))
      return std::nullopt;
    analyse(group);
    for (const Dependence &conflict : conflicts) {
      if (!isInside(conflict.source) || !isInside(conflict.sink))
        continue;
      isl::map pairs = conflict.pairs;
      for (auto [level, loop] : llvm::enumerate(loopsAround(group.front())))
        if (!loop.getMapping())
          pairs = equalAt(pairs, level);
      for (auto &[slot, loops] : slots) {
        if (slot.isThread)
          continue;
        isl::map blocks = pairs.apply_domain(indexIn(slot, conflict.source.statement()).as_map())
                              .apply_range(indexIn(slot, conflict.sink.statement()).as_map());
        if (canDifferAt(blocks, 0))
          return conflict;
      }
    }
    return std::nullopt;
  }

  Group analysed;
  std::vector<Dependence> conflicts;
};

/// A mapped loop stays, with one iteration, if copies are made around it.
bool marksCopies(LoopOp loop) { return loop.getStagesAttr() && !loop.getStagesAttr().empty(); }

/// Gives a statement the indices of its host loops, of all slots, and of its other loops.
void hoistSlots(StatementOp statement, const Group &group, ArrayRef<Slot> slots) {
  SmallVector<LoopOp> loops = loopsAround(statement);
  unsigned outside = depthOf(group.front());
  unsigned hostDepth = llvm::count_if(ArrayRef(loops).take_front(outside),
                                      [](LoopOp loop) { return !loop.getMapping(); });
  SmallVector<unsigned> oldDims;
  unsigned nextHost = 0;
  unsigned rank = hostDepth + slots.size();
  for (auto [level, loop] : llvm::enumerate(loops)) {
    if (MappingAttr mapping = loop.getMappingAttr()) {
      assert(llvm::is_contained(slots, Slot(mapping)) && "the slots are those of the group");
      oldDims.push_back(hostDepth + (llvm::find(slots, Slot(mapping)) - slots.begin()));
      rank += marksCopies(loop) ? 1 : 0;
    } else {
      oldDims.push_back(level < outside ? nextHost++ : rank++);
    }
  }
  isl::space space = poly::setSpace(rank);
  isl::pw_multi_aff oldFromNew =
      poly::tuple(space, llvm::map_to_vector(oldDims, [&](unsigned dim) -> isl::pw_aff {
                    return poly::dimension(space, dim);
                  }));
  isl::set points = domainOf(statement).preimage(oldFromNew);
  for (unsigned dim : llvm::seq(rank))
    if (!llvm::is_contained(oldDims, dim))
      points = confine(points, dim, 1);
  reindex(statement, oldFromNew, points);
}

std::optional<int64_t> widestExtent(ArrayRef<LoopOp> loops) {
  int64_t widest = 1;
  for (LoopOp loop : loops) {
    std::optional<int64_t> extent = extentOf(loop);
    if (!extent)
      return std::nullopt;
    widest = std::max(widest, *extent);
  }
  return widest;
}

LogicalResult checkThreadCount(const Group &group) {
  // The points of a tensorized tile are yet to be shared among the real threads.
  for (Operation *node : group)
    for (StatementOp statement : statementsIn(node))
      if (statement->hasAttr(attr::tensorize))
        return success();
  double total = 1;
  double alongZ = 1;
  SmallVector<std::string> factors;
  MappingAttr blamed;
  for (auto &[slot, loops] : slotsOf(group)) {
    if (!slot.isThread)
      continue;
    blamed = loops.front().getMappingAttr();
    int64_t extent = widestExtent(loops).value_or(1);
    total *= static_cast<double>(extent);
    alongZ *= blamed.getDim() == HardwareDim::tz ? static_cast<double>(extent) : 1;
    factors.push_back(std::to_string(extent) + " ('" + loops.front().getName().str() + "')");
  }
  if (total <= maxThreads && alongZ <= maxThreadsAlongZ)
    return success();
  return emitError(blamed.getOrigin(), "a block would have ")
         << llvm::join(llvm::reverse(factors), " x ") << " threads, but the limit is " << maxThreads
         << ", and " << maxThreadsAlongZ << " along tz; tile the thread loops more finely";
}

LogicalResult checkMappings(StatementOp statement) {
  SmallVector<LoopOp> mapped = llvm::filter_to_vector(
      loopsAround(statement), [](LoopOp loop) { return loop.getMapping().has_value(); });
  for (auto [at, inner] : llvm::enumerate(mapped)) {
    MappingAttr mapping = inner.getMappingAttr();
    for (LoopOp outer : ArrayRef(mapped).take_front(at))
      if (outer.getMappingAttr().getKernel() != mapping.getKernel() ||
          Slot(outer.getMappingAttr()) == Slot(mapping))
        return emitError(mapping.getOrigin(), "loop '")
               << inner.getName() << "' lies inside loop '" << outer.getName()
               << "', which is already mapped; map a nest with one cudaize";
  }
  return success();
}

KernelOp createKernel(const Group &group) {
  OpBuilder builder(group.front());
  if (SkeletonAttr mark = skeleton::markOf(group.front()))
    return KernelOp::create(builder, mark.getOrigin(), mark.getKernel());
  auto slots = slotsOf(group);
  if (!slots.empty()) {
    MappingAttr mapping = slots.begin()->second.front().getMappingAttr();
    return KernelOp::create(builder, mapping.getOrigin(), mapping.getKernel());
  }
  StringRef function = group.front()->getParentOfType<func::FuncOp>().getName();
  return KernelOp::create(builder, group.front()->getLoc(), (function + "_serial").str());
}

/// Puts a group, whose statements have their new indices, in a kernel with a loop for each slot.
void wrapInKernel(const Group &group) {
  auto slots = slotsOf(group);
  KernelOp kernel = createKernel(group);
  logDecision(kernel.getLoc(), "kernel '{0}' is formed: mapped loops {1}, nodes of the tree {2}",
              kernel.getName(), slots.size(), group.size());
  OpBuilder builder(kernel.getContext());
  builder.createBlock(&kernel.getRegion());
  for (auto &[slot, loops] : slots)
    addLoop(builder, loops.front().getLoc(), loops.front().getName(), widestExtent(loops))
        .setMappingAttr(loops.front().getMappingAttr());
  for (Operation *node : group)
    node->moveBefore(builder.getBlock(), builder.getBlock()->end());
}

void dissolve(LoopOp loop) {
  if (marksCopies(loop)) {
    loop.removeMappingAttr();
    loop.setExtent(1);
    loop.setName((loop.getName() + ".all").str());
    return;
  }
  replaceByChildren(loop);
}

} // namespace

LogicalResult formKernels(Operation *root) {
  for (StatementOp statement : statementsIn(root))
    if (failed(checkMappings(statement)))
      return failure();
  Partition partition;
  if (failed(partition.divide(isa<LoopOp>(root) ? SmallVector{root} : childrenOf(root))))
    return failure();
  for (const Group &group : partition.groups)
    if (failed(checkThreadCount(group)))
      return failure();

  SmallVector<LoopOp> mapped;
  root->walk([&](LoopOp loop) {
    if (loop.getMapping())
      mapped.push_back(loop);
  });
  for (const Group &group : partition.groups) {
    auto slots = llvm::to_vector(llvm::make_first_range(slotsOf(group)));
    for (Operation *node : group)
      for (StatementOp statement : statementsIn(node))
        hoistSlots(statement, group, slots);
    wrapInKernel(group);
  }
  llvm::for_each(mapped, dissolve);
  return success();
}

} // namespace gpuopt
