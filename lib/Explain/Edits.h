// Lines that might mend a fault if they were added to the end of a recipe. They are only
// proposals, the likeliest first: the compiler and the counts judge them.

#ifndef GPUOPT_LIB_EXPLAIN_EDITS_H
#define GPUOPT_LIB_EXPLAIN_EDITS_H

#include "Outline.h"

namespace gpuopt::explain {

struct Edit {
  /// Completes "try ...".
  std::string idea;
  std::string lines;
};
using Edits = std::vector<Edit>;

/// What an edit is about.
struct Subject {
  const Outline &outline;
  const KernelReport &kernel;
  const Statement &statement;
};

Edits editsForStride(const Subject &subject, const Reference &reference, int64_t width);
Edits editsForConflicts(const Subject &subject, const Reference &reference);
Edits editsForReuse(const Subject &subject, const Reference &reference);
Edits editsForWidth(const Subject &subject, int64_t width);
Edits editsForSmallBlocks(const Subject &subject);
Edits editsForFewBlocks(const Subject &subject);
Edit editForResidence(const KernelReport &kernel, int64_t blocks);

} // namespace gpuopt::explain

#endif
