// Forked processes, which end with the tuner, and the signals that interrupt it.

#ifndef GPUOPT_LIB_TUNE_CHILDREN_H
#define GPUOPT_LIB_TUNE_CHILDREN_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace gpuopt::tuner {

/// From now on SIGINT, SIGTERM and SIGHUP end the children, and let the tuner clean up.
void catchInterruptions();
bool isInterrupted();

struct ChildWork {
  size_t count = 1;
  unsigned atOnce = 1;
  /// Runs in a child, and returns its exit status.
  llvm::function_ref<int(size_t index)> run;
  /// Is given a child's wait status, unless the tuner has been interrupted.
  llvm::function_ref<void(size_t index, int status)> finished;
  /// If set, is called about once a second.
  llvm::function_ref<void()> meanwhile = nullptr;
};

/// Returns when no child is left.
llvm::Error runChildren(const ChildWork &work);

} // namespace gpuopt::tuner

#endif
