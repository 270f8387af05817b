// Replaces the estimates among a call's ranges by the extents that its inspector finds.
//
// Where rounding decides an address, the device may choose another element than the inspector. If
// the pointer is *guarded*, the kernels test their accesses against what was copied. If it is
// *approximate*, its estimate is copied too, as far as that exists. The first run of the inspector
// takes this for granted, and so has little left to find. Only a suspicion of overlap calls for a
// second, exact one.
#include "transfer.h"

#include <time.h>

static double processor_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/// The part of `bytes` that belongs to the array, as far as can be told without an access.
static gpuopt_extent existing_part(const gpuopt_pointer *pointer, gpuopt_extent bytes) {
  if (pointer->has_length)
    return gpuopt_common(bytes, (gpuopt_extent){0, pointer->length_bytes});
  if (gpuopt_is_nothing(bytes))
    return gpuopt_nothing;
  long inside = gpuopt_max(bytes.begin, gpuopt_min(0, bytes.end - 1));
  return gpuopt_readable_around(pointer->given, inside, bytes);
}

static void take_estimates(gpuopt_call *call) {
  for (int i = 0; i < call->program->range_count; i++) {
    gpuopt_range *range = &call->ranges[i];
    if (!range->is_estimate || gpuopt_is_empty(range))
      continue;
    gpuopt_pointer *pointer = &call->pointers[range->pointer];
    gpuopt_extent bytes = gpuopt_extent_of(range);
    if (range->certainty == GPUOPT_UNKNOWN)
      bytes = pointer->has_size ? (gpuopt_extent){0, pointer->size_bytes} : gpuopt_nothing;
    else if (pointer->has_size)
      bytes.end = gpuopt_min(bytes.end, pointer->size_bytes);
    gpuopt_extent *granted = &pointer->granted[range->direction];
    if (pointer->traits & GPUOPT_APPROXIMATE)
      *granted = gpuopt_either_extent(*granted, existing_part(pointer, bytes));
    range->end = range->begin;
  }
}

/// Starts the extents at what needs no proof. Returns whether that includes an estimate.
static bool start_extents(gpuopt_call *call, bool is_exact) {
  bool is_granted = false;
  for (gpuopt_pointer *p = call->pointers; p != call->pointers + call->program->pointer_count;
       p++) {
    gpuopt_reset_view(p);
    for (int direction = GPUOPT_READ; direction <= GPUOPT_WRITE; direction++) {
      p->found[direction] = is_exact ? gpuopt_nothing : p->granted[direction];
      is_granted |= !gpuopt_is_nothing(p->found[direction]);
    }
  }
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *range = &call->ranges[i];
    gpuopt_extent *found = &call->pointers[range->pointer].found[range->direction];
    if (!range->is_estimate)
      *found = gpuopt_either_extent(*found, gpuopt_extent_of(range));
  }
  return is_granted;
}

/// Whether another range of the same pointer and direction says as much. One with rows says
/// nothing of the bytes between them.
static bool is_repeated(const gpuopt_call *call, const gpuopt_range *range, gpuopt_extent found) {
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *other = &call->ranges[i];
    if (other->pointer == range->pointer && other->direction == range->direction &&
        (other->is_estimate
             ? other < range
             : other->rows.width == 0 && gpuopt_holds(gpuopt_extent_of(other), found)))
      return true;
  }
  return false;
}

static void adopt_extents(gpuopt_call *call) {
  for (int i = 0; i < call->program->range_count; i++) {
    gpuopt_range *range = &call->ranges[i];
    if (!range->is_estimate)
      continue;
    gpuopt_extent found = call->pointers[range->pointer].found[range->direction];
    if (gpuopt_is_nothing(found) || is_repeated(call, range, found))
      found = (gpuopt_extent){0, 0};
    range->certainty = GPUOPT_CERTAIN;
    range->begin = gpuopt_clamp_offset(found.begin);
    range->end = gpuopt_clamp_offset(found.end);
    if (found.begin < found.end && gpuopt_is_empty(range))
      call->stray = &call->pointers[range->pointer];
  }
}

/// A search that takes far longer than the copies must not go unnoticed.
static void warn_if_slow(const gpuopt_call *call) {
  const double tolerable_seconds = 1, bytes_per_second = 1e8;
  double seconds = processor_seconds() - call->inspection_start, bytes = 0;
  for (int i = 0; i < call->program->range_count; i++)
    if (!gpuopt_is_empty(&call->ranges[i]))
      bytes += (double)(call->ranges[i].end - call->ranges[i].begin);
  static _Atomic bool warned;
  if (seconds > tolerable_seconds + bytes / bytes_per_second)
    gpuopt_warn_once(call, &warned,
                     "it took the CPU %.1f s to find out which elements to copy, since the "
                     "function computes that itself; %s_device needs no such search",
                     seconds, call->program->name);
}

int gpuopt_needs_inspection(gpuopt_call *call) {
  if (call->mode != GPUOPT_HOST)
    return false;
  if (call->inspections++ == 0) {
    gpuopt_note_staged_bytes(call);
    take_estimates(call);
    // Python has the lengths checked even before the original C runs.
    if (!call->lengths && (call->false_requirement || call->falls_back || gpuopt_overlaps(call)))
      return false;
    call->inspection_start = processor_seconds();
    call->is_granted = start_extents(call, false);
    return true;
  }
  gpuopt_note_finding(call);
  adopt_extents(call);
  if (call->is_granted && !call->stray && call->status == GPUOPT_SUCCESS && gpuopt_overlaps(call)) {
    call->is_granted = start_extents(call, true);
    return true;
  }
  for (int i = 0; i < call->program->pointer_count; i++)
    gpuopt_reset_view(&call->pointers[i]);
  warn_if_slow(call);
  return false;
}

bool gpuopt_check_extents(gpuopt_call *call) {
  for (int i = 0; i < call->program->range_count && !call->stray; i++) {
    const gpuopt_range *range = &call->ranges[i];
    const gpuopt_pointer *pointer = &call->pointers[range->pointer];
    if (!range->is_estimate || gpuopt_is_empty(range))
      continue;
    if (!gpuopt_is_readable(gpuopt_offset(pointer->given, range->begin)) ||
        !gpuopt_is_readable(gpuopt_offset(pointer->given, range->end - 1)))
      call->stray = pointer;
  }
  return !call->stray || gpuopt_violate(call,
                                        "a subscript of '%s' leads to memory that does not "
                                        "exist",
                                        call->stray->name);
}

bool gpuopt_allow_for_rounding(gpuopt_call *call) {
  bool is_guarded = false;
  for (int i = 0; i < call->program->pointer_count; i++)
    is_guarded |= call->pointers[i].traits & GPUOPT_GUARDED;
  for (int i = 0; i < call->program->range_count; i++) {
    gpuopt_range *range = &call->ranges[i];
    if (!range->is_estimate)
      continue;
    // The guards know one extent for each pointer, so all of that must travel.
    gpuopt_range wider = is_guarded ? gpuopt_hull(call, range->pointer) : *range;
    gpuopt_extent bytes = gpuopt_either_extent(
        gpuopt_extent_of(&wider), call->pointers[range->pointer].granted[range->direction]);
    if (!gpuopt_is_nothing(bytes)) {
      range->begin = bytes.begin;
      range->end = bytes.end;
    }
  }
  return is_guarded;
}
