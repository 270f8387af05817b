// Fits textures over arrays, and keeps a bounded number of them in each context. Each belongs to
// one stream, where an event follows its last use, and is destroyed only after that event.
#include "internal.h"

#include <stdlib.h>
#include <string.h>

enum {
  CACHE_SIZE = 256,
  /// A graph may be replayed at any time, so its textures stay for good.
  MOST_FOR_GRAPHS = CACHE_SIZE / 2,
  /// Beyond this a float coordinate has fewer than the filter's 8 bits of fraction.
  WIDEST_FILTERED = 1 << 16
};

typedef struct {
  gpuopt_texture_layout layout;
  uint64_t stream, handle, last_use;
  void *event;
  int calls; ///< Those that hold it now.
  bool is_permanent;
} entry;

typedef struct gpuopt_texture_cache {
  gpuopt_texture_limits limits;
  uint64_t clock;
  int count, permanent_count;
  entry entries[CACHE_SIZE];
} gpuopt_texture_cache;

_Static_assert(sizeof((gpuopt_call *)0)->textures * 8 == CACHE_SIZE, "one bit for each entry");

/// Starts at an aligned address before the array, so that any pointer to whole texels will do.
static bool fit_line(gpuopt_texture_layout *layout, const gpuopt_texture_limits *limits,
                     long *origin) {
  if ((uintptr_t)layout->start % layout->texel_bytes != 0)
    return false;
  uintptr_t first = (uintptr_t)gpuopt_offset(layout->start, layout->begin);
  long shift = layout->begin - (long)(first % limits->alignment);
  layout->start = gpuopt_offset(layout->start, shift);
  layout->begin -= shift;
  layout->end -= shift;
  layout->width = layout->end / layout->texel_bytes;
  *origin = -shift / layout->texel_bytes;
  return layout->width > 0 && layout->width <= limits->length;
}

/// Where data decides what is read, only its allocation limits a device array, so the texture must
/// take in all of that. Returns whether it can.
static bool span_allocation(gpuopt_texture_layout *layout, const gpuopt_texture_limits *limits,
                            const gpuopt_backend *backend) {
  gpuopt_extent all = gpuopt_allocation_at(backend, layout->start, layout->begin);
  if (layout->flags & GPUOPT_TEXTURE_ROWS) {
    // The C's own tests keep a single clamped row within its width. No row lies before the first.
    if ((layout->flags & GPUOPT_TEXTURE_CLAMPED) && layout->pitch == 0)
      return true;
    if (all.begin < 0)
      return false;
  } else if (!backend->create_event) {
    // The simulator has no allocations, and reports a fetch beyond the longest line.
    long spare = (limits->length * layout->texel_bytes - (layout->end - layout->begin)) / 2;
    spare = (spare - limits->alignment) & -(long)DEVICE_ALIGNMENT;
    all = (gpuopt_extent){layout->begin - spare, layout->end + spare};
  }
  layout->begin = gpuopt_min(layout->begin, all.begin);
  layout->end = gpuopt_max(layout->end, all.end);
  return !gpuopt_is_nothing(all);
}

static bool fit_rows(gpuopt_texture_layout *layout, const gpuopt_texture_limits *limits) {
  bool is_filtered = layout->flags & GPUOPT_TEXTURE_FILTERED;
  bool is_one_row = layout->pitch == 0 && is_filtered;
  if (is_one_row && layout->width == 0)
    layout->width = layout->end / layout->texel_bytes;
  if (layout->begin < 0 || (uintptr_t)layout->start % limits->alignment != 0 ||
      layout->width <= 0 || layout->width > limits->width ||
      (is_filtered && layout->width > WIDEST_FILTERED))
    return false;
  long row_bytes = layout->width * layout->texel_bytes;
  if (is_one_row)
    layout->pitch = ((row_bytes - 1) / limits->pitch_alignment + 1) * limits->pitch_alignment;
  if (layout->pitch < row_bytes || layout->pitch > limits->pitch ||
      layout->pitch % limits->pitch_alignment != 0)
    return false;
  layout->height = is_one_row ? 1 : (layout->end - 1) / layout->pitch + 1;
  // The filter may touch a neighbour to which it gives no weight, so all texels must exist.
  return layout->height <= limits->height &&
         (!is_filtered || (layout->height - 1) * layout->pitch + row_bytes <= layout->end);
}

/// A new entry, or the one that has been idle longest. Null if kernels may still use them all.
static entry *find_room(gpuopt_texture_cache *cache, const gpuopt_backend *backend) {
  if (cache->count < CACHE_SIZE)
    return &cache->entries[cache->count++];
  entry *oldest = NULL;
  for (entry *e = cache->entries; e != cache->entries + CACHE_SIZE; e++)
    if (!e->calls && !e->is_permanent && (!oldest || e->last_use < oldest->last_use) &&
        (!e->event || backend->query_event(e->event) == 0))
      oldest = e;
  if (oldest && oldest->handle)
    backend->destroy_texture(oldest->handle);
  return oldest;
}

