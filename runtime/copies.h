// Copies between the host and the call's GPU. All are ordered with the call's stream, and have
// finished with host memory when they return.
#ifndef GPUOPT_RUNTIME_COPIES_H
#define GPUOPT_RUNTIME_COPIES_H

#include "gpus.h"

/// Which bytes of a piece the host takes. The others may be read-only, or another thread's.
typedef enum {
  STORE_ALL,
  STORE_ROWS,
  /// Those that differ from `before`.
  STORE_CHANGES,
  /// Those in the pages where the host has something else.
  STORE_DIFFERENT_PAGES
} gpuopt_store_kind;

/// Bytes that travel together.
typedef struct {
  const char *name;
  char *host, *device;
  long bytes;
  gpuopt_store_kind kind;
  const gpuopt_rows *rows;
  /// One of them is set for `STORE_CHANGES`.
  const char *before_on_host, *before_on_device;
} gpuopt_piece;

// copies.c. The first two are for the runtime's own memory, and return the driver's error code.
int gpuopt_send(const gpuopt_call *call, char *device, const void *host, long bytes);
int gpuopt_receive(const gpuopt_call *call, void *host, const char *device, long bytes);
bool gpuopt_upload(gpuopt_call *call, const char *name, char *device, const char *host, long bytes);
bool gpuopt_download(gpuopt_call *call, const gpuopt_piece *piece);
/// Changes the host's memory only once nothing but the last copy can fail.
bool gpuopt_download_together(gpuopt_call *call, gpuopt_piece *pieces, long count);
bool gpuopt_copy_on_device(gpuopt_call *call, const char *name, char *to, const char *from,
                           long bytes);

// stores.c
/// Stores `part` of a piece. `after` and `before` begin with that part, and `before` is used only
/// if the piece has it on the device.
void gpuopt_store(const gpuopt_piece *piece, gpuopt_extent part, const char *after,
                  const char *before);

// lanes.c
/// Moves a piece through pinned memory, and sets `*error`. Returns false if it has not tried.
bool gpuopt_move_in_lanes(const gpuopt_call *call, const gpuopt_piece *piece, bool is_upload,
                          int *error);
/// `gpuopt_store` for the whole piece, with several threads.
void gpuopt_store_in_threads(const gpuopt_piece *piece, const char *after, const char *before);

#endif
