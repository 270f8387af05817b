// Makes a call's inputs current on the device, and then takes note of its results.
//
// An array that is only partly kept lies in a mirror of its own, and its kept bytes are borrowed:
// they are copied within the device, before the kernels and after them.
#include "transfer.h"

#include "frames.h"
#include "process.h"

#include <stdlib.h>

/// The part with which bytes of a pointer begin: either all of it is kept, or none.
static gpuopt_part first_part(const gpuopt_call *call, int pointer, gpuopt_extent bytes) {
  gpuopt_residence *kept = call->transfers->kept;
  gpuopt_part part = call->transfers->pointers[pointer];
  gpuopt_mirror *block = kept ? gpuopt_first_mirror(kept, bytes) : NULL;
  if (block && block->used.begin <= bytes.begin)
    return (gpuopt_part){gpuopt_common(bytes, block->used), kept, block};
  part.bytes = (gpuopt_extent){bytes.begin, block ? block->used.begin : bytes.end};
  return part;
}

typedef bool part_action(gpuopt_call *call, const gpuopt_range *range, gpuopt_part part);

static bool for_each_part(gpuopt_call *call, part_action *act) {
  FOR_EACH_RANGE(range, call) {
    if (gpuopt_is_empty(range) || !call->transfers->pointers[range->pointer].mirror)
      continue;
    for (gpuopt_extent rest = gpuopt_range_addresses(call, range); !gpuopt_is_nothing(rest);) {
      gpuopt_part part = first_part(call, range->pointer, rest);
      if (!act(call, range, part))
        return false;
      rest.begin = part.bytes.end;
    }
  }
  return true;
}

/// Where data chooses the elements, it may pass over pages that do not exist.
static bool has_holes(const gpuopt_call *call, const gpuopt_range *range) {
  return (range->is_estimate || range->certainty != GPUOPT_CERTAIN) &&
         !call->pointers[range->pointer].has_length;
}

/// Rows that go back when the call ends need nothing of the bytes between them.
static bool returns_as_rows(const gpuopt_call *call, const gpuopt_range *range) {
  const gpuopt_transfers *transfers = call->transfers;
  return range->rows.width > 0 &&
         transfers->pointers[range->pointer].residence == &transfers->own &&
         !(transfers->kept &&
           gpuopt_first_mirror(transfers->kept, gpuopt_range_addresses(call, range)));
}

/// Whether the range is written, and the device must have the bytes that it leaves.
static bool is_sparse(const gpuopt_call *call, const gpuopt_range *range) {
  if (range->direction != GPUOPT_WRITE || returns_as_rows(call, range))
    return false;
  FOR_EACH_RANGE(other, call) {
    if (other->pointer == range->pointer && other->direction == GPUOPT_WRITE && other->dense &&
        gpuopt_holds(gpuopt_extent_of(other), gpuopt_extent_of(range)))
      return false;
  }
  return true;
}

/// Whether the host can take back bytes that the kernels have not written.
static bool is_unshared(const gpuopt_call *call, const gpuopt_range *range, gpuopt_part part) {
  return (call->pointers[range->pointer].traits & GPUOPT_PACKED) ||
         (call->frame && gpuopt_is_unshared(call->frame, part.bytes));
}

static bool take_snapshot(gpuopt_call *call, const gpuopt_range *range, gpuopt_part part) {
  return part.residence == call->transfers->kept || !is_sparse(call, range) ||
         is_unshared(call, range, part) ||
         gpuopt_take_snapshot(call, part.residence, part.mirror, part.bytes,
                              has_holes(call, range));
}

static bool provide(gpuopt_call *call, const gpuopt_range *range, gpuopt_part part) {
  if ((range->direction == GPUOPT_WRITE && !is_sparse(call, range)) ||
      gpuopt_is_late(call, range->pointer))
    return true;
  const gpuopt_mirror *used = call->transfers->pointers[range->pointer].mirror;
  return gpuopt_bring_to_device(call, part.residence, part.mirror, part.bytes,
                                has_holes(call, range)) &&
         (part.mirror == used ||
          gpuopt_copy_on_device(call, used->name, gpuopt_on_gpu(used, part.bytes.begin),
                                gpuopt_on_gpu(part.mirror, part.bytes.begin),
                                gpuopt_length(part.bytes)));
}

void gpuopt_provide_input(gpuopt_call *call, int pointer) {
  FOR_EACH_RANGE(range, call) {
    if (range->pointer == pointer && !gpuopt_is_empty(range) &&
        !provide(call, range, first_part(call, pointer, gpuopt_range_addresses(call, range))))
      return;
  }
}

