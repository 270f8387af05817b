// The simulator, as a device that the host runtime can use.
//
// It keeps no state between calls, so any thread may call it at any time, and a program may hold
// any number of copies. Device memory is ordinary host memory.
#ifndef GPUOPT_RUNTIME_SIMULATOR_SIMULATOR_H
#define GPUOPT_RUNTIME_SIMULATOR_SIMULATOR_H

#include <stddef.h>
#include <stdint.h>

/// The kernels of one `gpu.module`, as the compiler's simulator object defines them.
typedef struct gpuopt_sim_module gpuopt_sim_module;
typedef struct gpuopt_sim_kernel gpuopt_sim_kernel;

/// Says that a kernel argument equal to `pointer` may be used at the byte offsets [begin, end).
/// Ranges with the same pointer are joined. An argument without a range has unknown bounds, and is
/// checked for races and alignment only.
typedef struct {
  const void *pointer;
  int64_t begin, end;
  const char *name; ///< What reports call the array, or null.
} gpuopt_sim_range;

/// Returns null if the module has no such kernel.
const gpuopt_sim_kernel *gpuopt_sim_find(const gpuopt_sim_module *module, const char *name);

/// Runs a kernel to its end. `arguments[i]` points to the value of argument i, as for
/// cuLaunchKernel. Returns null, or the reason why the kernel could not be started. A fault in the
/// kernel is reported on stderr and aborts the program.
const char *gpuopt_sim_launch(const gpuopt_sim_kernel *kernel, const uint32_t grid[3],
                              const uint32_t block[3], void *const *arguments,
                              const gpuopt_sim_range *ranges, size_t range_count);

/// Poisoned memory aligned to 256 bytes, or null if there is not enough.
void *gpuopt_sim_allocate(size_t bytes);
void gpuopt_sim_free(void *memory);
/// Copies in either direction.
void gpuopt_sim_copy(void *to, const void *from, size_t bytes);

#endif
