#ifndef GPUOPT_RESIDENCY_ANNOUNCE_H
#define GPUOPT_RESIDENCY_ANNOUNCE_H

namespace llvm {
class Module;
} // namespace llvm

namespace gpuopt {

/// Makes the host code around regions tell the runtime what it does to memory, so that their arrays
/// can stay on the device in between.
///
/// That code is the functions that call `gpuopt_enter`, and private copies of what they call in the
/// module. A region is a call of a function named `gpuopt_region_*`. The module should be optimised
/// already, and must not be inlined any further.
void announceHostAccesses(llvm::Module &module);

} // namespace gpuopt

#endif
