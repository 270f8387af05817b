// Large copies. The bus carries only pinned memory, and one core fills or drains that far more
// slowly than the bus does. So several threads take chunks in turn, each through a lane of two
// pinned buffers: one is on the bus while the thread works on the other.
#define _GNU_SOURCE
#include "copies.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
  BUFFER_BYTES = 2 << 20,
  SMALLEST_CHUNK = 512 << 10,
  /// Starting a thread must take much less time than its share.
  BYTES_PER_THREAD = 3 << 20,
  MOST_THREADS = 12
};

typedef struct gpuopt_lane {
  struct gpuopt_lane *next;
  char *memory;
  void *events[2]; ///< Each follows the latest copy of its buffer.
} lane;

typedef struct {
  const gpuopt_call *call;
  const gpuopt_piece *piece;
  bool is_upload;
  const char *after, *before;
  long chunk_bytes;
  _Atomic long next;
  _Atomic int error;
} job;

static gpuopt_extent take_chunk(job *work) {
  long begin = atomic_fetch_add(&work->next, work->chunk_bytes);
  return work->error ? gpuopt_nothing
                     : gpuopt_common((gpuopt_extent){begin, begin + work->chunk_bytes},
                                     (gpuopt_extent){0, work->piece->bytes});
}

static void return_lane(gpuopt_gpu *gpu, lane *used) {
  pthread_mutex_lock(&gpu->lock);
  used->next = gpu->idle_lanes;
  gpu->idle_lanes = used;
  pthread_mutex_unlock(&gpu->lock);
}

/// A lane that cannot be finished waits for the next try.
static lane *take_lane(const gpuopt_call *call) {
  pthread_mutex_lock(&call->gpu->lock);
  lane *taken = call->gpu->idle_lanes;
  if (taken)
    call->gpu->idle_lanes = taken->next;
  pthread_mutex_unlock(&call->gpu->lock);
  if (!taken && !(taken = calloc(1, sizeof *taken)))
    return NULL;
  char *memory;
  if (!taken->memory && call->backend->allocate_pinned(&memory, 2L * BUFFER_BYTES, 0) == 0)
    taken->memory = memory;
  if (taken->memory && gpuopt_provide_event(call->backend, &taken->events[0]) == 0 &&
      gpuopt_provide_event(call->backend, &taken->events[1]) == 0)
    return taken;
  return_lane(call->gpu, taken);
  return NULL;
}

static char *buffer_of(const lane *own, int turn) {
  return own->memory + (long)turn * BUFFER_BYTES;
}

static int upload_chunks(job *work, const lane *own) {
  const gpuopt_backend *backend = work->call->backend;
  void *stream = work->call->stream;
  int error = 0;
  gpuopt_extent chunk;
  for (int turn = 0; !error && !gpuopt_is_nothing(chunk = take_chunk(work)); turn ^= 1) {
    if ((error = backend->synchronize_event(own->events[turn])))
      break;
    memcpy(buffer_of(own, turn), work->piece->host + chunk.begin, gpuopt_length(chunk));
    error = backend->upload_in_stream(work->piece->device + chunk.begin, buffer_of(own, turn),
                                      gpuopt_length(chunk), stream);
    if (!error)
      error = backend->record_event(own->events[turn], stream);
  }
  return error;
}

/// What the chunk held before goes to the second half of the buffer.
static int request(const job *work, const lane *own, int turn, gpuopt_extent chunk) {
  const gpuopt_backend *backend = work->call->backend;
  const gpuopt_piece *piece = work->piece;
  void *stream = work->call->stream;
  char *buffer = buffer_of(own, turn);
  // Another stream may still be uploading from it.
  int error = backend->synchronize_event(own->events[turn]);
  if (!error)
    error = backend->download_in_stream(buffer, piece->device + chunk.begin, gpuopt_length(chunk),
                                        stream);
  if (!error && piece->before_on_device)
    error = backend->download_in_stream(buffer + BUFFER_BYTES / 2,
                                        piece->before_on_device + chunk.begin, gpuopt_length(chunk),
                                        stream);
  return error ? error : backend->record_event(own->events[turn], stream);
}

