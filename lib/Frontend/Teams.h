#ifndef GPUOPT_FRONTEND_TEAMS_H
#define GPUOPT_FRONTEND_TEAMS_H

#include "Emitter.h"

namespace gpuopt::frontend {

/// Refuses what in `functions` needs the threads of their callers. Returns the first directive that
/// starts a team, or null.
const Stmt *checkCallableInTeam(Emitter &b, ArrayRef<const FunctionDecl *> functions);

/// For a whole file that its project compiles with OpenMP: refuses what needs the threads that
/// other files start, and remarks that its own `functions` start none.
void checkTeamOfOne(Emitter &b, ArrayRef<const FunctionDecl *> functions);

} // namespace gpuopt::frontend

#endif
