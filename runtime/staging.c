// A copy on the chip may read all that an array's declaration promises, although a test keeps the C
// from some or all of it. With host pointers the device's copy is made that large. A device array
// that is null or ends too early is replaced by a longer copy in scratch memory.
#include "internal.h"

void gpuopt_note_staged_bytes(gpuopt_call *call) {
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *range = &call->ranges[i];
    gpuopt_pointer *pointer = &call->pointers[range->pointer];
    if ((pointer->traits & GPUOPT_STAGED) && range->certainty != GPUOPT_UNKNOWN)
      pointer->staged = gpuopt_either_extent(pointer->staged, gpuopt_extent_of(range));
  }
}

/// The bytes of `wanted` that lie in the same allocation as the pointer.
static gpuopt_extent allocated_part(const gpuopt_backend *backend, const char *pointer,
                                    gpuopt_extent wanted) {
  char *base, *other;
  size_t bytes;
  if (!pointer)
    return gpuopt_nothing;
  if (!backend->find_allocation || backend->find_allocation(&base, &bytes, pointer) != 0)
    return backend->create_event && !gpuopt_is_readable(pointer)
               ? wanted
               : gpuopt_readable_around(pointer, gpuopt_max(wanted.begin, 0), wanted);
  gpuopt_extent allocation = {base - pointer, base - pointer + (long)bytes};
  // One array may span several mappings.
  while (allocation.end < wanted.end &&
         backend->find_allocation(&other, &bytes, gpuopt_offset(pointer, allocation.end)) == 0)
    allocation.end = other - pointer + (long)bytes;
  return gpuopt_common(allocation, wanted);
}

static bool may_write(const gpuopt_call *call, int pointer) {
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++)
    if (r->pointer == pointer && r->direction == GPUOPT_WRITE && !gpuopt_is_empty(r))
      return true;
  return false;
}

bool gpuopt_extend_staged_array(gpuopt_call *call, int number) {
  gpuopt_pointer *pointer = &call->pointers[number];
  const gpuopt_backend *backend = call->session->backend;
  gpuopt_extent wanted = pointer->staged;
  if (gpuopt_is_nothing(wanted))
    return true;
  gpuopt_extent present = allocated_part(backend, pointer->given, wanted);
  if (gpuopt_holds(present, wanted))
    return true;
  if (!gpuopt_is_nothing(present) && (may_write(call, number) || !backend->copy_in_stream))
    return gpuopt_violate(call,
                          "'%s' is shorter than its declared size, and the kernels keep that much "
                          "of it on the chip",
                          pointer->name);
  long first = wanted.begin & -(long)DEVICE_ALIGNMENT;
  char *memory = gpuopt_scratch(call, -1 - number, wanted.end - first);
  if (!memory)
    return false;
  pointer->device = gpuopt_offset(memory, -first);
  return gpuopt_is_nothing(present) ||
         gpuopt_check(call,
                      backend->copy_in_stream(gpuopt_offset(pointer->device, present.begin),
                                              gpuopt_offset(pointer->given, present.begin),
                                              (size_t)(present.end - present.begin), call->stream),
                      "copy", pointer->name);
}
