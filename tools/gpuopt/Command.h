// A subcommand of `gpuopt` is a file in this folder with a static `Command` and its options.
// Its help, its part of the man page and its completion are made from those.

#ifndef GPUOPT_TOOLS_GPUOPT_COMMAND_H
#define GPUOPT_TOOLS_GPUOPT_COMMAND_H

#include "../Example.h"
#include "AutoOptions.h"
#include "gpuopt/Driver/Build.h"
#include "gpuopt/Tune/TunedRecipe.h"

namespace gpuopt {

class Command : public llvm::cl::SubCommand {
public:
  /// Returns an `ExitStatus`. The context has all dialects, and prints its diagnostics.
  using Run = int (*)(mlir::MLIRContext &);

  Command(llvm::StringRef name, llvm::StringRef description, Run run,
          std::vector<Example> examples = {})
      : SubCommand(name, description), run(run), examples(std::move(examples)) {
    all().push_back(this);
  }

  static std::vector<Command *> &all();

  const Run run;
  const std::vector<Example> examples;
};

/// `--target`.
class TargetOptions {
public:
  explicit TargetOptions(Command &command);

  /// The targets, without repeats, or those that `fallback` lists if none is given. Refuses an
  /// unknown chip.
  mlir::FailureOr<llvm::SmallVector<TargetAttr>> parse(mlir::MLIRContext &context,
                                                       llvm::StringRef fallback) const;
  [[nodiscard]] bool isGiven() const { return !names.empty(); }

private:
  llvm::cl::list<std::string> names;
};

/// Tells what has been `done`, for which targets, and with which kernels and assumptions.
void summarize(const llvm::Twine &done, mlir::ModuleOp module,
               llvm::ArrayRef<KernelOutline> kernels, llvm::StringRef defaultTargets);

/// The recipe, `--target`, `-I`, `-D`, `--set` and `--tuning` of a subcommand that compiles.
class CompileOptions {
public:
  explicit CompileOptions(Command &command);

  /// Whether the options suit the kind of input. If not, that is wrong usage, and is reported.
  [[nodiscard]] bool verify() const { return autoOptions.verify(recipe); }

  mlir::FailureOr<llvm::SmallVector<TargetAttr>> targets(mlir::MLIRContext &context,
                                                         llvm::StringRef fallback = "sim") const {
    return targetOptions.parse(context, fallback);
  }

  /// Runs the recipe. What it prints goes to `output`, or if that is null to the standard output.
  /// A `.mlir` file stands for a recipe: its transform script, if any, is applied. `fallbackTarget`
  /// is as for `targets`, and matters to `--tuning`.
  /// A C file with `--function` stands for its automatic recipe.
  mlir::FailureOr<RecipeResult> schedule(mlir::MLIRContext &context,
                                         llvm::raw_ostream *output = nullptr,
                                         llvm::StringRef fallbackTarget = "sim") const;

  /// What `schedule` would run a recipe or a C file with.
  mlir::FailureOr<RecipeOptions> recipeOptions(mlir::MLIRContext &context,
                                               llvm::StringRef fallbackTarget) const;

  /// The recipe as the tuner sees it.
  [[nodiscard]] TunedRecipe tuned(mlir::MLIRContext &context) const;

  [[nodiscard]] bool hasTargets() const { return targetOptions.isGiven(); }
  [[nodiscard]] llvm::StringRef path() const { return recipe; }
  [[nodiscard]] const InputOptions &input() const { return inputOptions; }

private:
  mlir::FailureOr<TunableHooks> tuningHooks(mlir::MLIRContext &context,
                                            llvm::StringRef fallbackTarget) const;
  [[nodiscard]] RecipeOptions recipeOptions(const TunableHooks &hooks) const;
  mlir::FailureOr<RecipeResult> readScheduled(mlir::MLIRContext &context) const;
  mlir::FailureOr<RecipeResult> run(mlir::MLIRContext &context, llvm::raw_ostream *output,
                                    const TunableHooks &hooks) const;

  llvm::cl::opt<std::string> recipe, tuningPath, gpuName;
  TargetOptions targetOptions;
  InputOptions inputOptions;
  AutoOptions autoOptions;
};

} // namespace gpuopt

#endif
