// A pack is a self-contained folder that checks, and perhaps times, variants of one function:
//
//   run                     runtime/runner, which needs only libc
//   plan.txt                the arrays, the problems and the variants
//   reference.so            the C as Clang compiles it: watched or plain, and with rounding errors
//   variants/NAME/libF.so
//
// `check`, `bench` and `tune` write one and run it. Failures are reported as diagnostics.

#ifndef GPUOPT_HARNESS_PACK_H
#define GPUOPT_HARNESS_PACK_H

#include "gpuopt/Driver/Build.h"

namespace gpuopt {

/// What was compiled, as results record it.
struct Identity {
  std::string function, sourceHash, recipeHash;
  /// As `-D` gave them.
  std::vector<std::string> defines;

  bool operator==(const Identity &) const = default;
};

Identity identify(const RecipeResult &recipe, llvm::StringRef recipePath,
                  llvm::ArrayRef<std::string> clangFlags);

struct PackOptions {
  std::string recipePath;
  std::vector<std::string> clangFlags;
  llvm::SmallVector<TargetAttr> targets;
  EmitOptions emit;
  /// Values for scalar arguments, each `NAME=VALUE`. The others are chosen.
  std::vector<std::string> arguments;
  /// A C file that defines `gpuopt_inputs`. If empty, `<function>.inputs.c` beside the recipe is
  /// used where it exists.
  std::string inputsPath;
  /// Whether to time the variants with `arguments`, after checking them at small sizes.
  bool timed = false;
  /// Whether the runner saves each result at once, and skips the variants that have one.
  bool tuning = false;
  unsigned seed = 1;
  /// How long one call may take, and how long the C may take on the timed problem.
  unsigned timeoutSeconds = 600;
  int64_t referenceMilliseconds = 1000;
};

/// Compiles one schedule of the function into `folder`/variants/`name`. It leaves `recipe`
/// unchanged, and may run concurrently for different names.
mlir::LogicalResult writeVariant(const RecipeResult &recipe, llvm::ArrayRef<TargetAttr> targets,
                                 llvm::StringRef folder, llvm::StringRef name,
                                 EmitOptions emit = {}, bool reportsLaunches = false);

struct Variant {
  std::string name;
  std::vector<Tunable> tunables;
  /// As in `RecipeResult`.
  std::string loaded;
};

/// Writes the rest of the pack, for variants that `writeVariant` has written. `recipe` is any one
/// of them: all must make the same assumptions and have the same math mode.
mlir::LogicalResult writePack(const RecipeResult &recipe, llvm::ArrayRef<Variant> variants,
                              llvm::StringRef folder, const PackOptions &options);

/// Replaces the list of variants of a pack that `writePack` has written.
mlir::LogicalResult listVariants(llvm::ArrayRef<Variant> variants, llvm::StringRef folder,
                                 mlir::Location location);

/// The scalars with which a pack times its variants, as its results spell them.
mlir::FailureOr<std::string> timedArguments(const RecipeResult &recipe, const PackOptions &options);

/// Tells why `options.arguments` do not fit the function, if they do not.
llvm::Error verifyArguments(const RecipeResult &recipe, const PackOptions &options);

/// Runs `folder`/run, and returns its exit status, which follows gpuopt's.
int runPack(llvm::StringRef folder, llvm::ArrayRef<llvm::StringRef> arguments = {});

} // namespace gpuopt

#endif
