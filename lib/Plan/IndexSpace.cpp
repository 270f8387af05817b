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

SmallVector<isl::pw_aff> leadingDims(const isl::space &space, unsigned count) {
  return llvm::map_to_vector(
      llvm::seq(count), [&](unsigned dim) { return isl::pw_aff(poly::dimension(space, dim)); });
}

isl::pw_aff widen(const isl::pw_aff &function, const isl::space &space) {
  unsigned count = poly::rank(function.space().domain());
  return function.pullback(poly::tuple(space, leadingDims(space, count)));
}

isl::set widen(const isl::set &set, unsigned rank) {
  assert(rank >= set.tuple_dim());
  return isl::manage(isl_set_add_dims(set.copy(), isl_dim_set, rank - set.tuple_dim()));
}

isl::set eliminate(isl::set set, ArrayRef<unsigned> dims) {
  for (unsigned dim : dims)
    set = isl::manage(isl_set_eliminate(set.release(), isl_dim_set, dim, 1));
  return set;
}

isl::set confine(const isl::set &set, unsigned dim, int64_t extent) {
  assert(dim < set.tuple_dim());
  isl::aff index = poly::dimension(set.space(), dim);
  return set.intersect(index.ge_set(poly::constant(set.space(), 0)))
      .intersect(index.lt_set(poly::constant(set.space(), extent)));
}

bool involvesDim(const isl::pw_multi_aff &function, unsigned dim) {
  return isl_pw_multi_aff_involves_dims(function.get(), isl_dim_in, dim, 1) == isl_bool_true;
}

bool involvesParameter(const isl::set &set, StringRef name) {
  int at = isl_set_find_dim_by_name(set.get(), isl_dim_param, name.str().c_str());
  return at >= 0 && isl_set_involves_dims(set.get(), isl_dim_param, at, 1) == isl_bool_true;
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
  builder.createBlock(&statement.getRegion(), {},
                      SmallVector<Type>(domain.tuple_dim(), builder.getIndexType()),
                      SmallVector<Location>(domain.tuple_dim(), loc));
  return statement;
}

LoadOp addLoad(OpBuilder &builder, Location loc, Value array, const isl::pw_multi_aff &subscripts) {
  return LoadOp::create(builder, loc, elementTypeOf(array), array, poly::print(subscripts),
                        ValueRange(), ArrayRef<int64_t>(), false, nullptr);
}

StoreOp addStore(OpBuilder &builder, Location loc, Value value, Value array,
                 const isl::pw_multi_aff &subscripts) {
  return StoreOp::create(builder, loc, value, array, poly::print(subscripts), ValueRange(),
                         ArrayRef<int64_t>(), false, nullptr, false);
}

Type elementTypeOf(Value array) { return cast<MemRefType>(array.getType()).getElementType(); }

int64_t elementBytesOf(Value array) { return byteSize(elementTypeOf(array)); }

} // namespace gpuopt
