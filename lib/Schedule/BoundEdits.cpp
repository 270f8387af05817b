#include "BoundEdits.h"

#include "gpuopt/Analysis/NestEdits.h"
#include "gpuopt/Polyhedral/ExprEmitter.h"

using namespace mlir;

namespace gpuopt::scheduling {

isl::set below(const isl::space &space, unsigned at, BoundOp bound) {
  isl::pw_aff iterator = poly::dimension(space, at);
  return iterator.ge_set(poly::constant(space, 0))
      .intersect(iterator.lt_set(poly::parameter(space, bound.getName())));
}

SmallVector<Value> usedBy(BoundOp bound, ValueRange iterators) {
  SmallVector<Value> used;
  for (auto [at, iterator] : llvm::enumerate(iterators))
    if (at < bound.getBody()->getNumArguments() && usesIterator(bound, at))
      used.push_back(iterator);
  return used;
}

ValueRange readValues(OpBuilder &builder, BoundOp bound, ValueRange iterators) {
  return BoundValuesOp::create(builder, bound.getLoc(), bound.getBody()->back().getOperandTypes(),
                               bound.getName(), usedBy(bound, iterators))
      .getValues();
}

std::optional<Span> spanOfLast(const isl::set &set) {
  isl::map values = poly::splitAt(set, set.tuple_dim() - 1);
  Span span{values.lexmin_pw_multi_aff().at(0), values.lexmax_pw_multi_aff().at(0).add_constant(1)};
  isl::pw_aff value = poly::dimension(values.space().range(), 0);
  isl::map all = isl::manage(isl_pw_aff_le_map(span.first.copy(), value.copy()))
                     .intersect(isl::manage(isl_pw_aff_gt_map(span.end.copy(), value.copy())));
  return all.is_equal(values) ? std::optional(span) : std::nullopt;
}

BoundOp addBound(OpBuilder &builder, Location loc, NestOp nest, const Twine &wanted,
                 const isl::set &domain) {
  std::string parameter = poly::freshName(wanted.str(), [&](StringRef taken) {
    return parameterValue(nest, taken) || boundNamed(nest, taken);
  });
  for (BoundOp earlier : nest.getOps<BoundOp>())
    builder.setInsertionPointAfter(earlier);
  auto bound = BoundOp::create(builder, loc, parameter, poly::print(domain));
  addBody(builder, bound, domain.tuple_dim());
  return bound;
}

Value emitAt(OpBuilder &builder, Location loc, const isl::pw_aff &function, ValueRange iterators) {
  SmallVector<std::string> names;
  for (unsigned at : llvm::seq(poly::rank(function.space().domain())))
    names.push_back("iterator." + std::to_string(at));
  Block *body = builder.getBlock();
  while (!isa<StatementOp, BoundOp>(body->getParentOp()))
    body = body->getParentOp()->getBlock();
  auto nest = body->getParentOp()->getParentOfType<NestOp>();
  auto lookUp = [&](StringRef parameter) -> Value {
    if (auto *found = llvm::find(names, parameter); found != names.end())
      return iterators[found - names.begin()];
    auto start = OpBuilder::atBlockBegin(body);
    BoundOp bound = boundNamed(nest, parameter);
    return bound ? readValues(start, bound, iterators).front() : parameterValue(nest, parameter);
  };
  isl::pw_aff bound = poly::bind(function, names);
  return poly::ExprEmitter(builder, loc, bound.domain(), lookUp).emit(bound);
}

} // namespace gpuopt::scheduling
