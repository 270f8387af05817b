// Chooses the small problems that go beyond ordinary use. The scalars are found by a search on the
// imported function: one argument is changed at a time, and a change is kept if it makes a
// condition come out in a new way or enters a new loop. The runner sets aside what the C cannot
// take.

#include "Branches.h"
#include "Chooser.h"
#include "Selectors.h"
#include "mlir/IR/Diagnostics.h"

#include <map>

using namespace mlir;
using namespace gpuopt;

namespace {

/// Large enough for several blocks or a whole tile.
constexpr Style oddStyle = {.iterations = 2e3, .largest = 400, .signedReals = true};
constexpr Style alignedStyle = {
    .iterations = 2e3, .largest = 400, .aligned = true, .signedReals = true};

/// The work of one problem whose sizes are free, and of all but the first and the specialized ones.
constexpr double smallWork = 1e5, totalWork = 4e5;
/// The same for a problem that selects a version.
constexpr double versionWork = 2e6;
constexpr size_t maxBranchProblems = 24;
constexpr int64_t elementsBefore = 1024;
/// Bounds on the search, in ops that are looked at and in choices of all other scalars anew.
constexpr int maxEffort = 500000, maxRepairs = 8;

class Widener {
public:
  Widener(const Subject &subject, const Scalars &given, unsigned seed)
      : subject(subject), given(given), chooser(subject, seed) {
    subject.imported.get().walk([&](Operation *) { ++opCount; });
  }

  std::vector<Problem> varyDataAndScalars();
  std::vector<Problem> specialized();
  std::vector<Problem> versions(unsigned seed);

private:
  std::optional<Problem> complete(const Scalars &scalars, const Style &style = oddStyle);
  llvm::SetVector<Outcome> outcomesOf(const Scalars &scalars) const {
    return findOutcomes(*subject.imported, scalars);
  }
  size_t countLoops(const Scalars &scalars) const {
    return gpuopt::countLoops(*subject.imported, scalars);
  }
  std::optional<Problem> reach(Outcome goal, const Scalars &from);
  std::vector<Problem> searchBranches(const Problem &start);
  Problem withNegativeScalars(Problem problem);
  std::optional<Problem> withEmptySizes(const Problem &problem);

  const Subject &subject;
  const Scalars &given;
  Chooser chooser;
  double maxWork = Problem::maxWatchedWork;
  int opCount = 0, effort = 0, repairs = 0;
};

} // namespace

/// Nothing if the scalars break an assumption, or make too much work.
std::optional<Problem> Widener::complete(const Scalars &scalars, const Style &style) {
  Problem problem;
  if (chooser.chooseVaried(scalars, style, style.aligned, problem) || problem.work > maxWork)
    return std::nullopt;
  problem.isWider = true;
  problem.values = GPUOPT_WIDE;
  // Negative indices are valid where a pointer may lie in the middle of its array.
  for (auto [pointer, extent] : llvm::zip(subject.pointers(), problem.extents)) {
    int64_t margin = pointer.isOpenEnded && !pointer.isFileScope() ? elementsBefore : 0;
    extent.first -= margin;
    extent.count += margin;
  }
  problem.landmarks = findLandmarks(*subject.imported, problem.scalars);
  return problem;
}

std::optional<Problem> Widener::reach(Outcome goal, const Scalars &from) {
  // Those that leave the most loops running come first: n = 8 tests more than n = 0.
  std::multimap<size_t, Change, std::greater<>> reaching;
  for (Change change : proposeChanges(subject, from, goal.getPointer())) {
    Scalars scalars = from;
    scalars[change.first] = change.second;
    if (given[change.first] || effort > maxEffort)
      continue;
    effort += opCount;
    if (outcomesOf(scalars).contains(goal))
      reaching.emplace(countLoops(scalars), change);
  }
  for (auto [loops, change] : reaching) {
    Scalars scalars = from;
    scalars[change.first] = change.second;
    if (std::optional<Problem> problem = complete(scalars))
      return problem;
  }
  if (reaching.empty() || repairs++ >= maxRepairs)
    return std::nullopt;
  // The sizes may have to follow, as a leading dimension does when a flag transposes a matrix.
  Scalars scalars = from;
  for (auto [value, fixed, argument] : llvm::zip(scalars, given, subject.arguments))
    if (auto integer = dyn_cast_if_present<IntegerAttr>(value);
        integer && integer.getValue().sgt(3) && integer.getValue().getBitWidth() > 8)
      value = fixed;
  auto [index, value] = reaching.begin()->second;
  scalars[index] = value;
  std::optional<Problem> problem = complete(scalars);
  return problem && outcomesOf(problem->scalars).contains(goal) ? problem : std::nullopt;
}

