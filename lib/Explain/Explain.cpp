#include "gpuopt/Explain/Explain.h"

#include "Advice.h"
#include "Listings.h"
#include "Study.h"
#include "gpuopt/C/Signature.h"
#include "gpuopt/Driver/Diagnostics.h"
#include "gpuopt/Harness/Sample.h"

#include <filesystem>

using namespace mlir;

namespace gpuopt::explain {
namespace {

class Explainer {
public:
  Explainer(MLIRContext *context, Request request, Report &report)
      : context(context), request(std::move(request)), report(report) {
    this->request.recipe.output = &llvm::nulls();
  }

  /// Shows as many steps as the recipe gets through.
  FailureOr<RecipeResult> runSteps() {
    isAutomatic = !request.recipe.automatic.function.empty();
    if (isAutomatic && failed(adoptAutomaticRecipe()))
      return failure();
    report.recipe = request.recipe.path;
    StepRecorder recorder;
    RecipeOptions options = request.recipe;
    options.afterCommand = [&](ModuleOp module, StringRef, Location location) {
      recorder.record(module, location);
    };
    FailureOr<RecipeResult> result = schedule(context, options, request.call.clangFlags);
    report.steps = recorder.steps(sources);
    return result;
  }

  LogicalResult study(const RecipeResult &recipe) {
    auto function = nestIn(*recipe.scheduled)->getParentOfType<func::FuncOp>();
    report.function = function.getName().str();
    sourcePath = c::signatureOf(function).getSourcePath().str();
    for (unsigned at : llvm::seq(function.getNumArguments()))
      if (auto size = function.getArgAttrOfType<SizeAttr>(at, attr::size))
        sizeTable.push_back(cost::nameOf(function.getArgument(at)) + "=" +
                            size.getElements().str());
    for (TargetAttr target : request.call.targets) {
      std::unique_ptr<Study> study = Study::create(*recipe.scheduled, target);
      if (!study || failed(measureFirst(*study, recipe)) || failed(study->describe(sources)))
        return failure();
      study->drawTiles(*sample);
      if (report.plannedCode.empty())
        report.plannedCode = codeOf(*recipe.scheduled, *study->planned);
      report.targets.push_back(study->report);
      if (isAutomatic)
        report.targets.back().notes.emplace_back(
            "The recipe is the one that `gpuopt auto` prints.");
      if (request.wantsAdvice) {
        ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
        report.targets.back().advice = advise(std::move(study), trialsFor(target), sources);
      }
    }
    report.hasAdvice = request.wantsAdvice;
    return success();
  }

private:
  /// Runs the automatic scheduler, and returns the recipe that it writes, with `path` in its
  /// `init`.
  FailureOr<RecipeResult> automate(RecipeOptions options, StringRef path,
                                   std::string &recipe) const {
    llvm::raw_string_ostream os(recipe);
    options.output = &os;
    options.automatic.printedPath = path.str();
    return schedule(context, std::move(options), request.call.clangFlags);
  }

  /// A C file has no steps, so its automatic recipe is explained as if it lay beside it.
  LogicalResult adoptAutomaticRecipe() {
    RecipeOptions &options = request.recipe;
    std::string recipe;
    if (failed(automate(options, llvm::sys::path::filename(options.path), recipe)))
      return failure();
    options.path += ".lua";
    options.automatic.function.clear();
    options.automatic.sizes.clear();
    options.text = recipe;
    sources.define(options.path, recipe);
    return success();
  }

  /// Chooses the sample too, unless an earlier target has. Random bounds may leave every loop
  /// empty.
  LogicalResult measureFirst(Study &study, const RecipeResult &recipe) {
    constexpr unsigned seeds = 8;
    if (sample) {
      study.measure(*sample);
      return success();
    }
    for (PackOptions call = request.call; call.seed <= seeds && study.report.kernels.empty();
         ++call.seed) {
      FailureOr<Sample> made = makeSample(recipe, call, study.needsInputs());
      if (failed(made))
        return failure();
      sample = std::move(*made);
      study.measure(*sample);
    }
    report.arguments = sample->label;
    return success();
  }

  std::unique_ptr<Study> measure(const FailureOr<RecipeResult> &recipe, TargetAttr target) const {
    std::unique_ptr<Study> study =
        failed(recipe) ? nullptr : Study::create(*recipe->scheduled, target);
    if (study)
      study->measure(*sample);
    return study;
  }

  Trials trialsFor(TargetAttr target) {
    auto extend = [=, this](StringRef lines) {
      RecipeOptions options = request.recipe;
      options.text = (sources.text(options.path) + "\n" + lines).str();
      return measure(schedule(context, options, request.call.clangFlags), target);
    };
    auto automatic = [=, this](std::string &recipe) -> std::unique_ptr<Study> {
      if (isAutomatic)
        return nullptr;
      RecipeOptions options;
      options.path = sourcePath;
      options.automatic = request.recipe.automatic;
      options.automatic.function = report.function;
      options.automatic.sizes = sizeTable;
      // The path in `init` is relative to the recipe that this one would replace.
      std::error_code error;
      std::filesystem::path folder = std::filesystem::path(request.recipe.path).parent_path();
      std::string path = std::filesystem::proximate(sourcePath, "." / folder, error);
      return measure(automate(options, path, recipe), target);
    };
    return {extend, automatic};
  }

  MLIRContext *context;
  Request request;
  Report &report;
  Sources sources;
  bool isAutomatic = false;
  /// What an automatic schedule takes over from the recipe.
  std::string sourcePath;
  std::vector<std::string> sizeTable;
  std::optional<Sample> sample;
};

} // namespace

llvm::Expected<Report> makeReport(MLIRContext *context, Request request) {
  Report report;
  {
    llvm::raw_string_ostream diagnostics(report.diagnostics);
    DiagnosticPrinter printer(context, diagnostics);
    PackOptions call = request.call;
    Explainer explainer(context, std::move(request), report);
    FailureOr<RecipeResult> recipe = explainer.runSteps();
    if (llvm::Error error =
            failed(recipe) ? llvm::Error::success() : verifyArguments(*recipe, call))
      return error;
    report.isRefused = failed(recipe) || failed(explainer.study(*recipe));
  }
  return report;
}

} // namespace gpuopt::explain
