#include "gpuopt/Explain/Explain.h"
#include "TrialOptions.h"

using namespace mlir;
using namespace gpuopt;
namespace cl = llvm::cl;
namespace fs = llvm::sys::fs;

static int explainRecipe(MLIRContext &context);

static Command command(
    "explain", "Show what a recipe does to the loops, the launch and the memory", explainRecipe,
    {{"Explain a recipe in the terminal, for an H100", "gpuopt explain transpose.lua"},
     {"Write a page too, for given sizes and another chip",
      "gpuopt explain sgemm.lua --target gfx942 --arg m=1000 --arg n=1000 --html sgemm.html"},
     {"Explain the automatic schedule of a function", "gpuopt explain gemv.c --function gemv"}});
static CompileOptions compileOptions(command);
static CallOptions callOptions(command);
static cl::opt<std::string> htmlPath("html", cl::value_desc("file"),
                                     cl::desc("Write the report as one self-contained page too"),
                                     cl::sub(command), cl::cat(optionCategory()));
static cl::opt<std::string> jsonPath("json", cl::value_desc("file"),
                                     cl::desc("Write its counts as JSON too"), cl::sub(command),
                                     cl::cat(optionCategory()));
static cl::opt<bool> skipsAdvice("no-advice",
                                 cl::desc("Give no advice, and save the time of trying it out"),
                                 cl::sub(command), cl::cat(optionCategory()));

constexpr StringLiteral defaultTarget = "sm_90";

static llvm::Error save(const explain::Report &report) {
  Outputs outputs({compileOptions.path().str()});
  for (auto [kind, path, print] : {std::tuple(FileKind::page, &htmlPath, &explain::printHtml),
                                   std::tuple(FileKind::counts, &jsonPath, &explain::printJson)}) {
    if (path->empty())
      continue;
    std::string text;
    llvm::raw_string_ostream os(text);
    print(report, os);
    outputs.add(kind, path->getValue(), std::move(text));
  }
  return outputs.commit();
}

static int explainRecipe(MLIRContext &context) {
  for (const cl::opt<std::string> *path : {&htmlPath, &jsonPath}) {
    if (path->getNumOccurrences() && path->empty())
      return usageError("--" + path->ArgStr + " needs the name of a file");
    if (AutoOptions::isSource(*path) || StringRef(*path).ends_with(".lua") ||
        fs::equivalent(*path, compileOptions.path()))
      return usageError("--" + path->ArgStr + " would overwrite the source file '" + *path + "'");
  }
  if (!htmlPath.empty() && htmlPath == jsonPath.getValue())
    return usageError("--html and --json name the same file");
  explain::Request request;
  request.wantsAdvice = !skipsAdvice;
  if (int status = callOptions.complete(context, compileOptions, request.call, defaultTarget))
    return status;
  FailureOr<RecipeOptions> recipe = compileOptions.recipeOptions(context, defaultTarget);
  if (failed(recipe))
    return exitRefused;
  request.recipe = std::move(*recipe);

  llvm::Expected<explain::Report> report = explain::makeReport(&context, std::move(request));
  if (!report)
    return usageError("--arg: " + llvm::toString(report.takeError()));
  if (htmlPath != "-" && jsonPath != "-")
    explain::printText(*report, llvm::outs());
  llvm::outs().flush();
  llvm::errs() << report->diagnostics;
  return finishWith(save(*report)) == exitDone && !report->isRefused ? exitDone : exitRefused;
}