/// The result begins with `start`.
std::vector<Problem> Widener::searchBranches(const Problem &start) {
  std::vector<Problem> found = {start};
  llvm::SetVector<Outcome> covered = outcomesOf(start.scalars);
  for (size_t next = 0; next < found.size(); ++next) {
    for (Outcome outcome : outcomesOf(found[next].scalars)) {
      Outcome goal(outcome.getPointer(), !outcome.getInt());
      if ((isLoop(goal) && !goal.getInt()) || covered.contains(goal) ||
          found.size() > maxBranchProblems)
        continue;
      if (std::optional<Problem> problem = reach(goal, found[next].scalars)) {
        covered.set_union(outcomesOf(problem->scalars));
        found.push_back(*problem);
      }
    }
  }
  return found;
}

/// Negates each scalar that the loops can spare, and takes the reals far from 1.
Problem Widener::withNegativeScalars(Problem problem) {
  size_t loops = countLoops(problem.scalars);
  auto negate = [&](Attribute real) {
    double magnitude = std::round(chooser.uniform(25, 400)) / 10;
    return FloatAttr::get(cast<FloatAttr>(real).getType(), -magnitude);
  };
  for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
    Scalars scalars = problem.scalars;
    Attribute &value = scalars[index];
    bool isSize = argument.kind == 'u' && argument.type.isInteger(64);
    if (!value || given[index] || argument.isNullTest() || argument.isDerived ||
        argument.kind == 'b' || isSize)
      continue;
    if (auto parts = dyn_cast<ArrayAttr>(value))
      value = ArrayAttr::get(parts.getContext(), {parts[0], negate(parts[1])});
    else if (isa<FloatAttr>(value))
      value = negate(value);
    else
      value = IntegerAttr::get(argument.type, -cast<IntegerAttr>(value).getValue());
    if (countLoops(scalars) >= loops)
      problem = complete(scalars).value_or(problem);
  }
  return problem;
}

/// Makes a size negative, or 0 if its type or the assumptions allow no less.
std::optional<Problem> Widener::withEmptySizes(const Problem &problem) {
  std::optional<Problem> empty;
  llvm::SetVector<Outcome> before = outcomesOf(problem.scalars);
  for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
    if (given[index] || !argument.type.isInteger())
      continue;
    for (int64_t size : {argument.kind == 'i' ? -2 : 0, 0}) {
      Scalars scalars = problem.scalars;
      scalars[index] = chooser.integer(index, size);
      auto isEmptied = [&](Outcome outcome) {
        return isLoop(outcome) && !outcome.getInt() && !before.contains(outcome);
      };
      if (!empty && llvm::any_of(outcomesOf(scalars), isEmptied))
        empty = complete(scalars);
    }
  }
  return empty;
}

std::vector<Problem> Widener::varyDataAndScalars() {
  std::optional<Problem> start = complete(given);
  if (!start)
    return {};
  maxWork = std::clamp(4 * start->work, smallWork, Problem::maxWatchedWork);
  std::vector<Problem> problems = searchBranches(*start);
  Problem fullest = *llvm::max_element(problems, [&](const Problem &a, const Problem &b) {
    return countLoops(a.scalars) < countLoops(b.scalars);
  });
  std::optional<Problem> aligned = complete(given, alignedStyle);
  if (!aligned || countLoops(aligned->scalars) < countLoops(fullest.scalars))
    aligned = fullest;

  auto add = [&](Problem problem, gpuopt_values values) {
    problem.values = values;
    // So that the kernels for unaligned pointers get wider data too.
    problem.misaligned = values == GPUOPT_NEGATIVE || values == GPUOPT_WIDE;
    problems.push_back(std::move(problem));
  };
  bool readsData = false, readsReals = false;
  for (const Argument &array : subject.pointers()) {
    auto reads = [](RangeOp range) { return range.getDirection() == Direction::read; };
    if (llvm::none_of(array.ranges, reads))
      continue;
    readsData = true;
    readsReals |= llvm::any_of(
        array.fields, [](const Field &field) { return field.kind == 'f' || field.kind == 'B'; });
  }
  if (Problem negative = withNegativeScalars(fullest); negative.scalars != fullest.scalars)
    add(negative, GPUOPT_WIDE);
  if (readsData) {
    add(*aligned, GPUOPT_TIES);
    add(fullest, GPUOPT_NEGATIVE);
    add(*aligned, GPUOPT_EXTREME);
  }
  if (readsReals && widestReals(subject) == GPUOPT_NONFINITE)
    add(fullest, GPUOPT_NONFINITE);
  if (std::optional<Problem> empty = withEmptySizes(fullest))
    add(*empty, GPUOPT_SIGNED);
  // Those of host code may be flags.
  for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
    if (!argument.isForHostCode || given[index])
      continue;
    Scalars scalars = fullest.scalars;
    scalars[index] = chooser.integer(index, cast<IntegerAttr>(scalars[index]).getValue() == 0);
    if (std::optional<Problem> problem = complete(scalars))
      add(*problem, GPUOPT_SIGNED);
  }
  return problems;
}

