// Where the arrays of one call lie on the device.
#ifndef GPUOPT_RUNTIME_TRANSFER_H
#define GPUOPT_RUNTIME_TRANSFER_H

#include "mirrors.h"

/// Bytes, with the residence that knows where they are current and its mirror of them.
typedef struct {
  gpuopt_extent bytes;
  gpuopt_residence *residence;
  gpuopt_mirror *mirror;
} gpuopt_part;

typedef struct gpuopt_transfers {
  gpuopt_residence own;   ///< Of what stays no longer than the call.
  gpuopt_residence *kept; ///< Locked, or null if the call uses none of it.
  /// One for each range, or null unless `gpuopt_prepare_undo` has run.
  gpuopt_buffer **backups;
  uint64_t late;          ///< A bit for each pointer whose upload has been put off.
  gpuopt_part pointers[]; ///< What the kernels get. A pointer without a copy has no mirror.
} gpuopt_transfers;

static inline gpuopt_extent gpuopt_range_addresses(const gpuopt_call *call,
                                                   const gpuopt_range *range) {
  return gpuopt_addresses(call->pointers[range->pointer].given, gpuopt_extent_of(range));
}

static inline bool gpuopt_writes_copy(const gpuopt_call *call, const gpuopt_range *range) {
  return range->direction == GPUOPT_WRITE && !gpuopt_is_empty(range) &&
         call->transfers->pointers[range->pointer].mirror;
}

#define FOR_EACH_RANGE(range, call)                                                                \
  for (gpuopt_range *range = (call)->ranges;                                                       \
       (range) != (call)->ranges + (call)->program->range_count; (range)++)

// transfer.c
void gpuopt_provide_input(gpuopt_call *call, int pointer);

// late_inputs.c
void gpuopt_choose_late_inputs(gpuopt_call *call);
bool gpuopt_is_late(const gpuopt_call *call, int pointer);

// placement.c
/// Makes `call->transfers`, with device memory for each pointer that `is_mirrored`.
bool gpuopt_place_pointers(gpuopt_call *call);
/// Gives kept memory its place on the call's GPU.
bool gpuopt_place_kept(gpuopt_call *call, gpuopt_residence *kept, gpuopt_mirror *mirror,
                       const char *name);

// recall.c
/// The first follows an inspector, and the second the copies to the device.
void gpuopt_note_finding(const gpuopt_call *call);
void gpuopt_keep_findings(const gpuopt_call *call);

// undo.c
/// Prepares to undo a call of a kind that has not succeeded yet, if there is memory for that.
void gpuopt_insure(gpuopt_call *call);
/// Undoes the kernels' work unless it `stands`, and frees the backups.
void gpuopt_conclude(gpuopt_call *call, bool stands);

#endif
