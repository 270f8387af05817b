// One array that is passed both for an output and for an input. The compiler has found that the C
// reads only old values through the input, so the kernels get a copy of those, unless they can do
// without.
#include "internal.h"

void gpuopt_allow_same_array(gpuopt_call *call, int written, int read, int is_allowed,
                             int works_in_place) {
  gpuopt_pointer *input = &call->pointers[read];
  const gpuopt_pointer *output = &call->pointers[written];
  if (!is_allowed || input->given != output->given || (input->output && input->output != output))
    return;
  // Each plan of a library speaks for its own kernels.
  input->works_in_place = works_in_place && (!input->output || input->works_in_place);
  input->output = output;
}

static bool needs_copy(const gpuopt_pointer *input) {
  return input->output && !input->works_in_place;
}

bool gpuopt_may_be_same(const gpuopt_call *call, int written, int read) {
  const gpuopt_pointer *input = &call->pointers[read];
  // Tables of pointers are one array only as long as their rows stay in place.
  if (input->output != &call->pointers[written] || input->given != input->output->given ||
      ((input->traits | input->output->traits) & (GPUOPT_PACKED | GPUOPT_CLAIMED)))
    return false;
  if (!needs_copy(input) || input->is_mirrored)
    return true;
  // Nothing says that a device array holds more than the elements that are certain to be read.
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++)
    if (r->pointer == read && r->certainty != GPUOPT_CERTAIN && !gpuopt_is_empty(r))
      return false;
  return true;
}

static bool copy_input(gpuopt_call *call, int number) {
  gpuopt_pointer *input = &call->pointers[number];
  const gpuopt_backend *backend = call->session->backend;
  gpuopt_extent used = input->has_bounds ? (gpuopt_extent){input->begin, input->end}
                                         : gpuopt_certain_extent(call, number);
  if (gpuopt_is_nothing(used))
    return true;
  if (!backend->copy_in_stream)
    return gpuopt_violate(call, "'%s' is written and overlaps '%s'", input->output->name,
                          input->name);
  long first = used.begin & -(long)DEVICE_ALIGNMENT;
  // Sites below all those that the rest of the runtime takes.
  char *memory =
      gpuopt_scratch(call, -2 - 2 * call->program->pointer_count - number, used.end - first);
  if (!memory)
    return false;
  const char *array = input->device;
  input->allocation = memory;
  input->device = gpuopt_offset(memory, -first);
  return gpuopt_check(call,
                      backend->copy_in_stream(gpuopt_offset(input->device, used.begin),
                                              gpuopt_offset(array, used.begin),
                                              (size_t)(used.end - used.begin), call->stream),
                      "copy", input->name);
}

/// Whether copies on the chip would read an output that lies among an input's unused elements.
static bool stages_an_output(const gpuopt_call *call, int number) {
  const gpuopt_pointer *input = &call->pointers[number];
  if (!(input->traits & GPUOPT_STAGED) || !input->has_bounds ||
      !call->session->backend->copy_in_stream || gpuopt_may_write(call, number))
    return false;
  gpuopt_extent read = gpuopt_addresses(input->device, (gpuopt_extent){input->begin, input->end});
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++)
    if (r->direction == GPUOPT_WRITE &&
        gpuopt_meet(read, gpuopt_addresses(call->pointers[r->pointer].device, gpuopt_extent_of(r))))
      return true;
  return false;
}

bool gpuopt_copy_same_arrays(gpuopt_call *call) {
  for (int i = 0; i < call->program->pointer_count; i++) {
    const gpuopt_pointer *input = &call->pointers[i];
    bool is_same =
        needs_copy(input) && gpuopt_may_be_same(call, (int)(input->output - call->pointers), i);
    if ((is_same || stages_an_output(call, i)) && !copy_input(call, i))
      return false;
  }
  return true;
}
