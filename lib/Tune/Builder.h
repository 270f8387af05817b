// Compiles the variants that the guide proposes, and drops those that should not reach a GPU. Each
// has a process of its own, so that one which crashes or stalls the compiler costs only itself.

#ifndef GPUOPT_LIB_TUNE_BUILDER_H
#define GPUOPT_LIB_TUNE_BUILDER_H

#include "Guide.h"
#include "gpuopt/Driver/Workspace.h"
#include "gpuopt/Tune/Tune.h"

#include <set>

namespace gpuopt::tuner {

class VariantBuilder {
public:
  /// The variants go into the folder `pack` of `workspace`.
  VariantBuilder(const TunedRecipe &recipe, const TuneOptions &options, const Workspace &workspace,
                 const Sample &sample);

  /// Returns `wanted` variants that `search` has no result for, or fewer if the space is exhausted,
  /// too many have been dropped, or the tuner is interrupted. If `guided`, it learns from `search`.
  llvm::Expected<std::vector<Variant>> build(size_t wanted, const Search &search, bool guided);

  [[nodiscard]] bool isExhausted() const { return space.isExhausted(); }
  /// Whether so many variants have been dropped, for the budget, that no more are tried.
  [[nodiscard]] bool hasGivenUp() const;

  struct Dropped {
    size_t excluded = 0, refused = 0, spilling = 0;
  } dropped;

private:
  /// These run in a child.
  int compile(const Claim &claim, const std::string &reportName) const;
  /// Returns the bytes that it spills.
  mlir::FailureOr<int64_t> compileLibrary(const RecipeResult &result,
                                          const std::string &name) const;

  /// Takes in what a child has found, and returns the variant if it is to be run.
  std::optional<Variant> collect(const std::string &reportName, int status);

  const TunedRecipe &recipe;
  const TuneOptions &options;
  const Workspace &workspace;
  std::string function;
  Space space;
  Guide guide;
  /// The variants that have been compiled, or have a result.
  std::set<Settings> seen;
};

} // namespace gpuopt::tuner

#endif
