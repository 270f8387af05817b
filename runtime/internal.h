// What the files of the runtime share.
#ifndef GPUOPT_RUNTIME_INTERNAL_H
#define GPUOPT_RUNTIME_INTERNAL_H

#include "backend.h"
#include "gpuopt_status.h"

#include <limits.h>
#include <pthread.h>

enum { DEVICE_ALIGNMENT = 256 };
/// Stands among a driver's error codes for a failure of `malloc`.
enum { NO_HOST_MEMORY = -1 };

/// Device memory behind a `gpuopt_scratch`.
typedef struct gpuopt_block {
  struct gpuopt_block
      *next; ///< In the session's idle list, or in the list of the call that has it.
  char *memory;
  long bytes, wanted_bytes;
  int site;
  const char *alarm; ///< The assumption that it stands for in this call, if any.
  bool belongs_to_graph;
  uint64_t stream; ///< Where it was last used.
  void *event;     ///< Follows that use.
} gpuopt_block;

/// The most bytes that a call of a program has used and succeeded with. See undo.c.
typedef struct {
  const gpuopt_program *_Atomic program;
  _Atomic long bytes;
} gpuopt_proof;

/// The kernels as loaded into one context. It lasts as long as the process.
typedef struct gpuopt_session {
  struct gpuopt_session *next;
  const gpuopt_image *images;
  gpuopt_backend *backend;
  uint64_t context;
  struct gpuopt_gpu *gpu;
  gpuopt_proof *proofs; ///< As many as there are kernels.
  const gpuopt_image *image;
  pthread_mutex_t scratch_lock;
  gpuopt_block *idle_blocks;
  void *module;
  /// Held from filling the constant bank until the event has been recorded after its kernel.
  pthread_mutex_t constant_lock;
  char *constant_bank;
  void *constant_event;
  pthread_mutex_t texture_lock;
  struct gpuopt_texture_cache *textures;
  pthread_mutex_t graph_lock;
  struct gpuopt_graph_cache *graphs;
  void **coarse_functions; ///< Each is null unless its kernel has such a version.
  void *functions[];
} gpuopt_session;

/// A function that does nothing under its assumptions has no kernels, and its library no driver. A
/// call then only tests those assumptions, and touches no array.
static inline bool gpuopt_has_kernels(const gpuopt_program *program) {
  return program->kernel_count > 0;
}

static inline long gpuopt_min(long a, long b) { return a < b ? a : b; }
static inline long gpuopt_max(long a, long b) { return a > b ? a : b; }
static inline bool gpuopt_is_empty(const gpuopt_range *range) { return range->begin >= range->end; }

/// Whether data may lead the accesses beyond the range. An empty one may be open too, since a size
/// of 0 proves no more than any other.
static inline bool gpuopt_is_open(const gpuopt_range *range) {
  return range->certainty == GPUOPT_UNKNOWN ||
         (range->certainty == GPUOPT_POSSIBLE && range->is_estimate == GPUOPT_DECLARED);
}

/// No address space is larger, so sums and differences of offsets cannot overflow.
static const long gpuopt_largest_offset = 1L << 60;

static inline long gpuopt_clamp_offset(long offset) {
  return gpuopt_max(-gpuopt_largest_offset, gpuopt_min(offset, gpuopt_largest_offset));
}

/// The empty extent that any access widens to its own bytes.
static const gpuopt_extent gpuopt_nothing = {LONG_MAX, LONG_MIN};

static inline bool gpuopt_is_nothing(gpuopt_extent a) { return a.begin >= a.end; }

static inline gpuopt_extent gpuopt_extent_of(const gpuopt_range *range) {
  return (gpuopt_extent){range->begin, range->end};
}

