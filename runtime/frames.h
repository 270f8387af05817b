// One run of a function with host code, from its outermost `gpuopt_enter` to its `gpuopt_leave`.
#ifndef GPUOPT_RUNTIME_FRAMES_H
#define GPUOPT_RUNTIME_FRAMES_H

#include "announcements.h"
#include "mirrors.h"

#include <setjmp.h>

/// An object's value among the runs is a serial number above its `gpuopt_object_flag`s and this.
enum { OBJECT_IS_SHARED = 1 << 7, OBJECT_SERIAL_STEP = 1 << 8 };

typedef struct gpuopt_activation {
  /// Makes the host code's copies.
  gpuopt_call call;
  /// Holds the first error that has ended the host code, while `call` still serves its destructors.
  gpuopt_call failure;
  gpuopt_program program;
  gpuopt_residence residence;
  /// The local arrays and allocations of the host code.
  gpuopt_runs objects;
  long last_serial;
  /// Under F_device, the host code's copies of device memory.
  struct gpuopt_shadow *shadows;
  gpuopt_runs shadowed;
  /// How often the host has had to fetch since the last region.
  int fetches;
  /// How many regions in a row have had little work.
  int small_regions;
  bool is_entered, has_work_in_flight;
  /// Null outside `gpuopt_run_program`.
  jmp_buf *exit;
} gpuopt_activation;

// frames.c
/// These two enclose a region's use of the device.
bool gpuopt_begin_region(gpuopt_call *call);
void gpuopt_end_region(gpuopt_call *call);
/// Whether the bytes lie in one object that no other thread can know of.
bool gpuopt_is_unshared(const gpuopt_activation *frame, gpuopt_extent bytes);
/// Fails for a stream that is being captured, since a graph would not repeat the host's part.
bool gpuopt_check_not_captured(gpuopt_call *call);

// host_access.c
/// Precedes an access by the host. If `window` is not null, more accesses are likely to follow: it
/// gets the bytes that need no further announcement. `*shift` leads to where the bytes lie.
bool gpuopt_prepare_access(gpuopt_call *call, gpuopt_extent bytes, enum gpuopt_use use,
                           gpuopt_extent *window, long *shift);
/// The same for the whole of each array that has a mirror and meets the bytes.
bool gpuopt_use_arrays_at(gpuopt_call *call, gpuopt_extent bytes, enum gpuopt_use use,
                          bool only_kept);
/// The bytes around `bytes` that are worth fetching with them, within `limits`.
gpuopt_extent gpuopt_pad(gpuopt_activation *frame, gpuopt_extent bytes, gpuopt_extent limits,
                         bool is_in_loop);

// shadows.c
/// The allocation of device memory that holds the address, or nothing.
gpuopt_extent gpuopt_device_allocation(const gpuopt_call *call, long address);
/// `gpuopt_prepare_access` for bytes that begin in `allocation`.
bool gpuopt_prepare_shadow(gpuopt_call *call, gpuopt_extent allocation, gpuopt_extent bytes,
                           enum gpuopt_use use, gpuopt_extent *window, long *shift);
/// Uploads what the host code has stored.
bool gpuopt_flush_shadows(gpuopt_call *call);
void gpuopt_free_shadows(gpuopt_activation *frame);

#endif
