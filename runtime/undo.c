// Leaves the data as it was before a call that fails or falls back after its kernels have started.
//
// Where the host is current too, the device's bytes are just given up. Bytes that only the device
// has need a backup, which would often take as long as the kernels. So it is made only if the
// kernels test an assumption, or if no call as large has succeeded yet: a driver that has accepted
// a program's launches and scratch memory once refuses them later only if it is broken for good.
#include "transfer.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long count_bytes(const gpuopt_call *call) {
  long bytes = 1;
  FOR_EACH_RANGE(range, call) {
    bytes = gpuopt_clamp_offset(bytes + gpuopt_length(gpuopt_extent_of(range)));
  }
  return bytes;
}

/// The regions of a function share a session. Null if they outnumber its kernels.
static gpuopt_proof *proof_of(const gpuopt_call *call) {
  for (int i = 0; call->session && i < call->program->kernel_count; i++) {
    gpuopt_proof *proof = &call->session->proofs[i];
    const gpuopt_program *owner = proof->program;
    if ((!owner && atomic_compare_exchange_strong(&proof->program, &owner, call->program)) ||
        owner == call->program)
      return proof;
  }
  return NULL;
}

static bool overwrites_only_copy(const gpuopt_call *call, const gpuopt_range *range) {
  return gpuopt_writes_copy(call, range) &&
         gpuopt_has_any(&call->transfers->pointers[range->pointer].residence->places,
                        gpuopt_range_addresses(call, range), ONLY_ON_DEVICE) &&
         call->transfers->pointers[range->pointer].residence != &call->transfers->own;
}

static char *on_gpu(const gpuopt_call *call, const gpuopt_range *range) {
  return gpuopt_offset(call->pointers[range->pointer].device, range->begin);
}

bool gpuopt_prepare_undo(gpuopt_call *call) {
  gpuopt_transfers *transfers = call->transfers;
  // F_device promises nothing of its arrays after an error.
  if (!transfers || call->mode != GPUOPT_HOST || call->has_launched)
    return true;
  FOR_EACH_RANGE(range, call) {
    if (!overwrites_only_copy(call, range))
      continue;
    if (!transfers->backups)
      transfers->backups = (gpuopt_buffer **)calloc(call->program->range_count, sizeof(void *));
    if (!transfers->backups)
      return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
    gpuopt_buffer **backup = &transfers->backups[range - call->ranges];
    const char *name = call->pointers[range->pointer].name;
    long bytes = range->end - range->begin;
    if (!*backup &&
        !(gpuopt_check(call, gpuopt_take_buffer(call, bytes, backup), "allocate a backup of",
                       name) &&
          gpuopt_copy_on_device(call, name, (*backup)->memory, on_gpu(call, range), bytes))) {
      gpuopt_return_buffer(call->backend, call->gpu, backup);
      return false;
    }
  }
  return true;
}

void gpuopt_insure(gpuopt_call *call) {
  const gpuopt_proof *proof = proof_of(call);
  if (proof && count_bytes(call) > proof->bytes && !gpuopt_prepare_undo(call))
    call->status = GPUOPT_SUCCESS;
}

static void report_loss(gpuopt_call *call, const char *name) {
  gpuopt_fail(call, GPUOPT_ERROR_DEVICE, "cannot run the original C");
  size_t used = strlen(call->message);
  snprintf(call->message + used, sizeof call->message - used, "; '%s' may hold partial results",
           name);
}

static void undo(gpuopt_call *call, const gpuopt_range *range, const gpuopt_buffer *backup) {
  gpuopt_part *part = &call->transfers->pointers[range->pointer];
  gpuopt_extent bytes = gpuopt_range_addresses(call, range);
  const char *name = call->pointers[range->pointer].name;
  if (backup ? !gpuopt_copy_on_device(call, name, on_gpu(call, range), backup->memory,
                                      gpuopt_length(bytes))
             : overwrites_only_copy(call, range) && call->mode == GPUOPT_HOST)
    report_loss(call, name);
  FOR_EACH_RUN(run, &part->residence->places, bytes) {
    if (run.value == ON_BOTH)
      gpuopt_assign(call, &part->residence->places, run.bytes, ON_HOST);
  }
}

void gpuopt_conclude(gpuopt_call *call, bool stands) {
  gpuopt_buffer **backups = call->transfers->backups;
  FOR_EACH_RANGE(range, call) {
    gpuopt_buffer *backup = backups ? backups[range - call->ranges] : NULL;
    if (!stands && call->has_launched && gpuopt_writes_copy(call, range))
      undo(call, range, backup);
    gpuopt_return_buffer(call->backend, call->gpu, &backup);
  }
  free((void *)backups);
  gpuopt_proof *proof = stands ? proof_of(call) : NULL;
  if (proof && count_bytes(call) > proof->bytes)
    proof->bytes = count_bytes(call);
}
