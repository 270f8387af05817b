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

/// Nothing shows whether a recipe of the first release has been edited, so a copy of it is kept.
static std::string nameForCopy() {
  std::string copy = output + "~";
  while (llvm::sys::fs::exists(copy) || llvm::sys::fs::is_symlink_file(copy))
    copy += '~';
  return copy;
}

static int save(MLIRContext &context, StringRef text, std::vector<std::string> inputs) {
  Outputs outputs(std::move(inputs));
  std::string copy;
  if (output != "-" && isUnsealedRecipe(output))
    if (auto earlier = llvm::MemoryBuffer::getFile(output);
        earlier && (*earlier)->getBuffer() != text)
      outputs.add(FileKind::recipe, copy = nameForCopy(), (*earlier)->getBuffer().str());
  outputs.add(FileKind::recipe, output, sealRecipe(text));
  if (int status = finishWith(outputs.commit()))
    return status;
  if (!copy.empty())
    emitWarning(UnknownLoc::get(&context))
        << "'" << output << "' held another recipe, which is now in '" << copy << "'";
  return exitDone;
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
  FailureOr<RecipeResult> recipe =
      schedule(&context, std::move(options), inputOptions.clangFlags());
  return failed(recipe) ? exitRefused : save(context, text, std::move(recipe->files));
}
