#ifndef GPUOPT_FRONTEND_INSTRUCTIONSETS_H
#define GPUOPT_FRONTEND_INSTRUCTIONSETS_H

#include "llvm/ADT/StringRef.h"

namespace gpuopt {

/// Whether Clang knows `flag` as one that turns instructions of the CPU on or off, like `-mavx2`.
bool isInstructionSetFlag(llvm::StringRef flag);

} // namespace gpuopt

#endif
