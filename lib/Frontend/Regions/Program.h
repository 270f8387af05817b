#ifndef GPUOPT_FRONTEND_REGIONS_PROGRAM_H
#define GPUOPT_FRONTEND_REGIONS_PROGRAM_H

#include "../Emitter.h"

#include "gpuopt/Frontend/Import.h"

namespace gpuopt::frontend {

/// Lowers the functions that the user has named: as one nest if there is just one, the file is not
/// kept and that loses nothing, and otherwise as regions in host code.
mlir::OwningOpRef<mlir::ModuleOp> lowerFunctions(Emitter &b,
                                                 ArrayRef<const FunctionDecl *> functions,
                                                 StringRef source, ArrayRef<std::string> flags,
                                                 const ImportOptions &options);

} // namespace gpuopt::frontend

#endif
