#include "Command.h"
#include "DefaultTargets.h"

using namespace mlir;
using namespace gpuopt;
namespace cl = llvm::cl;

static int build(MLIRContext &context);

static Command
    command("build", "Compile a recipe to a header and libraries", build,
            {{"Compile for an NVIDIA and an AMD GPU",
              "gpuopt build sgemm.lua --target sm_90 --target gfx942 -o out"},
             {"Name the function sgemm_gpu, so that a program can also have the C version",
              "gpuopt build sgemm.lua --suffix _gpu"},
             {"Make it callable from Python and Fortran",
              "gpuopt build sgemm.lua --target sm_90 --python --fortran"}});
static CompileOptions compileOptions(command);
static cl::opt<std::string>
    folder("o", cl::init("out"), cl::value_desc("dir"),
           cl::desc("The folder for the library and its header (default: out)"), cl::sub(command),
           cl::cat(optionCategory()));
static cl::opt<bool> lineInfo("line-info", cl::desc("Record source lines in the device code"),
                              cl::sub(command), cl::cat(optionCategory()));
static cl::opt<bool> python("python", cl::desc("Also write a Python module, F.py"),
                            cl::sub(command), cl::cat(optionCategory()));
static cl::opt<bool> fortran("fortran", cl::desc("Also write a Fortran module, F.f90"),
                             cl::sub(command), cl::cat(optionCategory()));
static cl::opt<std::string>
    suffix("suffix", cl::value_desc("text"),
           cl::desc("Append this to the function's name in all symbols and file names"),
           cl::sub(command), cl::cat(optionCategory()));
static cl::opt<std::string> depfile("depfile", cl::value_desc("file"),
                                    cl::desc("Write a Make rule that names every file read"),
                                    cl::sub(command), cl::cat(optionCategory()));
static cl::opt<bool> quiet("quiet", cl::desc("Print no summary"), cl::sub(command),
                           cl::cat(optionCategory()));

static int build(MLIRContext &context) {
  if (depfile.getNumOccurrences() && depfile.empty())
    return usageError("--depfile needs the name of a file");
  if (!llvm::all_of(suffix, [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return usageError("--suffix '" + suffix +
                      "' cannot end an identifier; use letters, digits and underscores");
  if (folder.empty())
    return usageError("-o needs the name of a folder");
  if (!compileOptions.verify())
    return exitUsage;
  std::string defaultTargets = compileOptions.hasTargets() ? "" : findDefaultTargets(context);
  FailureOr<SmallVector<TargetAttr>> targets = compileOptions.targets(context, defaultTargets);
  if (failed(targets))
    return exitRefused;
  FailureOr<RecipeResult> recipe = compileOptions.schedule(context, nullptr, defaultTargets);
  if (failed(recipe))
    return exitRefused;
  // A module that comes with its kernels keeps their targets.
  if (!recipe->scheduled->getOps<gpu::GPUModuleOp>().empty())
    defaultTargets.clear();
  LibraryOptions options;
  options.stub.suffix = suffix;
  options.emit.lineInfo = lineInfo;
  options.stub.python = python;
  options.fortran = fortran;
  options.unscheduled = *recipe->script;
  options.depfile = depfile;
  options.inputs = recipe->files;
  if (failed(lower(*recipe->scheduled, *targets, &options.kernels)) ||
      failed(writeLibrary(*recipe->scheduled, folder, options)))
    return exitRefused;
  if (!quiet)
    summarize("built " + findExport(*recipe->scheduled).getName() + suffix + " in '" + folder + "'",
              *recipe->scheduled, options.kernels, defaultTargets);
  return exitDone;
}