static int download_chunks(job *work, const lane *own) {
  gpuopt_extent chunk = take_chunk(work);
  int error = gpuopt_is_nothing(chunk) ? 0 : request(work, own, 0, chunk);
  for (int turn = 0; !error && !gpuopt_is_nothing(chunk); turn ^= 1) {
    gpuopt_extent next = take_chunk(work);
    if (!gpuopt_is_nothing(next))
      error = request(work, own, turn ^ 1, next);
    if (!error)
      error = work->call->backend->synchronize_event(own->events[turn]);
    if (!error)
      gpuopt_store(work->piece, chunk, buffer_of(own, turn),
                   buffer_of(own, turn) + BUFFER_BYTES / 2);
    chunk = next;
  }
  return error;
}

/// A thread that gets no lane leaves the chunks to the others.
static void *move_chunks(void *shared) {
  job *work = shared;
  const gpuopt_call *call = work->call;
  const gpuopt_backend *backend = call->backend;
  if (backend->set_context(call->gpu->handle) != 0)
    return NULL;
  int mode = gpuopt_relax(backend);
  lane *own = take_lane(call);
  if (own) {
    int error = work->is_upload ? upload_chunks(work, own) : download_chunks(work, own);
    if (error) {
      work->error = error;
      backend->synchronize(call->stream);
    }
    return_lane(call->gpu, own);
  }
  gpuopt_restore(backend, mode);
  return NULL;
}

static void *store_chunks(void *shared) {
  job *work = shared;
  for (gpuopt_extent chunk; !gpuopt_is_nothing(chunk = take_chunk(work));)
    gpuopt_store(work->piece, chunk, work->after + chunk.begin,
                 gpuopt_offset(work->before, chunk.begin));
  return NULL;
}

static long count_threads(long bytes) {
  long wanted = gpuopt_min(bytes / BYTES_PER_THREAD, MOST_THREADS);
  cpu_set_t allowed;
  if (wanted > 1 && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    wanted = gpuopt_min(wanted, CPU_COUNT(&allowed));
  return gpuopt_max(wanted, 1);
}

/// The threads end with the job, so that `fork` and `dlclose` find none. They take no signal that
/// is meant for the program.
static void run_in_threads(void *(*body)(void *), job *work, long count) {
  pthread_t threads[MOST_THREADS];
  long started = 0;
  if (count > 1) {
    sigset_t blocked, old;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_BLOCK, &blocked, &old);
    while (started < count - 1 && pthread_create(&threads[started], NULL, body, work) == 0)
      started++;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
  }
  body(work);
  while (started > 0)
    pthread_join(threads[--started], NULL);
}

bool gpuopt_move_in_lanes(const gpuopt_call *call, const gpuopt_piece *piece, bool is_upload,
                          int *error) {
  enum { CHUNKS_PER_THREAD = 6 };
  const gpuopt_backend *backend = call->backend;
  // With one thread, a driver's own staging is as fast, but it stores every byte.
  long least_bytes = piece->kind == STORE_ALL ? 2L * BYTES_PER_THREAD : SMALLEST_CHUNK;
  if (piece->bytes < least_bytes || !backend->allocate_pinned || !backend->set_context ||
      !backend->upload_in_stream || !backend->download_in_stream || !backend->synchronize_event)
    return false;
  // That handle would name another stream in each thread.
  long threads =
      (uintptr_t)call->stream == DRIVER_STREAM_PER_THREAD ? 1 : count_threads(piece->bytes);
  long chunk = (piece->bytes / (threads * CHUNKS_PER_THREAD)) & -4096L;
  job work = {.call = call,
              .piece = piece,
              .is_upload = is_upload,
              .chunk_bytes = gpuopt_min(gpuopt_max(chunk, SMALLEST_CHUNK),
                                        piece->before_on_device ? BUFFER_BYTES / 2 : BUFFER_BYTES)};
  run_in_threads(move_chunks, &work, threads);
  *error = work.error;
  return work.next > 0;
}

void gpuopt_store_in_threads(const gpuopt_piece *piece, const char *after, const char *before) {
  job work = {.piece = piece, .after = after, .before = before, .chunk_bytes = BUFFER_BYTES};
  run_in_threads(store_chunks, &work, count_threads(piece->bytes));
}
