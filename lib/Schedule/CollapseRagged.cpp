// Collapses a loop over rows with one along each row, whose trip count is data. Two new bounds give
// the sum of the lengths, and the row and offset of each iteration. Subscripts that depend on those
// become indirect.

#include "BoundEdits.h"
#include "Merger.h"
#include "Tree.h"
#include "gpuopt/Analysis/AccessAttributes.h"
#include "gpuopt/Analysis/Arrays.h"
#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Analysis/Legality.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace gpuopt::scheduling {
namespace {

class RaggedCollapser : Merger {
public:
  RaggedCollapser(const Merger &merger, BoundOp length)
      : Merger(merger), length(length), rowAt(length.getBody()->getNumArguments() - 1) {}

  LogicalResult run();

private:
  LogicalResult findRows();
  LogicalResult addMember(StatementOp statement);
  LogicalResult check(const Access &access, const Iterators &member);

  void restate(Access access, const Iterators &member, ValueRange old);
  Value emitLength(OpBuilder &builder, BoundOp bound, Value row);
  BoundOp addCount(OpBuilder &builder);
  BoundOp addPlace(OpBuilder &builder, BoundOp count);
  void rewrite(const Iterators &member, BoundOp count, BoundOp place);

  BoundOp length;
  /// Which iterator the row is. The offset is the next.
  unsigned rowAt;
  Span rows;
  std::vector<Iterators> members;
};

} // namespace

static isl::pw_aff plain(const isl::pw_aff &function) {
  return function.gist(function.domain()).coalesce();
}

LogicalResult RaggedCollapser::findRows() {
  std::optional<Span> span = spanOfLast(domainOf(length));
  if (!span)
    return refuse() << "loop '" << outermost.getName() << "' skips some values of its counter; "
                    << "let it count in steps of 1, with no condition on it";
  rows = *span;
  return success();
}

LogicalResult RaggedCollapser::addMember(StatementOp statement) {
  Iterators member{statement, {rowAt, rowAt + 1}, {}, {}};
  isl::set domain = domainOf(statement);
  unsigned depth = depthOf(outermost);
  for (auto [level, index] : llvm::enumerate(poly::results(scheduleOf(statement)))) {
    bool isListed = level == depth || level == depth + 1;
    unsigned at = rowAt + level - depth;
    if (isListed ? at >= domain.tuple_dim() ||
                       !index.ne_set(poly::dimension(domain.space(), at)).is_disjoint(domain)
                 : member.moves(index))
      return refuse()
             << "one has a data-dependent trip count, so they must be neighbours in the C, count "
             << "upwards, and be neither tiled, shifted nor skewed; collapse first";
  }
  isl::set ragged = widen(domainOf(length), domain.tuple_dim())
                        .intersect(below(domain.space(), rowAt + 1, length));
  isl::set rest =
      eliminate(domain, member.positions).coalesce().project_out_param(length.getName().str());
  if (!ragged.intersect(rest).is_equal(domain)) {
    InFlightDiagnostic error = refuse()
                               << "a step or a condition keeps a statement from some of their "
                               << "iterations; leave the loops apart";
    error.attachNote(statement.getLoc()) << "this is the statement";
    return error;
  }
  placeIterator(member);
  members.push_back(member);
  return failure(failed(checkIndependent(member, length)) ||
                 llvm::any_of(accessesIn(statement),
                              [&](const Access &access) { return failed(check(access, member)); }));
}

/// An indirect subscript would hide a known dependence, which `assume_parallel` could then waive.
LogicalResult RaggedCollapser::check(const Access &access, const Iterators &member) {
  auto moves = [&](const isl::pw_aff &subscript) { return member.moves(plain(subscript)); };
  Indices subscripts = poly::results(access.subscripts());
  auto usesLength = [&](const isl::pw_aff &subscript) {
    isl::set graph = plain(subscript).as_map().wrap();
    return !graph.project_out_param(length.getName().str()).is_subset(graph);
  };
  if (llvm::any_of(subscripts, usesLength))
    return refuse() << "a subscript of '" << arrayName(access.array) << "' depends on the "
                    << "trip count; leave the loops apart";
  if (llvm::none_of(subscripts, moves) || !mayWrite(nest, access.array))
    return success();
  bool isLocal = access.array.getDefiningOp<TemporaryOp>();
  InFlightDiagnostic error =
      refuse() << "one has a data-dependent trip count, and their counters pick "
               << (isLocal ? "a copy of the local variable '" : "an element of '")
               << arrayName(access.array) << "', which is written; leave the loops apart";
  error.attachNote(access.op->getLoc()) << "this is the access";
  return error;
}

