#include "Merger.h"

#include "Order.h"
#include "Tree.h"
#include "gpuopt/Analysis/Collapsed.h"
#include "gpuopt/Analysis/Dimensions.h"
#include "gpuopt/Analysis/Permits.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace gpuopt::scheduling {

Merger::Merger(ArrayRef<LoopOp> loops, StringRef name, Location loc)
    : loops(loops), name(name), loc(loc), outermost(loops.front()),
      nest(outermost->getParentOfType<NestOp>()) {}

InFlightDiagnostic Merger::refuse() const {
  auto names = llvm::map_range(loops, [](LoopOp loop) { return loop.getName(); });
  return emitError(loc) << "loops '" << llvm::join(names, "', '") << "' cannot be collapsed: ";
}

bool Iterators::moves(const isl::pw_aff &function) const {
  return llvm::any_of(positions, [&](unsigned at) { return involvesDim(function, at); });
}

bool Iterators::moves(const isl::set &set) const {
  return !eliminate(set, positions).coalesce().is_subset(set);
}

LogicalResult Merger::checkLoops() const {
  for (auto [at, listed] : llvm::enumerate(loops)) {
    LoopOp loop = listed;
    if (llvm::count(loops, loop) > 1)
      return emitError(loc) << "loop '" << loop.getName() << "' is listed twice";
    if (at > 0 &&
        (loop->getParentOp() != loops[at - 1] || !llvm::hasSingleElement(*loop->getBlock())))
      return refuse() << "loop '" << loop.getName() << "' is not the whole body of the one before "
                      << "it; first reorder or distribute them";
    if (loop.getMapping() || loop.getUnroll() || loop.getVectorize() || loop.getPipeline() ||
        (at > 0 && loop.getStagesAttr()))
      return refuse() << "loop '" << loop.getName() << "' is already mapped, unrolled, vectorized, "
                      << "pipelined or the start of a copy; collapse first";
  }
  if (iterationsOf(loops.back()).is_empty())
    return refuse() << "they never run";
  bool isReused = llvm::any_of(loops, [&](LoopOp loop) { return loop.getName() == name; });
  return isReused ? success() : checkNewName(outermost, name, loc);
}

BoundOp Merger::findRaggedLength() const {
  if (loops.size() != 2)
    return nullptr;
  StatementOp statement = statementsIn(outermost).front();
  isl::pw_aff inner = scheduleOf(statement).at(static_cast<int>(depthOf(loops.back())));
  isl::set domain = domainOf(statement);
  for (BoundOp bound : NestOp(nest).getOps<BoundOp>()) {
    unsigned next = bound.getBody()->getNumArguments();
    if (next > 0 && next < domain.tuple_dim() && involvesDim(inner, next) &&
        !domain.project_out_param(bound.getName().str()).is_subset(domain))
      return bound;
  }
  return nullptr;
}

LogicalResult Merger::checkIndependent(const Iterators &member, BoundOp except) const {
  StatementOp statement = member.statement;
  isl::set domain = isl::manage(isl_set_drop_unused_params(domainOf(statement).release()));
  for (const std::string &parameter : poly::parameterNames(domain.space()))
    if (BoundOp bound = boundNamed(nest, parameter);
        bound && bound != except &&
        bound.getBody()->getNumArguments() > *llvm::min_element(member.positions))
      return refuse() << "they hold a loop with a data-dependent trip count; give cudaize an "
                      << "inner list of loops instead";
  if (!statement.getOps<BoundValuesOp>().empty())
    return refuse() << "they are, hold or lie in a loop that was collapsed from ragged loops";
  for (PermitAttr permit : permitsOf(statement))
    for (const isl::pw_aff &index :
         poly::results(poly::parse<isl::pw_multi_aff>(permit.getLoops())))
      if (member.moves(index))
        return refuse() << "reduce or assume_parallel was called on them or on a loop inside "
                        << "them; collapse first";
  return success();
}

void Merger::placeIterator(Iterators &member) const {
  isl::space space = poly::parse<isl::set>(member.statement.getDomain()).space();
  space = isl::manage(isl_space_drop_all_params(space.release()));
  unsigned rank = poly::rank(space);
  unsigned place = *llvm::min_element(member.positions);
  // The statement's text still uses the old counters.
  std::string label = poly::freshName(name, [&](StringRef taken) {
    return isl_space_find_dim_by_name(space.get(), isl_dim_set, taken.str().c_str()) >= 0;
  });
  for (unsigned at : llvm::reverse(llvm::seq(place + 1, rank)))
    if (llvm::is_contained(member.positions, at))
      space = isl::manage(isl_space_drop_dims(space.release(), isl_dim_set, at, 1));
  space = isl::manage(isl_space_set_dim_name(space.release(), isl_dim_set, place, label.c_str()));
  Indices old;
  unsigned next = 0;
  for (unsigned at : llvm::seq(rank)) {
    bool isGone = llvm::is_contained(member.positions, at);
    old.push_back(isGone ? poly::constant(space, 0) : poly::dimension(space, next));
    next += !isGone || at == place ? 1 : 0;
  }
  member.oldFromNew = poly::tuple(space, old);
  member.number = poly::dimension(space, place);
}

void Merger::reschedule(const Iterators &member, const isl::set &points, StringRef function) const {
  StatementOp statement = member.statement;
  Builder builder(statement.getContext());
  isl::space space = member.number.space().domain();
  auto domain = poly::parse<isl::set>(statement.getDomain());
  statement.setDomain(poly::print(isl::manage(isl_set_drop_unused_params(points.copy()))));

  Indices indices = poly::results(scheduleOf(statement).pullback(member.oldFromNew));
  auto *first = indices.begin() + depthOf(outermost);
  *first = member.number;
  indices.erase(first + 1, first + loops.size());
  setSchedule(statement, poly::tuple(space, indices));

  editPermits(statement, [&](const isl::pw_multi_aff &function) {
    return function.pullback(member.oldFromNew);
  });

  if (ArrayAttr old = statement.getTextAttr()) {
    auto counters = llvm::map_range(member.positions, [&](unsigned at) {
      return StringRef(isl_set_get_dim_name(domain.get(), isl_dim_set, at));
    });
    SmallVector<Attribute> text(old.getValue());
    text.insert(text.begin(), builder.getStringAttr("(" + llvm::join(counters, ", ") +
                                                    ") = " + function + "(" + name + ")"));
    statement.setTextAttr(builder.getArrayAttr(text));
  }
}

void Merger::mergeLoops() {
  if (LoopOp innermost = loops.back(); innermost != outermost) {
    Block &body = *outermost.getBody();
    body.getOperations().splice(body.end(), innermost.getBody()->getOperations());
    body.front().erase();
  }
  outermost.setName(name);
  // In that order a collapsed loop counts exactly as the loops before it did.
  adoptScheduleAsOrder(nest);
}

void distrustDeclaredSize(Value array) {
  if (ArrayOp strided = stridedArrayOf(array))
    strided.setBounded(false);
}

} // namespace gpuopt::scheduling
