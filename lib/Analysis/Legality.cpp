#include "gpuopt/Analysis/Legality.h"

#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Support/Log.h"

using namespace mlir;

namespace gpuopt {

/// Whether two indices are the same function of iterators in which the two sides agree.
static bool staysTheSame(isl::pw_aff first, isl::pw_aff second, ArrayRef<bool> agree) {
  for (isl::pw_aff *index : {&first, &second}) {
    unsigned rank = poly::rank(index->space().domain());
    for (unsigned dim : llvm::seq(rank))
      if ((dim >= agree.size() || !agree[dim]) &&
          isl_pw_aff_involves_dims(index->get(), isl_dim_in, dim, 1) != isl_bool_false)
        return false;
    *index = isl::manage(
        isl_pw_aff_drop_dims(index->release(), isl_dim_in, agree.size(), rank - agree.size()));
  }
  return isl_pw_aff_plain_is_equal(first.get(), second.get()) == isl_bool_true;
}

/// The `pairs` at which `test` holds between the source's index `first` and the sink's `second`.
/// isl's own piecewise arithmetic would compute the affine hull of each piece of `pairs`.
static isl::map where(const isl::map &pairs, const isl::pw_aff &first, const isl::pw_aff &second,
                      isl::set (isl::aff::*test)(isl::aff) const) {
  isl::pw_aff atSource = first.pullback(pairs.space().domain_map_multi_aff());
  isl::pw_aff atSink = second.pullback(pairs.space().range_map_multi_aff());
  // Plain affine functions do not align their parameters by themselves.
  atSource = isl::manage(isl_pw_aff_align_params(atSource.release(), atSink.space().release()));
  atSink = isl::manage(isl_pw_aff_align_params(atSink.release(), atSource.space().release()));
  isl::set found = isl::set::empty(pairs.space().wrap());
  atSource.foreach_piece([&](const isl::set &sources, const isl::multi_aff &one) {
    // Most pieces of two indices never meet in the pairs.
    isl::set some = pairs.wrap().intersect(sources);
    if (atSource.n_piece() > 1 && some.is_empty())
      return;
    atSink.foreach_piece([&](const isl::set &sinks, const isl::multi_aff &other) {
      found = found.unite(some.intersect(sinks.intersect((one.at(0).*test)(other.at(0)))));
    });
  });
  return found.unwrap();
}

/// Works on the iterators, one loop at a time: isl is slow with all the divisions of a deep tiling.
static std::optional<Violation> findViolation(Dependence dependence) {
  for (bool byReduce : {false, true})
    dependence.pairs = unwaivedPairs(dependence, byReduce);
  StatementOp source = dependence.source.statement();
  StatementOp sink = dependence.sink.statement();
  auto violation = [&](const isl::map &broken, LoopOp loop, bool isParallel) {
    dependence.pairs = broken;
    return Violation{dependence, loop, isParallel};
  };

  isl::map unordered = dependence.pairs;
  unsigned common = std::min(unordered.domain_tuple_dim(), unordered.range_tuple_dim());
  auto agree = llvm::map_to_vector(llvm::seq(common), [&](unsigned dim) {
    return unordered.is_subset(equalAt(unordered, dim));
  });
  SmallVector<LoopOp> loops = loopsAround(source);
  for (unsigned level : llvm::seq(sharedDepth(source, sink))) {
    isl::pw_aff first = scheduleOf(source).at(static_cast<int>(level));
    isl::pw_aff second = scheduleOf(sink).at(static_cast<int>(level));
    if (staysTheSame(first, second, agree))
      continue;
    if (unordered.is_empty())
      return std::nullopt;
    if (loops[level].getMapping())
      if (isl::map carried = where(unordered, first, second, &isl::aff::lt_set);
          !carried.is_empty())
        return violation(carried, loops[level], /*isParallel=*/true);
    if (isl::map reversed = where(unordered, first, second, &isl::aff::gt_set);
        !reversed.is_empty())
      return violation(reversed, loops[level], /*isParallel=*/false);
    unordered = where(unordered, first, second, &isl::aff::eq_set);
  }
  if ((source != sink && precedes(source, sink)) || unordered.is_empty())
    return std::nullopt;
  return violation(unordered, nullptr, /*isParallel=*/false);
}

std::vector<Violation> findViolations(NestOp nest) {
  std::vector<Violation> violations;
  for (ArrayRef<StatementOp> phase : phasesOf(nest))
    for (const Dependence &dependence : findDependencesAmong(phase))
      if (std::optional<Violation> violation = findViolation(dependence))
        violations.push_back(*violation);
  return violations;
}

/// Covers all of a statement that its dependences, and their legality, depend on.
static llvm::hash_code fingerprint(StatementOp statement, ArrayRef<LoopOp> loops) {
  // Attributes are hashed by address, which another context may use for another text.
  llvm::hash_code hash =
      llvm::hash_combine(statement->getParentOfType<NestOp>().getContextSetAttr(),
                         statement->hashProperties(), statement.getSchedule());
  for (LoopOp loop : loops)
    hash = llvm::hash_combine(hash, loop.getMapping().has_value());
  for (const Access &access : accessesIn(statement))
    hash = llvm::hash_combine(hash, access.writes, access.op->hashProperties(),
                              access.op->getRawDictionaryAttrs(), arrayName(access.array));
  return hash;
}

/// A command changes few statements, so pairs that have been judged before are not judged again.
/// This only steers recipes, and decides which command is blamed: `checkLegality` remembers
/// nothing.
static size_t countViolations(ArrayRef<StatementOp> phase) {
  constexpr size_t maxRemembered = 1 << 22;
  thread_local DenseMap<llvm::hash_code, unsigned> judged;
  if (judged.size() > maxRemembered)
    judged.clear();
  auto loops = llvm::map_to_vector(phase, [](StatementOp s) { return loopsAround(s); });
  SmallVector<llvm::hash_code> prints;
  for (auto [statement, around] : llvm::zip_equal(phase, loops))
    prints.push_back(fingerprint(statement, around));

  size_t count = 0;
  DenseMap<std::pair<Operation *, Operation *>, std::pair<llvm::hash_code, unsigned>> unknown;
  for (size_t first : llvm::seq(phase.size())) {
    for (size_t second : llvm::seq(first, phase.size())) {
      auto shared = std::ranges::mismatch(loops[first], loops[second]).in1 - loops[first].begin();
      auto key = llvm::hash_combine(prints[first], prints[second], shared, first == second);
      if (auto found = judged.find(key); found != judged.end())
        count += found->second;
      else
        unknown[{phase[first], phase[second]}] = {key, 0};
    }
  }
  if (unknown.empty())
    return count;
  auto isUnknown = [&](Operation *one, Operation *other) { return unknown.contains({one, other}); };
  for (const Dependence &dependence : findDependencesAmong(phase, isUnknown)) {
    if (!findViolation(dependence))
      continue;
    Operation *source = dependence.source.owner(), *sink = dependence.sink.owner();
    ++unknown[isUnknown(source, sink) ? std::pair(source, sink) : std::pair(sink, source)].second;
    ++count;
  }
  judged.insert_range(llvm::make_second_range(unknown));
  return count;
}

size_t numberOfViolations(NestOp nest) {
  return llvm::sum_of(llvm::map_range(phasesOf(nest), countViolations));
}

void recordCommand(NestOp nest, Location loc) {
  if (llvm::none_of(phasesOf(nest), countViolations))
    nest.removeIllegalSinceAttr();
  else if (!nest.getIllegalSinceAttr())
    nest.setIllegalSinceAttr(loc);
}

static std::string describeWayOut(const Violation &violation) {
  const Dependence &dependence = violation.dependence;
  if (dependence.isBetweenUpdates())
    return "these updates form a reduction: call reduce() on the loop that carries them, to let "
           "them be reordered";
  if (dependence.source.isIndirect() || dependence.sink.isIndirect() ||
      dependence.source.array != dependence.sink.array)
    return "if no two iterations touch the same element, say so with assume_parallel() on the loop";
  if (violation.isParallel)
    return "keep this loop sequential and map another one, scan() it if it carries a running "
           "value, or skew() the nest into wavefronts";
  return "keep the loops in their order, or first skew() or shift() them";
}

LogicalResult checkLegality(NestOp nest) {
  std::vector<Violation> violations = findViolations(nest);
  logDecision(nest.getLoc(), "the schedule breaks {0} dependences", violations.size());
  if (violations.empty())
    return success();
  // A true dependence says more than one that reduce() would waive.
  auto worst =
      llvm::find_if(violations, [](Violation &v) { return !v.dependence.isBetweenUpdates(); });
  Violation &violation = worst == violations.end() ? violations.front() : *worst;

  StringRef array = arrayName(violation.dependence.source.array);
  LocationAttr blamed = nest.getIllegalSinceAttr();
  InFlightDiagnostic error = emitError(blamed ? Location(blamed) : nest.getLoc());
  if (!violation.loop)
    error << "this order of statements reverses a dependence on '" << array << "'";
  else if (violation.isParallel)
    error << "loop '" << violation.loop.getName() << "' cannot run in parallel: it carries a "
          << "dependence on '" << array << "'";
  else
    error << "loop '" << violation.loop.getName() << "' reverses a dependence on '" << array
          << "' in this order of loops";
  error.attachNote(violation.dependence.sink.op->getLoc()) << describeExample(violation.dependence);
  error.attachNote() << describeWayOut(violation);
  return error;
}

} // namespace gpuopt
