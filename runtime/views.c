// The memory that an inspector sees. It reads the caller's arrays in place, and gets a private copy
// of those that it also writes. A copy grows with the accesses, so it holds nothing outside them.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

static gpuopt_extent extent_of(gpuopt_view view) { return (gpuopt_extent){view.begin, view.end}; }

/// Whether the bytes exist. `pointer->mapped` spares most accesses the question.
static bool exists(gpuopt_pointer *pointer, gpuopt_extent wanted) {
  if (gpuopt_holds(pointer->mapped, wanted))
    return true;
  if (pointer->has_length) {
    pointer->mapped = (gpuopt_extent){0, pointer->length_bytes};
    return gpuopt_holds(pointer->mapped, wanted);
  }
  if (!gpuopt_is_readable(gpuopt_offset(pointer->given, wanted.begin)))
    return false;
  gpuopt_extent pages = gpuopt_page_at(pointer->given, wanted.begin);
  if (wanted.end > pages.end) {
    if (!gpuopt_is_readable(gpuopt_offset(pointer->given, pages.end)))
      return false;
    pages.end = gpuopt_page_at(pointer->given, pages.end).end;
  }
  pointer->mapped = gpuopt_either_extent(pointer->mapped, pages);
  return true;
}

/// Makes room for `wanted`, and as much again on the sides where the copy grows.
static bool reserve(gpuopt_pointer *pointer, gpuopt_extent wanted) {
  gpuopt_extent room = pointer->copy_room;
  if (gpuopt_holds(room, wanted))
    return true;
  long spare = wanted.end - wanted.begin;
  if (wanted.begin < room.begin)
    room.begin = wanted.begin - spare;
  if (wanted.end > room.end)
    room.end = wanted.end + spare;
  char *copy = malloc((size_t)(room.end - room.begin));
  if (!copy)
    return false;
  gpuopt_view *view = &pointer->view;
  if (pointer->copy)
    memcpy(copy + (view->begin - room.begin), gpuopt_offset(view->origin, view->begin),
           (size_t)(view->end - view->begin));
  free(pointer->copy);
  pointer->copy = copy;
  pointer->copy_room = room;
  view->origin = gpuopt_offset(copy, -room.begin);
  return true;
}

/// Both ends of `bytes` exist, but pages between them need not.
static void fill(const gpuopt_pointer *pointer, gpuopt_extent bytes) {
  enum { SMALLEST_PAGE = 4096 };
  while (bytes.begin < bytes.end) {
    gpuopt_extent run = bytes.end - bytes.begin <= SMALLEST_PAGE
                            ? bytes
                            : gpuopt_first_readable(pointer->given, bytes);
    if (run.begin < run.end)
      memcpy(gpuopt_offset(pointer->view.origin, run.begin),
             gpuopt_offset(pointer->given, run.begin), (size_t)(run.end - run.begin));
    bytes.begin = run.end;
  }
}

static bool widen_copy(gpuopt_call *call, int number, gpuopt_extent wanted) {
  gpuopt_pointer *pointer = &call->pointers[number];
  gpuopt_extent old = extent_of(pointer->view);
  if (!pointer->copy) {
    gpuopt_extent known = gpuopt_certain_extent(call, number);
    if (!gpuopt_is_nothing(known) && (!pointer->has_length || exists(pointer, known)))
      wanted = gpuopt_either_extent(wanted, known);
    old = (gpuopt_extent){wanted.begin, wanted.begin};
  }
  wanted = gpuopt_either_extent(wanted, old);
  if (!gpuopt_use_on_host(call, gpuopt_offset(pointer->given, wanted.begin), gpuopt_length(wanted),
                          GPUOPT_READS))
    return false;
  if (!reserve(pointer, wanted))
    return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory for a copy of '%s'",
                       pointer->name);
  fill(pointer, (gpuopt_extent){wanted.begin, old.begin});
  fill(pointer, (gpuopt_extent){old.end, wanted.end});
  pointer->view = (gpuopt_view){pointer->view.origin, wanted.begin, wanted.end};
  return true;
}

int gpuopt_widen_view(gpuopt_call *call, int number, int is_written, long offset, long bytes) {
  gpuopt_pointer *pointer = &call->pointers[number];
  offset = gpuopt_clamp_offset(offset);
  gpuopt_extent wanted = {offset, offset + bytes};
  if (!exists(pointer, wanted)) {
    call->stray = pointer;
    return false;
  }
  if (!gpuopt_read_ahead(call, pointer->given, wanted) ||
      !gpuopt_use_on_host(call, gpuopt_offset(pointer->given, pointer->mapped.begin),
                          gpuopt_length(pointer->mapped), GPUOPT_READS))
    return false;
  if (is_written)
    return widen_copy(call, number, wanted);
  pointer->view = (gpuopt_view){pointer->given, pointer->mapped.begin, pointer->mapped.end};
  return true;
}

void gpuopt_reset_view(gpuopt_pointer *pointer) {
  free(pointer->copy);
  pointer->copy = NULL;
  pointer->view = (gpuopt_view){0};
  pointer->mapped = pointer->copy_room = gpuopt_nothing;
}
