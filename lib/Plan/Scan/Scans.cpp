// The iterations of a scan come in this order: by host loops, by one block index, by the sequential
// loops around a stretch, by threads, and by the loops inside the stretch.

#include "Scans.h"

#include "Reduce/UpdateOrder.h"
#include "gpuopt/Analysis/Recurrences.h"
#include "gpuopt/Plan/IndexSpace.h"

using namespace mlir;

namespace gpuopt {
namespace {

/// Each round takes registers for its start.
constexpr int64_t maxRounds = 32;

using Nodes = SmallVector<Operation *>;

bool holds(ArrayRef<Operation *> nodes, Operation *op) {
  return llvm::any_of(nodes, [&](Operation *node) { return node->isAncestor(op); });
}

/// All the statements with one permit.
class Finder {
public:
  explicit Finder(ArrayRef<StatementOp> statements)
      : statements(statements), permit(scanPermitOf(statements.front())) {
    SmallVector<Access> running;
    for (StatementOp statement : statements)
      llvm::append_range(running, llvm::make_filter_range(accessesIn(statement), runningValueOf));
    for (Dependence &conflict : findConflicts(running)) {
      conflict.pairs = waivedPairs(conflict, /*byReduce=*/false);
      conflict.pairs = pairsInSourceOrder(conflict).coalesce();
      if (!conflict.pairs.is_empty())
        dependences.push_back(conflict);
    }
  }

  LogicalResult run(std::vector<Scan> &scans) {
    llvm::MapVector<KernelOp, SmallVector<StatementOp>> parts;
    for (StatementOp statement : statements)
      parts[statement->getParentOfType<KernelOp>()].push_back(statement);
    size_t first = scans.size();
    for (auto &[kernel, own] : parts) {
      Scan scan{kernel, permit, own, {}, {}, std::nullopt, {}, parts.size() == 1};
      if (failed(findDims(scan)))
        return failure();
      if (!scan.blockDim && scan.threadDims.empty())
        continue;
      if (failed(findNodes(scan)))
        return failure();
      divide(scan, scan.nodes);
      scans.push_back(scan);
    }
    for (const Dependence &dependence : dependences)
      if (!isKept(dependence, ArrayRef(scans).drop_front(first)))
        return refuse() << "it must visit the iterations in their order, with consecutive tiles on "
                        << "consecutive blocks and threads; tile it without reordering its parts";
    return success();
  }

private:
  InFlightDiagnostic refuse() const {
    return emitError(permit.getOrigin(), "the scan of '")
           << arrayName(dependences.front().source.array) << "' cannot be scheduled in this way: ";
  }

  LogicalResult findDims(Scan &scan) const {
    KernelShape shape(scan.kernel);
    SmallVector<unsigned> dims;
    for (unsigned dim : llvm::seq(shape.depth())) {
      unsigned fixed = std::min(dim, shape.hostDepth);
      if (llvm::any_of(dependences, [&](const Dependence &one) {
            return scan.kernel->isAncestor(one.source.op) && scan.kernel->isAncestor(one.sink.op) &&
                   canDifferAt(equalUpTo(one.pairs, fixed), dim);
          }))
        dims.push_back(dim);
    }
    for (unsigned dim : dims) {
      if (dim < shape.hostDepth)
        scan.isWhole = false;
      else if (dim >= shape.firstThread())
        scan.threadDims.push_back(dim);
      else if (std::exchange(scan.blockDim, dim))
        return refuse() << "it runs along two block loops; collapse them, or map one only";
    }
    for (unsigned dim : shape.threadDims())
      if (shape.threadExtent(dim) > 1 && !llvm::is_contained(dims, dim) &&
          (scan.blockDim || (!scan.threadDims.empty() && dim > scan.threadDims.front())))
        return refuse() << "loop '" << shape.threads[dim - shape.firstThread()].getName()
                        << "' is no part of it, so that belongs on "
                        << (scan.blockDim ? "blocks" : "blocks, or on a slower thread dimension");
    return success();
  }

  /// The children of `parent` from the first to the last that touches a running value.
  static Nodes span(const Scan &scan, Operation *parent) {
    auto isPart = [&](Operation *node) {
      return llvm::any_of(accessesIn(node), [&](const Access &access) {
        return runningValueOf(access) && llvm::is_contained(scan.statements, access.statement());
      });
    };
    Nodes nodes = childrenOf(parent);
    nodes.erase(llvm::find_if(llvm::reverse(nodes), isPart).base(), nodes.end());
    nodes.erase(nodes.begin(), llvm::find_if(nodes, isPart));
    return nodes;
  }

