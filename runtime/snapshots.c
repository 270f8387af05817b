#include "snapshots.h"

#include "tables.h"

#include <stdlib.h>
#include <string.h>

/// Takes `bytes` past `origin`, as far as they exist. `like` has the other members.
static void take(gpuopt_call *call, gpuopt_snapshot **all, gpuopt_snapshot like, char *origin,
                 gpuopt_extent bytes) {
  long length =
      gpuopt_is_nothing(bytes) ? 0 : gpuopt_length(bytes = gpuopt_first_readable(origin, bytes));
  if (length == 0)
    return;
  gpuopt_snapshot *snapshot = calloc(1, sizeof *snapshot + 6 * (size_t)length);
  if (!snapshot) {
    gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory to check '%s'", like.name);
    return;
  }
  *snapshot = like;
  snapshot->next = *all;
  *all = snapshot;
  snapshot->memory = gpuopt_offset(origin, bytes.begin);
  snapshot->offset = bytes.begin;
  char *room = (char *)(snapshot + 1);
  snapshot->versions = (struct buffer){.bytes = (size_t)length,
                                       .initial = room,
                                       .expected = room + length,
                                       .actual = room + 2 * length,
                                       .low = room + 3 * length,
                                       .high = room + 4 * length,
                                       .seen = room + 5 * length};
  memcpy(room, snapshot->memory, (size_t)length);
}

/// What lies between the rows is not the function's.
static void take_rows(gpuopt_call *call, gpuopt_snapshot **all, gpuopt_snapshot like,
                      const gpuopt_pointer *array) {
  const gpuopt_survey *survey = array->table->survey;
  like.rank = array->table->rank;
  if (array->traits & GPUOPT_PACKED) {
    for (const gpuopt_row *row = survey->rows; row != survey->rows + survey->row_count; row++) {
      memcpy(like.subscripts, row->subscripts, sizeof like.subscripts);
      take(call, all, like, row->address, row->used[GPUOPT_WRITE]);
    }
    return;
  }
  long count = 1;
  for (long d = 0; d < like.rank; d++)
    count *= gpuopt_length(survey->box[d]);
  for (long row = 0; row < count; row++) {
    for (long d = like.rank, rest = row; d-- > 0; rest /= gpuopt_length(survey->box[d]))
      like.subscripts[d] = survey->box[d].begin + rest % gpuopt_length(survey->box[d]);
    take(call, all, like, gpuopt_offset(array->given, gpuopt_row_offset(array, like.subscripts)),
         survey->bytes);
  }
}

static bool is_taken(const gpuopt_snapshot *all, gpuopt_extent addresses) {
  for (; all; all = all->next)
    if (gpuopt_holds(gpuopt_addresses(all->memory, (gpuopt_extent){0, (long)all->versions.bytes}),
                     addresses))
      return true;
  return false;
}

gpuopt_snapshot *gpuopt_take_snapshots(gpuopt_call *call, const gpuopt_element *elements) {
  gpuopt_snapshot *all = NULL;
  const gpuopt_range *end = call->ranges + call->program->range_count;
  // What the kernels only read is compared too, in case the C writes it.
  for (int writes = 1; writes >= 0; writes--) {
    for (int p = 0; p < call->program->pointer_count; p++) {
      const gpuopt_pointer *pointer = &call->pointers[p];
      gpuopt_snapshot like = {.name = pointer->name, .element = &elements[p], .is_written = writes};
      for (const gpuopt_range *r = call->ranges; r != end; r++) {
        if (r->pointer != p || gpuopt_is_empty(r) || (r->direction == GPUOPT_WRITE) != writes ||
            (!writes && (pointer->table || r->certainty != GPUOPT_CERTAIN)))
          continue;
        if (pointer->table) {
          take_rows(call, &all, like, pointer);
          break;
        }
        if (!is_taken(all, gpuopt_addresses(pointer->given, gpuopt_extent_of(r))))
          take(call, &all, like, pointer->given, gpuopt_extent_of(r));
      }
    }
  }
  return all;
}

void gpuopt_free_snapshots(gpuopt_snapshot *all) {
  for (gpuopt_snapshot *next; all; all = next) {
    next = all->next;
    free(all);
  }
}

void gpuopt_fetch_snapshots(gpuopt_call *call, const gpuopt_snapshot *all) {
  for (; all; all = all->next)
    if (!gpuopt_use_on_host(call, all->memory, all->versions.bytes, GPUOPT_UPDATES))
      gpuopt_abort_on_error(call);
}

void gpuopt_restore_snapshot(const gpuopt_snapshot *snapshot, const char *version) {
  // The bytes that have not changed may be read-only, or belong to another thread.
  for (size_t at = 0; snapshot->is_written && at < snapshot->versions.bytes; at++)
    if (snapshot->memory[at] != version[at])
      ((volatile char *)snapshot->memory)[at] = version[at];
}
