// Copies between the caller's arrays and the device, for calls with host pointers.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
  SPAN_READ,
  /// Every byte is written, so it is only copied back.
  SPAN_DENSE,
  /// Some bytes are written. Only those that come back changed are stored, because the others may
  /// be read-only or belong to another thread.
  SPAN_SPARSE
} span_kind;

typedef struct {
  gpuopt_pointer *pointer;
  span_kind kind;
  long begin, end;
  char *before, *after;
} span;

typedef struct gpuopt_transfers {
  int count, capacity;
  span spans[];
} gpuopt_transfers;

static size_t span_bytes(const span *s) { return (size_t)(s->end - s->begin); }
static char *on_host(const span *s) { return gpuopt_offset(s->pointer->given, s->begin); }
static char *on_device(const span *s) { return gpuopt_offset(s->pointer->device, s->begin); }

/// Adds a span, joined with those of its pointer and kind that it touches.
static void add_span(gpuopt_transfers *transfers, span added) {
  int kept = 0;
  for (int i = 0; i < transfers->count; i++) {
    span old = transfers->spans[i];
    if (old.pointer == added.pointer && old.kind == added.kind && old.begin <= added.end &&
        added.begin <= old.end) {
      added.begin = gpuopt_min(added.begin, old.begin);
      added.end = gpuopt_max(added.end, old.end);
    } else {
      transfers->spans[kept++] = old;
    }
  }
  transfers->spans[kept] = added;
  transfers->count = kept + 1;
}

static bool lies_in(const gpuopt_transfers *transfers, const span *inner, span_kind kind) {
  for (const span *s = transfers->spans; s != transfers->spans + transfers->count; s++)
    if (s->pointer == inner->pointer && s->kind == kind && s->begin <= inner->begin &&
        inner->end <= s->end)
      return true;
  return false;
}

static bool make_room(gpuopt_call *call, int capacity) {
  gpuopt_transfers *old = call->transfers;
  gpuopt_transfers *grown = malloc(sizeof *grown + capacity * sizeof(span));
  if (!grown)
    return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  grown->count = old ? old->count : 0;
  grown->capacity = capacity;
  if (old)
    memcpy(grown->spans, old->spans, old->count * sizeof(span));
  free(old);
  call->transfers = grown;
  return true;
}

/// Where data chooses the elements, it may pass over pages that do not exist.
static bool add_range(gpuopt_call *call, const gpuopt_range *range, span_kind kind) {
  gpuopt_pointer *pointer = &call->pointers[range->pointer];
  bool may_skip =
      (range->is_estimate || range->certainty != GPUOPT_CERTAIN) && !pointer->has_length;
  for (gpuopt_extent rest = gpuopt_extent_of(range); rest.begin < rest.end;) {
    gpuopt_extent run = may_skip ? gpuopt_first_readable(pointer->given, rest) : rest;
    rest.begin = run.end;
    span added = {pointer, kind, run.begin, run.end, NULL, NULL};
    if (gpuopt_is_nothing(run) ||
        (kind == SPAN_SPARSE && lies_in(call->transfers, &added, SPAN_DENSE)))
      continue;
    if (call->transfers->count == call->transfers->capacity &&
        !make_room(call, 2 * call->transfers->capacity))
      return false;
    add_span(call->transfers, added);
  }
  return true;
}

static bool collect_spans(gpuopt_call *call) {
  // Dense writes come first, so that the sparse ones inside them can be left out.
  for (int dense_pass = 1; dense_pass >= 0; dense_pass--) {
    for (int i = 0; i < call->program->range_count; i++) {
      const gpuopt_range *range = &call->ranges[i];
      span_kind written = range->dense ? SPAN_DENSE : SPAN_SPARSE;
      span_kind kind = range->direction == GPUOPT_READ ? SPAN_READ : written;
      if ((kind == SPAN_DENSE) == dense_pass && !add_range(call, range, kind))
        return false;
    }
  }
  return true;
}

/// The device pointer is aligned, and has the caller's offsets even where they are not allocated.
static bool allocate_copy(gpuopt_call *call, int number) {
  gpuopt_pointer *pointer = &call->pointers[number];
  gpuopt_range reach = gpuopt_reach(call, number);
  gpuopt_extent room = gpuopt_extent_of(&reach);
  pointer->has_bounds = true;
  if (gpuopt_is_nothing(room))
    return true;
  pointer->begin = room.begin;
  pointer->end = room.end;
  long first = pointer->begin & -(long)DEVICE_ALIGNMENT;
  char *memory;
  int error = call->session->backend->allocate(&memory, (size_t)(pointer->end - first));
  if (!gpuopt_check(call, error, "allocate device memory for", pointer->name))
    return false;
  pointer->allocation = memory;
  pointer->device = gpuopt_offset(memory, -first);
  return true;
}

