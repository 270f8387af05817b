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
  if (!pointer)
    return gpuopt_nothing;
  gpuopt_extent allocation = gpuopt_allocation_at(backend, pointer, 0);
  if (gpuopt_is_nothing(allocation))
    return backend->create_event && !gpuopt_is_readable(pointer)
               ? wanted
               : gpuopt_readable_around(pointer, gpuopt_max(wanted.begin, 0), wanted);
  // One array may span several mappings.
  while (allocation.end < wanted.end) {
    gpuopt_extent next = gpuopt_allocation_at(backend, pointer, allocation.end);
    if (gpuopt_is_nothing(next))
      break;
    allocation.end = next.end;
  }
  return gpuopt_common(allocation, wanted);
}

/// What a device array may take up: its allocation, or on the simulator the pages around it.
static gpuopt_extent surroundings(const gpuopt_backend *backend, const char *pointer) {
  const long farthest = 1L << 30;
  return backend->create_event
             ? gpuopt_allocation_at(backend, pointer, 0)
             : gpuopt_readable_around(pointer, 0, (gpuopt_extent){-farthest, farthest});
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
  if (!gpuopt_is_nothing(present) && (gpuopt_may_write(call, number) || !backend->copy_in_stream))
    return gpuopt_violate(call,
                          "'%s' is shorter than its declared size, and the kernels keep that much "
                          "of it on the chip",
                          pointer->name);
  gpuopt_range used = gpuopt_hull(call, number);
  if (!gpuopt_is_nothing(present) && gpuopt_is_open(&used)) {
    present = gpuopt_either_extent(present, surroundings(backend, pointer->given));
    wanted = gpuopt_either_extent(wanted, present);
  }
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
