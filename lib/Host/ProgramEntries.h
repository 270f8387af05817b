#ifndef GPUOPT_LIB_HOST_PROGRAMENTRIES_H
#define GPUOPT_LIB_HOST_PROGRAMENTRIES_H

#include "Signature.h"

namespace gpuopt::host {

/// What precedes the regions: how an error in one leaves the host code.
llvm::StringRef emitErrorHandling();
/// What host code calls to run a region. It gives 1 if the region's own C must run instead.
std::string emitRegionEntry(mlir::func::FuncOp region, const Signature &signature, bool isChecked);
/// Defines what the runtime knows of a region that checks itself.
std::string emitCheckedRegion(mlir::func::FuncOp region, const Signature &signature,
                              const SelfCheck &check);

/// The exports of a library whose function has host code. They call that as `originalSymbol`.
std::string emitProgramExports(const Signature &signature);
/// Declares `gpuopt_this`, which takes the parameters and `gpuopt_value` to `gpuopt_body`.
std::string packArguments(const Signature &signature);

} // namespace gpuopt::host

#endif
