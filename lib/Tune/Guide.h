// Chooses what to try next: the recipe's own values, then a random sample, then mostly neighbours
// of the fastest variants. No variant comes twice, so a small space ends up searched in full.

#ifndef GPUOPT_LIB_TUNE_GUIDE_H
#define GPUOPT_LIB_TUNE_GUIDE_H

#include "Results.h"
#include "Space.h"

#include <random>

namespace gpuopt::tuner {

class Guide {
public:
  Guide(Space &space, unsigned seed) : space(space), random(seed) {}

  /// `ranking` has the results to learn from, the fastest first. Returns nothing once the space is
  /// exhausted.
  std::optional<Claim> next(llvm::ArrayRef<const Result *> ranking);

private:
  bool chance(unsigned percent) { return random() % 100 < percent; }
  const Settings &pickParent(llvm::ArrayRef<const Result *> ranking);
  void mutate(Settings &settings);

  Space &space;
  std::mt19937_64 random;
  bool isFirst = true;
};

} // namespace gpuopt::tuner

#endif
