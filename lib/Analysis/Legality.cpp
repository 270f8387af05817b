#include "gpuopt/Analysis/Legality.h"

#include "gpuopt/Analysis/LocalDependences.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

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

/// Works on the iterators, one loop at a time: isl is slow with all the divisions of a deep tiling.
static std::optional<Violation> findViolation(Dependence dependence) {
  for (bool byReduce : {false, true})
    dependence.pairs = dependence.pairs.subtract(waivedPairs(dependence, byReduce));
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
    auto where = [&](auto compare) {
      return unordered.intersect(isl::manage(compare(first.copy(), second.copy())));
    };
    if (loops[level].getMapping())
      if (isl::map carried = where(isl_pw_aff_lt_map); !carried.is_empty())
        return violation(carried, loops[level], /*isParallel=*/true);
    if (isl::map reversed = where(isl_pw_aff_gt_map); !reversed.is_empty())
      return violation(reversed, loops[level], /*isParallel=*/false);
    unordered = where(isl_pw_aff_eq_map);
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
  llvm::hash_code hash = llvm::hash_combine(
      statement->getParentOfType<NestOp>().getContextSetAttr(), statement->hashProperties());
  for (LoopOp loop : loops)
    hash = llvm::hash_combine(hash, loop.getMapping().has_value());
  for (const Access &access : accessesIn(statement))
    hash = llvm::hash_combine(hash, access.writes, access.op->hashProperties(),
                              arrayName(access.array));
  return hash;
}

/// A command changes few statements, so pairs that have been legal before are not judged again.
/// This only decides which command is blamed: `checkLegality` remembers nothing.
static bool isStillLegal(ArrayRef<StatementOp> phase) {
  constexpr size_t maxRemembered = 1 << 22;
  thread_local DenseSet<llvm::hash_code> legalPairs;
  if (legalPairs.size() > maxRemembered)
    legalPairs.clear();
  auto loops = llvm::map_to_vector(phase, [](StatementOp s) { return loopsAround(s); });
  SmallVector<llvm::hash_code> prints;
  for (auto [statement, around] : llvm::zip_equal(phase, loops))
    prints.push_back(fingerprint(statement, around));

  DenseMap<std::pair<Operation *, Operation *>, llvm::hash_code> unknown;
  for (size_t first : llvm::seq(phase.size())) {
    for (size_t second : llvm::seq(first, phase.size())) {
      auto shared = std::ranges::mismatch(loops[first], loops[second]).in1 - loops[first].begin();
      auto key = llvm::hash_combine(prints[first], prints[second], shared, first == second);
      if (!legalPairs.contains(key))
        unknown[{phase[first], phase[second]}] = key;
    }
  }
  if (unknown.empty())
    return true;
  auto isUnknown = [&](Operation *one, Operation *other) { return unknown.contains({one, other}); };
  bool isLegal = true;
  for (const Dependence &dependence : findDependencesAmong(phase, isUnknown)) {
    if (!findViolation(dependence))
      continue;
    isLegal = false;
    unknown.erase({dependence.source.owner(), dependence.sink.owner()});
    unknown.erase({dependence.sink.owner(), dependence.source.owner()});
  }
  legalPairs.insert_range(llvm::make_second_range(unknown));
  return isLegal;
}

void recordCommand(NestOp nest, Location loc) {
  if (llvm::all_of(phasesOf(nest), isStillLegal))
    nest.removeIllegalSinceAttr();
  else if (!nest.getIllegalSinceAttr())
    nest.setIllegalSinceAttr(loc);
}

/// A point of `set` with small coordinates and parameters, if there is one.
static isl::point smallPoint(const isl::set &set) {
  for (int limit : {1, 2, 4, 16, 256, 65536}) {
    for (int least : {0, -limit}) {
      isl::set near = set;
      for (isl_dim_type kind : {isl_dim_param, isl_dim_set})
        for (unsigned at : llvm::seq<unsigned>(isl_set_dim(set.get(), kind)))
          near = isl::manage(isl_set_upper_bound_si(
              isl_set_lower_bound_si(near.release(), kind, at, least), kind, at, limit));
      if (!near.is_empty())
        return near.sample_point();
    }
  }
  return set.sample_point();
}

