// Overlaps uploads with kernels. A large input that a call only reads waits for the first launch
// that uses it, and then travels in a second stream while the earlier kernels run.
//
// Results cannot go back early in the same way, since a call that fails must leave them unwritten.
#include "transfer.h"

#include <string.h>

/// Less takes too little time to be worth a second stream.
enum { LEAST_LATE_BYTES = 8 << 20, MOST_LATE_POINTERS = 64 };

static bool may_be_late(const gpuopt_call *call, int pointer) {
  const gpuopt_part *part = &call->transfers->pointers[pointer];
  if (!part->mirror || gpuopt_length(part->bytes) < LEAST_LATE_BYTES ||
      call->pointers[pointer].table ||
      gpuopt_has_any(&part->residence->places, part->bytes, NOT_JUST_ON_HOST))
    return false;
  for (int other = 0; other < call->program->pointer_count; other++)
    if (other != pointer && call->transfers->pointers[other].mirror == part->mirror)
      return false;
  FOR_EACH_RANGE(range, call) {
    if (range->pointer == pointer && gpuopt_writes_copy(call, range))
      return false;
  }
  return true;
}

/// The call's buffers may still be in use by the work that is now in its stream.
static bool prepare_second_stream(const gpuopt_call *call) {
  const gpuopt_backend *backend = call->backend;
  gpuopt_gpu *gpu = call->gpu;
  int mode = gpuopt_relax(backend);
  pthread_mutex_lock(&gpu->lock);
  void *stream;
  if (!gpu->second_stream && backend->create_stream(&stream, DRIVER_STREAM_NON_BLOCKING) == 0)
    gpu->second_stream = stream;
  bool is_ready = gpu->second_stream && gpuopt_provide_event(backend, &gpu->handover) == 0 &&
                  backend->record_event(gpu->handover, call->stream) == 0 &&
                  backend->wait_for_event(gpu->second_stream, gpu->handover, 0) == 0;
  pthread_mutex_unlock(&gpu->lock);
  gpuopt_restore(backend, mode);
  return is_ready;
}

void gpuopt_choose_late_inputs(gpuopt_call *call) {
  if (call->mode != GPUOPT_HOST || call->program->kernel_count < 2 || call->transfers->kept ||
      !call->backend->create_stream || !call->backend->wait_for_event)
    return;
  uint64_t late = 0;
  for (int i = 0; i < gpuopt_min(call->program->pointer_count, MOST_LATE_POINTERS); i++)
    late |= (uint64_t)may_be_late(call, i) << i;
  if (late && prepare_second_stream(call))
    call->transfers->late = late;
}

bool gpuopt_is_late(const gpuopt_call *call, int pointer) {
  return pointer < MOST_LATE_POINTERS && call->transfers->late >> pointer & 1;
}

bool gpuopt_need_input(gpuopt_call *call, const void *device) {
  for (int i = 0; call->transfers && call->transfers->late && i < call->program->pointer_count;
       i++) {
    if (!gpuopt_is_late(call, i) || call->pointers[i].device != device)
      continue;
    call->transfers->late &= ~(UINT64_C(1) << i);
    void *first_stream = call->stream;
    if (call->has_launched)
      call->stream = call->gpu->second_stream;
    if (call->status == GPUOPT_SUCCESS)
      gpuopt_provide_input(call, i);
    if (call->has_launched)
      gpuopt_wait(call);
    call->stream = first_stream;
  }
  return call->status == GPUOPT_SUCCESS;
}

bool gpuopt_need_arguments(gpuopt_call *call, const gpuopt_kernel *kernel, void **arguments) {
  for (int i = 0; call->transfers && call->transfers->late && kernel->argument_bytes[i]; i++) {
    const void *pointer;
    if (kernel->argument_bytes[i] != '0' + sizeof pointer)
      continue;
    memcpy((void *)&pointer, arguments[i], sizeof pointer);
    gpuopt_need_input(call, pointer);
  }
  return call->status == GPUOPT_SUCCESS;
}
