// Under F_device, the arguments are device memory, and the host code's own arrays are not. Regions
// get mirrors of the second kind, and the host code gets shadows of the first: a stretch of address
// space for each allocation, which is filled as it is read and uploaded before the next region.
#define _GNU_SOURCE
#include "frames.h"
#include "process.h"
#include "transfer.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { ABSENT, FETCHED, STORED };

typedef struct gpuopt_shadow {
  struct gpuopt_shadow *next;
  gpuopt_extent bytes;
  long shift;
} shadow;

static const char *const shadow_name = "device-memory";

gpuopt_extent gpuopt_device_allocation(const gpuopt_call *call, long address) {
  if (call->mode != GPUOPT_DEVICE ||
      (call->frame && gpuopt_run_at(&call->frame->objects, address).value))
    return gpuopt_nothing;
  return gpuopt_allocation_at(call->backend, NULL, address);
}

/// One array may span several allocations, so a shadow takes in their neighbours.
static gpuopt_extent with_neighbours(const gpuopt_call *call, gpuopt_extent bytes) {
  for (gpuopt_extent next; !gpuopt_is_nothing(next = gpuopt_device_allocation(call, bytes.end));)
    bytes.end = next.end;
  for (gpuopt_extent next;
       !gpuopt_is_nothing(next = gpuopt_device_allocation(call, bytes.begin - 1));)
    bytes.begin = next.begin;
  // The shift keeps every alignment.
  return (gpuopt_extent){gpuopt_page_at(NULL, bytes.begin).begin, bytes.end};
}

static shadow *find_shadow(const gpuopt_activation *frame, gpuopt_extent bytes) {
  shadow *found = frame->shadows;
  while (found && !gpuopt_holds(found->bytes, bytes))
    found = found->next;
  return found;
}

static shadow *create_shadow(gpuopt_call *call, gpuopt_extent allocation) {
  gpuopt_extent bytes = with_neighbours(call, allocation);
  shadow *fresh = malloc(sizeof *fresh);
  char *memory = !fresh ? MAP_FAILED
                        : mmap(NULL, gpuopt_length(bytes), PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    free(fresh);
    gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory for a copy of device memory");
    return NULL;
  }
  *fresh = (shadow){NULL, bytes, (long)memory - bytes.begin};
  // It may cover older ones, which must still be found first.
  shadow **last = &call->frame->shadows;
  while (*last)
    last = &(*last)->next;
  return *last = fresh;
}

/// Copies all runs of one kind, which then count as fetched. No copy may span two allocations.
static bool exchange(gpuopt_call *call, gpuopt_extent bytes, int kind) {
  gpuopt_runs *runs = &call->frame->shadowed;
  FOR_EACH_RUN(run, runs, bytes) {
    if (run.value != kind)
      continue;
    gpuopt_extent allocation = gpuopt_device_allocation(call, run.bytes.begin);
    if (gpuopt_is_nothing(allocation))
      return gpuopt_fail(call, GPUOPT_ERROR_ASSUMPTION,
                         "the host code reaches beyond an allocation of device memory");
    run.bytes.end = gpuopt_min(run.bytes.end, allocation.end);
    char *device = (char *)run.bytes.begin;
    gpuopt_piece piece = {.name = shadow_name,
                          .host = device + find_shadow(call->frame, allocation)->shift,
                          .device = device,
                          .bytes = gpuopt_length(run.bytes)};
    bool has_copied = kind == STORED
                          ? gpuopt_upload(call, piece.name, device, piece.host, piece.bytes)
                          : gpuopt_download(call, &piece);
    if (!has_copied || !gpuopt_assign(call, runs, run.bytes, FETCHED))
      return false;
    call->frame->has_work_in_flight = true;
  }
  return true;
}

