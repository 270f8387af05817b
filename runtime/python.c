// The library's side of the Python module.
#include "internal.h"

#include "gpuopt_python.h"

#include <limits.h>
#include <string.h>

void *gpuopt_unpack(char **arguments, unsigned long bytes) {
  char *argument = *arguments;
  *arguments += (bytes + 15) / 16 * 16;
  return argument;
}

long gpuopt_python_bytes(long elements, long element_bytes) {
  return gpuopt_min(gpuopt_max(elements, 0), LONG_MAX / element_bytes) * element_bytes;
}

typedef struct {
  const char *const *arrays;
  long (*bounds)[3][2];
} hulls;

static void widen(void *context, const char *array, long begin, long end, int certainty,
                  int written, int dense) {
  (void)written, (void)dense;
  const hulls *all = context;
  for (int i = 0; all->arrays[i]; i++) {
    if (strcmp(all->arrays[i], array) != 0)
      continue;
    long *hull = all->bounds[i][certainty];
    bool is_first = hull[0] == hull[1];
    hull[0] = is_first ? begin : gpuopt_min(hull[0], begin);
    hull[1] = is_first ? end : gpuopt_max(hull[1], end);
  }
}

const char *gpuopt_python_ranges(gpuopt_packed_run *run, char *arguments, const char *const *arrays,
                                 long *bounds) {
  hulls all = {arrays, (long (*)[3][2])bounds};
  gpuopt_call call;
  gpuopt_inspect(&call, false, widen, &all);
  run(&call, arguments, NULL);
  return call.false_requirement;
}

/// The simulator takes device pointers for host pointers, and would crash on a GPU's.
static bool can_reach(gpuopt_call *call, const void *sample) {
  if (!sample || strncmp(call->session->image->target, "sim", 3) != 0 || gpuopt_is_readable(sample))
    return true;
  return gpuopt_fail(call, GPUOPT_ERROR_NO_DEVICE,
                     "the arrays lie on a GPU, but the library runs on the simulator; build it "
                     "with that GPU's --target");
}

int gpuopt_python_call(const gpuopt_program *program, gpuopt_packed_run *run, char *arguments,
                       void *result, long result_bytes, enum gpuopt_python_mode mode, void *stream,
                       const void *sample, const char *const *arrays, const long *lengths) {
  gpuopt_call call;
  if (mode == GPUOPT_PYTHON_HOST || program->kernel_count == 0) {
    gpuopt_on_host(&call);
    call.arrays = arrays;
    call.lengths = lengths;
    run(&call, arguments, result);
    return call.status;
  }

  // A call of its own holds the device's copy of the result until that has been fetched.
  gpuopt_call holder;
  gpuopt_on_device(&holder, stream);
  holder.program = program;
  gpuopt_on_device(&call, stream);
  bool fetches = mode == GPUOPT_PYTHON_DEVICE_TO_HOST && result_bytes > 0;
  char *target = result;
  if (gpuopt_connect(&holder) && can_reach(&holder, sample) &&
      (!fetches || (target = gpuopt_scratch(&holder, 0, result_bytes)))) {
    const gpuopt_backend *backend = holder.session->backend;
    run(&call, arguments, target);
    if (fetches && call.status == GPUOPT_SUCCESS &&
        gpuopt_check(&holder, backend->synchronize(stream), "wait for", program->name))
      gpuopt_check(&holder, backend->download(result, target, result_bytes), "copy the result of",
                   program->name);
  }
  gpuopt_end(&holder);
  return holder.status != GPUOPT_SUCCESS ? holder.status : call.status;
}
