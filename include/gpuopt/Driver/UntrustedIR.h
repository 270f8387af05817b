// What stands between a file of IR, which may come from anyone, and the compiler.

#ifndef GPUOPT_DRIVER_UNTRUSTEDIR_H
#define GPUOPT_DRIVER_UNTRUSTEDIR_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBuffer.h"

namespace gpuopt {

/// A file, or with `-` the standard input, that MLIR's parser can take. Otherwise reports why not
/// and returns null.
std::unique_ptr<llvm::MemoryBuffer> openIR(mlir::MLIRContext *context, llvm::StringRef path);

/// Refuses the Clang flags in the module that could do more than change how its C is read.
mlir::LogicalResult checkClangFlags(mlir::ModuleOp module);

/// Makes the registered passes that run programs or write files fail, unless the command line names
/// them. A transform script could otherwise apply them.
void disarmPasses(llvm::ArrayRef<const char *> commandLine);

} // namespace gpuopt

#endif
