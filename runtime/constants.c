// Copies arrays into the constant memory that all kernels of a library share. An event orders its
// users across streams. The simulator reads the arrays where they are.
#include "internal.h"

#include <limits.h>

gpuopt_range gpuopt_hull(const gpuopt_call *call, int pointer) {
  gpuopt_range all = {.pointer = pointer, .begin = LONG_MAX, .end = LONG_MIN};
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *range = &call->ranges[i];
    if (range->pointer != pointer || gpuopt_is_empty(range))
      continue;
    all.begin = gpuopt_min(all.begin, range->begin);
    all.end = gpuopt_max(all.end, range->end);
    if (range->certainty > all.certainty)
      all.certainty = range->certainty;
  }
  return all;
}

gpuopt_range gpuopt_reach(const gpuopt_call *call, int pointer) {
  gpuopt_range all = gpuopt_hull(call, pointer);
  gpuopt_extent staged = call->pointers[pointer].staged;
  if (!gpuopt_is_nothing(staged)) {
    all.begin = gpuopt_min(all.begin, staged.begin);
    all.end = gpuopt_max(all.end, staged.end);
  }
  return all;
}

/// Whether a range holds every access, and lies in memory that exists.
static bool can_copy(const gpuopt_call *call, const gpuopt_range *range) {
  const gpuopt_pointer *pointer = &call->pointers[range->pointer];
  if (pointer->is_mirrored || range->certainty == GPUOPT_CERTAIN)
    return true;
  if (range->certainty == GPUOPT_UNKNOWN && !pointer->has_size)
    return false;
  const gpuopt_backend *backend = call->session->backend;
  const char *begin = gpuopt_offset(pointer->device, range->begin);
  char *base;
  size_t bytes;
  return backend->find_allocation && backend->find_allocation(&base, &bytes, begin) == 0 &&
         (size_t)(begin - base) + (size_t)(range->end - range->begin) <= bytes;
}

int gpuopt_fits_constant(gpuopt_call *call, int pointer, long first, long bytes) {
  const gpuopt_backend *backend = call->session->backend;
  bool has_calls = backend->wait_for_event && backend->find_global && backend->copy_in_stream;
  // Nothing could order the replays of a graph against other users of the bank.
  if (backend->create_event && (!has_calls || gpuopt_is_capturing(call)))
    return false;
  gpuopt_range range = gpuopt_reach(call, pointer);
  return gpuopt_is_empty(&range) ||
         (range.begin >= first && range.end <= first + bytes && can_copy(call, &range));
}

static int wait_for_bank(const gpuopt_call *call) {
  gpuopt_session *session = call->session;
  const gpuopt_backend *backend = session->backend;
  if (session->constant_event)
    return backend->wait_for_event(call->stream, session->constant_event, 0);
  size_t bytes;
  int mode = gpuopt_relax(backend);
  int error = backend->find_global(&session->constant_bank, &bytes, session->module,
                                   "gpuopt_constant_bank");
  if (!error)
    error = gpuopt_provide_event(backend, &session->constant_event);
  gpuopt_restore(backend, mode);
  return error;
}

int gpuopt_fill_constants(gpuopt_call *call, const gpuopt_constant *constants, int count) {
  gpuopt_session *session = call->session;
  if (!session->backend->create_event)
    return true;
  gpuopt_end_chain(call);
  for (const gpuopt_constant *copy = constants; copy != constants + count; copy++)
    gpuopt_need_input(call, call->pointers[copy->pointer].device);
  pthread_mutex_lock(&session->constant_lock);
  int error = wait_for_bank(call);
  for (const gpuopt_constant *copy = constants; copy != constants + count && !error; copy++) {
    gpuopt_range range = gpuopt_hull(call, copy->pointer);
    if (!gpuopt_is_empty(&range))
      error = session->backend->copy_in_stream(
          session->constant_bank + copy->position + (range.begin - copy->first),
          gpuopt_offset(call->pointers[copy->pointer].device, range.begin),
          (size_t)(range.end - range.begin), call->stream);
  }
  gpuopt_check(call, error, "fill the constant memory of", call->program->name);
  return call->status == GPUOPT_SUCCESS;
}

int gpuopt_release_constants(gpuopt_call *call) {
  gpuopt_session *session = call->session;
  if (session->backend->create_event) {
    int error = gpuopt_mark_use(call, session->constant_event);
    pthread_mutex_unlock(&session->constant_lock);
    gpuopt_check(call, error, "release the constant memory of", call->program->name);
  }
  return call->status == GPUOPT_SUCCESS;
}
