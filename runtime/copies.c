#include "copies.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// A driver takes this much along with the command, and so need not wait for the stream.
enum { SMALL_BYTES = 4096 };

static void trace(const gpuopt_call *call, const char *name, const char *direction, long bytes) {
  if (!call->traces)
    return;
  char word[64];
  size_t length = 0;
  for (; *name && length < sizeof word - 1; name++)
    if (*name != ' ')
      word[length++] = *name;
  fprintf(stderr, "gpuopt: copy %.*s %s %ld\n", (int)length, word, direction, bytes);
}

/// The drivers' plain copies belong to the default stream.
static int upload_and_wait(const gpuopt_call *call, char *device, const void *host, long bytes) {
  const gpuopt_backend *backend = call->backend;
  if (!call->stream)
    return backend->upload(device, host, bytes);
  int error = backend->synchronize(call->stream);
  if (!error)
    error = backend->upload(device, host, bytes);
  return error ? error : backend->synchronize(NULL);
}

int gpuopt_send(const gpuopt_call *call, char *device, const void *host, long bytes) {
  const gpuopt_backend *backend = call->backend;
  int mode = gpuopt_relax(backend);
  int error = backend->upload_in_stream
                  ? backend->upload_in_stream(device, host, bytes, call->stream)
                  : upload_and_wait(call, device, host, bytes);
  gpuopt_restore(backend, mode);
  return error;
}

int gpuopt_receive(const gpuopt_call *call, void *host, const char *device, long bytes) {
  const gpuopt_backend *backend = call->backend;
  int mode = gpuopt_relax(backend), error = 0;
  bool is_in_stream = call->stream && backend->download_in_stream;
  if (is_in_stream)
    error = backend->download_in_stream(host, device, bytes, call->stream);
  if (!error && call->stream)
    error = backend->synchronize(call->stream);
  if (!error && !is_in_stream)
    error = backend->download(host, device, bytes);
  gpuopt_restore(backend, mode);
  return error;
}

bool gpuopt_upload(gpuopt_call *call, const char *name, char *device, const char *host,
                   long bytes) {
  trace(call, name, "to-device", bytes);
  gpuopt_piece piece = {.host = (char *)host, .device = device, .bytes = bytes};
  int error;
  if (bytes <= SMALL_BYTES) {
    // The caller's memory may be pinned, and then the driver would read it later.
    char pageable[SMALL_BYTES];
    error = gpuopt_send(call, device, memcpy(pageable, host, bytes), bytes);
  } else if (!gpuopt_move_in_lanes(call, &piece, true, &error)) {
    int mode = gpuopt_relax(call->backend);
    error = upload_and_wait(call, device, host, bytes);
    gpuopt_restore(call->backend, mode);
  }
  return gpuopt_check(call, error, "copy to the device", name);
}

static long travelling_bytes(const gpuopt_piece *piece) {
  return piece->before_on_device ? 2 * piece->bytes : piece->bytes;
}

static int download_without_lanes(const gpuopt_call *call, const gpuopt_piece *piece) {
  if (piece->kind == STORE_ALL)
    return gpuopt_receive(call, piece->host, piece->device, piece->bytes);
  enum { MOST_BYTES = 8 << 20 };
  long step = gpuopt_min(piece->bytes, MOST_BYTES);
  char *after = malloc(2 * step);
  int error = after ? 0 : NO_HOST_MEMORY;
  for (long at = 0; at < piece->bytes && !error; at += step) {
    long bytes = gpuopt_min(step, piece->bytes - at);
    error = gpuopt_receive(call, after, piece->device + at, bytes);
    if (!error && piece->before_on_device)
      error = gpuopt_receive(call, after + step, piece->before_on_device + at, bytes);
    if (!error)
      gpuopt_store(piece, (gpuopt_extent){at, at + bytes}, after, after + step);
  }
  free(after);
  return error;
}

bool gpuopt_download(gpuopt_call *call, const gpuopt_piece *piece) {
  trace(call, piece->name, "to-host", travelling_bytes(piece));
  int error;
  if (!gpuopt_move_in_lanes(call, piece, false, &error))
    error = download_without_lanes(call, piece);
  return gpuopt_check(call, error, "copy from the device", piece->name);
}

/// Copies all that the piece has on the device to `room`.
static bool park(gpuopt_call *call, const gpuopt_piece *piece, char *room) {
  gpuopt_piece plain = {
      .name = piece->name, .host = room, .device = piece->device, .bytes = piece->bytes};
  if (!gpuopt_download(call, &plain))
    return false;
  plain.host += piece->bytes;
  plain.device = (char *)piece->before_on_device;
  return !plain.device || gpuopt_download(call, &plain);
}

bool gpuopt_download_together(gpuopt_call *call, gpuopt_piece *pieces, long count) {
  if (count == 0)
    return true;
  // The largest goes last, and straight to its place.
  gpuopt_piece *last = pieces + count - 1;
  long parked_bytes = 0;
  for (gpuopt_piece *piece = pieces; piece != last; piece++) {
    if (travelling_bytes(piece) > travelling_bytes(last)) {
      gpuopt_piece smaller = *last;
      *last = *piece;
      *piece = smaller;
    }
    parked_bytes += travelling_bytes(piece);
  }
  char *room = parked_bytes ? malloc(parked_bytes) : NULL, *at = room;
  bool is_whole =
      room || !parked_bytes || gpuopt_check(call, NO_HOST_MEMORY, "copy back", pieces->name);
  for (gpuopt_piece *piece = pieces; piece != last && is_whole; at += travelling_bytes(piece++))
    is_whole = park(call, piece, at);
  is_whole = is_whole && gpuopt_download(call, last);
  at = room;
  for (gpuopt_piece *piece = pieces; piece != last && is_whole; at += travelling_bytes(piece++))
    gpuopt_store_in_threads(piece, at, at + piece->bytes);
  free(room);
  return is_whole;
}

bool gpuopt_copy_on_device(gpuopt_call *call, const char *name, char *to, const char *from,
                           long bytes) {
  if (!call->backend->copy_in_stream)
    return gpuopt_fail(call, GPUOPT_ERROR_DEVICE, "this driver cannot copy within the device");
  return gpuopt_check(call, call->backend->copy_in_stream(to, from, bytes, call->stream), "copy",
                      name);
}
