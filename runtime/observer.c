// Only a library that is linked with --wrap=gpuopt_launch gets this member of the runtime.
#include "observer.h"

#include "gpuopt_runtime.h"

GPUOPT_EXPORT gpuopt_observer *gpuopt_launch_observer;

static const gpuopt_program *program;
static int plan;

static const char *symbol_of(int kernel) {
  return program->kernels[kernel].plan == plan ? program->kernels[kernel].symbol : 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): the linker chooses these names.
__typeof__(gpuopt_launch) __real_gpuopt_launch, __wrap_gpuopt_launch;

int __wrap_gpuopt_launch(gpuopt_call *call, int kernel, long grid_x, long grid_y, long grid_z,
                         long block_x, long block_y, long block_z, void **arguments) {
  program = call->program;
  plan = program->kernels[kernel].plan;
  if (gpuopt_launch_observer && grid_x > 0 && grid_y > 0 && grid_z > 0)
    gpuopt_launch_observer(kernel, program->kernel_count, symbol_of);
  return __real_gpuopt_launch(call, kernel, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                              arguments);
}
