// The combinations of a recipe's tunables. Which tunables there are, and their values, may depend
// on earlier ones. So they form a tree, which is learnt by running the recipe.

#ifndef GPUOPT_LIB_TUNE_SPACE_H
#define GPUOPT_LIB_TUNE_SPACE_H

#include "gpuopt/Tune/TunedRecipe.h"

namespace gpuopt::tuner {

/// As `name=value name=value`.
std::string spell(const Settings &settings);

/// A value for any tunable that a recipe may declare.
struct Wish {
  Settings values;
  /// Decides what `values` does not. With 0, a tunable has its first value.
  uint64_t seed = 0;

  [[nodiscard]] size_t pick(const std::string &name, llvm::ArrayRef<std::string> choices) const;
};

/// The tunables that one run of the recipe declared, in order, without those that `--set` fixes.
struct Trace {
  std::vector<Tunable> tunables;
  bool isExcluded = false;

  /// Hooks that follow `wish` and fill in this trace. They refer to both.
  TunableHooks record(const Wish &wish);
  [[nodiscard]] Settings settings(Settings fixed) const;
};

/// A part of the space that has not been entered.
struct Claim {
  /// Leads into it.
  Wish wish;
  /// The values that all of it has.
  Settings prefix;
};

class Space {
public:
  /// Takes the part that `wish` leads to. If that has been taken, takes another unless `exact`.
  std::optional<Claim> claim(const Wish &wish, bool exact = false);
  /// Adds the tunables of a run. Its own combination is then taken, or else free.
  void learn(const Trace &trace, bool isTaken = true);

  [[nodiscard]] bool isExhausted() const { return !root.isOpen(); }
  /// Every value that a tunable has been seen to offer.
  [[nodiscard]] llvm::ArrayRef<std::string> valuesOf(const std::string &name) const;

private:
  struct Node {
    std::string name;
    /// A child for each value. Both are empty at a leaf, and where the recipe has not been yet.
    std::vector<std::string> values;
    std::vector<Node> children;
    bool isTaken = false;

    [[nodiscard]] bool isOpen() const;
  };

  Node root;
  std::map<std::string, std::vector<std::string>> offered;
};

/// A run of the recipe that succeeded.
struct Sample {
  RecipeResult result;
  Trace trace;
};

/// Runs the recipe with its first values, and if that fails looks for others.
mlir::FailureOr<Sample> findSample(const TunedRecipe &recipe);

} // namespace gpuopt::tuner

#endif
