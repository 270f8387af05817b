// The loops and statements of a rectangular collapse.

#include "gpuopt/Schedule/Collapse.h"

#include "Collapser.h"
#include "Tree.h"
#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Analysis/LoopRange.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace gpuopt::scheduling {

/// Extends a function of the parameters, as simply as possible, to all their values.
static isl::pw_aff everywhere(isl::pw_aff function) {
  function = function.gist_params(function.domain()).coalesce();
  isl::pw_aff zero = poly::constant(function.space().domain(), 0);
  return function.union_add(zero.subtract_domain(function.domain())).coalesce();
}

bool Collapser::usesBound(const isl::pw_aff &function) const {
  isl::pw_aff used = isl::manage(isl_pw_aff_drop_unused_params(function.copy()));
  return llvm::any_of(poly::parameterNames(used.space()),
                      [&](const std::string &parameter) { return !!boundNamed(nest, parameter); });
}

LogicalResult Collapser::addDigit(LoopOp loop) {
  isl::set values = poly::splitAt(iterationsOf(loop), depthOf(loop)).range();
  values = withoutBounds(nest, values).coalesce();
  if (isl_set_is_bounded(values.get()) != isl_bool_true)
    return refuse() << "loop '" << loop.getName() << "' has a data-dependent trip count, "
                    << "which only the inner one of two loops may have";
  int64_t step = tripsOf(loop).step;
  isl::pw_aff first = everywhere(values.lexmin_pw_multi_aff().at(0));
  isl::pw_aff last = values.lexmax_pw_multi_aff().at(0);
  isl::pw_aff extent = everywhere(last.sub(first).scale_down(step).floor().add_constant(1));
  digits.push_back({loop, {first, step}, extent, nullptr});
  return success();
}

LogicalResult Collapser::addMember(StatementOp statement) {
  Member member{{statement, {}, {}, {}}, {}};
  Indices indices = poly::results(scheduleOf(statement));
  for (Digit &digit : digits) {
    const isl::pw_aff &index = indices[depthOf(digit.loop)];
    SmallVector<int64_t> factors = coefficientsOf(index).value_or(SmallVector<int64_t>());
    auto *sign = llvm::find_if(factors, [](int64_t factor) { return std::abs(factor) == 1; });
    unsigned position = sign - factors.begin();
    auto usesIt = [&](const isl::pw_aff &other) { return involvesDim(other, position); };
    if (sign == factors.end() || llvm::count(factors, 0) + 1 != std::ssize(factors) ||
        llvm::count_if(indices, usesIt) > 1)
      return refuse() << "loop '" << digit.loop.getName() << "' has been tiled, scaled or skewed; "
                      << "collapse first, or give cudaize an inner list of loops";
    member.positions.push_back(position);
    member.counters.push_back(
        {digit.index.first.sub(atOrigin(index)).scale(*sign), digit.index.step * *sign});
  }

  placeIterator(member);
  members.push_back(member);
  return failure(failed(checkRectangular(statement)) || failed(checkIndependent(member, nullptr)));
}

LogicalResult Collapser::checkRectangular(StatementOp statement) const {
  isl::set points = indicesOf(statement).range();
  isl::space space = poly::setSpace(points.tuple_dim());
  for (Digit digit : digits) {
    unsigned depth = depthOf(digit.loop);
    isl::pw_aff offset =
        isl::pw_aff(poly::dimension(space, depth)).sub(digit.index.first.insert_domain(space));
    isl::pw_aff zero = poly::constant(space, 0);
    isl::set whole =
        eliminate(points, depth)
            .coalesce()
            .intersect(offset.ge_set(zero))
            .intersect(offset.lt_set(digit.extent.insert_domain(space).scale(digit.index.step)))
            .intersect(offset.mod(digit.index.step).eq_set(zero));
    if (whole.is_equal(points))
      continue;
    InFlightDiagnostic error =
        refuse() << "they are not rectangular, since a bound or a condition ties loop '"
                 << digit.loop.getName() << "' to another loop, or skips some of its iterations";
    error.attachNote(statement.getLoc()) << "this statement does not run in all of them";
    return error;
  }
  return success();
}

