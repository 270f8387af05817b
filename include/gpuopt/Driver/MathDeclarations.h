#ifndef GPUOPT_DRIVER_MATHDECLARATIONS_H
#define GPUOPT_DRIVER_MATHDECLARATIONS_H

namespace llvm {
class Module;
} // namespace llvm

namespace gpuopt {

/// Old sources declare `float sin(float)`. The kernels take that for `sinf`, and this makes the C
/// that Clang compiled do the same.
void correctMathDeclarations(llvm::Module &module);

} // namespace gpuopt

#endif