/// A layout that the driver refuses is remembered too, with the handle 0.
static entry *find_or_create(gpuopt_call *call, const gpuopt_texture_layout *layout) {
  gpuopt_texture_cache *cache = call->session->textures;
  const gpuopt_backend *backend = call->session->backend;
  bool for_graph = gpuopt_is_capturing(call);
  uint64_t stream = for_graph ? 0 : gpuopt_stream_identity(call);
  for (entry *e = cache->entries; e != cache->entries + cache->count; e++)
    if (e->layout.start == layout->start &&
        (e->is_permanent || (!for_graph && e->stream == stream)) &&
        memcmp(&e->layout, layout, sizeof *layout) == 0)
      return e;
  if (for_graph && cache->permanent_count >= MOST_FOR_GRAPHS)
    return NULL;

  int mode = gpuopt_relax(backend);
  entry *added = find_room(cache, backend);
  if (added) {
    *added = (entry){.layout = *layout, .stream = stream, .event = added->event};
    if (gpuopt_provide_event(backend, &added->event) != 0 ||
        backend->create_texture(&added->handle, layout) != 0)
      added->handle = 0;
    added->is_permanent = for_graph;
    cache->permanent_count += for_graph;
  }
  gpuopt_restore(backend, mode);
  return added;
}

static gpuopt_texture_cache *create_cache(const gpuopt_backend *backend) {
  gpuopt_texture_limits limits;
  if (!backend->get_texture_limits || backend->get_texture_limits(&limits) != 0)
    return NULL;
  gpuopt_texture_cache *cache = calloc(1, sizeof *cache);
  if (cache)
    cache->limits = limits;
  return cache;
}

static bool holds(const gpuopt_call *call, long number) {
  return call->textures[number / 8] >> number % 8 & 1;
}

static uint64_t hold(gpuopt_call *call, entry *texture) {
  gpuopt_texture_cache *cache = call->session->textures;
  long number = texture - cache->entries;
  texture->last_use = ++cache->clock;
  if (texture->handle && !texture->is_permanent && !holds(call, number)) {
    call->textures[number / 8] |= 1U << number % 8;
    call->has_textures = true;
    texture->calls++;
  }
  return texture->handle;
}

long gpuopt_texture(gpuopt_call *call, int pointer, int texel_bytes, int flags, long offset,
                    long width, long pitch, long *origin) {
  *origin = 0;
  const gpuopt_pointer *array = &call->pointers[pointer];
  gpuopt_range range = gpuopt_reach(call, pointer);
  // A fetch has no guard.
  bool needs_guard = call->mode == GPUOPT_HOST
                         ? call->watch_alarm && !(array->traits & GPUOPT_APPROXIMATE)
                         : array->is_mirrored && gpuopt_is_open(&range);
  if (gpuopt_is_empty(&range) || (range.certainty == GPUOPT_UNKNOWN && !array->has_size) ||
      needs_guard || !gpuopt_need_input(call, array->device))
    return 0;
  gpuopt_texture_layout layout = {.start = gpuopt_offset(array->device, offset),
                                  .name = array->name,
                                  .begin = range.begin - offset,
                                  .end = range.end - offset,
                                  .width = width,
                                  .pitch = pitch,
                                  .texel_bytes = texel_bytes,
                                  .flags = flags};
  gpuopt_session *session = call->session;
  pthread_mutex_lock(&session->texture_lock);
  if (!session->textures)
    session->textures = create_cache(session->backend);
  bool fits = session->textures &&
              (!gpuopt_is_open(&range) ||
               span_allocation(&layout, &session->textures->limits, session->backend)) &&
              (flags & GPUOPT_TEXTURE_ROWS ? fit_rows(&layout, &session->textures->limits)
                                           : fit_line(&layout, &session->textures->limits, origin));
  // Where only the end of an array was copied, its first row does not exist.
  fits = fits && (uintptr_t)layout.start >= (uintptr_t)array->allocation;
  entry *texture = fits ? find_or_create(call, &layout) : NULL;
  uint64_t handle = texture ? hold(call, texture) : 0;
  pthread_mutex_unlock(&session->texture_lock);
  return (long)handle;
}

void gpuopt_return_textures(gpuopt_call *call) {
  gpuopt_session *session = call->session;
  pthread_mutex_lock(&session->texture_lock);
  for (int number = 0; number < session->textures->count; number++) {
    entry *texture = &session->textures->entries[number];
    if (!holds(call, number))
      continue;
    gpuopt_check(call, gpuopt_mark_use(call, texture->event), "release the texture of",
                 texture->layout.name);
    texture->calls--;
  }
  pthread_mutex_unlock(&session->texture_lock);
}
