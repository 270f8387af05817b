// Allocates mirrors, and joins them as the calls' ranges grow together.
#include "process.h"

#include <stdio.h>
#include <stdlib.h>

/// No access of a kernel needs more.
enum { WIDEST_ACCESS = 16 };

gpuopt_mirror *gpuopt_first_mirror(const gpuopt_residence *residence, gpuopt_extent bytes) {
  gpuopt_mirror *first = NULL;
  for (gpuopt_mirror *mirror = residence->mirrors; mirror; mirror = mirror->next)
    if (gpuopt_meet(mirror->used, bytes) && (!first || mirror->used.begin < first->used.begin))
      first = mirror;
  return first;
}

void gpuopt_change_version(gpuopt_mirror *mirror) {
  mirror->version = ++gpuopt_this_process()->last_version;
}

gpuopt_extent gpuopt_aligned_room(gpuopt_extent bytes, long anchor) {
  return (gpuopt_extent){anchor + ((bytes.begin - anchor) & -(long)DEVICE_ALIGNMENT), bytes.end};
}

static int allocate(gpuopt_call *call, gpuopt_mirror *mirror, gpuopt_extent room,
                    const char *name) {
  mirror->room = room;
  mirror->backend = call->backend;
  mirror->gpu = call->gpu;
  snprintf(mirror->name, sizeof mirror->name, "%s", name);
  gpuopt_change_version(mirror);
  return gpuopt_take_buffer(call, gpuopt_length(room), &mirror->buffer);
}

bool gpuopt_allocate_mirror(gpuopt_call *call, gpuopt_mirror *mirror, gpuopt_extent room,
                            const char *name) {
  return gpuopt_check(call, allocate(call, mirror, room, name), "allocate device memory for", name);
}

static void free_memory(gpuopt_mirror *mirror) {
  gpuopt_return_buffer(mirror->backend, mirror->gpu, &mirror->snapshot_on_device);
  gpuopt_return_buffer(mirror->backend, mirror->gpu, &mirror->buffer);
  free(mirror->snapshot_on_host);
  mirror->snapshot_on_host = NULL;
}

bool gpuopt_vacate(gpuopt_call *call, gpuopt_residence *residence, gpuopt_mirror *mirror) {
  if (!gpuopt_bring_to_host(call, residence, mirror->used, GPUOPT_UPDATES))
    return false;
  free_memory(mirror);
  return true;
}

void gpuopt_remove_mirror(gpuopt_residence *residence, gpuopt_mirror *mirror) {
  gpuopt_mirror **link = &residence->mirrors;
  while (*link != mirror)
    link = &(*link)->next;
  *link = mirror->next;
  free_memory(mirror);
  free(mirror->expected);
  free(mirror);
}

void gpuopt_remove_idle_mirrors(gpuopt_residence *residence, gpuopt_extent bytes) {
  for (gpuopt_mirror *mirror = residence->mirrors, *next; mirror; mirror = next) {
    next = mirror->next;
    if (gpuopt_meet(mirror->used, bytes) &&
        !gpuopt_has_any(&residence->places, mirror->used, CURRENT_ON_DEVICE))
      gpuopt_remove_mirror(residence, mirror);
  }
}

void gpuopt_free_residence(gpuopt_residence *residence) {
  while (residence->mirrors)
    gpuopt_remove_mirror(residence, residence->mirrors);
  gpuopt_free_runs(&residence->places);
}

/// Whether the pointer is at least as well aligned on the device as on the host.
static bool suits(const gpuopt_mirror *mirror, long pointer) {
  long alignment = (pointer | WIDEST_ACCESS) & -(pointer | WIDEST_ACCESS);
  return (pointer - mirror->room.begin) % alignment == 0;
}

/// Copies what `from` holds to `to`, or else to the host.
static bool move_contents(gpuopt_call *call, gpuopt_residence *residence, gpuopt_mirror *from,
                          gpuopt_mirror *to) {
  gpuopt_extent used = from->used;
  if (from->gpu != to->gpu || !call->backend->copy_in_stream)
    return gpuopt_vacate(call, residence, from);
  if (gpuopt_has_any(&residence->places, used, 1 << ON_DEVICE_IF_CHANGED)) {
    if (from->snapshot_on_device && !to->snapshot_on_device)
      gpuopt_take_buffer(call, gpuopt_length(to->room), &to->snapshot_on_device);
    bool has_copied =
        from->snapshot_on_device && to->snapshot_on_device
            ? gpuopt_copy_on_device(
                  call, from->name, to->snapshot_on_device->memory + (used.begin - to->room.begin),
                  from->snapshot_on_device->memory + (used.begin - from->room.begin),
                  gpuopt_length(used))
            : gpuopt_bring_to_host(call, residence, used, GPUOPT_READS);
    if (!has_copied)
      return false;
  }
  return !gpuopt_has_any(&residence->places, used, CURRENT_ON_DEVICE) ||
         gpuopt_copy_on_device(call, from->name, gpuopt_on_gpu(to, used.begin),
                               gpuopt_on_gpu(from, used.begin), gpuopt_length(used));
}

/// Replaces the mirrors within `used` by one. They stay if that fails.
static bool join(gpuopt_call *call, gpuopt_residence *residence, gpuopt_extent used, long spare,
                 long anchor, const char *name) {
  gpuopt_mirror *joined = calloc(1, sizeof *joined);
  if (!joined)
    return gpuopt_check(call, NO_HOST_MEMORY, "allocate device memory for", name);
  joined->used = used;
  gpuopt_extent wide = {used.begin - spare, used.end + spare};
  bool is_whole = (spare && allocate(call, joined, gpuopt_aligned_room(wide, anchor), name) == 0) ||
                  gpuopt_allocate_mirror(call, joined, gpuopt_aligned_room(used, anchor), name);
  for (gpuopt_mirror *old = residence->mirrors; old && is_whole; old = old->next)
    is_whole = !gpuopt_meet(old->used, used) || move_contents(call, residence, old, joined);
  if (!is_whole) {
    free_memory(joined);
    free(joined);
    gpuopt_remove_idle_mirrors(residence, used);
    return false;
  }
  for (gpuopt_mirror *old; (old = gpuopt_first_mirror(residence, used));)
    gpuopt_remove_mirror(residence, old);
  joined->next = residence->mirrors;
  residence->mirrors = joined;
  return true;
}

bool gpuopt_cover(gpuopt_call *call, gpuopt_residence *residence, gpuopt_extent bytes,
                  const gpuopt_pointer *pointer, bool may_grow) {
  gpuopt_mirror *met = NULL;
  gpuopt_extent used = bytes;
  int count = 0;
  for (gpuopt_mirror *mirror = residence->mirrors; mirror; mirror = mirror->next) {
    if (gpuopt_meet(mirror->used, bytes)) {
      used = gpuopt_either_extent(used, mirror->used);
      met = mirror;
      count++;
    }
  }
  long given = (long)pointer->given;
  if (count == 1 && met->gpu == call->gpu && gpuopt_holds(met->room, used) && suits(met, given)) {
    met->used = used;
    return true;
  }
  // A halo fits in the first spare room, and a range that goes on growing moves ever more rarely.
  long spare = may_grow ? gpuopt_length(used) / (met ? 2 : 32) : 0;
  // The kernels are fastest if the pointer is aligned, but several pointers must keep their phase.
  return join(call, residence, used, spare, met ? given & -(long)WIDEST_ACCESS : given,
              pointer->name);
}
