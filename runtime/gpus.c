// A cache of device memory in each context, since a driver takes longer to allocate and free an
// array than to copy it.
#include "gpus.h"

#include "process.h"

#include <stdlib.h>

enum { MOST_IDLE_BUFFERS = 256, MIB = 1 << 20 };

/// The simulator caches nothing, so that every copy starts out poisoned.
static long cache_limit(const gpuopt_backend *backend) {
  if (backend->kind == BACKEND_SIMULATOR)
    return 0;
  const char *wanted = getenv("GPUOPT_CACHE_MIB");
  if (wanted && *wanted)
    return gpuopt_max(gpuopt_min(strtol(wanted, NULL, 10), LONG_MAX / MIB), 0) * MIB;
  size_t free_bytes, total_bytes;
  bool is_known =
      backend->measure_memory && backend->measure_memory(&free_bytes, &total_bytes) == 0;
  return is_known ? (long)total_bytes / 8 : 1024L * MIB;
}

static gpuopt_gpu *create_gpu(gpuopt_call *call, const gpuopt_backend *backend, uint64_t context) {
  void *handle = NULL;
  call->backend = backend;
  if (backend->get_context &&
      !gpuopt_check(call, backend->get_context(&handle), "find the GPU of", call->program->name))
    return NULL;
  gpuopt_gpu *gpu = malloc(sizeof *gpu);
  if (!gpu)
    return NULL;
  int mode = gpuopt_relax(backend);
  *gpu = (gpuopt_gpu){.kind = backend->kind,
                      .context = context,
                      .handle = handle,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .most_idle_bytes = cache_limit(backend)};
  gpuopt_restore(backend, mode);
  return gpu;
}

gpuopt_gpu *gpuopt_find_gpu(gpuopt_call *call, const gpuopt_backend *backend, uint64_t context) {
  gpuopt_process *process = gpuopt_this_process();
  gpuopt_gpu *gpu = NULL;
  if (process) {
    pthread_mutex_lock(&process->gpu_lock);
    gpu = process->gpus;
    while (gpu && (gpu->kind != (int)backend->kind || gpu->context != context))
      gpu = gpu->next;
    if (!gpu && (gpu = create_gpu(call, backend, context))) {
      gpu->next = process->gpus;
      process->gpus = gpu;
    }
    pthread_mutex_unlock(&process->gpu_lock);
  }
  if (!gpu)
    gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  return gpu;
}

static gpuopt_buffer *unlink_buffer(gpuopt_gpu *gpu, gpuopt_buffer **link) {
  gpuopt_buffer *buffer = *link;
  *link = buffer->next;
  gpu->idle_count--;
  gpu->idle_bytes -= buffer->bytes;
  return buffer;
}

/// Frees the buffers that have waited longest, down to `bytes`. Returns whether it freed any.
static bool shrink_cache(const gpuopt_backend *backend, gpuopt_gpu *gpu, long bytes) {
  bool has_freed = false;
  int mode = gpuopt_relax(backend);
  pthread_mutex_lock(&gpu->lock);
  gpuopt_buffer **link = &gpu->idle;
  for (long count = 0; *link;) {
    if (count < MOST_IDLE_BUFFERS && (*link)->bytes <= bytes) {
      count++;
      bytes -= (*link)->bytes;
      link = &(*link)->next;
      continue;
    }
    gpuopt_buffer *buffer = unlink_buffer(gpu, link);
    backend->release(buffer->memory);
    free(buffer);
    has_freed = true;
  }
  pthread_mutex_unlock(&gpu->lock);
  gpuopt_restore(backend, mode);
  return has_freed;
}

bool gpuopt_empty_cache(gpuopt_call *call) { return shrink_cache(call->backend, call->gpu, 0); }

