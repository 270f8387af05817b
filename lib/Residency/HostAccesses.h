#ifndef GPUOPT_RESIDENCY_HOSTACCESSES_H
#define GPUOPT_RESIDENCY_HOSTACCESSES_H

#include "Escapes.h"

namespace gpuopt::residency {

/// Announces what a function's own instructions and its known calls read and write. Copies and
/// fills that it leaves to the runtime are taken out of `instructions`.
void announceAccesses(llvm::Function &function,
                      llvm::SmallVectorImpl<llvm::Instruction *> &instructions,
                      const HostFunctions &functions, const Objects &objects);

} // namespace gpuopt::residency

#endif
