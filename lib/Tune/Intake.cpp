#include "Intake.h"

#include "Currency.h"
#include "gpuopt/Tune/Tune.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"

#include <set>

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::tuner;
namespace fs = llvm::sys::fs;

constexpr size_t shownResults = 5;

bool tuner::printBest(const Search &search, const TunedRecipe &recipe) {
  std::vector<const Result *> ranking = search.ranking(recipe.fixed);
  auto rejected = llvm::count_if(search.results, [&](const Result &result) {
    return !result.passed() && agrees(result.settings, recipe.fixed);
  });
  llvm::outs() << search.identity.function << " on " << search.gpu << " with " << search.arguments
               << ": " << ranking.size() << " timed, " << rejected << " rejected\n";
  for (const Result *result : ArrayRef(ranking).take_front(shownResults))
    llvm::outs() << llvm::format("%11.4f ms  ", result->medianMs) << spell(result->settings)
                 << (result->checkedAtTimedSize ? "\n" : "  (checked at smaller sizes only)\n");
  llvm::outs().flush();
  if (ranking.empty())
    emitError(recipe.location) << "no variant passed its check; '" << recipe.tuningPath
                               << "' says why";
  else if (rejected != 0)
    emitWarning(recipe.location) << "some variants were wrong, or did not finish; '"
                                 << recipe.tuningPath << "' says how, and `gpuopt check --set` "
                                 << "looks into one";
  return !ranking.empty();
}

std::vector<std::string> tuner::resultFilesIn(StringRef folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    StringRef name = llvm::sys::path::filename(entry->path());
    if (name == "results.json" || (name.starts_with("results-") && name.ends_with(".json")))
      files.push_back(entry->path());
  }
  llvm::sort(files);
  return files;
}

llvm::Expected<std::vector<Search>> tuner::readRunnerFiles(ArrayRef<std::string> files) {
  std::vector<Search> all;
  for (const std::string &file : files) {
    llvm::Expected<std::vector<Search>> searches = readRunnerFile(file);
    if (!searches)
      return searches;
    llvm::append_range(all, *searches);
  }
  return all;
}

/// A shard that never ran would otherwise go unnoticed.
static void warnOfMissingResults(const TunedRecipe &recipe, const std::string &folder) {
  auto plan = llvm::MemoryBuffer::getFile(folder + "/plan.txt");
  auto searches = llvm::expectedToOptional(readRunnerFiles(resultFilesIn(folder)));
  if (!plan || !searches)
    return;
  std::set<Settings> finished;
  for (const Search &search : *searches)
    for (const Result &result : search.results)
      finished.insert(result.settings);
  if (size_t count = (*plan)->getBuffer().count("\nvariant "); finished.size() < count)
    emitWarning(recipe.location) << "'" << folder << "' has results for only " << finished.size()
                                 << " of its " << count << " variants; its `run` does the rest";
}

TuneStatus gpuopt::readPackResults(const TunedRecipe &recipe, ArrayRef<std::string> paths) {
  auto refuse = [&](const Twine &message) {
    emitError(recipe.location, message);
    return TuneStatus::refused;
  };
  FailureOr<Sample> sample = findSample(recipe);
  if (failed(sample))
    return TuneStatus::refused;
  std::vector<std::string> files;
  for (const std::string &path : paths)
    llvm::append_range(files, fs::is_directory(path) ? resultFilesIn(path) : std::vector{path});
  llvm::Expected<std::vector<Search>> news = readRunnerFiles(files);
  if (!news)
    return refuse(llvm::toString(news.takeError()));
  if (news->empty())
    return refuse("there are no results in '" + llvm::join(paths, "' or '") +
                  "'; the pack's `run` writes them");
  Identity identity = identify(sample->result, recipe.path, recipe.clangFlags);
  for (const Search &search : *news)
    if (search.identity.function != identity.function)
      return refuse("these are results for " + search.identity.function + ", and '" + recipe.path +
                    "' schedules " + identity.function);
  llvm::Expected<std::vector<Search>> searches = addToTuningFile(recipe.tuningPath, *news);
  if (!searches)
    return refuse(llvm::toString(searches.takeError()));

  for (const std::string &path : paths)
    warnOfMissingResults(recipe, path);
  bool allHaveBest = true;
  Currency currency(recipe, *sample);
  for (Search &search : *searches) {
    if (llvm::none_of(*news, [&](const Search &added) { return added.hasKeyOf(search); }))
      continue;
    bool isStale = search.identity != identity || llvm::any_of(*news, [&](Search added) {
                     return added.hasKeyOf(search) && currency.dropStale(added);
                   });
    if (!isStale)
      currency.dropStale(search);
    allHaveBest &= printBest(search, recipe);
    if (isStale)
      emitWarning(recipe.location) << "the pack was made from another version of the recipe, its C "
                                   << "or a file that they load, or with other -D; its results are "
                                   << "kept for that one";
  }
  return allHaveBest ? TuneStatus::done : TuneStatus::nonePassed;
}
