// Chooses the device memory of a call's arrays. One that lies within a kept block is used there.
// Any other gets a mirror of the frame, or of the call alone, which pointers to the same bytes
// share.
#include "frames.h"
#include "process.h"
#include "transfer.h"

#include <stdlib.h>

static gpuopt_extent reach_of(const gpuopt_call *call, int number) {
  gpuopt_range reach = gpuopt_reach(call, number);
  return call->pointers[number].is_mirrored ? gpuopt_range_addresses(call, &reach) : gpuopt_nothing;
}

bool gpuopt_place_kept(gpuopt_call *call, gpuopt_residence *kept, gpuopt_mirror *mirror,
                       const char *name) {
  gpuopt_reveal(kept, mirror->used, CURRENT_ON_DEVICE);
  if (mirror->buffer && mirror->gpu == call->gpu)
    return true;
  if (mirror->is_exposed)
    return gpuopt_fail(call, GPUOPT_ERROR_DEVICE,
                       "'%s' is kept on another GPU, and gpuopt_device_address has named its place",
                       name);
  // Any pointer into the block is then as well aligned as on the host.
  gpuopt_extent room = gpuopt_aligned_room(mirror->used, mirror->used.begin & -16L);
  return gpuopt_vacate(call, kept, mirror) && gpuopt_allocate_mirror(call, mirror, room, name) &&
         gpuopt_start_checking(call, mirror);
}

/// Pointers to the very same array must get the same memory, so they are judged together.
static bool lies_in_kept_block(const gpuopt_call *call, int number) {
  gpuopt_extent all = gpuopt_nothing;
  for (int i = 0; i < call->program->pointer_count; i++)
    if (call->pointers[i].given == call->pointers[number].given)
      all = gpuopt_either_extent(all, reach_of(call, i));
  const gpuopt_mirror *block = gpuopt_first_mirror(call->transfers->kept, all);
  return block && gpuopt_holds(block->used, all);
}

static bool place(gpuopt_call *call, int number) {
  gpuopt_transfers *transfers = call->transfers;
  const gpuopt_pointer *pointer = &call->pointers[number];
  gpuopt_part *part = &transfers->pointers[number];
  if (gpuopt_is_nothing(part->bytes))
    return true;
  if (transfers->kept) {
    for (gpuopt_mirror *block = transfers->kept->mirrors; block; block = block->next)
      if (gpuopt_meet(block->used, part->bytes) &&
          !gpuopt_place_kept(call, transfers->kept, block, pointer->name))
        return false;
    if (lies_in_kept_block(call, number))
      return (part->residence = transfers->kept);
  }
  bool stays = call->frame && !(pointer->traits & GPUOPT_PACKED);
  part->residence = stays ? &call->frame->residence : &transfers->own;
  return gpuopt_cover(call, part->residence, part->bytes, pointer, stays);
}

static bool place_all(gpuopt_call *call) {
  for (int i = 0; i < call->program->pointer_count; i++)
    if (!place(call, i))
      return false;
  return true;
}

/// After a failure for lack of memory, gives up what earlier regions have left on the device.
static bool make_room(gpuopt_call *call) {
  if (call->status != GPUOPT_ERROR_OUT_OF_MEMORY || !call->frame || !call->frame->residence.mirrors)
    return false;
  call->status = GPUOPT_SUCCESS;
  for (gpuopt_residence *residence = &call->frame->residence; residence->mirrors;) {
    if (!gpuopt_vacate(call, residence, residence->mirrors))
      return false;
    gpuopt_remove_mirror(residence, residence->mirrors);
  }
  return true;
}

static void point_to_copy(gpuopt_pointer *pointer, gpuopt_part *part) {
  pointer->has_bounds = pointer->is_mirrored;
  if (!part->residence)
    return;
  long given = (long)pointer->given;
  part->mirror = gpuopt_first_mirror(part->residence, part->bytes);
  pointer->allocation = part->mirror->buffer->memory;
  // It has the caller's offsets even where they are not allocated.
  pointer->device = gpuopt_on_gpu(part->mirror, given);
  pointer->begin = part->bytes.begin - given;
  pointer->end = part->bytes.end - given;
}

bool gpuopt_place_pointers(gpuopt_call *call) {
  int count = call->program->pointer_count;
  gpuopt_transfers *transfers = calloc(1, sizeof *transfers + count * sizeof(gpuopt_part));
  if (!transfers)
    return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  call->transfers = transfers;
  gpuopt_residence *kept = gpuopt_lock_kept();
  bool has_copies = false;
  for (int i = 0; i < count; i++) {
    transfers->pointers[i].bytes = reach_of(call, i);
    has_copies |= !gpuopt_is_nothing(transfers->pointers[i].bytes);
    if (kept && gpuopt_first_mirror(kept, transfers->pointers[i].bytes))
      transfers->kept = kept;
  }
  if (kept && !transfers->kept)
    gpuopt_unlock_kept();
  if ((has_copies && !gpuopt_check_not_captured(call)) ||
      !(place_all(call) || (make_room(call) && place_all(call))))
    return false;
  // A later pointer may have moved an earlier one's mirror.
  for (int i = 0; i < count; i++)
    point_to_copy(&call->pointers[i], &transfers->pointers[i]);
  return true;
}
