// Tables of pointers. The kernels see the rows of one as an array with a dimension for each of the
// row's subscripts, and a last one along the row.
#ifndef GPUOPT_RUNTIME_TABLES_H
#define GPUOPT_RUNTIME_TABLES_H

#include "entry.h"

typedef struct {
  long subscripts[GPUOPT_MAX_TABLE_RANK];
  char *address;
  /// The bytes past `address`, for each gpuopt_direction.
  gpuopt_extent used[2];
} gpuopt_row;

/// What the function uses of a table.
typedef struct gpuopt_survey {
  /// The subscripts of the rows, and the bytes of a row.
  gpuopt_extent box[GPUOPT_MAX_TABLE_RANK], bytes;
  /// Whether `rows` are being listed, and not only the box.
  bool lists_rows, is_placed;
  /// Whether pages that may not exist lie between rows that are in place.
  bool has_gaps;
  /// A list, and a hash table of positions in it, counted from 1.
  gpuopt_row *rows;
  long row_count, row_room, *slots, slot_count;
  /// The bits of the offsets and widths of all stores.
  long store_bits;
  /// The bytes from one step of a row subscript to the next.
  long pitch[GPUOPT_MAX_TABLE_RANK];
  /// The packed rows, and on the host a copy of the written ones as they were.
  char *packed, *snapshot;
} gpuopt_survey;

static inline gpuopt_extent gpuopt_used_bytes(const gpuopt_row *row) {
  return gpuopt_either_extent(row->used[GPUOPT_READ], row->used[GPUOPT_WRITE]);
}

// surveys.c
/// Reads the pointers of `count` rows that differ in the last subscript, and claims their bytes.
/// Returns false if some of them do not exist.
bool gpuopt_read_row_pointers(gpuopt_call *call, const gpuopt_table *table, const long *subscripts,
                              long count, char **rows);
/// The survey of a pointer that is a table, begun if need be. Null on failure.
gpuopt_survey *gpuopt_survey_of(gpuopt_call *call, int pointer);
void gpuopt_drop_surveys(gpuopt_call *call);

// tables.c
/// Where element 0 of a row lies in the array.
long gpuopt_row_offset(const gpuopt_pointer *array, const long *subscripts);

// claims.c
bool gpuopt_claim_rows(gpuopt_call *call, int pointer);

// packing.c
/// Gives the rows a buffer of `bytes`, and returns that or null.
char *gpuopt_reserve_rows(gpuopt_call *call, int pointer, long bytes);
bool gpuopt_pack_rows(gpuopt_call *call, int pointer);

#endif
