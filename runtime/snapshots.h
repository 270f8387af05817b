// Copies of the memory that one run of a region uses, for check.c.
#ifndef GPUOPT_RUNTIME_SNAPSHOTS_H
#define GPUOPT_RUNTIME_SNAPSHOTS_H

#include "internal.h"

#include "gpuopt_check.h"
#include "runner/data.h"

/// A range of an array, or a row of a table of pointers.
typedef struct gpuopt_snapshot {
  struct gpuopt_snapshot *next;
  const char *name;
  const gpuopt_element *element;
  /// It begins `offset` bytes past the pointer, or past that of the row.
  char *memory;
  long offset, rank, subscripts[GPUOPT_MAX_TABLE_RANK];
  bool is_written;
  struct buffer versions;
} gpuopt_snapshot;

/// Sets their `initial`. They lie on the host, and `elements` has an entry for each pointer.
gpuopt_snapshot *gpuopt_take_snapshots(gpuopt_call *call, const gpuopt_element *elements);
void gpuopt_free_snapshots(gpuopt_snapshot *all);

/// Leaves the current bytes of all on the host alone.
void gpuopt_fetch_snapshots(gpuopt_call *call, const gpuopt_snapshot *all);
/// Puts one of its versions in the place of the memory.
void gpuopt_restore_snapshot(const gpuopt_snapshot *snapshot, const char *version);

#endif