/// The number of iterations, as a constant or a multiple of a parameter.
isl::pw_aff Collapser::addCount() {
  Value fixed = constant(1);
  Value varying = fixed;
  for (Digit &digit : digits) {
    digit.size = emit(digit.extent);
    Value trips = prologue.createOrFold<arith::MaxSIOp>(loc, digit.size, constant(0));
    Value &product = getConstantIntValue(trips) ? fixed : varying;
    product = times(product, trips);
  }
  isl::space space = isl::space::unit(poly::context());
  int64_t factor = getConstantIntValue(fixed).value_or(1);
  if (getConstantIntValue(varying))
    return poly::constant(space, factor);
  for (auto [known, value] :
       llvm::zip_equal(nest.getNames().getAsValueRange<StringAttr>(), nest.getParameters()))
    if (value == varying)
      return poly::parameter(space, known).scale(factor);
  return poly::parameter(space, addParameter(nest, (name + "_count").str(), varying)).scale(factor);
}

/// Gives the body its new argument, and computes the old ones from it.
void Collapser::replaceIterators(const Member &member) {
  StatementOp statement = member.statement;
  Block &body = *statement.getBody();
  SmallVector<BlockArgument> old =
      llvm::map_to_vector(member.positions, [&](unsigned at) { return body.getArgument(at); });
  Value number =
      body.insertArgument(*llvm::min_element(member.positions), prologue.getIndexType(), loc);
  if (!llvm::all_of(old, [](Value iterator) { return iterator.use_empty(); })) {
    auto builder = OpBuilder::atBlockBegin(&body);
    SmallVector<Value> values =
        emitDigits(builder, loc, number,
                   llvm::map_to_vector(digits, [&](const Digit &d) { return asDivisor(d.size); }));
    for (auto [iterator, counter, digit] : llvm::zip_equal(old, member.counters, values)) {
      Value distance = builder.createOrFold<arith::MulIOp>(loc, digit, constant(counter.step));
      iterator.replaceAllUsesWith(
          builder.createOrFold<arith::AddIOp>(loc, distance, emit(counter.first)));
    }
  }
  body.eraseArguments([&](BlockArgument argument) { return llvm::is_contained(old, argument); });
}

void Collapser::rewrite(const Member &member, const isl::pw_aff &count) {
  StatementOp statement = member.statement;
  isl::space space = member.number.space().domain();

  // The count is positive only if each extent is.
  isl::set rest =
      eliminate(domainOf(statement), member.positions).coalesce().gist_params(contextOf(nest));
  isl::pw_aff zero = poly::constant(space, 0);
  rest = rest.preimage(member.oldFromNew);
  for (const Digit &digit : digits)
    rest = rest.gist(digit.extent.insert_domain(space).gt_set(zero));
  isl::set points =
      member.number.ge_set(zero).intersect(member.number.lt_set(count.insert_domain(space)));
  reschedule(member, points.intersect(rest), "digits_of");
  replaceIterators(member);
}

LogicalResult Collapser::run() {
  for (LoopOp loop : loops)
    if (failed(addDigit(loop)))
      return failure();
  for (StatementOp statement : statementsIn(outermost))
    if (failed(addMember(statement)))
      return failure();
  for (const Member &member : members)
    for (const Access &access : accessesIn(member.statement))
      addReference(access, member);
  for (const Reference &reference : references)
    if (failed(check(reference)))
      return failure();
  if (failed(checkLegality(nest)))
    return failure();

  isl::pw_aff count = addCount();
  for (const Reference &reference : references)
    rewrite(reference);
  for (const Member &member : members)
    rewrite(member, count);
  mergeLoops();
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(*nest->getBlock())))
    if (op.getNumResults() > 0 && isOpTriviallyDead(&op))
      op.erase();
  return success();
}

LogicalResult collapse(ArrayRef<LoopOp> loops, StringRef name, Location loc) {
  Merger merger(loops, name, loc);
  if (failed(merger.checkLoops()))
    return failure();
  if (BoundOp length = merger.findRaggedLength())
    return collapseRagged(merger, length);
  return Collapser(merger).run();
}

} // namespace gpuopt::scheduling
