// Conflicts over supersets of the statements' domains. The edges of partial tiles make isl slow,
// and most pairs of accesses can be ruled out without them.

#ifndef GPUOPT_ANALYSIS_LOOSECONFLICTS_H
#define GPUOPT_ANALYSIS_LOOSECONFLICTS_H

#include "gpuopt/Analysis/Dependences.h"

namespace gpuopt {

/// As `Access::elements`, for the iterations `domain`.
isl::map elementsIn(const Access &access, const isl::set &domain);

/// As `findConflicts`, with `widened` for the domain of each statement. Some may have no pairs.
std::vector<Dependence> findLooseConflicts(llvm::ArrayRef<Access> accesses,
                                           llvm::function_ref<isl::set(StatementOp)> widened);

/// The pairs of a loose conflict that `findConflicts` has too.
isl::map exactPairs(const Dependence &conflict);

} // namespace gpuopt

#endif
