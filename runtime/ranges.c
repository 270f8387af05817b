// Collects the bytes that a call may touch, and applies what is known of its arrays' sizes.
#include "internal.h"

#include "gpuopt_python.h"

void gpuopt_touch(gpuopt_call *call, int range, int pointer, enum gpuopt_certainty certainty,
                  enum gpuopt_direction direction, long begin, long end, int dense,
                  int is_estimate) {
  call->ranges[range] = (gpuopt_range){.pointer = pointer,
                                       .certainty = certainty,
                                       .direction = direction,
                                       .begin = gpuopt_clamp_offset(begin),
                                       .end = gpuopt_clamp_offset(end),
                                       .dense = dense && certainty == GPUOPT_CERTAIN,
                                       .is_estimate = is_estimate};
  if (call->speculation)
    gpuopt_require_readable(call, &call->ranges[range]);
}

/// Takes only rows that follow one another, and end where the range does.
void gpuopt_set_rows(gpuopt_call *call, int number, const long *shape, int count) {
  gpuopt_range *range = &call->ranges[number];
  gpuopt_rows rows = {.width = shape[0]};
  long span = rows.width;
  size_t depth = 0;
  for (const long *pair = shape + 1; pair < shape + count && span > 0; pair += 2) {
    long pitch = pair[0], times = pair[1];
    if (times == 1)
      continue;
    if (times < 1 || pitch < span || times > gpuopt_largest_offset / pitch)
      return;
    if (depth == 0 && pitch == span)
      rows.width *= times;
    else if (depth < sizeof rows.outer / sizeof *rows.outer)
      rows.outer[depth].pitch = pitch, rows.outer[depth++].count = times;
    else
      return;
    span += pitch * (times - 1);
  }
  if (span <= 0 || span != range->end - range->begin)
    return;
  if (depth == 0)
    range->dense = true;
  else
    range->rows = rows;
}

int gpuopt_wants_size(gpuopt_call *call, int pointer, int reads, int divides) {
  call->pointers[pointer].has_entry = true;
  if (call->mode == GPUOPT_INSPECT || call->false_requirement ||
      (reads && call->mode == GPUOPT_DEVICE))
    return false;
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *range = &call->ranges[i];
    // An entry that is not needed is not worth a risk of trapping.
    bool is_needed =
        range->certainty != GPUOPT_CERTAIN && !(range->is_estimate && call->mode == GPUOPT_HOST);
    if (range->pointer == pointer && !gpuopt_is_empty(range) && (is_needed || !(reads || divides)))
      return !reads || gpuopt_use_arrays_on_host(call, GPUOPT_READS);
  }
  return false;
}

void gpuopt_set_size(gpuopt_call *call, int pointer, long elements) {
  gpuopt_pointer *sized = &call->pointers[pointer];
  sized->has_size = true;
  elements = gpuopt_min(elements, gpuopt_largest_offset / sized->element_bytes);
  sized->size_bytes = gpuopt_max(elements, 0) * sized->element_bytes;
}

gpuopt_extent gpuopt_certain_extent(const gpuopt_call *call, int pointer) {
  gpuopt_extent all = gpuopt_nothing;
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++)
    if (r->pointer == pointer && r->certainty == GPUOPT_CERTAIN && !r->is_estimate)
      all = gpuopt_either_extent(all, gpuopt_extent_of(r));
  return all;
}

gpuopt_range gpuopt_hull(const gpuopt_call *call, int pointer) {
  gpuopt_range all = {.pointer = pointer, .begin = LONG_MAX, .end = LONG_MIN};
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *range = &call->ranges[i];
    if (range->pointer != pointer || (gpuopt_is_empty(range) && !gpuopt_is_open(range)))
      continue;
    gpuopt_extent bytes = gpuopt_either_extent(gpuopt_extent_of(range), gpuopt_extent_of(&all));
    if (!gpuopt_is_nothing(bytes))
      all.begin = bytes.begin, all.end = bytes.end;
    if (range->certainty > all.certainty)
      all.certainty = range->certainty;
    if (gpuopt_is_open(range))
      all.is_estimate = GPUOPT_DECLARED;
  }
  return all;
}

gpuopt_range gpuopt_reach(const gpuopt_call *call, int pointer) {
  gpuopt_range all = gpuopt_hull(call, pointer);
  gpuopt_extent staged = call->pointers[pointer].staged;
  if (!gpuopt_is_nothing(staged)) {
    all.begin = gpuopt_min(all.begin, staged.begin);
    all.end = gpuopt_max(all.end, staged.end);
  }
  return all;
}

bool gpuopt_may_write(const gpuopt_call *call, int pointer) {
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++)
    if (r->pointer == pointer && r->direction == GPUOPT_WRITE && !gpuopt_is_empty(r))
      return true;
  return false;
}

static void drop_small_sizes(gpuopt_call *call) {
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *range = &call->ranges[i];
    if (gpuopt_is_empty(range) || range->certainty != GPUOPT_CERTAIN)
      continue;
    gpuopt_pointer *pointer = &call->pointers[range->pointer];
    if (!pointer->has_size || range->end <= pointer->size_bytes)
      continue;
    static _Atomic bool warned;
    long width = pointer->element_bytes;
    gpuopt_warn_once(call, &warned,
                     "the size table gives '%s' %ld elements, but %ld are used; ignoring the entry",
                     pointer->name, pointer->size_bytes / width, (range->end + width - 1) / width);
    pointer->has_size = false;
  }
}

bool gpuopt_resolve_ranges(gpuopt_call *call) {
  drop_small_sizes(call);
  for (int i = 0; i < call->program->range_count; i++) {
    gpuopt_range *range = &call->ranges[i];
    if (gpuopt_is_empty(range) || range->certainty == GPUOPT_CERTAIN)
      continue;
    const gpuopt_pointer *pointer = &call->pointers[range->pointer];
    if (range->certainty == GPUOPT_UNKNOWN) {
      if (!pointer->has_size && call->mode == GPUOPT_HOST)
        return gpuopt_violate(call, "the size table's entry for '%s' is too small", pointer->name);
      // Where the entry cannot be evaluated, the first element is all that is known of the array.
      range->begin = 0;
      range->end = pointer->has_size ? pointer->size_bytes : pointer->element_bytes;
    } else if (pointer->has_size) {
      if (range->is_estimate && (range->begin < 0 || range->end > pointer->size_bytes))
        range->is_estimate = GPUOPT_DECLARED;
      range->end = gpuopt_min(range->end, pointer->size_bytes);
    }
  }
  return true;
}

bool gpuopt_check_lengths(gpuopt_call *call) {
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++) {
    const gpuopt_pointer *pointer = &call->pointers[r->pointer];
    if (!pointer->has_length || gpuopt_is_empty(r) || r->certainty != GPUOPT_CERTAIN ||
        gpuopt_holds((gpuopt_extent){0, pointer->length_bytes}, gpuopt_extent_of(r)))
      continue;
    long width = pointer->element_bytes;
    return gpuopt_fail(call, GPUOPT_PYTHON_BAD_INDEX,
                       "this call uses element %ld of '%s', which has %ld",
                       gpuopt_floor(r->begin < 0 ? r->begin : r->end - 1, width), pointer->name,
                       pointer->length_bytes / width);
  }
  return !call->stray || !call->stray->has_length ||
         gpuopt_fail(call, GPUOPT_PYTHON_BAD_INDEX, "this call uses an element outside '%s'",
                     call->stray->name);
}
