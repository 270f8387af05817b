#include "gpuopt/Support/Suggest.h"

using namespace llvm;

std::string gpuopt::didYouMean(StringRef name, ArrayRef<StringRef> candidates) {
  StringRef best;
  size_t limit = (name.size() / 3) + 2;
  for (StringRef candidate : candidates) {
    size_t distance = name.edit_distance_insensitive(candidate);
    // Replacing every letter is no likeness.
    if (distance < limit && distance < std::max(name.size(), candidate.size())) {
      best = candidate;
      limit = distance;
    }
  }
  return best.empty() ? "" : ("; did you mean '" + best + "'?").str();
}
