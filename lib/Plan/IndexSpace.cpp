#include "gpuopt/Plan/IndexSpace.h"

using namespace mlir;

namespace gpuopt {

static std::string identityOn(const isl::set &domain) {
  return poly::print(poly::setSpace(domain.tuple_dim()).identity_multi_aff_on_domain());
}

std::string printSimplified(const isl::set &domain) {
  return poly::print(isl::manage(isl_set_remove_redundancies(domain.coalesce().release())));
}

/// An access whose guard never holds has subscripts without a domain, which have no printed form.
static void eraseUnreachable(const Access &access) {
  OpBuilder builder(access.op);
  for (Value loaded : access.op->getResults())
    loaded.replaceAllUsesWith(createZero(builder, loaded.getLoc(), loaded.getType()));
  access.op->erase();
}

void reindex(StatementOp statement, const isl::pw_multi_aff &oldFromNew, const isl::set &points) {
  std::optional<isl::pw_multi_aff> iterators = iteratorsOf(statement);
  if (iterators || statement.getOrderAttr()) {
    setIterators(statement, iterators ? iterators->pullback(oldFromNew) : oldFromNew);
    if (statement.getOrderAttr() && statement.getPermitsAttr())
      statement.setSourceOrderAttr(statement.getOrderAttr());
    statement.removeOrderAttr();
  } else {
    Block &body = *statement.getBody();
    body.eraseArguments(0, body.getNumArguments());
    for ([[maybe_unused]] unsigned dim : llvm::seq(points.tuple_dim()))
      body.addArgument(IndexType::get(statement.getContext()), statement.getLoc());
  }
  for (Access &access : accessesIn(statement)) {
    isl::pw_multi_aff subscripts = access.subscripts().pullback(oldFromNew).coalesce();
    if (subscripts.domain().is_empty())
      eraseUnreachable(access);
    else
      access.redirect(access.array, subscripts);
  }
  editPermits(statement,
              [&](const isl::pw_multi_aff &loops) { return loops.pullback(oldFromNew); });
  statement.setDomain(printSimplified(points));
  statement.setSchedule(identityOn(points));
}

std::optional<isl::pw_multi_aff> iteratorsOf(StatementOp statement) {
  if (auto text = statement->getAttrOfType<StringAttr>(attr::iterators))
    return poly::parse<isl::pw_multi_aff>(text);
  return std::nullopt;
}

void setIterators(StatementOp statement, const isl::pw_multi_aff &iterators) {
  statement->setAttr(attr::iterators,
                     StringAttr::get(statement.getContext(), poly::print(iterators)));
}

SmallVector<Operation *> childrenOf(Operation *node) {
  SmallVector<Operation *> children;
  for (Operation &child : node->getRegion(0).front())
    if (!isa<BoundOp, BufferOp>(child))
      children.push_back(&child);
  return children;
}

void replaceByChildren(LoopOp loop) {
  for (Operation *child : childrenOf(loop))
    child->moveBefore(loop);
  loop.erase();
}

std::optional<int64_t> extentOf(LoopOp loop) {
  if (IntegerAttr extent = loop.getExtentAttr())
    return extent.getInt();
  return std::nullopt;
}

LoopOp addLoop(OpBuilder &builder, Location loc, const Twine &name, std::optional<int64_t> extent) {
  auto loop = LoopOp::create(builder, loc, name.str());
  loop.setExtent(extent);
  builder.setInsertionPointToStart(loop.getBody());
  return loop;
}

StatementOp addStatement(OpBuilder &builder, Location loc, const isl::set &domain,
                         const Twine &text) {
  auto statement =
      StatementOp::create(builder, loc, ArrayRef<int64_t>(), printSimplified(domain), nullptr,
                          identityOn(domain), builder.getStrArrayAttr({text.str()}), nullptr);
  addBody(builder, statement, domain.tuple_dim());
  return statement;
}

} // namespace gpuopt
