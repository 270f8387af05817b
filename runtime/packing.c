// Copies scattered rows into one buffer, and the written ones back. With host pointers the buffer
// is host memory, which then travels as any array does. With device pointers it is scratch memory.
#include "frames.h"
#include "tables.h"
#include "transfer.h"

#include <stdlib.h>
#include <string.h>

char *gpuopt_reserve_rows(gpuopt_call *call, int pointer, long bytes) {
  // The sites that staged arrays and the twins' alarm leave.
  int site = -2 - call->program->pointer_count - pointer;
  if (call->mode == GPUOPT_DEVICE)
    return gpuopt_connect(call) ? gpuopt_scratch(call, site, bytes) : NULL;
  gpuopt_survey *survey = call->pointers[pointer].table->survey;
  survey->packed = calloc(1, (size_t)bytes);
  survey->snapshot = survey->store_bits ? malloc((size_t)bytes) : NULL;
  if (survey->packed && (survey->snapshot || !survey->store_bits))
    return survey->packed;
  gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory for a copy of '%s'",
              call->pointers[pointer].name);
  return NULL;
}

static char *packed_at(const gpuopt_pointer *array, const gpuopt_row *row, long offset) {
  return gpuopt_offset(array->given, gpuopt_row_offset(array, row->subscripts) + offset);
}

static char *snapshot_of(const gpuopt_survey *survey, const char *packed) {
  return survey->snapshot + (packed - survey->packed);
}

/// In a frame, a row may be the host code's own memory, or have a shadow there.
static bool copy_on_device(gpuopt_call *call, char *packed, char *row, long bytes, bool is_back,
                           const char *name) {
  const gpuopt_backend *backend = call->backend;
  if (call->frame) {
    gpuopt_extent addresses = gpuopt_addresses(row, (gpuopt_extent){0, bytes});
    if (!gpuopt_use_on_host(call, row, bytes, is_back ? GPUOPT_UPDATES : GPUOPT_READS) ||
        (is_back && call->frame->shadows &&
         !gpuopt_assign(call, &call->frame->shadowed, addresses, 0)))
      return false;
    gpuopt_piece piece = {.name = name, .host = row, .device = packed, .bytes = bytes};
    if (backend->find_allocation && gpuopt_is_nothing(gpuopt_device_allocation(call, (long)row)))
      return is_back ? gpuopt_download(call, &piece)
                     : gpuopt_upload(call, name, packed, row, bytes);
  }
  if (!backend->copy_in_stream)
    return gpuopt_fail(call, GPUOPT_ERROR_DEVICE, "this driver cannot copy the rows of '%s'", name);
  int error = backend->copy_in_stream(is_back ? row : packed, is_back ? packed : row, (size_t)bytes,
                                      call->stream);
  return gpuopt_check(call, error, "copy a row of", name);
}

static bool pack_row(gpuopt_call *call, const gpuopt_pointer *array, const gpuopt_row *row) {
  gpuopt_extent used = gpuopt_used_bytes(row), written = row->used[GPUOPT_WRITE];
  char *to = packed_at(array, row, used.begin), *from = gpuopt_offset(row->address, used.begin);
  if (call->mode == GPUOPT_DEVICE)
    return copy_on_device(call, to, from, gpuopt_length(used), false, array->name);
  // The survey takes both ways of a test that it cannot make.
  gpuopt_require(call, gpuopt_lies_on_host(call->entry, gpuopt_addresses(row->address, used)),
                 "the rows of each table of pointers exist");
  if (call->false_requirement || !gpuopt_use_on_host(call, from, gpuopt_length(used), GPUOPT_READS))
    return false;
  memcpy(to, from, (size_t)gpuopt_length(used));
  if (!gpuopt_is_nothing(written)) {
    to += written.begin - used.begin;
    memcpy(snapshot_of(array->table->survey, to), to, (size_t)gpuopt_length(written));
  }
  return true;
}

bool gpuopt_pack_rows(gpuopt_call *call, int pointer) {
  const gpuopt_pointer *array = &call->pointers[pointer];
  const gpuopt_survey *survey = array->table->survey;
  if (call->frame && !gpuopt_flush_shadows(call))
    return false;
  for (const gpuopt_row *row = survey->rows; row != survey->rows + survey->row_count; row++)
    if (!gpuopt_is_nothing(gpuopt_used_bytes(row)) && !pack_row(call, array, row))
      return false;
  return true;
}

/// The elements between those that were written may be read-only, or belong to another thread.
#define STORE_CHANGES(type, to, after, before, bytes)                                              \
  for (long at = 0; at < (bytes); at += sizeof(type)) {                                            \
    typedef type __attribute__((aligned(1), may_alias)) unit;                                      \
    unit value = *(const unit *)((after) + at);                                                    \
    if (value != *(const unit *)((before) + at))                                                   \
      *(volatile unit *)((to) + at) = value;                                                       \
  }

static bool unpack_row(gpuopt_call *call, const gpuopt_pointer *array, const gpuopt_row *row) {
  const gpuopt_survey *survey = array->table->survey;
  gpuopt_extent written = row->used[GPUOPT_WRITE];
  char *to = gpuopt_offset(row->address, written.begin);
  char *after = packed_at(array, row, written.begin);
  if (call->mode == GPUOPT_DEVICE)
    return copy_on_device(call, after, to, gpuopt_length(written), true, array->name);
  long bytes = gpuopt_length(written), bits = survey->store_bits | array->element_bytes;
  if (!gpuopt_use_on_host(call, to, bytes, GPUOPT_UPDATES))
    return false;
  const char *before = snapshot_of(survey, after);
  if (bits % 8 == 0) {
    STORE_CHANGES(uint64_t, to, after, before, bytes)
  } else if (bits % 4 == 0) {
    STORE_CHANGES(uint32_t, to, after, before, bytes)
  } else {
    STORE_CHANGES(uint8_t, to, after, before, bytes)
  }
  return true;
}

void gpuopt_unpack_rows(gpuopt_call *call) {
  for (gpuopt_pointer *p = call->pointers; p != call->pointers + call->program->pointer_count;
       p++) {
    if (!(p->traits & GPUOPT_PACKED) || call->false_requirement || call->falls_back)
      continue;
    const gpuopt_survey *survey = p->table->survey;
    for (long i = 0; i < survey->row_count && call->status == GPUOPT_SUCCESS; i++)
      if (!gpuopt_is_nothing(survey->rows[i].used[GPUOPT_WRITE]))
        unpack_row(call, p, &survey->rows[i]);
  }
}
