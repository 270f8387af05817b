// What the files of the runtime share.
#ifndef GPUOPT_RUNTIME_INTERNAL_H
#define GPUOPT_RUNTIME_INTERNAL_H

#include "backend.h"
#include "gpuopt_status.h"

#include <pthread.h>

/// Device memory behind a `gpuopt_scratch`.
typedef struct gpuopt_block {
  struct gpuopt_block
      *next; ///< In the session's idle list, or in the list of the call that has it.
  char *memory;
  long bytes, wanted_bytes;
  int site;
  bool belongs_to_graph;
  uint64_t stream; ///< Where it was last used.
  void *event;     ///< Follows that use.
} gpuopt_block;

/// The program as loaded into one context. It lasts as long as the process.
typedef struct gpuopt_session {
  struct gpuopt_session *next;
  gpuopt_backend *backend;
  uint64_t context;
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
  void *functions[];
} gpuopt_session;

static inline long gpuopt_min(long a, long b) { return a < b ? a : b; }
static inline long gpuopt_max(long a, long b) { return a > b ? a : b; }
static inline bool gpuopt_is_empty(const gpuopt_range *range) { return range->begin >= range->end; }

/// Adds without the rules of pointer arithmetic: the result need not lie in any array.
static inline char *gpuopt_offset(const char *pointer, long bytes) {
  return (char *)((uintptr_t)pointer + (uintptr_t)bytes);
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
/// Applies the size table, and for host pointers cuts uncertain ranges to what can be read.
bool gpuopt_resolve_ranges(gpuopt_call *call);
bool gpuopt_check_overlap(gpuopt_call *call);
bool gpuopt_is_readable(const char *address);

// transfer.c
bool gpuopt_copy_in(gpuopt_call *call);
/// Copies back unless the call has failed, and frees the device's copies.
void gpuopt_copy_out(gpuopt_call *call);

// scratch.c
void gpuopt_return_scratch(gpuopt_call *call);

// constants.c
/// The hull of a pointer's ranges. It is certain if all of them are.
gpuopt_range gpuopt_hull(const gpuopt_call *call, int pointer);

// textures.c
void gpuopt_return_textures(gpuopt_call *call);

#endif
