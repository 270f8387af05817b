// Copies arrays into the constant memory that all kernels of a library share. An event orders its
// users across streams. The simulator reads the arrays where they are.
#include "internal.h"

/// What to copy for `range`, or nothing if no copy is sure both to hold every access and to read
/// only memory that exists. Where data decides, only its allocation limits a device array.
static gpuopt_extent copied_bytes(const gpuopt_call *call, const gpuopt_range *range) {
  const gpuopt_pointer *pointer = &call->pointers[range->pointer];
  gpuopt_extent bytes = gpuopt_extent_of(range);
  if (pointer->is_mirrored || range->certainty == GPUOPT_CERTAIN)
    return bytes;
  gpuopt_extent allocation =
      gpuopt_allocation_at(call->session->backend, pointer->device, range->begin);
  if (!gpuopt_holds(allocation, bytes))
    return gpuopt_nothing;
  return gpuopt_is_open(range) ? allocation : bytes;
}

int gpuopt_fits_constant(gpuopt_call *call, int pointer, long first, long bytes) {
  const gpuopt_backend *backend = call->session->backend;
  bool has_calls = backend->wait_for_event && backend->find_global && backend->copy_in_stream;
  // Nothing could order the replays of a graph against other users of the bank.
  if (backend->create_event && (!has_calls || gpuopt_is_capturing(call)))
    return false;
  gpuopt_range range = gpuopt_reach(call, pointer);
  if (gpuopt_is_empty(&range))
    return !gpuopt_is_open(&range);
  gpuopt_extent copied = copied_bytes(call, &range);
  return !gpuopt_is_nothing(copied) && gpuopt_holds((gpuopt_extent){first, first + bytes}, copied);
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
    gpuopt_extent bytes = gpuopt_is_empty(&range) ? gpuopt_nothing : copied_bytes(call, &range);
    if (!gpuopt_is_nothing(bytes))
      error = session->backend->copy_in_stream(
          session->constant_bank + copy->position + (bytes.begin - copy->first),
          gpuopt_offset(call->pointers[copy->pointer].device, bytes.begin),
          (size_t)gpuopt_length(bytes), call->stream);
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
