// Collects what a stub's surveys report of a table: first a box around its rows, and if that is not
// enough, the bytes of each row. Pointers and data are read as they are on entry.
#include "tables.h"

#include <stdlib.h>
#include <string.h>

static bool is_missing(gpuopt_call *call) {
  gpuopt_require(call, false, "the rows of each table of pointers exist");
  return false;
}

void gpuopt_bind_table(gpuopt_call *call, int pointer, gpuopt_table *table) {
  call->pointers[pointer].table = table;
  gpuopt_entry_state_of(call);
}

gpuopt_survey *gpuopt_survey_of(gpuopt_call *call, int pointer) {
  gpuopt_table *table = call->pointers[pointer].table;
  if (call->status != GPUOPT_SUCCESS || call->false_requirement ||
      !gpuopt_has_kernels(call->program))
    return NULL;
  if (!table->survey && !(table->survey = calloc(1, sizeof *table->survey)))
    gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  return table->survey;
}

void gpuopt_drop_surveys(gpuopt_call *call) {
  for (int i = 0; i < call->program->pointer_count; i++) {
    gpuopt_table *table = call->pointers[i].table;
    if (!table || !table->survey)
      continue;
    free(table->survey->rows);
    free(table->survey->slots);
    free(table->survey->packed);
    free(table->survey->snapshot);
    free(table->survey);
    table->survey = NULL;
    call->pointers[i].traits &= ~GPUOPT_PACKED;
  }
}

static bool read_pointers(gpuopt_call *call, const gpuopt_table *table, const long *subscripts,
                          long count, char **rows, bool claims) {
  const gpuopt_pointer *holder = &call->pointers[table->holder];
  char *slot = holder->given;
  if (holder->table && !read_pointers(call, holder->table, subscripts, 1, &slot, claims))
    return false;
  slot = gpuopt_offset(slot, table->offset);
  for (int dim = 0; dim < table->rank; dim++)
    slot = gpuopt_offset(slot, (long)((unsigned long)subscripts[dim] * table->strides[dim]));
  gpuopt_extent bytes = {0, count * (long)sizeof *rows};
  return gpuopt_peek(call, (void *)rows, slot, bytes.end, holder->name) &&
         (!claims ||
          gpuopt_add_claim(call, (gpuopt_claim){.name = holder->name,
                                                .addresses = gpuopt_addresses(slot, bytes),
                                                .pointer = table->holder}));
}

bool gpuopt_read_row_pointers(gpuopt_call *call, const gpuopt_table *table, const long *subscripts,
                              long count, char **rows) {
  int last = table->rank - 1;
  if (table->strides[last] == sizeof *rows)
    return read_pointers(call, table, subscripts, count, rows, true);
  long next[GPUOPT_MAX_TABLE_RANK];
  memcpy(next, subscripts, table->rank * sizeof *next);
  for (long i = 0; i < count; i++, next[last]++)
    if (!read_pointers(call, table, next, 1, &rows[i], true))
      return false;
  return true;
}

/// Neighbours along the last subscript get neighbouring slots.
static long *find_slot(const gpuopt_table *table, const long *subscripts) {
  const gpuopt_survey *survey = table->survey;
  unsigned long hash = 0;
  for (int dim = 0; dim < table->rank; dim++)
    hash = hash * 0x9e3779b97f4a7c15 + (unsigned long)subscripts[dim];
  for (unsigned long step = 1;; hash += step++) {
    long *slot = &survey->slots[hash & (survey->slot_count - 1)];
    if (!*slot ||
        memcmp(survey->rows[*slot - 1].subscripts, subscripts, table->rank * sizeof(long)) == 0)
      return slot;
  }
}

static bool make_room(gpuopt_call *call, const gpuopt_table *table) {
  gpuopt_survey *survey = table->survey;
  if (!gpuopt_grow(call, (void *)&survey->rows, &survey->row_room, sizeof *survey->rows))
    return false;
  free(survey->slots);
  survey->slot_count = 2 * survey->row_room;
  survey->slots = calloc((size_t)survey->slot_count, sizeof *survey->slots);
  if (!survey->slots)
    return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  for (long i = 0; i < survey->row_count; i++)
    *find_slot(table, survey->rows[i].subscripts) = i + 1;
  return true;
}

static gpuopt_row *find_row(gpuopt_call *call, const gpuopt_table *table, const long *subscripts) {
  gpuopt_survey *survey = table->survey;
  if (survey->row_count == survey->row_room && !make_room(call, table))
    return NULL;
  long *slot = find_slot(table, subscripts);
  if (!*slot) {
    gpuopt_row added = {.used = {gpuopt_nothing, gpuopt_nothing}};
    memcpy(added.subscripts, subscripts, table->rank * sizeof(long));
    if (!gpuopt_read_row_pointers(call, table, subscripts, 1, &added.address))
      return NULL;
    survey->rows[survey->row_count++] = added;
    *slot = survey->row_count;
  }
  return &survey->rows[*slot - 1];
}

int gpuopt_survey_touch(gpuopt_call *call, int pointer, const long *subscripts, long offset,
                        long bytes, enum gpuopt_direction direction) {
  const gpuopt_table *table = call->pointers[pointer].table;
  gpuopt_survey *survey = gpuopt_survey_of(call, pointer);
  if (!survey)
    return false;
  offset = gpuopt_clamp_offset(offset);
  gpuopt_extent touched = {offset, offset + bytes};
  if (survey->lists_rows) {
    gpuopt_row *row = find_row(call, table, subscripts);
    if (!row)
      return is_missing(call);
    // A test that the survey could not make keeps the C out of a row that is null.
    if (!row->address)
      return true;
    row->used[direction] = gpuopt_either_extent(row->used[direction], touched);
    survey->store_bits |= direction == GPUOPT_WRITE ? offset | bytes : 0;
  }
  survey->bytes = gpuopt_either_extent(survey->bytes, touched);
  for (int dim = 0; dim < table->rank; dim++) {
    long subscript = gpuopt_clamp_offset(subscripts[dim]);
    survey->box[dim] =
        gpuopt_either_extent(survey->box[dim], (gpuopt_extent){subscript, subscript + 1});
  }
  return true;
}

int gpuopt_survey_read(gpuopt_call *call, int pointer, const long *subscripts, long offset,
                       long bytes, void *value) {
  const gpuopt_pointer *array = &call->pointers[pointer];
  char *row = array->given;
  return ((!array->table || read_pointers(call, array->table, subscripts, 1, &row, false)) &&
          gpuopt_peek(call, value, gpuopt_offset(row, offset), bytes, array->name)) ||
         is_missing(call);
}
