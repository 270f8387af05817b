#ifndef GPUOPT_FRONTEND_INTERFACE_H
#define GPUOPT_FRONTEND_INTERFACE_H

#include "Emitter.h"

#include "gpuopt/Dialect/GPUOptDialect.h"

namespace gpuopt::frontend {

/// Writes out how C calls `function`, in declarations that need none of the user's headers or
/// macros. `externals` are the file-scope variables that it uses.
InterfaceAttr describeInterface(Emitter &b, const FunctionDecl *function,
                                ArrayRef<const VarDecl *> externals, StringRef source,
                                ArrayRef<std::string> flags);

} // namespace gpuopt::frontend

#endif
