// Writes the folder that `check` and `bench` run: the recipe's libraries, the reference, the plan
// of the problems, and the runner.

#include "gpuopt/Harness/Pack.h"

#include "Planned.h"
#include "Reference.h"
#include "gpuopt/Limits/InputFile.h"
#include "gpuopt/Support/Hosts.h"
#include "gpuopt/Support/Paths.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/SHA256.h"

using namespace mlir;
using namespace gpuopt;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

LogicalResult gpuopt::writeVariant(const RecipeResult &recipe, ArrayRef<TargetAttr> targets,
                                   StringRef folder, StringRef name, EmitOptions emit,
                                   bool reportsLaunches) {
  OwningOpRef<ModuleOp> module = recipe.scheduled.get().clone();
  LibraryOptions options;
  options.emit = emit;
  options.reportsLaunches = reportsLaunches;
  options.makesArchive = false;
  options.standsAlone = true;
  return success(succeeded(lower(*module, targets)) &&
                 succeeded(writeLibrary(*module, (folder + "/variants/" + name).str(), options)));
}

llvm::Error gpuopt::verifyArguments(const RecipeResult &recipe, const PackOptions &options) {
  return parseScalars(Subject(recipe), options.arguments).takeError();
}

/// A byte-order mark and CRLF line ends do not count, so results outlive a checkout that adds them.
static std::string hashFile(StringRef path) {
  std::string bytes = llvm::expectedToOptional(readText(path)).value_or("");
  std::string text = llvm::join(llvm::split(bytes, "\r\n"), "\n");
  return llvm::toHex(llvm::SHA256::hash(llvm::arrayRefFromStringRef(text)), /*LowerCase=*/true);
}

Identity gpuopt::identify(const RecipeResult &recipe, StringRef recipePath,
                          ArrayRef<std::string> clangFlags) {
  func::FuncOp function = findExport(*recipe.scheduled);
  Identity identity{function.getName().str(),
                    hashFile(c::signatureOf(function).getSourcePath()),
                    hashFile(recipePath),
                    {}};
  for (StringRef flag : clangFlags)
    if (flag.consume_front("-D"))
      identity.defines.push_back(json::fixUTF8(flag));
  return identity;
}

/// The members of a JSON object that say what the results are about.
static std::string describeIdentity(const Identity &identity, const PackOptions &options) {
  json::Array targets;
  for (TargetAttr target : options.targets)
    targets.push_back(target.getName().str());
  std::string object =
      llvm::formatv("{0}", json::Value(json::Object{{"function", identity.function},
                                                    {"source_sha256", identity.sourceHash},
                                                    {"recipe_sha256", identity.recipeHash},
                                                    {"defines", identity.defines},
                                                    {"targets", std::move(targets)}}));
  return object.substr(1, object.size() - 2);
}

/// The last part of a plan.
static void printVariants(raw_ostream &os, ArrayRef<Variant> variants) {
  os << "variants " << variants.size() << '\n';
  for (const Variant &variant : variants) {
    json::Object settings;
    for (const Tunable &tunable : variant.tunables)
      settings[json::fixUTF8(tunable.name)] = json::fixUTF8(tunable.chosen);
    os << "variant " << variant.name << "\nsettings " << json::Value(std::move(settings)) << '\n';
    if (!variant.loaded.empty())
      os << "loaded " << variant.loaded << '\n';
  }
}

/// After how many iterations the C counts as endless. The estimate of the work is rough, above all
/// where an inputs file gives the lengths of loops.
static int64_t fuelOf(const Problem &problem, bool hasInputs) {
  if (!problem.isWatched())
    return 0;
  double least = problem.isWider ? 1e6 : hasInputs ? 2e9 : 5e7;
  return static_cast<int64_t>(least + (problem.isWider ? 20 : 100) * problem.work);
}