/// Restates an access in the new iterators. `old` are the values of the old ones.
void RaggedCollapser::restate(Access access, const Iterators &member, ValueRange old) {
  isl::pw_multi_aff function = access.subscripts();
  isl::space space = member.oldFromNew.space().domain();
  isl::set guard = function.domain();
  isl::set freed =
      eliminate(guard, member.positions).coalesce().project_out_param(length.getName().str());
  OpBuilder builder(access.op);
  SmallVector<isl::pw_aff> subscripts;
  SmallVector<int64_t> indirectDims;
  SmallVector<Value> indirect;
  for (auto [dim, given] : llvm::enumerate(poly::results(function))) {
    isl::pw_aff subscript = plain(given);
    Value earlier = indirectAt(access, dim);
    if (!earlier && !member.moves(subscript)) {
      subscripts.push_back(subscript.pullback(member.oldFromNew));
      continue;
    }
    subscripts.push_back(poly::constant(space, 0));
    indirectDims.push_back(int64_t(dim));
    indirect.push_back(earlier ? earlier : emitAt(builder, loc, subscript, old));
  }
  isl::pw_multi_aff restated = poly::tuple(space, subscripts);
  // Subscripts without a domain have no printed form.
  if (!guard.is_empty())
    restated = restated.intersect_domain(freed.preimage(member.oldFromNew));
  access.redirect(access.array,
                  isl::manage(isl_pw_multi_aff_drop_unused_params(restated.release())));
  setIndirect(access.op, indirectDims, indirect);
  bool isGuardLost = guard.is_empty() || !freed.is_subset(guard);
  if (isGuardLost && !access.conditional) {
    makeConditional(access.op);
    distrustDeclaredSize(access.array);
  }
}

/// The number of iterations along `row`, for the body of one of the new bounds.
Value RaggedCollapser::emitLength(OpBuilder &builder, BoundOp bound, Value row) {
  Block &source = *length.getBody();
  SmallVector<Value> old(bound.getBody()->getArguments().take_front(rowAt));
  old.push_back(row);
  isl::space space = domainOf(bound).space();
  Indices outer = leadingDims(space, rowAt);
  outer.push_back(poly::constant(space, 0));
  Iterators member{nullptr, {rowAt}, poly::tuple(space, outer), {}};

  IRMapping mapping;
  mapping.map(source.getArguments(), old);
  for (Operation &op : source.without_terminator())
    for (const Access &access : accessesIn(builder.clone(op, mapping)))
      restate(Access(access.op), member, old);
  return arith::MaxSIOp::create(builder, loc, mapping.lookupOrDefault(source.back().getOperand(0)),
                                arith::ConstantIndexOp::create(builder, loc, 0));
}

BoundOp RaggedCollapser::addCount(OpBuilder &builder) {
  BoundOp count = addBound(builder, length.getLoc(), nest, name + "_count",
                           poly::prefix(domainOf(length), rowAt));
  ValueRange outer = count.getBody()->getArguments();
  Value first = emitAt(builder, loc, rows.first, outer);
  Value end = emitAt(builder, loc, rows.end, outer);
  Value zero = arith::ConstantIndexOp::create(builder, loc, 0);
  auto sum = scf::ForOp::create(builder, loc, first, end,
                                arith::ConstantIndexOp::create(builder, loc, 1), zero);
  YieldOp::create(builder, loc, sum.getResults());
  builder.setInsertionPointToEnd(sum.getBody());
  Value more = emitLength(builder, count, sum.getInductionVar());
  Value total = arith::AddIOp::create(builder, loc, sum.getRegionIterArg(0), more);
  scf::YieldOp::create(builder, loc, total);
  return count;
}

BoundOp RaggedCollapser::addPlace(OpBuilder &builder, BoundOp count) {
  isl::set domain = widen(domainOf(count), rowAt + 1);
  BoundOp place = addBound(builder, length.getLoc(), nest, name + "_place",
                           domain.intersect(below(domain.space(), rowAt, count)));
  ValueRange iterators = place.getBody()->getArguments();
  auto seek =
      SeekOp::create(builder, loc, builder.getIndexType(), builder.getIndexType(), iterators.back(),
                     emitAt(builder, loc, rows.first, iterators), usedBy(count, iterators));
  YieldOp::create(builder, loc, seek.getResults());
  Block *body = builder.createBlock(&seek.getRegion(), {}, builder.getIndexType(), loc);
  YieldOp::create(builder, loc, emitLength(builder, place, body->getArgument(0)));
  return place;
}

void RaggedCollapser::rewrite(const Iterators &member, BoundOp count, BoundOp place) {
  StatementOp statement = member.statement;
  Block &body = *statement.getBody();
  SmallVector<Value> old(body.getArguments());
  for (const Access &access : accessesIn(statement))
    restate(Access(access.op), member, old);

  auto builder = OpBuilder::atBlockBegin(&body);
  body.insertArgument(rowAt, builder.getIndexType(), loc);
  ValueRange found = readValues(builder, place, body.getArguments());
  old[rowAt].replaceAllUsesWith(found[0]);
  old[rowAt + 1].replaceAllUsesWith(found[1]);
  body.eraseArguments(rowAt + 1, 2);

  isl::set rest = eliminate(domainOf(statement), member.positions)
                      .coalesce()
                      .project_out_param(length.getName().str())
                      .preimage(member.oldFromNew);
  reschedule(member, rest.intersect(below(rest.space(), rowAt, count)), "place_of");
}

LogicalResult RaggedCollapser::run() {
  for (StatementOp statement : statementsIn(outermost))
    if (failed(addMember(statement)))
      return failure();
  if (failed(findRows()) || failed(checkLegality(nest)))
    return failure();

  OpBuilder builder(nest);
  BoundOp count = addCount(builder);
  BoundOp place = addPlace(builder, count);
  for (const Iterators &member : members)
    rewrite(member, count, place);
  mergeLoops();
  return success();
}

LogicalResult collapseRagged(const Merger &merger, BoundOp length) {
  return RaggedCollapser(merger, length).run();
}

} // namespace gpuopt::scheduling
