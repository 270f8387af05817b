// The library's side of the Python module.
#include "frames.h"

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
  if (!sample || call->backend->start || gpuopt_is_readable(sample))
    return true;
  return gpuopt_fail(call, GPUOPT_ERROR_NO_DEVICE,
                     "the arrays lie on a GPU, but the library runs on the simulator; build it "
                     "with that GPU's --target");
}

int gpuopt_python_call(const gpuopt_program *program, gpuopt_packed_run *run, char *arguments,
                       void *result, long result_bytes, enum gpuopt_python_mode mode, void *stream,
                       const void *sample, const char *const *arrays, const long *lengths) {
  gpuopt_call call;
  if (mode == GPUOPT_PYTHON_HOST || !gpuopt_has_kernels(program)) {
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

typedef struct {
  void (*body)(void *);
  void *arguments;
  const void *sample;
  const char *const *arrays;
  const long *lengths;
} program_call;

static void run_with_lengths(void *given) {
  const program_call *python = given;
  gpuopt_call *call = &gpuopt_current_frame()->call;
  call->arrays = python->arrays;
  call->lengths = python->lengths;
  if (can_reach(call, python->sample))
    python->body(python->arguments);
}

int gpuopt_python_program(const char *name, void (*body)(void *), void *arguments,
                          const void *value, void *result, long result_bytes,
                          enum gpuopt_python_mode mode, void *stream, const void *sample,
                          const char *const *arrays, const long *lengths) {
  program_call python = {body, arguments, sample, arrays, lengths};
  bool is_for_host = mode == GPUOPT_PYTHON_DEVICE_TO_HOST;
  int status =
      gpuopt_run_program(name, mode == GPUOPT_PYTHON_HOST ? GPUOPT_HOST : GPUOPT_DEVICE, stream,
                         run_with_lengths, &python, result, value, is_for_host ? 0 : result_bytes);
  if (status == GPUOPT_SUCCESS && is_for_host && result_bytes > 0)
    memcpy(result, value, result_bytes);
  return status;
}

/// One of Python's arrays, as offsets from a pointer into it.
typedef struct {
  const char *name;
  gpuopt_extent bytes;
} holder;

/// Host code may swap and move pointers, so only an address tells the array. Of several views of
/// one memory, the one that reaches furthest counts.
static holder find_holder(const gpuopt_call *call, const gpuopt_pointer *pointer) {
  const gpuopt_call *outer = &call->frame->call;
  holder found = {0};
  int count = 0;
  while (outer->arrays && outer->arrays[count])
    count++;
  for (int i = 0; i < count && !pointer->table; i++) {
    long begin = outer->lengths[count + i] - (long)pointer->given, end = begin + outer->lengths[i];
    if ((begin == 0 || (begin < 0 && end > 0)) &&
        (!found.name || end > found.bytes.end ||
         (end == found.bytes.end && begin < found.bytes.begin)))
      found = (holder){outer->arrays[i], {begin, end}};
  }
  return found;
}

void gpuopt_python_find_length(gpuopt_call *call, int pointer) {
  gpuopt_pointer *bound = &call->pointers[pointer];
  holder array = find_holder(call, bound);
  bound->has_length = array.name && array.bytes.begin == 0;
  bound->length_bytes = array.bytes.end;
}

void gpuopt_python_check_ranges(gpuopt_call *call) {
  if (call->false_requirement)
    return;
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++) {
    const gpuopt_pointer *pointer = &call->pointers[r->pointer];
    // Nothing finds out what data makes a call use of a device array.
    bool is_feared = r->certainty == GPUOPT_POSSIBLE && call->mode == GPUOPT_DEVICE &&
                     !r->is_estimate && !pointer->has_entry;
    if (gpuopt_is_empty(r) || !(r->certainty == GPUOPT_CERTAIN || is_feared))
      continue;
    holder array = find_holder(call, pointer);
    if (!array.name || gpuopt_holds(array.bytes, gpuopt_extent_of(r)))
      continue;
    long width = pointer->element_bytes;
    long stray = r->begin < array.bytes.begin ? r->begin : r->end - 1;
    gpuopt_fail(call, GPUOPT_PYTHON_BAD_INDEX, "this call %s element %ld of '%s', which has %ld",
                is_feared ? "may use" : "uses", gpuopt_floor(stray - array.bytes.begin, width),
                array.name, gpuopt_length(array.bytes) / width);
  }
  gpuopt_check_lengths(call);
}