static gpuopt_buffer *take_idle(gpuopt_gpu *gpu, uint64_t stream, long bytes) {
  long most = bytes + bytes / 4 + DEVICE_ALIGNMENT;
  gpuopt_buffer **best = NULL;
  pthread_mutex_lock(&gpu->lock);
  for (gpuopt_buffer **link = &gpu->idle; *link && most >= bytes; link = &(*link)->next) {
    if ((*link)->stream == stream && (*link)->bytes >= bytes && (*link)->bytes <= most) {
      best = link;
      most = (*link)->bytes - 1;
    }
  }
  gpuopt_buffer *buffer = best ? unlink_buffer(gpu, best) : NULL;
  pthread_mutex_unlock(&gpu->lock);
  return buffer;
}

int gpuopt_take_buffer(gpuopt_call *call, long bytes, gpuopt_buffer **buffer) {
  uint64_t stream = call->stream ? gpuopt_stream_identity(call) : 0;
  if ((*buffer = take_idle(call->gpu, stream, bytes)))
    return 0;
  gpuopt_buffer *fresh = malloc(sizeof *fresh);
  if (!fresh)
    return NO_HOST_MEMORY;
  *fresh = (gpuopt_buffer){.bytes = bytes, .stream = stream};
  int mode = gpuopt_relax(call->backend);
  int error = call->backend->allocate(&fresh->memory, bytes);
  if (error == DRIVER_OUT_OF_MEMORY && gpuopt_empty_cache(call))
    error = call->backend->allocate(&fresh->memory, bytes);
  gpuopt_restore(call->backend, mode);
  if (error)
    free(fresh);
  else
    *buffer = fresh;
  return error;
}

void gpuopt_return_buffer(const gpuopt_backend *backend, gpuopt_gpu *gpu, gpuopt_buffer **buffer) {
  if (!*buffer)
    return;
  pthread_mutex_lock(&gpu->lock);
  (*buffer)->next = gpu->idle;
  gpu->idle = *buffer;
  gpu->idle_bytes += (*buffer)->bytes;
  bool is_full = ++gpu->idle_count > MOST_IDLE_BUFFERS || gpu->idle_bytes > gpu->most_idle_bytes;
  pthread_mutex_unlock(&gpu->lock);
  *buffer = NULL;
  if (!is_full)
    return;
  // A context that cannot be visited has taken its memory with it.
  gpuopt_call unheard = {.status = GPUOPT_ERROR_DEVICE};
  gpuopt_visit visit;
  if (gpuopt_begin_visit(&unheard, backend, gpu, &visit))
    shrink_cache(backend, gpu, gpu->most_idle_bytes);
  gpuopt_end_visit(&unheard, &visit);
}

bool gpuopt_begin_visit(gpuopt_call *call, const gpuopt_backend *backend, gpuopt_gpu *gpu,
                        gpuopt_visit *visit) {
  *visit = (gpuopt_visit){.backend = call->backend, .gpu = call->gpu, .stream = call->stream};
  if (call->session && call->gpu == gpu)
    return true;
  if (call->gpu != gpu)
    call->stream = NULL;
  call->backend = backend;
  call->gpu = gpu;
  int error = backend->set_context ? backend->get_context(&visit->context) : 0;
  if (!error && backend->set_context && visit->context != gpu->handle) {
    error = backend->set_context(gpu->handle);
    visit->has_switched = !error;
  }
  uint64_t context = 0;
  if (!error)
    error = backend->enter(NULL, &context);
  if (error)
    return gpuopt_fail(call, GPUOPT_ERROR_DEVICE, "cannot reach the data on the GPU: %s",
                       backend->describe(error));
  return context == gpu->context ||
         gpuopt_fail(call, GPUOPT_ERROR_DEVICE, "the data on the GPU has ended with its context");
}

void gpuopt_end_visit(gpuopt_call *call, const gpuopt_visit *visit) {
  if (visit->has_switched)
    call->backend->set_context(visit->context);
  call->backend = visit->backend;
  call->gpu = visit->gpu;
  call->stream = visit->stream;
}
