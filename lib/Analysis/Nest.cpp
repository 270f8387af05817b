#include "gpuopt/Analysis/Nest.h"

#include "gpuopt/Polyhedral/Memo.h"

using namespace mlir;

namespace gpuopt {

SmallVector<StatementOp> statementsIn(Operation *node) {
  SmallVector<StatementOp> statements;
  node->walk<WalkOrder::PreOrder>([&](StatementOp statement) {
    statements.push_back(statement);
    return WalkResult::skip();
  });
  return statements;
}

SmallVector<LoopOp> loopsAround(Operation *node) {
  SmallVector<LoopOp> loops;
  for (auto loop = node->getParentOfType<LoopOp>(); loop; loop = loop->getParentOfType<LoopOp>())
    loops.push_back(loop);
  std::ranges::reverse(loops);
  return loops;
}

unsigned depthOf(Operation *node) { return loopsAround(node).size(); }

unsigned sharedDepth(Operation *first, Operation *second) {
  return llvm::count_if(loopsAround(first),
                        [&](LoopOp loop) { return loop->isProperAncestor(second); });
}

bool precedes(Operation *first, Operation *second) {
  while (!first->getBlock()->findAncestorOpInBlock(*second))
    first = first->getParentOp();
  return first->isBeforeInBlock(first->getBlock()->findAncestorOpInBlock(*second));
}

isl::set contextOf(NestOp nest) { return poly::parse<isl::set>(nest.getContextSet()); }

Value parameterValue(NestOp nest, StringRef name) {
  for (auto [known, value] :
       llvm::zip_equal(nest.getNames().getAsValueRange<StringAttr>(), nest.getParameters()))
    if (known == name)
      return value;
  return {};
}

BoundOp boundNamed(NestOp nest, StringRef name) {
  for (BoundOp bound : nest.getOps<BoundOp>())
    if (bound.getName() == name)
      return bound;
  return {};
}

std::string addParameter(NestOp nest, StringRef wanted, Value value) {
  std::string name = poly::freshName(wanted, [&](StringRef taken) {
    return parameterValue(nest, taken) || boundNamed(nest, taken);
  });
  SmallVector<Attribute> names(nest.getNames().getValue());
  names.push_back(StringAttr::get(nest.getContext(), name));
  nest.setNamesAttr(ArrayAttr::get(nest.getContext(), names));
  nest.getParametersMutable().append(value);
  return name;
}

isl::set domainOf(Operation *op) {
  auto statement = dyn_cast<StatementOp>(op);
  StringRef text = statement ? statement.getDomain() : cast<BoundOp>(op).getDomain();
  auto nest = op->getParentOfType<NestOp>();
  return poly::memoized({text, nest.getContextSet()}, [&] {
    return poly::parse<isl::set>(text).intersect_params(contextOf(nest));
  });
}

isl::set withoutBounds(NestOp nest, isl::set set) {
  for (BoundOp bound : nest.getOps<BoundOp>())
    set = set.project_out_param(bound.getName().str());
  return set;
}

isl::pw_multi_aff scheduleOf(StatementOp statement) {
  return poly::parse<isl::pw_multi_aff>(statement.getSchedule());
}

void setSchedule(StatementOp statement, const isl::pw_multi_aff &schedule) {
  statement.setSchedule(poly::print(schedule));
}

void editPermits(StatementOp statement,
                 function_ref<isl::pw_multi_aff(const isl::pw_multi_aff &)> edit) {
  ArrayAttr permits = statement.getPermitsAttr();
  if (!permits)
    return;
  Builder builder(statement.getContext());
  auto edited = llvm::map_to_vector(permits.getAsRange<PermitAttr>(), [&](PermitAttr permit) {
    isl::pw_multi_aff loops = edit(poly::parse<isl::pw_multi_aff>(permit.getLoops()));
    return cast<Attribute>(PermitAttr::get(statement.getContext(), permit.getId(),
                                           builder.getStringAttr(poly::print(loops)),
                                           permit.getCombining(), permit.getOrigin()));
  });
  statement.setPermitsAttr(builder.getArrayAttr(edited));
}

/// For what depends only on when the statement runs, and on `count`.
template <typename Compute>
static auto memoized(StatementOp statement, unsigned count, Compute compute) {
  return poly::memoized({statement.getDomain(), statement.getSchedule(),
                         statement->getParentOfType<NestOp>().getContextSet(),
                         std::to_string(count)},
                        compute);
}

isl::map indicesOf(StatementOp statement) {
  return memoized(statement, 0, [&] {
    return scheduleOf(statement).as_map().intersect_domain(domainOf(statement));
  });
}

/// The values of its first `count` indices.
static isl::set outerIndicesOf(StatementOp statement, unsigned count) {
  isl::set all = memoized(statement, 0, [&] { return indicesOf(statement).range(); });
  return memoized(statement, count, [&] { return poly::prefix(all, count); });
}

isl::set iterationsOf(LoopOp loop) {
  unsigned count = depthOf(loop) + 1;
  isl::set iterations = isl::set::empty(poly::setSpace(count));
  for (StatementOp statement : statementsIn(loop))
    iterations = iterations.unite(outerIndicesOf(statement, count));
  return iterations.coalesce();
}

} // namespace gpuopt