std::vector<Problem> Widener::specialized() {
  std::vector<Problem> problems;
  auto versions = subject.scheduled.get()->getAttrOfType<ArrayAttr>(attr::specializations);
  if (!versions)
    return problems;
  for (auto version : versions.getAsRange<SpecializationAttr>()) {
    DictionaryAttr values = version.getValues();
    Scalars scalars = given;
    bool isRuledOut = false;
    for (auto [index, argument] : llvm::enumerate(subject.arguments)) {
      if (auto value = values.getAs<IntegerAttr>(argument.name)) {
        scalars[index] = IntegerAttr::get(
            argument.type, value.getValue().sextOrTrunc(argument.type.getIntOrFloatBitWidth()));
        isRuledOut |= given[index] && given[index] != scalars[index];
      }
    }
    if (isRuledOut || scalars == given)
      continue;
    // Aligned and not, for the versions of each kernel. A large problem runs once.
    size_t before = problems.size();
    for (const Style &style : {alignedStyle, oddStyle}) {
      std::optional<Problem> problem = complete(scalars, style);
      if (!problem || (problems.size() > before && problem->work > smallWork))
        continue;
      problem->misaligned = !style.aligned;
      problem->values = style.aligned ? GPUOPT_SIGNED : GPUOPT_WIDE;
      problem->isWider = !style.aligned;
      problems.push_back(*problem);
    }
    if (problems.size() == before)
      emitWarning(version.getOrigin())
          << "this specialized version is not checked, since no small problem selects it; give "
             "its values with --arg";
  }
  return problems;
}

std::vector<Problem> Widener::versions(unsigned seed) {
  std::vector<Problem> problems;
  for (const auto &[selector, scalars] : findSelections(subject, given, seed)) {
    std::optional<Problem> problem = scalars.empty() ? std::nullopt : complete(scalars);
    if (problem && problem->work <= versionWork)
      problems.push_back(*problem);
    else if (selector && llvm::none_of(given, [](Attribute value) { return !!value; }))
      emitRemark(selector->getLoc())
          << "the version for '" << selector->getAttrOfType<StringAttr>(attr::selects).getValue()
          << "' is not checked, since no small problem selects it; give such sizes with --arg";
  }
  return problems;
}

gpuopt_values gpuopt::widestReals(const Subject &subject) {
  if (subject.reordersProduct)
    return GPUOPT_SIGNED;
  return subject.inexact.approximates() ? GPUOPT_NEGATIVE : GPUOPT_NONFINITE;
}

bool gpuopt::addWiderProblems(const Subject &subject, const Scalars &given, unsigned seed,
                              std::vector<Problem> &problems) {
  Widener widener(subject, given, seed);
  llvm::append_range(problems, widener.specialized());
  llvm::append_range(problems, widener.versions(seed));
  std::vector<Problem> varied = widener.varyDataAndScalars();
  double work = 0;
  bool omitsRuns = varied.empty();
  for (const Problem &problem : varied) {
    if (&problem != varied.data() && work + problem.work > totalWork) {
      omitsRuns = true;
      continue;
    }
    work += &problem == varied.data() ? 0 : problem.work;
    problems.push_back(problem);
  }
  return omitsRuns;
}
