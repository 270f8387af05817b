#ifndef GPUOPT_FRONTEND_OTHERFILES_H
#define GPUOPT_FRONTEND_OTHERFILES_H

#include "SourceFile.h"

namespace gpuopt::frontend {

/// Gives `file` the definitions that the program's other files have for what `roots` call, as far
/// as a copy does the same as the original. Adds those files to its flags. Returns whether its AST
/// has grown.
bool importCallees(Emitter &b, SourceFile &file, ArrayRef<const FunctionDecl *> roots,
                   const ImportOptions &options);

} // namespace gpuopt::frontend

#endif