  LogicalResult findNodes(Scan &scan) const {
    KernelShape shape(scan.kernel);
    Operation *parent = shape.body;
    // Sequential loops that were outside the scanned one stay outside.
    for (StatementOp statement : scan.statements) {
      auto outside = poly::parse<isl::pw_multi_aff>(scanPermitOf(statement).getLoops());
      SmallVector<LoopOp> around = loopsAround(statement);
      for (LoopOp loop : llvm::drop_begin(around, shape.depth()))
        if (involvesDim(outside, depthOf(loop)) && parent->isAncestor(loop))
          parent = loop;
    }
    scan.nodes = span(scan, parent);
    DenseSet<Value> read, running;
    for (StatementOp statement : scan.statements) {
      for (const Access &access : accessesIn(statement)) {
        if (runningValueOf(access) && !holds(scan.nodes, statement))
          return refuse() << "a loop that was outside it is now inside; keep that one outside";
        if (runningValueOf(access) || !access.writes)
          (runningValueOf(access) ? running : read).insert(access.array);
      }
    }
    if (scan.blockDim && parent != shape.body)
      return refuse() << "it runs along blocks, inside loop '" << cast<LoopOp>(parent).getName()
                      << "'; map that loop to blocks too";
    for (Operation *node : scan.nodes)
      for (const Access &other : accessesIn(node))
        if (!llvm::is_contained(scan.statements, other.statement()) &&
            llvm::any_of(llvm::concat<const Value>(running, read), [&](Value array) {
              return mayOverlap(array, other.array) && (other.writes || running.contains(array));
            }))
          return refuse() << "its loops now hold another statement that uses '"
                          << arrayName(other.array) << "'; fuse before the scan, or not at all";
    return success();
  }

  bool isStretch(const Scan &scan, const Nodes &nodes) const {
    KernelShape shape(scan.kernel);
    return llvm::all_of(dependences, [&](const Dependence &one) {
      if (!holds(nodes, one.source.op) || !holds(nodes, one.sink.op))
        return true;
      isl::map pairs = equalUpTo(one.pairs, shape.firstThread());
      for (unsigned dim : llvm::seq(shape.depth(), depthOf(nodes.front())))
        pairs = equalAt(pairs, dim);
      return dropAscending(pairs, shape.threadDims());
    });
  }

  /// Leaves the pairs that agree in `dims`. Fails if one descends in lexicographic order.
  static bool dropAscending(isl::map &pairs, ArrayRef<unsigned> dims) {
    return llvm::all_of(dims, [&](unsigned dim) {
      bool descends = !fallingAt(pairs, dim).is_empty();
      pairs = equalAt(pairs, dim);
      return !descends;
    });
  }

  void divide(Scan &scan, const Nodes &nodes) const {
    auto loop = dyn_cast<LoopOp>(nodes.front());
    if (isStretch(scan, nodes) || (nodes.size() == 1 && !loop))
      return scan.stretches.push_back({nodes, nullptr});
    if (nodes.size() > 1) {
      for (Operation *node : nodes)
        if (llvm::any_of(accessesIn(node), runningValueOf))
          divide(scan, {node});
      return;
    }
    Nodes inside = span(scan, loop);
    if (extentOf(loop).value_or(INT64_MAX) <= maxRounds && isStretch(scan, inside))
      return scan.stretches.push_back({inside, loop});
    divide(scan, inside);
  }

  static bool isKept(const Dependence &dependence, ArrayRef<Scan> scans) {
    Operation *source = dependence.source.owner(), *sink = dependence.sink.owner();
    auto dims = llvm::to_vector(llvm::seq(sharedDepth(source, sink)));
    for (const Scan &scan : scans) {
      if (!scan.kernel->isAncestor(source) || !scan.kernel->isAncestor(sink))
        continue;
      llvm::erase_if(dims, [&](unsigned dim) { return llvm::is_contained(scan.threadDims, dim); });
      for (const Stretch &stretch : scan.stretches)
        if (holds(stretch.nodes, source) && holds(stretch.nodes, sink))
          dims.insert(llvm::lower_bound(dims, depthOf(stretch.nodes.front())),
                      scan.threadDims.begin(), scan.threadDims.end());
    }
    isl::map pairs = dependence.pairs;
    return dropAscending(pairs, dims) &&
           ((source != sink && precedes(source, sink)) || pairs.is_empty());
  }

  ArrayRef<StatementOp> statements;
  PermitAttr permit;
  /// On the running values, within one run of the scanned loop.
  std::vector<Dependence> dependences;
};

} // namespace

FailureOr<std::vector<Scan>> findScans(NestOp nest) {
  llvm::MapVector<int64_t, SmallVector<StatementOp>> scanned;
  for (StatementOp statement : statementsIn(nest))
    if (PermitAttr permit = scanPermitOf(statement))
      scanned[permit.getId()].push_back(statement);
  std::vector<Scan> scans;
  for (ArrayRef<StatementOp> statements : llvm::make_second_range(scanned))
    if (failed(Finder(statements).run(scans)))
      return failure();
  for (auto [at, scan] : llvm::enumerate(scans))
    for (const Scan &other : ArrayRef(scans).drop_front(at + 1))
      if (holds(scan.nodes, other.nodes.front()) || holds(other.nodes, scan.nodes.front()))
        return emitError(other.permit.getOrigin(),
                         "two scans cannot share their loops; fuse them first, and call scan once");
  return scans;
}

} // namespace gpuopt