static inline bool gpuopt_holds(gpuopt_extent outer, gpuopt_extent inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

static inline gpuopt_extent gpuopt_common(gpuopt_extent a, gpuopt_extent b) {
  gpuopt_extent both = {gpuopt_max(a.begin, b.begin), gpuopt_min(a.end, b.end)};
  return gpuopt_is_nothing(both) ? gpuopt_nothing : both;
}

static inline gpuopt_extent gpuopt_either_extent(gpuopt_extent a, gpuopt_extent b) {
  if (gpuopt_is_nothing(a) || gpuopt_is_nothing(b))
    return gpuopt_is_nothing(b) ? a : b;
  return (gpuopt_extent){gpuopt_min(a.begin, b.begin), gpuopt_max(a.end, b.end)};
}

/// Adds without the rules of pointer arithmetic: the result need not lie in any array.
static inline char *gpuopt_offset(const char *pointer, long bytes) {
  return (char *)((uintptr_t)pointer + (uintptr_t)bytes);
}

/// The addresses of bytes past a pointer.
static inline gpuopt_extent gpuopt_addresses(const volatile void *pointer, gpuopt_extent bytes) {
  if (gpuopt_is_nothing(bytes))
    return gpuopt_nothing;
  return (gpuopt_extent){(long)gpuopt_offset((const char *)pointer, bytes.begin),
                         (long)gpuopt_offset((const char *)pointer, bytes.end)};
}

static inline long gpuopt_length(gpuopt_extent a) {
  return gpuopt_is_nothing(a) ? 0 : a.end - a.begin;
}

static inline bool gpuopt_meet(gpuopt_extent a, gpuopt_extent b) {
  return !gpuopt_is_nothing(gpuopt_common(a, b));
}

// errors.c. The first failure of a call is the one it reports. All three return false on failure.
__attribute__((format(printf, 3, 4))) bool gpuopt_fail(gpuopt_call *call, int status,
                                                       const char *format, ...);
/// Reports a driver's error code, unless it is 0. `action` and `subject` make "cannot copy 'a'".
bool gpuopt_check(gpuopt_call *call, int error, const char *action, const char *subject);
/// Makes the call fall back to the original C where that is allowed, and fail otherwise.
__attribute__((format(printf, 2, 3))) bool gpuopt_violate(gpuopt_call *call, const char *format,
                                                          ...);
/// Prints the warning if `*warned` is false, and sets that.
__attribute__((format(printf, 3, 4))) void
gpuopt_warn_once(const gpuopt_call *call, _Atomic bool *warned, const char *format, ...);
void gpuopt_remember_error(const gpuopt_call *call);
bool gpuopt_is_enabled(const char *variable);

// session.c
/// Sets `call->session`, and loads the kernels if the current context does not have them yet.
bool gpuopt_connect(gpuopt_call *call);
/// Sets `call->backend` and `call->gpu` alone, for the first of the library's back ends with a GPU.
bool gpuopt_connect_without_kernels(gpuopt_call *call);

// driver.c
/// Lets this thread allocate and load while a stream is being captured, until `gpuopt_restore`.
int gpuopt_relax(const gpuopt_backend *backend);
void gpuopt_restore(const gpuopt_backend *backend, int mode);
uint64_t gpuopt_stream_identity(const gpuopt_call *call);
bool gpuopt_is_capturing(const gpuopt_call *call);
/// Creates `*event` if it is null and the back end has events.
int gpuopt_provide_event(const gpuopt_backend *backend, void **event);
/// Makes `event`, which may be null, follow the call's kernels, or failing that waits for them. An
/// error means that the stream runs nothing, so what the event guards is free in any case.
int gpuopt_mark_use(const gpuopt_call *call, void *event);
/// Waits for the call's stream.
bool gpuopt_wait(gpuopt_call *call);
/// The bytes past `pointer` of the device allocation that holds `offset`, or nothing if the driver
/// cannot tell.
gpuopt_extent gpuopt_allocation_at(const gpuopt_backend *backend, const char *pointer, long offset);
/// Fills in what follows from the kernel's number.
void gpuopt_choose_kernel(const gpuopt_call *call, int kernel, gpuopt_step *step);
bool gpuopt_start(gpuopt_call *call, const gpuopt_step *step);

// chains.c
/// Starts a launch, or queues it with copies of its arguments.
bool gpuopt_enqueue(gpuopt_call *call, const gpuopt_step *step);
/// Starts what is queued, and queues no more in this call. It precedes any other work in the
/// stream.
void gpuopt_end_chain(gpuopt_call *call);

// ranges.c
/// Applies the size table to the ranges that are not certain.
bool gpuopt_resolve_ranges(gpuopt_call *call);
/// The hull of a pointer's certain ranges.
gpuopt_extent gpuopt_certain_extent(const gpuopt_call *call, int pointer);
/// The hull of a pointer's ranges. It is certain if all of them are, and open if any is.
gpuopt_range gpuopt_hull(const gpuopt_call *call, int pointer);
/// The same with what copies on the chip may read besides.
gpuopt_range gpuopt_reach(const gpuopt_call *call, int pointer);
bool gpuopt_may_write(const gpuopt_call *call, int pointer);
/// Fails if a range leaves an array whose length is known.
bool gpuopt_check_lengths(gpuopt_call *call);

// overlap.c
bool gpuopt_overlaps(gpuopt_call *call);
/// Whether another array may lie between the elements that this one has in `bytes`.
bool gpuopt_may_interleave(const gpuopt_pointer *array, gpuopt_extent bytes);
bool gpuopt_check_overlap(gpuopt_call *call);
/// Sets `allowed` for the pointers whose extents only the device knows. Returns whether any of them
/// has a neighbour that it must not reach.
bool gpuopt_find_neighbours(gpuopt_call *call);
/// Whether the two pointers are to one array, and the kernels allow for that.
bool gpuopt_may_be_same(const gpuopt_call *call, int written, int read);
/// Gives an input a copy of its own where it needs one for that.
bool gpuopt_copy_same_arrays(gpuopt_call *call);

// entry.c
/// Frees what the values and tables on entry have needed.
void gpuopt_end_entry(gpuopt_call *call);

// packing.c
/// Copies the written rows of all packed tables back, unless the call has failed.
void gpuopt_unpack_rows(gpuopt_call *call);

// pages.c
bool gpuopt_is_readable(const char *address);
gpuopt_extent gpuopt_page_at(const char *pointer, long offset);
/// The first run of readable pages in `bytes`. If there is none, it is empty and ends as they do.
gpuopt_extent gpuopt_first_readable(const char *pointer, gpuopt_extent bytes);
/// The run of readable pages in `bytes` that holds `offset`.
gpuopt_extent gpuopt_readable_around(const char *pointer, long offset, gpuopt_extent bytes);

// inspection.c
/// Whether the extents that the inspector has found exist, and suit the kernels.
bool gpuopt_check_extents(gpuopt_call *call);
/// Widens the ranges to what the device might choose. Returns whether the kernels must be guarded.
bool gpuopt_allow_for_rounding(gpuopt_call *call);

// views.c
void gpuopt_reset_view(gpuopt_pointer *pointer);

// speculation.c
void gpuopt_require_readable(gpuopt_call *call, const gpuopt_range *range);
/// Makes the region run as C, and returns false.
bool gpuopt_give_up(gpuopt_call *call, const char *cause);
void gpuopt_end_speculation(const gpuopt_call *call);

// staging.c
/// Sets the pointers' `staged`, from ranges that are still as the compiler has derived them.
void gpuopt_note_staged_bytes(gpuopt_call *call);
bool gpuopt_extend_staged_array(gpuopt_call *call, int pointer);

// transfer.c
/// Gives each pointer that `is_mirrored` a current copy on the device.
bool gpuopt_copy_in(gpuopt_call *call);
/// That may put some inputs off. These precede any use of a pointer's `device` address, and a
/// launch.
bool gpuopt_need_input(gpuopt_call *call, const void *device);
bool gpuopt_need_arguments(gpuopt_call *call, const gpuopt_kernel *kernel, void **arguments);
/// Notes what the kernels have written, and copies back what is neither kept nor in a frame. After
/// a failure, and before a fallback, it undoes their work instead.
void gpuopt_copy_out(gpuopt_call *call);

// undo.c
/// Precedes kernels whose results may be dropped.
bool gpuopt_prepare_undo(gpuopt_call *call);

// host_access.c
/// Brings the host up to date wherever the call's pointers lead.
bool gpuopt_use_arrays_on_host(gpuopt_call *call, enum gpuopt_use use);
/// Brings `bytes` past a pointer up to date, and the rest of the array that they begin in.
bool gpuopt_read_ahead(gpuopt_call *call, const char *pointer, gpuopt_extent bytes);

// shadows.c
/// Sets the pointers' `is_mirrored` under F_device, where a frame's own arrays are host memory.
bool gpuopt_sort_pointers(gpuopt_call *call);
/// Whether the region is one of so many small ones that its launches would cost more than its C.
bool gpuopt_is_better_on_host(gpuopt_call *call);

// gpus.c
/// Frees the device memory that waits for later calls. Returns whether there was any.
bool gpuopt_empty_cache(gpuopt_call *call);

// scratch.c
void gpuopt_return_scratch(gpuopt_call *call);

// alarms.c
/// Waits for the kernels, and fails or falls back if they have raised the block's alarm.
void gpuopt_read_alarm(gpuopt_call *call, gpuopt_block *block);
/// Fails if the kernels of an F_device that has returned have raised an alarm since.
bool gpuopt_check_earlier_alarms(gpuopt_call *call);

// textures.c
void gpuopt_return_textures(gpuopt_call *call);

#endif
