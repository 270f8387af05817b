#include "Tree.h"

#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Schedule/Lookup.h"

using namespace mlir;

namespace gpuopt::scheduling {

void editIndices(Operation *node, function_ref<void(Indices &)> edit) {
  for (StatementOp statement : statementsIn(node)) {
    isl::pw_multi_aff schedule = scheduleOf(statement);
    Indices indices = poly::results(schedule);
    edit(indices);
    setSchedule(statement, poly::tuple(schedule.space().domain(), indices).coalesce());
  }
}

isl::pw_aff evaluate(const isl::pw_aff &function, const Indices &indices) {
  unsigned count = poly::rank(function.space().domain());
  assert(count <= indices.size() && "the function is of the loops around the statement");
  return function.pullback(
      poly::tuple(indices.front().space().domain(), ArrayRef(indices).take_front(count)));
}

SmallVector<LoopOp> loopsIn(Operation *node) {
  SmallVector<LoopOp> loops;
  node->walk<WalkOrder::PreOrder>([&](LoopOp loop) { loops.push_back(loop); });
  return loops;
}

bool isNameTaken(LoopOp loop, StringRef name) {
  auto hasName = [&](LoopOp other) { return other.getName() == name; };
  return llvm::any_of(loopsAround(loop), hasName) || llvm::any_of(loopsIn(loop), hasName);
}

LogicalResult checkNewName(LoopOp loop, StringRef name, Location loc) {
  if (!isIdentifier(name))
    return emitError(loc) << "'" << name << "' cannot name a loop; use a C identifier";
  if (isNameTaken(loop, name))
    return emitError(loc) << "this nest already has a loop named '" << name
                          << "'; choose another name";
  return success();
}

LoopOp wrapLoop(LoopOp loop, StringRef name) {
  OpBuilder builder(loop);
  auto outer = LoopOp::create(builder, loop.getLoc(), name);
  loop->moveBefore(outer.getBody(), outer.getBody()->end());
  return outer;
}

LoopOp wrapBody(LoopOp loop, StringRef name) {
  OpBuilder builder(loop.getContext());
  auto inner = LoopOp::create(builder, loop.getLoc(), name);
  inner.getBody()->getOperations().splice(inner.getBody()->end(), loop.getBody()->getOperations());
  loop.getBody()->push_back(inner);
  return inner;
}

LoopOp cutBefore(Operation *node, LoopOp loop) {
  assert(loop->isProperAncestor(node));
  while (true) {
    auto parent = cast<LoopOp>(node->getParentOp());
    LoopOp rest = parent;
    if (node->getPrevNode()) {
      OpBuilder builder(parent.getContext());
      builder.setInsertionPointAfter(parent);
      rest = builder.cloneWithoutRegions(parent);
      Block &body = rest.getRegion().emplaceBlock();
      body.getOperations().splice(body.end(), parent.getBody()->getOperations(),
                                  node->getIterator(), parent.getBody()->end());
      pruneStages(parent);
      pruneStages(rest);
    }
    if (parent == loop)
      return rest;
    node = rest;
  }
}

SmallVector<LoopOp> isolate(Operation *node, LoopOp loop) {
  SmallVector<LoopOp> pieces = {loop};
  LoopOp own = cutBefore(node, loop);
  if (own != loop)
    pieces.push_back(own);
  while (node != own && !node->getNextNode())
    node = node->getParentOp();
  if (node != own)
    pieces.push_back(cutBefore(node->getNextNode(), own));
  return pieces;
}

void swapLoops(LoopOp outer, LoopOp inner) {
  std::swap(outer.getProperties(), inner.getProperties());
  Location outerLoc = outer.getLoc();
  outer->setLoc(inner.getLoc());
  inner->setLoc(outerLoc);
}

void interchange(LoopOp outer, LoopOp inner) {
  unsigned depth = depthOf(outer);
  editIndices(inner, [&](Indices &indices) { std::swap(indices[depth], indices[depth + 1]); });
  swapLoops(outer, inner);
}

void orderByDependences(ArrayRef<Operation *> nodes) {
  if (nodes.size() < 2)
    return;
  SmallVector<StatementOp> statements;
  DenseMap<Operation *, Operation *> holders;
  for (Operation *node : nodes)
    for (StatementOp statement : statementsIn(node))
      holders[statements.emplace_back(statement)] = node;
  auto areApart = [&](Operation *one, Operation *other) {
    return holders.at(one) != holders.at(other);
  };
  unsigned depth = depthOf(nodes.front());
  DenseSet<std::pair<Operation *, Operation *>> edges;
  for (const Dependence &dependence : findDependencesAmong(statements, areApart)) {
    Operation *source = holders.at(dependence.source.owner());
    Operation *sink = holders.at(dependence.sink.owner());
    if (!edges.contains({source, sink}) && liesWithin(dependence, depth))
      edges.insert({source, sink});
  }

  SmallVector<Operation *> waiting(nodes);
  SmallVector<Operation *> sorted;
  while (!waiting.empty()) {
    auto *ready = llvm::find_if(waiting, [&](Operation *node) {
      return llvm::none_of(waiting,
                           [&](Operation *other) { return edges.contains({other, node}); });
    });
    if (ready == waiting.end())
      return;
    sorted.push_back(*ready);
    waiting.erase(ready);
  }
  Block *block = nodes.back()->getBlock();
  Block::iterator end = std::next(nodes.back()->getIterator());
  for (Operation *node : sorted)
    node->moveBefore(block, end);
}

bool isSameMapping(MappingAttr one, MappingAttr other) {
  if (!one || !other)
    return one == other;
  return one.getKernel() == other.getKernel() && one.getDim() == other.getDim() &&
         one.getPosition() == other.getPosition();
}

SmallVector<StageAttr> stagesOf(LoopOp loop) {
  if (!loop.getStagesAttr())
    return {};
  return llvm::to_vector(loop.getStagesAttr().getAsRange<StageAttr>());
}

void setStages(LoopOp loop, ArrayRef<StageAttr> stages) {
  if (stages.empty())
    loop.removeStagesAttr();
  else
    loop.setStagesAttr(ArrayAttr::get(loop.getContext(), llvm::to_vector_of<Attribute>(stages)));
}

bool touches(Operation *node, StringRef array) {
  return llvm::any_of(accessesIn(node),
                      [&](const Access &access) { return isNamed(access.array, array); });
}

void pruneStages(LoopOp loop) {
  setStages(loop, llvm::filter_to_vector(stagesOf(loop), [&](StageAttr stage) {
              return touches(loop, stage.getArray());
            }));
}

} // namespace gpuopt::scheduling