/// Writes what runtime/runner/plan.c reads, in the same order.
static void printPlan(raw_ostream &os, const Subject &subject, ArrayRef<Problem> problems,
                      bool omitsRuns, ArrayRef<Site> sites, const Identity &identity,
                      const PackOptions &options) {
  auto line = [&](StringRef key, const auto &value) { os << key << ' ' << value << '\n'; };
  line("function", subject.name);
  line("platform", stringifyVendor(options.targets.front().getVendor()));
  line("identity", describeIdentity(identity, options));
  line("tuning", options.tuning);
  line("seed", options.seed);
  line("timeout", options.timeoutSeconds);
  line("reference-ms", options.referenceMilliseconds);

  line("approximates", subject.inexact.approximates());
  line("widest-reals", +widestReals(subject));
  line("omits-runs", omitsRuns);
  line("has-host-code", subject.hasHostCode);
  line("sites", sites.size());
  for (const Site &site : sites) {
    line("site", +site.kind);
    line("file", site.file);
    line("line", site.line);
  }

  bool hasInputs = !findInputs(subject, options).empty();
  line("arrays", llvm::range_size(subject.pointers()));
  for (const Argument &array : subject.pointers()) {
    line("array", array.name);
    line("element-bytes", array.elementBytes);
    line("holds-offsets", array.holdsOffsets);
    line("is-file-scope", array.isFileScope());
    line("is-probed", array.isProbed);
    line("is-output", llvm::any_of(array.ranges, [](RangeOp range) {
           return range.getDirection() == Direction::write;
         }));
    line("fields", array.fields.size());
    for (const Field &field : array.fields) {
      line("field", field.suffix);
      line("offset", field.offset);
      line("bytes", field.bytes);
      line("kind", field.kind);
    }
  }

  line("problems", problems.size());
  for (const Problem &problem : problems) {
    line("problem", problem.label);
    line("lowest-integer", problem.lowestInteger);
    line("highest-integer", problem.highestInteger);
    line("values", +problem.values);
    line("misaligned", problem.misaligned);
    line("timed", problem.timed);
    line("is-small", !problem.timed && problem.work < 1e4);
    line("is-wider", problem.isWider);
    line("fuel", fuelOf(problem, hasInputs));
    line("landmarks", problem.landmarks.size());
    for (double landmark : problem.landmarks)
      line("landmark", llvm::format("%a", landmark));
    for (const Extent &extent : problem.extents) {
      line("first", extent.first);
      line("count", extent.count);
      line("inner-rank", extent.innerSizes.size());
      for (int64_t size : extent.innerSizes)
        line("size", size);
    }
    line("plants", problem.plants.size());
    for (const Plant &plant : problem.plants) {
      line("holder", plant.holder);
      line("offset", plant.offset);
      line("target", plant.target);
      line("value", plant.value);
      line("bytes", plant.bytes);
      line("is-null", plant.isNull);
      line("steps", plant.steps.size());
      for (const Plant::Step &step : plant.steps) {
        line("count", step.count);
        line("slot-bytes", step.slotBytes);
        line("row-bytes", step.rowBytes);
      }
    }
  }
}

std::string gpuopt::findInputs(const Subject &subject, const PackOptions &options) {
  if (!options.inputsPath.empty())
    return options.inputsPath;
  SmallString<128> path = llvm::sys::path::parent_path(options.recipePath);
  llvm::sys::path::append(path, subject.name + ".inputs.c");
  return fs::exists(path) ? path.str().str() : "";
}

static LogicalResult copyRunner(Workspace &workspace) {
  std::string runner = runnerPath(workspace.host);
  if (std::error_code error = fs::copy_file(runner, workspace.path("run")))
    return emitError(workspace.location) << "cannot read " << runner << ": " << error.message();
  return success();
}

