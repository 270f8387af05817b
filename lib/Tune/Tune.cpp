#include "gpuopt/Tune/Tune.h"

#include "Builder.h"
#include "Children.h"
#include "Currency.h"
#include "Intake.h"
#include "gpuopt/Harness/PackFolder.h"
#include "gpuopt/Support/Outputs.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::tuner;
namespace fs = llvm::sys::fs;

/// A local search alternates between compiling this many variants, at most, and timing them.
constexpr size_t maxRoundSize = 32;

static LogicalResult report(const TunedRecipe &recipe, llvm::Error error) {
  return error ? emitError(recipe.location, llvm::toString(std::move(error))) : success();
}

namespace {

class Tuner {
public:
  Tuner(const TunedRecipe &recipe, const TuneOptions &options, const Sample &sample)
      : recipe(recipe), options(options), sample(sample), workspace(recipe.location),
        builder(recipe, options, workspace, sample), currency(recipe, sample) {}

  TuneStatus run();

private:
  std::string pack() const { return workspace.path("pack"); }
  size_t triedCount() const;
  size_t budgetLeft() const;
  FailureOr<std::vector<Variant>> build(size_t wanted);
  void printCoverage() const;
  LogicalResult refuseEmptySearch() const;

  LogicalResult findGpu();
  llvm::Error save(ArrayRef<Search> additions);
  LogicalResult measure(ArrayRef<Variant> variants);
  TuneStatus searchHere();

  LogicalResult recallEarlierPacks();
  LogicalResult publishPack() const;
  LogicalResult writeFolder();

  const TunedRecipe &recipe;
  const TuneOptions &options;
  const Sample &sample;
  Workspace workspace;
  VariantBuilder builder;
  Currency currency;
  Search search;
};

} // namespace

size_t Tuner::triedCount() const {
  return llvm::count_if(
      search.results, [&](const Result &result) { return agrees(result.settings, recipe.fixed); });
}

size_t Tuner::budgetLeft() const {
  return options.budget == 0 ? SIZE_MAX
                             : options.budget - std::min<size_t>(options.budget, triedCount());
}

FailureOr<std::vector<Variant>> Tuner::build(size_t wanted) {
  // A few random variants first, so that the guide does not settle beside the first values.
  bool guided = triedCount() >= std::min<size_t>(options.budget / 4, maxRoundSize) ||
                !options.packFolder.empty();
  llvm::Expected<std::vector<Variant>> variants = builder.build(wanted, search, guided);
  if (!variants)
    return emitError(recipe.location, llvm::toString(variants.takeError()));
  return std::move(*variants);
}

void Tuner::printCoverage() const {
  const VariantBuilder::Dropped &dropped = builder.dropped;
  llvm::outs() << "dropped: " << dropped.excluded << " by constraints, " << dropped.refused
               << " that do not compile, " << dropped.spilling << " that spill\n"
               << (builder.isExhausted()  ? "the search is exhaustive\n"
                   : builder.hasGivenUp() ? "too many were dropped to go on; add constraints, or "
                                            "raise --budget\n"
                                          : "the budget is spent; a larger --budget goes on\n");
  llvm::outs().flush();
}

LogicalResult Tuner::refuseEmptySearch() const {
  return emitError(recipe.location) << "every variant was dropped, so there is none to time";
}

LogicalResult Tuner::findGpu() {
  std::string runner = pack() + "/run", output = workspace.path("gpu.txt");
  int status = llvm::sys::ExecuteAndWait(runner, {runner, "--print-gpu"}, std::nullopt,
                                         {std::nullopt, output, std::nullopt});
  auto name = llvm::MemoryBuffer::getFile(output);
  if (status < 0 || !name)
    return emitError(recipe.location) << "cannot run " << runner << "; see TMPDIR";
  search.gpu = (*name)->getBuffer().rtrim('\n');
  return success(status == 0);
}

/// Brings `search` up to date as well, with whatever other tuners have added.
llvm::Error Tuner::save(ArrayRef<Search> additions) {
  llvm::Expected<std::vector<Search>> searches = addToTuningFile(recipe.tuningPath, additions);
  if (!searches)
    return searches.takeError();
  for (const Search &saved : *searches)
    if (saved.hasKeyOf(search))
      search = saved;
  currency.dropStale(search);
  return llvm::Error::success();
}

LogicalResult Tuner::measure(ArrayRef<Variant> variants) {
  if (failed(listVariants(variants, pack(), recipe.location)))
    return failure();
  std::string runner = pack() + "/run", file = pack() + "/results.json";
  auto saveNews = [&]() -> llvm::Error {
    if (!fs::exists(file))
      return llvm::Error::success();
    llvm::Expected<std::vector<Search>> news = readRunnerFile(file);
    if (!news)
      return news.takeError();
    bool isNew = llvm::any_of(
        *news, [&](const Search &s) { return !search.find(s.results.back().settings); });
    return isNew ? save(*news) : llvm::Error::success();
  };
  int status = 0;
  auto run = [&](size_t) { return execl(runner.c_str(), runner.c_str(), nullptr); };
  auto finished = [&](size_t, int result) { status = result; };
  // The runner may be in mid-write. A fault that lasts shows when it has ended.
  auto meanwhile = [&] { llvm::consumeError(saveNews()); };
  if (failed(report(recipe, runChildren({1, 1, run, finished, meanwhile}))) ||
      failed(report(recipe, saveNews())))
    return failure();
  std::ignore = fs::remove(file);
  std::ignore = fs::remove_directories(pack() + "/variants");
  if (WIFSIGNALED(status))
    return emitError(recipe.location, "the runner did not finish");
  // With 3 it has rejected a variant. It has explained any other failure.
  return success(WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == 3);
}

