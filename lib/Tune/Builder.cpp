#include "Builder.h"

#include "Children.h"
#include "gpuopt/Driver/Diagnostics.h"
#include "gpuopt/Driver/Resources.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/xxhash.h"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

namespace gpuopt {

static json::Value toJSON(const Tunable &tunable) {
  json::Array values;
  for (const std::string &value : tunable.values)
    values.push_back(json::fixUTF8(value));
  return json::Object{{"name", json::fixUTF8(tunable.name)},
                      {"values", std::move(values)},
                      {"chosen", json::fixUTF8(tunable.chosen)}};
}

static bool fromJSON(const json::Value &value, Tunable &tunable, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("name", tunable.name) && object.map("values", tunable.values) &&
         object.map("chosen", tunable.chosen);
}

} // namespace gpuopt

namespace gpuopt::tuner {

namespace {

/// What a child tells the tuner.
struct Report {
  Trace trace;
  /// Empty unless the variant was refused.
  std::string error;
  int64_t spilledBytes = 0;
  std::string loaded;
};

} // namespace

static json::Value toJSON(const Report &report) {
  return json::Object{{"tunables", json::Array(report.trace.tunables)},
                      {"excluded", report.trace.isExcluded},
                      {"error", json::fixUTF8(report.error)},
                      {"spilled", report.spilledBytes},
                      {"loaded", report.loaded}};
}

static Report readReport(StringRef path) {
  Report report;
  auto file = llvm::MemoryBuffer::getFile(path);
  auto value = llvm::expectedToOptional(json::parse(file ? (*file)->getBuffer() : ""));
  json::Path::Root root;
  if (!value || !value->getAsObject())
    return {{}, "its compilation could not be recorded; see TMPDIR", 0, {}};
  json::ObjectMapper object(*value, root);
  object.map("tunables", report.trace.tunables);
  object.map("excluded", report.trace.isExcluded);
  object.map("error", report.error);
  object.map("spilled", report.spilledBytes);
  object.map("loaded", report.loaded);
  return report;
}

/// The same in every pack, so that a runner knows a variant again.
static std::string variantName(const Settings &settings) {
  std::string text;
  for (const auto &[name, value] : settings)
    text.append(name).append(1, '\0').append(value).append(1, '\0');
  return llvm::utohexstr(llvm::xxh3_64bits(text), /*LowerCase=*/true, /*Width=*/16);
}

static std::string firstError(StringRef diagnostics) {
  for (StringRef line : llvm::split(diagnostics, '\n'))
    if (line.contains(": error: ")) {
      auto [place, message] = line.split(": error: ");
      return place == "gpuopt" ? message.str() : (place + ": " + message).str();
    }
  return "it does not compile";
}

VariantBuilder::VariantBuilder(const TunedRecipe &recipe, const TuneOptions &options,
                               const Workspace &workspace, const Sample &sample)
    : recipe(recipe), options(options), workspace(workspace),
      function(identify(sample.result, recipe.path, recipe.clangFlags).function),
      guide(space, options.pack.seed) {
  space.learn(sample.trace, /*isTaken=*/false);
}

bool VariantBuilder::hasGivenUp() const {
  // A false constraint costs far less than a compilation.
  size_t allowance = std::max<size_t>(options.budget, 25);
  return options.budget != 0 && (dropped.refused + dropped.spilling >= 4 * allowance ||
                                 dropped.excluded >= 100 * allowance);
}

FailureOr<int64_t> VariantBuilder::compileLibrary(const RecipeResult &result,
                                                  const std::string &name) const {
  if (failed(writeVariant(result, options.pack.targets, workspace.path("pack"), name,
                          options.pack.emit)))
    return failure();
  std::string folder = workspace.path("pack/variants/" + name);
  FailureOr<Resources> resources =
      readResources(folder + "/" + function, options.pack.targets.front(), recipe.location);
  // A pack has many variants, and needs only their shared libraries.
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error))
    if (llvm::sys::path::extension(file->path()) != ".so")
      std::ignore = fs::remove(file->path());
  if (failed(resources))
    return failure();
  return resources->spilledBytes;
}

