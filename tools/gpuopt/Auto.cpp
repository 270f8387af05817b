#include "Command.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>

using namespace mlir;
using namespace gpuopt;
namespace cl = llvm::cl;

static int printRecipe(MLIRContext &context);

static Command
    command("auto", "Print a recipe for a C function", printRecipe,
            {{"Show how gpuopt would schedule a function", "gpuopt auto sgemm.c --function sgemm"},
             {"Keep the recipe, to edit and tune it",
              "gpuopt auto sgemm.c --function sgemm -o sgemm.lua"}});
static cl::opt<std::string> source(cl::Positional, cl::desc("FILE.c"), cl::sub(command),
                                   cl::cat(optionCategory()));
static AutoOptions autoOptions(command);
static InputOptions inputOptions(command);
static cl::opt<std::string> output("o", cl::init("-"), cl::value_desc("file.lua"),
                                   cl::desc("Where to write it (default: the standard output)"),
                                   cl::sub(command), cl::cat(optionCategory()));

/// The path in `init` is relative to the recipe.
static std::string sourceAsSeenFromRecipe() {
  std::filesystem::path folder = std::filesystem::path(output.getValue()).parent_path();
  std::error_code error;
  std::string path = std::filesystem::relative(source.getValue(), folder, error);
  return folder.empty() || error ? source.getValue() : path;
}

/// It may have been edited.
static LogicalResult keepEarlierRecipe(MLIRContext &context, StringRef text) {
  if (output == "-" || !llvm::sys::fs::is_regular_file(output))
    return success();
  auto file = llvm::MemoryBuffer::getFile(output);
  if (!file || llvm::is_contained({StringRef(), text}, (*file)->getBuffer()))
    return success();
  emitWarning(UnknownLoc::get(&context))
      << "'" << output << "' held another recipe, which is now in '" << output << "~'";
  return writeOutput(&context, output + "~", (*file)->getBuffer());
}

static int printRecipe(MLIRContext &context) {
  if (!AutoOptions::isSource(source))
    return usageError("auto takes a C file; in a recipe, call auto_schedule()");
  if (!autoOptions.verify(source))
    return exitUsage;
  if (llvm::sys::fs::equivalent(source, output))
    return usageError("-o names the C file itself");
  std::string text;
  llvm::raw_string_ostream stream(text);
  RecipeOptions options = inputOptions.recipe(source);
  options.automatic = autoOptions.request();
  options.automatic.printedPath = sourceAsSeenFromRecipe();
  options.output = &stream;
  if (failed(schedule(&context, std::move(options), inputOptions.clangFlags())))
    return exitRefused;
  return failed(keepEarlierRecipe(context, text)) || failed(writeOutput(&context, output, text))
             ? exitRefused
             : exitDone;
}