TuneStatus Tuner::searchHere() {
  // Saving at once shows an unwritable file before any work is done.
  if (failed(findGpu()) || failed(report(recipe, save(search))))
    return TuneStatus::refused;
  if (triedCount() != 0)
    llvm::outs() << "resuming after " << triedCount() << " variants\n";
  size_t roundSize =
      options.budget == 0 ? maxRoundSize : std::clamp<size_t>(options.budget / 4, 2, maxRoundSize);
  while (budgetLeft() != 0 && !isInterrupted()) {
    FailureOr<std::vector<Variant>> variants = build(std::min(roundSize, budgetLeft()));
    if (failed(variants))
      return TuneStatus::refused;
    if (variants->empty() || isInterrupted())
      break;
    if (failed(measure(*variants)))
      return TuneStatus::refused;
    if (std::vector<const Result *> ranking = search.ranking(recipe.fixed); !ranking.empty())
      llvm::outs() << "best of " << triedCount()
                   << " so far: " << llvm::format("%.4f ms with ", ranking.front()->medianMs)
                   << spell(ranking.front()->settings) << '\n';
  }
  if (isInterrupted()) {
    llvm::outs().flush();
    emitError(recipe.location) << "interrupted; '" << recipe.tuningPath << "' has " << triedCount()
                               << " results, and the same command resumes";
    return TuneStatus::refused;
  }
  printCoverage();
  if (triedCount() == 0) {
    std::ignore = refuseEmptySearch();
    return TuneStatus::refused;
  }
  if (!printBest(search, recipe))
    return TuneStatus::nonePassed;
  llvm::outs() << "to use the fastest, give --tuning " << recipe.tuningPath << '\n';
  return TuneStatus::done;
}

/// Takes in the results that lie in the folder, and finds the latest search that the pack
/// continues.
LogicalResult Tuner::recallEarlierPacks() {
  llvm::Expected<std::vector<Search>> unread = readRunnerFiles(resultFilesIn(options.packFolder));
  if (!unread)
    return report(recipe, unread.takeError());
  llvm::Expected<std::vector<Search>> searches = addToTuningFile(recipe.tuningPath, *unread);
  if (!searches)
    return report(recipe, searches.takeError());
  for (const Search &earlier : *searches) {
    Search key{search.identity, search.target, earlier.gpu, search.arguments, {}};
    if (earlier.hasKeyOf(key) && earlier.isOnGpu(recipe.gpuName))
      search = earlier;
  }
  currency.dropStale(search);
  if (triedCount() != 0)
    llvm::outs() << "resuming after " << triedCount() << " variants on " << search.gpu
                 << "; for another GPU, give --gpu\n";
  return success();
}

LogicalResult Tuner::publishPack() const {
  const std::string &folder = options.packFolder;
  // A runner may have added to them during the compilation.
  std::vector<std::string> files = resultFilesIn(folder);
  llvm::Expected<std::vector<Search>> unread = readRunnerFiles(files);
  if (!unread)
    return report(recipe, unread.takeError());
  if (failed(report(recipe, addToTuningFile(recipe.tuningPath, *unread).takeError())))
    return failure();
  bool wasPack = isOurs(FileKind::plan, folder + "/plan.txt");
  if (failed(report(recipe, gpuopt::publishPack(pack(), folder))))
    return failure();
  // Having been read as results, they are ours, and the tuning file has them now.
  for (const std::string &file : files)
    if (wasPack && !fs::is_symlink_file(file))
      std::ignore = fs::remove(file);
  return success();
}

LogicalResult Tuner::writeFolder() {
  if (failed(report(recipe, checkPackFolder(pack(), options.packFolder))) ||
      failed(recallEarlierPacks()))
    return failure();
  FailureOr<std::vector<Variant>> variants = build(budgetLeft());
  if (failed(variants))
    return failure();
  if (isInterrupted())
    return emitError(recipe.location, "interrupted; no pack was written");
  printCoverage();
  if (variants->empty() && triedCount() == 0)
    return refuseEmptySearch();
  if (failed(listVariants(*variants, pack(), recipe.location)) || failed(publishPack()))
    return failure();
  llvm::outs() << "packed " << variants->size() << " variants; run " << options.packFolder
               << "/run on the GPU, then take in its results with --read\n";
  return success();
}

TuneStatus Tuner::run() {
  PackOptions packOptions = options.pack;
  packOptions.timed = packOptions.tuning = true;
  FailureOr<std::string> arguments = timedArguments(sample.result, packOptions);
  if (failed(arguments))
    return TuneStatus::refused;
  search.identity = identify(sample.result, recipe.path, recipe.clangFlags);
  search.target = packOptions.targets.front().getName().str();
  search.arguments = *arguments;
  catchInterruptions();
  if (failed(workspace.create()) || failed(writePack(sample.result, {}, pack(), packOptions)))
    return TuneStatus::refused;
  if (options.packFolder.empty())
    return searchHere();
  return succeeded(writeFolder()) ? TuneStatus::done : TuneStatus::refused;
}

TuneStatus gpuopt::tune(const TunedRecipe &recipe, const TuneOptions &options) {
  FailureOr<Sample> sample = findSample(recipe);
  if (failed(sample))
    return TuneStatus::refused;
  if (sample->result.tunables.empty()) {
    emitError(recipe.location)
        << "'" << recipe.path << "' has nothing to tune; offer values as in "
        << "tunable(\"threads\", {128, 256}), or time it with `gpuopt bench`";
    return TuneStatus::refused;
  }
  if (llvm::Error error = verifyArguments(sample->result, options.pack)) {
    emitError(recipe.location, "--arg: " + llvm::toString(std::move(error)));
    return TuneStatus::badArguments;
  }
  return Tuner(recipe, options, *sample).run();
}
