#include "Currency.h"

#include <set>

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::tuner;

/// Says how the nearest of `searches` differs from what is being compiled.
static std::string explainMismatch(ArrayRef<Search> searches, const Identity &identity) {
  std::optional<SmallVector<std::string>> fewest;
  for (const Search &search : searches) {
    const Identity &tuned = search.identity;
    if (tuned.function != identity.function)
      continue;
    SmallVector<std::string> differences;
    if (tuned.sourceHash != identity.sourceHash)
      differences.emplace_back("the C file has changed");
    if (tuned.recipeHash != identity.recipeHash)
      differences.emplace_back("the recipe has changed");
    if (tuned.defines != identity.defines)
      differences.push_back(tuned.defines.empty()
                                ? "it was tuned without -D"
                                : "it was tuned with -D" + llvm::join(tuned.defines, " -D"));
    if (!fewest || differences.size() <= fewest->size())
      fewest = differences;
  }
  return fewest ? "is stale: " + llvm::join(*fewest, " and ")
                : "has no results for " + identity.function;
}

/// The latest search for the GPU that is named, or else for the first target that has one.
static const Search *selectSearch(ArrayRef<Search> searches, StringRef gpuName,
                                  ArrayRef<TargetAttr> targets) {
  for (TargetAttr target : targets)
    for (const Search &search : llvm::reverse(searches))
      if (target.getName() == search.target && search.isOnGpu(gpuName))
        return &search;
  // The simulator is there to check what some GPU will run.
  bool takesAnyTarget = !gpuName.empty() || llvm::all_of(targets, [](TargetAttr target) {
    return target.getVendor() == Vendor::simulator;
  });
  for (const Search &search : llvm::reverse(searches))
    if (takesAnyTarget && search.isOnGpu(gpuName))
      return &search;
  return nullptr;
}

/// The first release did not record the loaded files, so only a value can betray a change.
static void admitUnrecordedFiles(const TunedRecipe &recipe, const Settings &best,
                                 const Trace &trace) {
  auto unlisted = llvm::find_if(trace.tunables, [&](const Tunable &tunable) {
    auto found = best.find(tunable.name);
    return found != best.end() && !llvm::is_contained(tunable.values, found->second);
  });
  InFlightDiagnostic diagnostic = unlisted == trace.tunables.end()
                                      ? emitRemark(recipe.location)
                                      : emitWarning(recipe.location)
                                            << "the recipe does not list this value of "
                                            << unlisted->name << ", and ";
  diagnostic
      << "these results do not record the files that the recipe loads or the C includes; tune into "
      << "a new --tuning file to have a change in them noticed";
}

FailureOr<TunableHooks> gpuopt::useTuning(const TunedRecipe &recipe, ArrayRef<TargetAttr> targets) {
  llvm::Expected<std::vector<Search>> searches = readTuningFile(recipe.tuningPath);
  if (!searches)
    return emitError(recipe.location, llvm::toString(searches.takeError()));
  FailureOr<Sample> sample = findSample(recipe);
  if (failed(sample))
    return failure();
  auto refuse = [&] { return emitError(recipe.location) << "'" << recipe.tuningPath << "' "; };

  Identity identity = identify(sample->result, recipe.path, recipe.clangFlags);
  auto isStale = [&](const Search &search) { return search.identity != identity; };
  if (llvm::all_of(*searches, isStale))
    return refuse() << explainMismatch(*searches, identity)
                    << "; run `gpuopt tune` again, or leave out --tuning";
  llvm::erase_if(*searches, isStale);
  Currency currency(recipe, *sample);
  bool hasLostResults = false;
  for (Search &search : *searches)
    hasLostResults |= currency.dropStale(search) && search.ranking(recipe.fixed).empty();
  llvm::erase_if(*searches, [](const Search &search) { return search.ranking().empty(); });
  const Search *search = selectSearch(*searches, recipe.gpuName, targets);
  if (hasLostResults && (!search || search->ranking(recipe.fixed).empty()))
    return refuse() << "is stale: a file that the recipe loads, or a header of the C, has changed; "
                    << "run `gpuopt tune` again, or leave out --tuning";
  if (searches->empty())
    return refuse() << "has no variant of " << identity.function << " that passed its check";

  if (!search) {
    std::set<std::string> others;
    for (const Search &other : *searches)
      others.insert(other.gpu + " (" + other.target + ")");
    return refuse() << "has no results for "
                    << (recipe.gpuName.empty() ? targets.front().getName().str() : recipe.gpuName)
                    << ", only for " << llvm::join(others, ", ")
                    << "; tune for it, or name one of those with --gpu";
  }

  std::vector<const Result *> ranking = search->ranking(recipe.fixed);
  if (ranking.empty())
    return refuse() << "has no variant with " << spell(recipe.fixed) << " that passed on "
                    << search->gpu << "; tune with that --set, or give every value with --set";
  Settings best = ranking.front()->settings;
  emitRemark(recipe.location) << "using " << spell(best) << ", the fastest on " << search->gpu
                              << " with " << search->arguments;
  if (ranking.front()->loaded.empty() && sample->result.loaded != "none")
    admitUnrecordedFiles(recipe, best, sample->trace);
  return hooksFor(best);
}
