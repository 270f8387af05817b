// Prepares memory for the host: for the code around regions, and for the stub and its inspector.
#include "frames.h"
#include "process.h"
#include "transfer.h"

gpuopt_extent gpuopt_pad(gpuopt_activation *frame, gpuopt_extent bytes, gpuopt_extent limits,
                         bool is_in_loop) {
  // A few probes travel alone. After those, each wait fetches twice as much as the one before.
  enum { EXACT_FETCHES = 8, FIRST_PADDING = 256, MOST_DOUBLINGS = 40 };
  if (!frame || (frame->fetches++ < EXACT_FETCHES && !is_in_loop))
    return bytes;
  frame->fetches = (int)gpuopt_min(frame->fetches, EXACT_FETCHES + MOST_DOUBLINGS);
  long padding = (long)FIRST_PADDING << gpuopt_max(frame->fetches - EXACT_FETCHES, 0);
  gpuopt_extent padded = {bytes.begin - padding, bytes.end + padding};
  return gpuopt_either_extent(bytes, gpuopt_common(padded, limits));
}

/// The bytes, with those around them that are as much in the host's way and in the same array.
static gpuopt_extent surroundings(const gpuopt_residence *residence, gpuopt_extent bytes) {
  gpuopt_run first = gpuopt_run_at(&residence->places, bytes.begin);
  gpuopt_run last = gpuopt_run_at(&residence->places, bytes.end - 1);
  gpuopt_extent around = {first.value ? first.bytes.begin : bytes.begin,
                          last.value ? last.bytes.end : bytes.end};
  const gpuopt_mirror *mirror = gpuopt_first_mirror(residence, bytes);
  return mirror ? gpuopt_common(around, mirror->used) : around;
}

static void note_visit(gpuopt_call *call, gpuopt_residence *residence, gpuopt_extent bytes) {
  for (gpuopt_mirror *mirror = residence->mirrors; mirror; mirror = mirror->next)
    if (mirror->is_exposed && gpuopt_meet(mirror->used, bytes))
      mirror->visitor = call->frame ? (const void *)call->frame : call;
}

static bool prepare_in(gpuopt_call *call, gpuopt_residence *residence, gpuopt_extent bytes,
                       enum gpuopt_use use, gpuopt_extent *window) {
  const gpuopt_runs *places = &residence->places;
  if (gpuopt_has_any(places, bytes, use == GPUOPT_READS ? STALE_ON_HOST : NOT_JUST_ON_HOST)) {
    gpuopt_extent wanted = bytes;
    // Bytes that are written leave the device, so only a loop takes more of those than it must.
    if (window || use == GPUOPT_READS)
      wanted = gpuopt_pad(call->frame, bytes, surroundings(residence, bytes), window);
    note_visit(call, residence, wanted);
    if (!gpuopt_bring_to_host(call, residence, wanted, use))
      return false;
  }
  if (window)
    *window =
        gpuopt_common(*window, (gpuopt_extent){gpuopt_run_at(places, bytes.begin).bytes.begin,
                                               gpuopt_run_at(places, bytes.end - 1).bytes.end});
  return true;
}

static bool prepare_host_memory(gpuopt_call *call, gpuopt_extent bytes, enum gpuopt_use use,
                                gpuopt_extent *window) {
  if (gpuopt_is_nothing(bytes))
    return true;
  if (call->frame && !prepare_in(call, &call->frame->residence, bytes, use, window))
    return false;
  gpuopt_residence *kept = gpuopt_lock_kept();
  if (!kept)
    return true;
  bool is_ready = prepare_in(call, kept, bytes, use, window);
  gpuopt_unlock_kept();
  return is_ready;
}

bool gpuopt_prepare_access(gpuopt_call *call, gpuopt_extent bytes, enum gpuopt_use use,
                           gpuopt_extent *window, long *shift) {
  *shift = 0;
  if (window)
    *window = gpuopt_everything;
  if (gpuopt_is_nothing(bytes))
    return !window || (*window = bytes, true);
  if (call->frame && call->mode == GPUOPT_DEVICE && call->backend->find_allocation) {
    gpuopt_extent allocation = gpuopt_device_allocation(call, bytes.begin);
    if (!gpuopt_is_nothing(allocation))
      return gpuopt_prepare_shadow(call, allocation, bytes, use, window, shift);
    // Device memory may begin with the next page.
    if (window)
      *window = (gpuopt_extent){gpuopt_page_at(NULL, bytes.begin).begin,
                                gpuopt_page_at(NULL, bytes.end - 1).end};
  }
  return prepare_host_memory(call, bytes, use, window);
}

static gpuopt_extent bytes_at(const volatile void *address, unsigned long bytes) {
  return gpuopt_addresses(address, (gpuopt_extent){0, (long)bytes});
}

int gpuopt_use_on_host(gpuopt_call *call, const volatile void *address, unsigned long bytes,
                       enum gpuopt_use use) {
  return prepare_host_memory(call, bytes_at(address, bytes), use, NULL);
}

/// Brings the whole of each mirror that meets the bytes to the host.
static bool use_mirrors(gpuopt_call *call, gpuopt_residence *residence, gpuopt_extent bytes,
                        enum gpuopt_use use) {
  note_visit(call, residence, bytes);
  for (const gpuopt_mirror *mirror = residence->mirrors; mirror; mirror = mirror->next)
    if (gpuopt_meet(mirror->used, bytes) &&
        !gpuopt_bring_to_host(call, residence, mirror->used, use))
      return false;
  return true;
}

bool gpuopt_use_arrays_at(gpuopt_call *call, gpuopt_extent bytes, enum gpuopt_use use,
                          bool only_kept) {
  gpuopt_residence *kept = gpuopt_lock_kept();
  bool is_ready = !kept || use_mirrors(call, kept, bytes, use);
  if (kept)
    gpuopt_unlock_kept();
  return is_ready &&
         (only_kept || !call->frame || use_mirrors(call, &call->frame->residence, bytes, use));
}

bool gpuopt_read_ahead(gpuopt_call *call, const char *pointer, gpuopt_extent bytes) {
  return gpuopt_use_arrays_at(call, gpuopt_addresses(pointer, bytes), GPUOPT_READS, false);
}

bool gpuopt_use_arrays_on_host(gpuopt_call *call, enum gpuopt_use use) {
  if (call->frame && !gpuopt_bring_to_host(call, &call->frame->residence, gpuopt_everything, use))
    return false;
  // Where an assumption is false, the ranges need not hold every access, so whole blocks travel.
  for (int i = 0; i < call->program->pointer_count; i++) {
    gpuopt_range hull = gpuopt_hull(call, i);
    gpuopt_extent near = gpuopt_either_extent(gpuopt_extent_of(&hull), (gpuopt_extent){-1, 1});
    if (!gpuopt_use_arrays_at(call, gpuopt_addresses(call->pointers[i].given, near), use, true))
      return false;
  }
  return true;
}
