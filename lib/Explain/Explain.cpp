#include "gpuopt/Explain/Explain.h"

#include "Advice.h"
#include "Edits.h"
#include "Steps.h"
#include "Study.h"
#include "gpuopt/CodeGen/Passes.h"
#include "gpuopt/Driver/Diagnostics.h"

using namespace mlir;

namespace gpuopt::explain {
namespace {

/// Drops diagnostics while it lives.
struct Silence : ScopedDiagnosticHandler {
  explicit Silence(MLIRContext *context) : ScopedDiagnosticHandler(context, [](Diagnostic &) {}) {}
};

/// Gives a kernel's loops and accesses the user's names.
void annotate(KernelReport &kernel, const Outline &outline, Sources &sources) {
  Mapping mapping = outline.mappings.lookup(kernel.name);
  for (size_t dim : llvm::seq(threadX)) {
    kernel.grid[dim].loops = mapping[dim];
    kernel.block[dim].loops = mapping[threadX + dim];
  }
  for (AccessReport &access : kernel.accesses) {
    // Only a line of a recipe has no column.
    if (access.place.column == 0)
      access.addedBy = access.place;
    auto [statement, reference] = outline.find(kernel, access);
    if (reference)
      access.place = reference->place;
    if (access.place.column != 0)
      access.spelling = sources.reference(access.place);
    if (access.spelling.empty() || access.array == "return")
      access.spelling = access.array;
    const Loop *fastest = statement ? fastestThreadLoop(*statement) : nullptr;
    if (fastest && !access.addedBy && access.space != Space::shared)
      access.stride = reference->stride(fastest->name).str();
  }
}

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
    OwningOpRef<ModuleOp> planned = recipe.scheduled.get().clone();
    auto function = nestIn(*planned)->getParentOfType<func::FuncOp>();
    report.function = function.getName().str();
    sourcePath = function->getAttrOfType<InterfaceAttr>(attr::interface).getSource().str();
    PassManager passes(context);
    buildPlanPipeline(passes);
    if (failed(passes.run(*planned)))
      return failure();
    report.plannedCode = codeOf(*recipe.scheduled, *planned);
    Outline outline(*recipe.scheduled, *planned);

    for (TargetAttr target : request.call.targets) {
      std::unique_ptr<Study> study = Study::create(*recipe.scheduled, target);
      if (!study || (!sample && failed(chooseSample(recipe, study->needsInputs()))))
        return failure();
      TargetReport measured = study->measure(*sample);
      if (failed(study->assemble(measured)))
        return failure();
      study->drawTiles(measured, *sample);
      for (KernelReport &kernel : measured.kernels)
        annotate(kernel, outline, sources);
      if (request.wantsAdvice)
        measured.advice = advise(measured, outline, trialsFor(target));
      report.targets.push_back(std::move(measured));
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

  LogicalResult chooseSample(const RecipeResult &recipe, bool wantsContents) {
    FailureOr<Sample> made = makeSample(recipe, request.call, wantsContents);
    if (failed(made))
      return failure();
    sample = std::move(*made);
    report.arguments = sample->label;
    return success();
  }

  std::optional<TargetReport> measure(const FailureOr<RecipeResult> &recipe, TargetAttr target,
                                      bool assembles) const {
    std::unique_ptr<Study> study =
        failed(recipe) ? nullptr : Study::create(*recipe->scheduled, target);
    if (!study)
      return std::nullopt;
    TargetReport measured = study->measure(*sample);
    return assembles && failed(study->assemble(measured)) ? std::nullopt : std::optional(measured);
  }

  Trials trialsFor(TargetAttr target) {
    auto extend = [=, this](StringRef lines, bool assembles) {
      Silence silence(context);
      RecipeOptions options = request.recipe;
      options.text = (sources.text(options.path) + "\n" + lines).str();
      return measure(schedule(context, options, request.call.clangFlags), target, assembles);
    };
    auto automatic = [=, this](std::string &recipe) -> std::optional<TargetReport> {
      if (isAutomatic)
        return std::nullopt;
      Silence silence(context);
      RecipeOptions options;
      options.path = sourcePath;
      options.automatic = request.recipe.automatic;
      options.automatic.function = report.function;
      // The path in `init` is relative to the recipe that this one would replace.
      StringRef path = sourcePath, folder = llvm::sys::path::parent_path(request.recipe.path);
      if (!folder.empty())
        path.consume_front((folder + "/").str());
      return measure(automate(options, path, recipe), target, /*assembles=*/true);
    };
    return {extend, automatic};
  }

  MLIRContext *context;
  Request request;
  Report &report;
  Sources sources;
  bool isAutomatic = false;
  std::string sourcePath;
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