bool gpuopt_copy_in(gpuopt_call *call) {
  if ((call->frame && !gpuopt_begin_region(call)) || !gpuopt_place_pointers(call))
    return false;
  gpuopt_choose_late_inputs(call);
  if (!for_each_part(call, take_snapshot) || !for_each_part(call, provide))
    return false;
  gpuopt_keep_findings(call);
  gpuopt_insure(call);
  return true;
}

static bool note_write(gpuopt_call *call, const gpuopt_range *range, gpuopt_part part) {
  gpuopt_runs *places = &part.residence->places;
  if (range->direction != GPUOPT_WRITE || (!range->dense && !is_sparse(call, range)))
    return true;
  const gpuopt_mirror *used = call->transfers->pointers[range->pointer].mirror;
  if (part.mirror != used &&
      !gpuopt_copy_on_device(call, used->name, gpuopt_on_gpu(part.mirror, part.bytes.begin),
                             gpuopt_on_gpu(used, part.bytes.begin), gpuopt_length(part.bytes)))
    return false;
  gpuopt_change_version(part.mirror);
  if (range->dense)
    return gpuopt_assign(call, places, part.bytes, ON_DEVICE);
  bool is_shared = !is_unshared(call, range, part);
  // What is still on the host alone is a hole.
  FOR_EACH_RUN(run, places, part.bytes) {
    gpuopt_place place = run.value == ON_BOTH && is_shared ? ON_DEVICE_IF_CHANGED : ON_DEVICE;
    if ((run.value == ON_BOTH || run.value == UNDEFINED) &&
        !gpuopt_assign(call, places, run.bytes, place))
      return false;
  }
  return true;
}

static bool note_own_write(gpuopt_call *call, const gpuopt_range *range, gpuopt_part part) {
  return part.residence != &call->transfers->own || note_write(call, range, part);
}

static bool note_lasting_write(gpuopt_call *call, const gpuopt_range *range, gpuopt_part part) {
  return part.residence == &call->transfers->own || note_write(call, range, part);
}

/// Returns their number. `pieces` may be null.
static long list_results(const gpuopt_call *call, gpuopt_piece *pieces) {
  const gpuopt_residence *own = &call->transfers->own;
  long count = 0;
  for (const gpuopt_mirror *mirror = own->mirrors; mirror; mirror = mirror->next) {
    FOR_EACH_RUN(run, &own->places, mirror->used) {
      if ((ONLY_ON_DEVICE >> run.value & 1) && ++count && pieces)
        *pieces++ = gpuopt_piece_of(mirror, run);
    }
  }
  FOR_EACH_RANGE(range, call) {
    if (gpuopt_writes_copy(call, range) && !range->dense && returns_as_rows(call, range) &&
        ++count && pieces) {
      *pieces = gpuopt_piece_of(call->transfers->pointers[range->pointer].mirror,
                                (gpuopt_run){gpuopt_range_addresses(call, range), ON_DEVICE});
      pieces->kind = STORE_ROWS;
      pieces++->rows = &range->rows;
    }
  }
  return count;
}

static bool copy_back(gpuopt_call *call) {
  long count = list_results(call, NULL);
  if (count == 0)
    return true;
  gpuopt_piece *pieces = malloc(count * sizeof *pieces);
  if (!pieces)
    return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  bool is_whole = gpuopt_download_together(call, pieces, list_results(call, pieces));
  free(pieces);
  return is_whole;
}

void gpuopt_copy_out(gpuopt_call *call) {
  gpuopt_transfers *transfers = call->transfers;
  // Others use kept memory from the default stream.
  bool waits = !call->frame || (transfers->kept && call->stream);
  if (waits)
    gpuopt_wait(call);
  bool stands = call->status == GPUOPT_SUCCESS && !call->falls_back &&
                for_each_part(call, note_own_write) && copy_back(call) &&
                for_each_part(call, note_lasting_write);
  // Borrowed bytes may be on their way back.
  if (stands && transfers->kept && waits)
    gpuopt_wait(call);
  gpuopt_conclude(call, stands);
  if (transfers->kept) {
    for (int i = 0; i < call->program->pointer_count && stands; i++)
      gpuopt_conceal(transfers->kept, transfers->pointers[i].bytes);
    gpuopt_unlock_kept();
  }
  if (call->frame)
    gpuopt_end_region(call);
  gpuopt_free_residence(&transfers->own);
  free(transfers);
  call->transfers = NULL;
}
