#include "probe.h"

#include "plants.h"
#include "reference.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

/// The elements on each side of an array, and how long a probe may take. What a long run has used
/// by then is likely all.
enum { SMALL_ROOM = 1 << 20, LARGE_ROOM = 1 << 29, PROBE_MS = 10000 };

/// Offsets from element 0, at `zero`. This process and the probe's share them.
static struct room {
  char *zero;
  long begin, end, least, greatest;
} *rooms;
static bool is_probing;

bool is_in_room(const char *address) {
  for (struct room *room = rooms; is_probing && room < rooms + plan.array_count; room++) {
    long offset = (long)((uintptr_t)address - (uintptr_t)room->zero);
    if (offset < room->begin || offset >= room->end)
      continue;
    room->least = offset < room->least ? offset : room->least;
    room->greatest = offset > room->greatest ? offset : room->greatest;
    return true;
  }
  return false;
}

/// Moves the arrays into their rooms, in the probe's process.
static void move_arrays(struct data *data, void **arrays) {
  const struct problem *problem = data->problem;
  long spare = problem->is_small ? SMALL_ROOM : LARGE_ROOM;
  for (long a = 0; a < plan.array_count; a++) {
    const struct buffer *buffer = &data->buffers[a];
    long margin = spare * buffer->array->element_bytes;
    char *memory = !buffer->array->is_probed
                       ? MAP_FAILED
                       : mmap(NULL, buffer->bytes + 2 * margin, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
      continue;
    memcpy(memory + margin, buffer->initial, buffer->bytes);
    arrays[a] = rooms[a].zero = memory + margin + origin(buffer);
    rooms[a].begin = memory - rooms[a].zero;
    rooms[a].end = rooms[a].begin + (long)buffer->bytes + 2 * margin;
  }
  plant_pointers(problem, arrays, arrays, true);
  is_probing = true;
}

bool probe_extents(struct data *data) {
  bool is_wanted = false, has_grown = false;
  rooms = rooms ? rooms : allocate_shared(plan.array_count * sizeof *rooms);
  for (long a = 0; a < plan.array_count; a++) {
    rooms[a] = (struct room){.greatest = -1};
    is_wanted |= plan.arrays[a].is_probed;
  }
  if (!is_wanted)
    return false;
  run_probe(data, move_arrays, PROBE_MS);

  for (long a = 0; a < plan.array_count; a++) {
    long size = plan.arrays[a].element_bytes;
    long first = -((size - 1 - rooms[a].least) / size), end = (rooms[a].greatest + size) / size;
    struct extent had = data->buffers[a].extent, *planned = &data->problem->extents[a];
    if (first >= had.first && end <= had.first + had.count)
      continue;
    planned->first = first < had.first ? first : had.first;
    planned->count = (end > had.first + had.count ? end : had.first + had.count) - planned->first;
    has_grown = true;
  }
  return has_grown;
}
