#include "gpuopt/Explain/Explain.h"

#include "Advice.h"
#include "Listings.h"
#include "Regions.h"
#include "Study.h"
#include "gpuopt/C/Signature.h"
#include "gpuopt/Driver/Diagnostics.h"
#include "gpuopt/Driver/LoneRegion.h"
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
    func::FuncOp exported = findExport(*recipe.scheduled);
    report.function = exported.getName().str();
    sourcePath = c::signatureOf(exported).getSourcePath().str();
    HostCodeOp code = hostCodeOf(*recipe.scheduled);
    for (func::FuncOp function : definitionsIn(*recipe.scheduled))
      noteSizes(function);
    for (func::FuncOp function : definitionsIn(*recipe.scheduled)) {
      functionName = function.getName().str();
      sample.reset();
      if (failed(studyAlone(loneRegion(recipe, functionName), function, /*isRegion=*/!!code)))
        return failure();
    }
    if (code)
      report.hostLoops = hostLoopsOf(code);
    report.hasAdvice = request.wantsAdvice;
    return success();
  }

private:
  void noteSizes(func::FuncOp function) {
    for (unsigned at : llvm::seq(function.getNumArguments())) {
      auto size = function.getArgAttrOfType<SizeAttr>(at, attr::size);
      if (!size)
        continue;
      std::string entry = cost::nameOf(function.getArgument(at)) + "=" + size.getElements().str();
      if (!llvm::is_contained(sizeTable, entry))
        sizeTable.push_back(entry);
    }
  }

  /// Studies the function, or one of its regions, on each target.
  LogicalResult studyAlone(const RecipeResult &recipe, func::FuncOp function, bool isRegion) {
    PackOptions call = isRegion ? callOfRegion(recipe, request.call) : request.call;
    for (auto [number, target] : llvm::enumerate(call.targets)) {
      std::unique_ptr<Study> study = Study::create(*recipe.scheduled, target);
      if (!study || failed(measureFirst(*study, recipe, call, /*takesInputs=*/!isRegion)) ||
          failed(study->describe(sources)))
        return failure();
      study->drawTiles(*sample);
      TargetReport measured = study->report;
      if (number == 0) {
        if (isRegion)
          noteRegion(function, measured);
        else
          report.arguments = sample->label;
        report.plannedCode += codeOf(*recipe.scheduled, *study->planned);
      }
      if (isAutomatic)
        measured.notes.emplace_back("The recipe is the one that `gpuopt auto` prints.");
      if (request.wantsAdvice) {
        ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
        measured.advice = advise(std::move(study), trialsFor(target), sources);
      }
      if (number == report.targets.size())
        report.targets.push_back(measured);
      else
        merge(report.targets[number], measured);
    }
    return success();
  }

  void noteRegion(func::FuncOp function, const TargetReport &measured) {
    report.regions.push_back({functionName, Place::of(function.getLoc()), sample->label});
    for (const KernelReport &kernel : measured.kernels)
      if (!llvm::is_contained(report.regions.back().kernels, kernel.name))
        report.regions.back().kernels.push_back(kernel.name);
    report.plannedCode += "// the region " + functionName + "\n";
  }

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
  LogicalResult measureFirst(Study &study, const RecipeResult &recipe, PackOptions call,
                             bool takesInputs) {
    constexpr unsigned seeds = 8;
    if (sample) {
      study.measure(*sample);
      return success();
    }
    for (; call.seed <= seeds && study.report.kernels.empty(); ++call.seed) {
      FailureOr<Sample> made = makeSample(recipe, call, takesInputs && study.needsInputs());
      if (failed(made))
        return failure();
      sample = std::move(*made);
      study.measure(*sample);
    }
    return success();
  }

  std::unique_ptr<Study> measure(const FailureOr<RecipeResult> &recipe, TargetAttr target) const {
    if (failed(recipe))
      return nullptr;
    std::unique_ptr<Study> study =
        Study::create(*loneRegion(*recipe, functionName).scheduled, target);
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
  /// The function or region that is being studied, and its call.
  std::string functionName;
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
    if (llvm::Error error = failed(recipe) ? llvm::Error::success() : verifyCall(*recipe, call))
      return error;
    report.isRefused = failed(recipe) || failed(explainer.study(*recipe));
  }
  return report;
}

} // namespace gpuopt::explain
