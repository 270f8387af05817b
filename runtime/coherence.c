// Moves bytes to the side that needs them, unless they are current there.
//
// Kernels may write only some bytes of a range. The others may be read-only, or in use by another
// thread, so the host must take only those that have changed. A snapshot tells which. It must equal
// what the device held, so it is either copied there or is itself what was uploaded.
#include "mirrors.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/// Up to this size, a snapshot on the host is cheaper than a second download.
enum { SMALL_SNAPSHOT_BYTES = 16384 };

/// `snapshot`, if it is not null, stands for the mirror's room.
static bool upload(gpuopt_call *call, gpuopt_residence *residence, gpuopt_mirror *mirror,
                   gpuopt_extent bytes, bool has_holes, char *snapshot) {
  gpuopt_change_version(mirror);
  while (bytes.begin < bytes.end) {
    gpuopt_extent run = has_holes ? gpuopt_first_readable(NULL, bytes) : bytes;
    bytes.begin = run.end;
    if (gpuopt_is_nothing(run))
      continue;
    gpuopt_expect(mirror, run);
    const char *from = (const char *)run.begin;
    if (snapshot)
      from = memmove(snapshot + (run.begin - mirror->room.begin), from, gpuopt_length(run));
    if (!gpuopt_upload(call, mirror->name, gpuopt_on_gpu(mirror, run.begin), from,
                       gpuopt_length(run)) ||
        !gpuopt_assign(call, &residence->places, run, ON_BOTH))
      return false;
  }
  return true;
}

static bool clear_on_device(gpuopt_call *call, gpuopt_residence *residence, gpuopt_mirror *mirror,
                            gpuopt_extent bytes) {
  if (!call->backend->fill_in_stream) {
    memset((char *)bytes.begin, 0, gpuopt_length(bytes));
    return upload(call, residence, mirror, bytes, false, mirror->snapshot_on_host);
  }
  gpuopt_change_version(mirror);
  int error = call->backend->fill_in_stream(gpuopt_on_gpu(mirror, bytes.begin), 0,
                                            gpuopt_length(bytes), call->stream);
  return gpuopt_check(call, error, "clear", mirror->name) &&
         gpuopt_assign(call, &residence->places, bytes, ON_DEVICE);
}

bool gpuopt_bring_to_device(gpuopt_call *call, gpuopt_residence *residence, gpuopt_mirror *mirror,
                            gpuopt_extent bytes, bool has_holes) {
  assert(mirror->gpu == call->gpu && gpuopt_holds(mirror->used, bytes));
  FOR_EACH_RUN(run, &residence->places, bytes) {
    bool is_zero = run.value == CLEARED || run.value == CLEARED_ON_HOST;
    if ((run.value == ON_HOST && !upload(call, residence, mirror, run.bytes, has_holes, NULL)) ||
        (is_zero && !clear_on_device(call, residence, mirror, run.bytes)))
      return false;
  }
  return true;
}

static bool provide_snapshot(gpuopt_call *call, gpuopt_mirror *mirror) {
  long bytes = gpuopt_length(mirror->room);
  if (mirror->snapshot_on_device || mirror->snapshot_on_host ||
      (bytes > SMALL_SNAPSHOT_BYTES && call->backend->copy_in_stream &&
       gpuopt_take_buffer(call, bytes, &mirror->snapshot_on_device) == 0))
    return true;
  mirror->snapshot_on_host = malloc(bytes);
  return mirror->snapshot_on_host || gpuopt_check(call, NO_HOST_MEMORY, "copy", mirror->name);
}

bool gpuopt_take_snapshot(gpuopt_call *call, gpuopt_residence *residence, gpuopt_mirror *mirror,
                          gpuopt_extent bytes, bool has_holes) {
  if (!provide_snapshot(call, mirror))
    return false;
  char *on_host = mirror->snapshot_on_host;
  if (!on_host && !gpuopt_bring_to_device(call, residence, mirror, bytes, has_holes))
    return false;
  FOR_EACH_RUN(run, &residence->places, bytes) {
    if (on_host && (run.value == ON_HOST || run.value == ON_BOTH) &&
        !upload(call, residence, mirror, run.bytes, has_holes, on_host))
      return false;
    if (!on_host && run.value == ON_BOTH &&
        !gpuopt_copy_on_device(call, mirror->name,
                               mirror->snapshot_on_device->memory +
                                   (run.bytes.begin - mirror->room.begin),
                               gpuopt_on_gpu(mirror, run.bytes.begin), gpuopt_length(run.bytes)))
      return false;
  }
  return true;
}

gpuopt_piece gpuopt_piece_of(const gpuopt_mirror *mirror, gpuopt_run run) {
  gpuopt_piece piece = {.name = mirror->name,
                        .host = (char *)run.bytes.begin,
                        .device = gpuopt_on_gpu(mirror, run.bytes.begin),
                        .bytes = gpuopt_length(run.bytes)};
  if (run.value != ON_DEVICE_IF_CHANGED)
    return piece;
  long offset = run.bytes.begin - mirror->room.begin;
  if (mirror->snapshot_on_host)
    piece.before_on_host = mirror->snapshot_on_host + offset;
  if (mirror->snapshot_on_device)
    piece.before_on_device = mirror->snapshot_on_device->memory + offset;
  piece.kind =
      piece.before_on_host || piece.before_on_device ? STORE_CHANGES : STORE_DIFFERENT_PAGES;
  return piece;
}

/// Neighbouring mirrors may share a run.
static bool download(gpuopt_call *call, const gpuopt_residence *residence, gpuopt_run run) {
  bool is_whole = true;
  while (is_whole && run.bytes.begin < run.bytes.end) {
    const gpuopt_mirror *mirror = gpuopt_first_mirror(residence, run.bytes);
    assert(mirror && mirror->used.begin <= run.bytes.begin);
    gpuopt_piece piece =
        gpuopt_piece_of(mirror, (gpuopt_run){gpuopt_common(run.bytes, mirror->used), run.value});
    gpuopt_visit visit;
    is_whole = gpuopt_begin_visit(call, mirror->backend, mirror->gpu, &visit) &&
               gpuopt_download(call, &piece);
    gpuopt_end_visit(call, &visit);
    gpuopt_expect(mirror, gpuopt_common(run.bytes, mirror->used));
    run.bytes.begin = mirror->used.end;
  }
  return is_whole;
}

bool gpuopt_bring_to_host(gpuopt_call *call, gpuopt_residence *residence, gpuopt_extent bytes,
                          enum gpuopt_use use) {
  gpuopt_runs *places = &residence->places;
  gpuopt_reveal(residence, bytes, use == GPUOPT_OVERWRITES ? 0 : ONLY_ON_DEVICE);
  if (use == GPUOPT_OVERWRITES)
    return gpuopt_assign(call, places, bytes, ON_HOST);
  FOR_EACH_RUN(run, places, bytes) {
    if (!(STALE_ON_HOST >> run.value & 1))
      continue;
    if (run.value == CLEARED)
      memset((char *)run.bytes.begin, 0, gpuopt_length(run.bytes));
    else if (!download(call, residence, run))
      return false;
    if (!gpuopt_assign(call, places, run.bytes, run.value == CLEARED ? ON_HOST : ON_BOTH))
      return false;
  }
  return use == GPUOPT_READS || gpuopt_assign(call, places, bytes, ON_HOST);
}