static char *allocate_on_host(gpuopt_call *call, const span *s) {
  char *memory = malloc(span_bytes(s));
  if (!memory)
    gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory for a copy of '%s'",
                s->pointer->name);
  return memory;
}

static bool upload(gpuopt_call *call, const span *s, const char *from) {
  int error = call->session->backend->upload(on_device(s), from, span_bytes(s));
  return gpuopt_check(call, error, "copy to the device", s->pointer->name);
}

static bool download(gpuopt_call *call, const span *s, char *to) {
  int error = call->session->backend->download(to, on_device(s), span_bytes(s));
  return gpuopt_check(call, error, "copy from the device", s->pointer->name);
}

static bool copy_in(gpuopt_call *call) {
  for (int i = 0; i < call->program->pointer_count; i++)
    if (!allocate_copy(call, i))
      return false;
  if (!collect_spans(call))
    return false;
  span *first = call->transfers->spans, *last = first + call->transfers->count;
  for (span *s = first; s != last; s++)
    if (s->kind == SPAN_READ && !lies_in(call->transfers, s, SPAN_SPARSE) &&
        !upload(call, s, on_host(s)))
      return false;
  // Snapshots go last, so that the device holds exactly what they hold.
  for (span *s = first; s != last; s++) {
    if (s->kind != SPAN_SPARSE)
      continue;
    s->before = allocate_on_host(call, s);
    if (!s->before || !upload(call, s, memmove(s->before, on_host(s), span_bytes(s))))
      return false;
  }
  return true;
}

bool gpuopt_copy_in(gpuopt_call *call) {
  if (!make_room(call, call->program->range_count + 1))
    return false;
  int mode = gpuopt_relax(call->session->backend);
  bool copied = copy_in(call);
  gpuopt_restore(call->session->backend, mode);
  return copied;
}

static void store_changes(const span *s) {
  enum { CHUNK = 256 };
  // Volatile, or the compiler could store unchanged bytes along with their neighbours.
  volatile char *host = on_host(s);
  for (size_t at = 0; at < span_bytes(s); at += CHUNK) {
    size_t end = at + CHUNK < span_bytes(s) ? at + CHUNK : span_bytes(s);
    if (memcmp(s->before + at, s->after + at, end - at) == 0)
      continue;
    for (size_t i = at; i < end; i++)
      if (s->before[i] != s->after[i])
        host[i] = s->after[i];
  }
}

/// The caller's arrays change only once nothing else can fail: all results are staged, but for the
/// largest dense one, whose copy is the last call to the driver.
static void copy_out(gpuopt_call *call) {
  span *first = call->transfers->spans, *last = first + call->transfers->count, *direct = NULL;
  for (span *s = first; s != last; s++)
    if (s->kind == SPAN_DENSE && (!direct || span_bytes(s) > span_bytes(direct)))
      direct = s;
  for (span *s = first; s != last; s++) {
    if (s->kind == SPAN_READ || s == direct)
      continue;
    s->after = allocate_on_host(call, s);
    if (!s->after || !download(call, s, s->after))
      return;
  }
  if (direct && !download(call, direct, on_host(direct)))
    return;
  for (span *s = first; s != last; s++) {
    if (s->kind == SPAN_SPARSE)
      store_changes(s);
    else if (s->after)
      memcpy(on_host(s), s->after, span_bytes(s));
  }
}

void gpuopt_copy_out(gpuopt_call *call) {
  const gpuopt_backend *backend = call->session->backend;
  int mode = gpuopt_relax(backend);
  gpuopt_check(call, backend->synchronize(NULL), "run the kernels of", call->program->name);
  if (call->status == GPUOPT_SUCCESS && !call->falls_back)
    copy_out(call);
  for (int i = 0; i < call->program->pointer_count; i++)
    if (call->pointers[i].allocation)
      backend->release(call->pointers[i].allocation);
  gpuopt_restore(backend, mode);
  for (int i = 0; i < call->transfers->count; i++) {
    free(call->transfers->spans[i].before);
    free(call->transfers->spans[i].after);
  }
  free(call->transfers);
}