bool gpuopt_prepare_shadow(gpuopt_call *call, gpuopt_extent allocation, gpuopt_extent bytes,
                           enum gpuopt_use use, gpuopt_extent *window, long *shift) {
  gpuopt_activation *frame = call->frame;
  shadow *found = find_shadow(frame, allocation);
  if (!found && !(gpuopt_check_not_captured(call) && (found = create_shadow(call, allocation))))
    return false;
  *shift = found->shift;
  if (use != GPUOPT_OVERWRITES && gpuopt_has_any(&frame->shadowed, bytes, 1 << ABSENT) &&
      !exchange(call, gpuopt_pad(frame, bytes, allocation, window), ABSENT))
    return false;
  // No more than that, since other streams may be writing the neighbours.
  if (use != GPUOPT_READS && !gpuopt_assign(call, &frame->shadowed, bytes, STORED))
    return false;
  if (window)
    *window = gpuopt_either_extent(
        bytes, gpuopt_common(gpuopt_run_at(&frame->shadowed, bytes.begin).bytes, allocation));
  return true;
}

bool gpuopt_flush_shadows(gpuopt_call *call) {
  return !call->frame->shadows || exchange(call, gpuopt_everything, STORED);
}

void gpuopt_free_shadows(gpuopt_activation *frame) {
  gpuopt_free_runs(&frame->shadowed);
  for (shadow *next; frame->shadows; frame->shadows = next) {
    gpuopt_extent bytes = frame->shadows->bytes;
    munmap((char *)(bytes.begin + frame->shadows->shift), gpuopt_length(bytes));
    next = frame->shadows->next;
    free(frame->shadows);
  }
}

/// The simulator's kernels reach all memory, so there only what is known to be the host's counts.
static bool is_host_memory(const gpuopt_call *call, long address) {
  if (call->backend->find_allocation)
    return gpuopt_is_nothing(gpuopt_device_allocation(call, address));
  if (gpuopt_run_at(&call->frame->objects, address).value)
    return true;
  const gpuopt_residence *kept = gpuopt_lock_kept();
  bool is_kept = kept && gpuopt_first_mirror(kept, (gpuopt_extent){address, address + 1});
  if (kept)
    gpuopt_unlock_kept();
  return is_kept;
}

/// No inspector runs, so where data decides the elements, the whole object travels.
static bool bound_range(gpuopt_call *call, gpuopt_range *range, gpuopt_run object) {
  const gpuopt_pointer *pointer = &call->pointers[range->pointer];
  // A variable's declared size is its real one.
  if (pointer->is_variable && range->is_estimate == GPUOPT_DECLARED)
    range->is_estimate = true;
  bool is_bounded = !gpuopt_is_open(range);
  if (!object.value)
    return is_bounded || pointer->has_size ||
           gpuopt_violate(call,
                          "'%s' lies in host memory, and only its data tells how much of it the "
                          "kernels use; call %s_host",
                          pointer->name, call->frame->program.name);
  long given = (long)pointer->given;
  gpuopt_extent bytes = {object.bytes.begin - given, object.bytes.end - given};
  if (is_bounded)
    bytes = gpuopt_common(bytes, gpuopt_extent_of(range));
  *range = (gpuopt_range){.pointer = range->pointer,
                          .direction = range->direction,
                          .begin = gpuopt_is_nothing(bytes) ? 0 : bytes.begin,
                          .end = gpuopt_is_nothing(bytes) ? 0 : bytes.end};
  return true;
}

bool gpuopt_sort_pointers(gpuopt_call *call) {
  for (int i = 0; i < call->program->pointer_count; i++) {
    gpuopt_pointer *pointer = &call->pointers[i];
    gpuopt_extent certain = gpuopt_addresses(pointer->given, gpuopt_certain_extent(call, i));
    long address = gpuopt_is_nothing(certain) ? (long)pointer->given : certain.begin;
    gpuopt_range hull = gpuopt_hull(call, i);
    pointer->is_mirrored = address && !gpuopt_is_empty(&hull) && is_host_memory(call, address);
    FOR_EACH_RANGE(range, call) {
      if (pointer->is_mirrored && range->pointer == i && !gpuopt_is_empty(range) &&
          range->certainty != GPUOPT_CERTAIN &&
          !bound_range(call, range, gpuopt_run_at(&call->frame->objects, address)))
        return false;
    }
  }
  return true;
}
