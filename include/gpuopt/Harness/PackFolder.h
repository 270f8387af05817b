// A pack is made in a workspace, and goes to the user's folder only once it is complete.

#ifndef GPUOPT_HARNESS_PACKFOLDER_H
#define GPUOPT_HARNESS_PACKFOLDER_H

#include "llvm/Support/Error.h"

namespace gpuopt {

/// Tells why the pack in `made`, as far as it is written, could not be published in `folder`.
llvm::Error checkPackFolder(llvm::StringRef made, llvm::StringRef folder);

/// Copies the pack in `made` to `folder`, and deletes the other variants of an earlier pack there.
llvm::Error publishPack(llvm::StringRef made, llvm::StringRef folder);

} // namespace gpuopt

#endif