static FailureOr<std::vector<Problem>> planProblems(const Subject &subject,
                                                    const PackOptions &options, bool &omitsRuns) {
  llvm::Expected<Scalars> given = parseScalars(subject, options.arguments);
  if (!given)
    return emitError(subject.imported.get().getLoc(), llvm::toString(given.takeError()));
  // An inputs file may count on arrays that some mode leaves unused, and so empty.
  bool varies = !options.timed && findInputs(subject, options).empty();
  FailureOr<std::vector<Problem>> problems =
      chooseProblems(subject, *given, options.timed, varies, options.seed);
  omitsRuns = succeeded(problems) && !options.timed &&
              addWiderProblems(subject, *given, options.seed, *problems);
  return problems;
}

FailureOr<std::string> gpuopt::timedArguments(const RecipeResult &recipe,
                                              const PackOptions &options) {
  bool omitsRuns = false;
  FailureOr<std::vector<Problem>> problems = planProblems(Subject(recipe), options, omitsRuns);
  if (failed(problems))
    return failure();
  return problems->back().label;
}

LogicalResult gpuopt::listVariants(ArrayRef<Variant> variants, StringRef folder,
                                   Location location) {
  std::string path = (folder + "/plan.txt").str();
  auto plan = llvm::MemoryBuffer::getFile(path);
  if (!plan)
    return emitError(location) << "cannot read " << path << ": " << plan.getError().message();
  if (llvm::Error error = llvm::writeToOutput(path, [&](raw_ostream &os) {
        printVariants(os << (*plan)->getBuffer().rsplit("\nvariants ").first << '\n', variants);
        return llvm::Error::success();
      }))
    return emitError(location) << "cannot write " << llvm::toString(std::move(error));
  return success();
}

LogicalResult gpuopt::writePack(const RecipeResult &recipe, ArrayRef<Variant> variants,
                                StringRef folder, const PackOptions &options) {
  Subject subject(recipe);
  Location location = subject.imported->getLoc();
  for (const Argument &array : subject.pointers())
    if (options.timed && array.isFileScope())
      return emitError(location) << "cannot time " << subject.name << ", because '" << array.name
                                 << "' cannot be placed in device memory; make it a parameter";

  bool omitsRuns = false;
  FailureOr<std::vector<Problem>> problems = planProblems(subject, options, omitsRuns);
  if (failed(problems))
    return failure();
  return writePlanned(subject, *problems, omitsRuns,
                      identify(recipe, options.recipePath, options.clangFlags), variants, folder,
                      options);
}

LogicalResult gpuopt::writePlanned(const Subject &subject, ArrayRef<Problem> problems,
                                   bool omitsRuns, const Identity &identity,
                                   ArrayRef<Variant> variants, StringRef folder,
                                   const PackOptions &options) {
  Location location = subject.imported.get().getLoc();
  Workspace workspace(location, hostIn(options.clangFlags));
  if (failed(workspace.create()))
    return failure();
  FailureOr<std::vector<Site>> sites =
      writeReference(subject, problems, findInputs(subject, options), workspace);
  if (failed(sites))
    return failure();
  std::string plan;
  llvm::raw_string_ostream os(plan);
  printPlan(os, subject, problems, omitsRuns, *sites, identity, options);
  printVariants(os, variants);

  if (failed(workspace.write("plan.txt", plan)) || failed(copyRunner(workspace)) ||
      failed(workspace.publish({"plan.txt", "reference.so", "run"}, folder)))
    return failure();
  return success();
}

int gpuopt::runPack(StringRef folder, ArrayRef<StringRef> arguments) {
  std::string runner = (folder + "/run").str(), message;
  SmallVector<StringRef> command = {runner};
  command.append(arguments.begin(), arguments.end());
  llvm::outs().flush();
  int status = llvm::sys::ExecuteAndWait(runner, command, std::nullopt, {}, 0, 0, &message);
  if (status < 0)
    llvm::errs() << "gpuopt: error: " << runner << " did not finish: " << message << '\n';
  return status < 0 ? 1 : status;
}
