// What all copies of the runtime in a process share.
#ifndef GPUOPT_RUNTIME_PROCESS_H
#define GPUOPT_RUNTIME_PROCESS_H

#include "mirrors.h"

/// Only runtimes with the same number share anything. Raise it in a release that changes a struct
/// which `gpuopt_process` leads to.
#define GPUOPT_PROCESS_VERSION 1

typedef struct {
  pthread_mutex_t gpu_lock;
  gpuopt_gpu *gpus;
  /// A call that uses kept memory holds this from its first copy to its last.
  pthread_mutex_t kept_lock;
  gpuopt_residence kept;
  _Atomic bool keeps_any, checks_any;
  _Atomic uint64_t last_version;
} gpuopt_process;

/// Null only if there is no memory for it.
gpuopt_process *gpuopt_this_process(void);
/// Keeps `dlclose` from unloading this library.
void gpuopt_pin_library(void);

// keep.c
/// Locks the kept memory and returns it, or returns null if there is none.
gpuopt_residence *gpuopt_lock_kept(void);
void gpuopt_unlock_kept(void);
/// Brings up to date what `visitor` has used of the blocks whose device address the program knows.
bool gpuopt_settle_kept(gpuopt_call *call, const void *visitor);

#endif
