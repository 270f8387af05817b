// A cache of device memory for the kernels' own use. A block passes to another call once its event
// has been reached, or at once if that call is on the same stream, which keeps their work in order.
#include "internal.h"

#include <stdlib.h>

static bool is_finished(const gpuopt_backend *backend, const gpuopt_block *block) {
  return !block->memory || !block->event || backend->query_event(block->event) == 0;
}

static gpuopt_block *unlink_block(gpuopt_block **link) {
  gpuopt_block *block = *link;
  *link = block->next;
  return block;
}

static gpuopt_block *take_from_stream(gpuopt_session *session, uint64_t stream, long bytes) {
  gpuopt_block **best = NULL;
  pthread_mutex_lock(&session->scratch_lock);
  for (gpuopt_block **link = &session->idle_blocks; *link; link = &(*link)->next)
    if ((*link)->stream == stream && (*link)->bytes >= bytes &&
        (!best || (*link)->bytes < (*best)->bytes))
      best = link;
  gpuopt_block *block = best ? unlink_block(best) : NULL;
  pthread_mutex_unlock(&session->scratch_lock);
  return block;
}

/// Takes the smallest finished block that is large enough, or else the largest finished one.
static gpuopt_block *take_finished(gpuopt_session *session, long bytes) {
  gpuopt_block **best = NULL;
  pthread_mutex_lock(&session->scratch_lock);
  for (gpuopt_block **link = &session->idle_blocks; *link; link = &(*link)->next) {
    long size = (*link)->bytes;
    bool is_better = !best || ((*best)->bytes < bytes ? size > (*best)->bytes
                                                      : size >= bytes && size < (*best)->bytes);
    if (is_better && is_finished(session->backend, *link))
      best = link;
  }
  gpuopt_block *block = best ? unlink_block(best) : NULL;
  pthread_mutex_unlock(&session->scratch_lock);
  return block;
}

static int grow(gpuopt_call *call, gpuopt_block *block, long bytes) {
  const gpuopt_backend *backend = call->session->backend;
  int error = block->belongs_to_graph ? 0 : gpuopt_provide_event(backend, &block->event);
  if (error || block->bytes >= bytes)
    return error;
  if (block->memory)
    backend->release(block->memory);
  char *memory = NULL;
  error = block->belongs_to_graph ? backend->allocate_in_stream(&memory, bytes, call->stream)
                                  : backend->allocate(&memory, bytes);
  if (error == DRIVER_OUT_OF_MEMORY && !block->belongs_to_graph && gpuopt_empty_cache(call))
    error = backend->allocate(&memory, bytes);
  block->memory = error ? NULL : memory;
  block->bytes = error ? 0 : bytes;
  return error;
}

static gpuopt_block *acquire(gpuopt_call *call, long bytes) {
  gpuopt_session *session = call->session;
  // A graph may be replayed at any time, so it allocates memory of its own.
  bool for_graph = gpuopt_is_capturing(call);
  if (for_graph && !(session->backend->allocate_in_stream && session->backend->release_in_stream)) {
    gpuopt_fail(call, GPUOPT_ERROR_DEVICE, "this driver cannot allocate in a captured stream");
    return NULL;
  }
  uint64_t stream = for_graph ? 0 : gpuopt_stream_identity(call);
  gpuopt_block *block = for_graph ? NULL : take_from_stream(session, stream, bytes);
  if (block)
    return block;

  int mode = gpuopt_relax(session->backend);
  block = for_graph ? NULL : take_finished(session, bytes);
  if (!block)
    block = calloc(1, sizeof *block);
  if (block) {
    block->belongs_to_graph = for_graph;
    block->stream = stream;
    gpuopt_check(call, grow(call, block, bytes), "allocate scratch memory for",
                 call->program->name);
  } else {
    gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  }
  gpuopt_restore(session->backend, mode);
  return block;
}

char *gpuopt_scratch(gpuopt_call *call, int site, long bytes) {
  bytes = gpuopt_max(bytes, 1);
  gpuopt_block *block = call->scratch;
  while (block && (block->site != site || block->bytes < bytes))
    block = block->next;
  if (!block) {
    block = acquire(call, bytes);
    if (!block)
      return NULL;
    block->site = site;
    block->next = call->scratch;
    call->scratch = block;
  }
  block->wanted_bytes = bytes;
  return call->status == GPUOPT_SUCCESS ? block->memory : NULL;
}

void gpuopt_return_scratch(gpuopt_call *call) {
  gpuopt_session *session = call->session;
  const gpuopt_backend *backend = session->backend;
  while (call->scratch) {
    gpuopt_block *block = unlink_block(&call->scratch);
    if (block->alarm)
      gpuopt_read_alarm(call, block);
    int error = block->belongs_to_graph && block->memory
                    ? backend->release_in_stream(block->memory, call->stream)
                    : gpuopt_mark_use(call, block->event);
    gpuopt_check(call, error, "release the scratch memory of", call->program->name);
    if (block->belongs_to_graph) {
      free(block);
      continue;
    }
    pthread_mutex_lock(&session->scratch_lock);
    block->next = session->idle_blocks;
    session->idle_blocks = block;
    pthread_mutex_unlock(&session->scratch_lock);
  }
}