static std::string coordinate(const isl::point &point, isl_dim_type kind, unsigned at) {
  return poly::print(
      isl::manage(isl_point_get_coordinate_val(point.get(), kind, static_cast<int>(at))));
}

/// Names the file too if it is not the nest's own: a header, or a recipe that added the statement.
static std::string describeLine(const Access &access) {
  // A statement may span many lines.
  auto place = access.op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    place = access.statement().getLoc()->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  std::string text = " at line " + std::to_string(place.getLine());
  auto home = access.op->getParentOfType<NestOp>().getLoc()->findInstanceOf<FileLineColLoc>();
  if (home && home.getFilename() != place.getFilename())
    text += " of " + llvm::sys::path::filename(place.getFilename()).str();
  return text;
}

static std::string describeIteration(const Access &access, const isl::point &point) {
  StatementOp statement = access.statement();
  isl::set domain = poly::parse<isl::set>(statement.getDomain());
  SmallVector<std::string> values;
  for (unsigned at : llvm::seq(domain.tuple_dim())) {
    StringRef name = statement->hasAttr(attr::iterators)
                         ? loopsAround(statement)[at].getName()
                         : isl_set_get_dim_name(domain.get(), isl_dim_set, at);
    values.push_back(llvm::formatv("{0}={1}", name.empty() ? "index" : name,
                                   coordinate(point, isl_dim_set, at)));
  }
  std::string text =
      values.empty() ? "the statement" : "iteration (" + llvm::join(values, ", ") + ")";
  return text + describeLine(access);
}

/// How many subscripts the C gives an array. A temporary has more, one for each loop that owns it.
static unsigned rankInC(Value array) {
  auto temporary = array.getDefiningOp<TemporaryOp>();
  if (!temporary)
    return cast<MemRefType>(array.getType()).getRank();
  if (temporary.getSizes().empty())
    for (ArrayOp privatized : temporary->getBlock()->getOps<ArrayOp>())
      if (arrayName(privatized) == temporary.getName())
        return privatized.getType().getRank();
  return temporary.getSizes().size();
}

static std::string describeElement(const Access &access, const isl::point &iteration) {
  std::string text = arrayName(access.array).str();
  isl::point element = isl::set(iteration).apply(access.subscripts().as_map()).sample_point();
  unsigned rank = poly::rank(element.space());
  for (unsigned dim : llvm::seq(rank - std::min(rank, rankInC(access.array)), rank))
    text += llvm::is_contained(access.indirectDims, dim)
                ? "[...]"
                : "[" + coordinate(element, isl_dim_set, dim) + "]";
  return text;
}

std::string describeExample(const Dependence &dependence) {
  const auto &[source, sink, pairs] = dependence;
  isl::point example = smallPoint(isl::manage(isl_map_drop_unused_params(pairs.copy())).wrap());
  isl::map pair = isl::set(example).unwrap();
  isl::point first = pair.domain().sample_point();
  isl::point second = pair.range().sample_point();
  bool isCertain = source.array == sink.array && !source.isIndirect() && !sink.isIndirect();
  std::string text = llvm::formatv(
      "{0} {1} {2}, and then {3} {4}{5}{6} {7}", describeIteration(source, first),
      source.writes ? "writes" : "reads", describeElement(source, first),
      describeIteration(sink, second), isCertain ? "" : "may ", sink.writes ? "write" : "read",
      isCertain ? "s" : "", isCertain ? "it" : "the same element");

  SmallVector<std::string> parameters;
  for (auto [at, name] : llvm::enumerate(poly::parameterNames(example.space())))
    parameters.push_back(name + "=" + coordinate(example, isl_dim_param, at));
  return parameters.empty() ? text : "with " + llvm::join(parameters, ", ") + ", " + text;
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
    return "keep this loop sequential and map another one, or skew() the nest into wavefronts";
  return "keep the loops in their order, or first skew() or shift() them";
}

LogicalResult checkLegality(NestOp nest) {
  std::vector<Violation> violations = findViolations(nest);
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