int VariantBuilder::compile(const Claim &claim, const std::string &reportName) const {
  alarm(options.compileSeconds);
  // What a child leaves behind when it is killed goes with the tuner's own folder.
  setenv("TMPDIR", workspace.path("").c_str(), /*replace=*/1);
  std::string diagnostics;
  llvm::raw_string_ostream os(diagnostics);
  DiagnosticPrinter printer(recipe.location.getContext(), os);
  Report report;
  auto save = [&] {
    return failed(workspace.write(reportName, llvm::formatv("{0}", toJSON(report)).str())) ? 1 : 0;
  };

  FailureOr<RecipeResult> result = recipe.run(report.trace.record(claim.wish));
  Settings settings = report.trace.settings(recipe.fixed);
  if (succeeded(result) && seen.contains(settings))
    return save();
  // Should the compiler crash, the tuner still learns which tunables there are.
  save();
  FailureOr<int64_t> spilled = failure();
  if (succeeded(result)) {
    report.loaded = result->loaded;
    spilled = compileLibrary(*result, variantName(settings));
  }
  if (succeeded(spilled))
    report.spilledBytes = *spilled;
  else
    report.error = firstError(diagnostics);
  return save();
}

std::optional<Variant> VariantBuilder::collect(const std::string &reportName, int status) {
  Report report = readReport(workspace.path(reportName));
  std::ignore = fs::remove(workspace.path(reportName));
  space.learn(report.trace);
  Settings settings = report.trace.settings(recipe.fixed);
  Variant variant{variantName(settings), {}, report.loaded};
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    report.error =
        llvm::formatv("not compiled after {0} s; see --compile-timeout", options.compileSeconds);
  else if (status != 0)
    report.error = "the compiler did not finish";

  if (report.trace.isExcluded && !report.error.empty()) {
    ++dropped.excluded;
    return std::nullopt;
  }
  if (!seen.insert(settings).second)
    return std::nullopt;
  if (report.error.empty() && report.spilledBytes <= options.maxSpillBytes) {
    for (const auto &[name, value] : settings)
      variant.tunables.push_back({name, {}, value});
    return variant;
  }
  ++(report.error.empty() ? dropped.spilling : dropped.refused);
  if (report.error.empty())
    report.error = llvm::formatv("it spills {0} bytes; see --max-spill", report.spilledBytes);
  llvm::outs() << "[dropped] " << spell(settings) << ": " << report.error << '\n';
  std::ignore = fs::remove_directories(workspace.path("pack/variants/" + variant.name));
  return std::nullopt;
}

llvm::Expected<std::vector<Variant>> VariantBuilder::build(size_t wanted, const Search &search,
                                                           bool guided) {
  for (const Result &result : search.results)
    seen.insert(result.settings);
  std::vector<const Result *> ranking;
  if (guided)
    ranking = search.ranking(recipe.fixed);
  unsigned jobs = options.jobs ? options.jobs : llvm::hardware_concurrency().compute_thread_count();
  std::vector<Variant> variants;
  size_t compiled = 0;

  // What is claimed never depends on which child ends first, so a seed gives one search.
  while (variants.size() < wanted && !isExhausted() && !hasGivenUp() && !isInterrupted()) {
    std::vector<Claim> claims;
    while (variants.size() + claims.size() < wanted && !isExhausted()) {
      Claim claim = *guide.next(ranking);
      claim.prefix.insert(recipe.fixed.begin(), recipe.fixed.end());
      if (!search.find(claim.prefix))
        claims.push_back(std::move(claim));
    }
    std::vector<std::optional<Variant>> wave(claims.size());
    auto reportName = [](size_t index) { return "report-" + std::to_string(index); };
    auto run = [&](size_t index) { return compile(claims[index], reportName(index)); };
    auto finished = [&](size_t index, int status) {
      if ((wave[index] = collect(reportName(index), status))) {
        llvm::outs() << "[compiled " << ++compiled;
        if (options.budget != 0 || options.packFolder.empty())
          llvm::outs() << " of at most " << wanted;
        llvm::outs() << "] " << spell(Trace{wave[index]->tunables}.settings({})) << '\n';
      }
      llvm::outs().flush();
    };
    if (llvm::Error error = runChildren({claims.size(), jobs, run, finished}))
      return error;
    for (std::optional<Variant> &variant : wave)
      if (variant)
        variants.push_back(std::move(*variant));
  }
  return variants;
}

} // namespace gpuopt::tuner
