// Builds the libraries through which the runner calls the C and the variants. Only Clang reads the
// C here, so a fault of gpuopt's front end cannot hide in the reference.

#ifndef GPUOPT_HARNESS_REFERENCE_H
#define GPUOPT_HARNESS_REFERENCE_H

#include "Problems.h"
#include "gpuopt/Driver/Workspace.h"

namespace llvm {
class Module;
} // namespace llvm

namespace gpuopt {

/// The C that follows the function's source and the inputs file, and defines `gpuopt_call`
/// (runtime/runner/protocol.h).
std::string emitGlue(const Subject &subject, llvm::ArrayRef<Problem> problems, bool hasInputs);

/// Routes the floating-point operations of `module` through runtime/runner/noise.h.
void addNoise(llvm::Module &module, bool fastMath, bool textureFilter);

/// Writes reference.so and noisy.so into `workspace`. `inputsPath` may be empty.
mlir::LogicalResult writeReferences(const Subject &subject, llvm::ArrayRef<Problem> problems,
                                    llvm::StringRef inputsPath, Workspace &workspace);

} // namespace gpuopt

#endif
