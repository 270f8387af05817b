#include "data.h"

#include "random.h"
#include "reference.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/// What cudaMalloc gives, and so what kernels are tuned for.
enum { ALIGNMENT = 256 };

static uint64_t state;
static struct data *in_preparation;

size_t origin(const struct buffer *buffer) {
  return (GUARD_ELEMENTS - buffer->extent.first) * buffer->array->element_bytes;
}

/// A version of the array, between two pages that can be neither read nor written.
static char *make_version(const struct buffer *buffer, void *(*allocator)(size_t)) {
  size_t page = sysconf(_SC_PAGESIZE);
  size_t shift = in_preparation->problem->misaligned ? buffer->array->element_bytes : 0;
  size_t padding = (shift - origin(buffer)) % ALIGNMENT;
  size_t inside = (padding + buffer->bytes + page - 1) / page * page;
  char *mapping = allocator(inside + 2 * page);
  mprotect(mapping, page, PROT_NONE);
  mprotect(mapping + page + inside, page, PROT_NONE);
  return mapping + page + padding;
}

/// Reals have magnitudes from 0.25 to 1.25, so that every term of a sum shows.
static void fill_field(char *cell, const struct field *field, const struct problem *problem) {
  if (field->kind == 'f') {
    double unit = random_signed(&state), value = unit < 0 ? unit - 0.25 : unit + 0.25;
    value = value < 0 && !problem->signed_reals ? -value : value;
    if (field->bytes == sizeof(float))
      memcpy(cell, &(float){(float)value}, sizeof(float));
    else
      memcpy(cell, &value, sizeof value);
    return;
  }
  long lowest = problem->lowest_integer;
  long value = field->kind == 'b' ? gpuopt_random(2)
                                  : lowest + gpuopt_random(problem->highest_integer - lowest + 1);
  memcpy(cell, &value, field->bytes);
}

/// Random integers fit in their first byte, so they are sorted by counting those.
static void make_rising(struct buffer *buffer) {
  long step = buffer->array->element_bytes, counts[UINT8_MAX + 1] = {0};
  uint8_t *cell =
      (uint8_t *)buffer->initial + GUARD_ELEMENTS * step + buffer->array->fields->offset;
  for (long at = 0; at < buffer->extent.count; at++)
    counts[cell[at * step]]++;
  for (int value = 0; value <= UINT8_MAX; value++)
    for (; counts[value] > 0; counts[value]--, cell += step)
      *cell = value;
}

static void fill(struct buffer *buffer) {
  const struct array *array = buffer->array;
  buffer->bytes = (buffer->extent.count + 2L * GUARD_ELEMENTS) * array->element_bytes;
  buffer->initial = make_version(buffer, allocate);
  // Padding and unused fields, which must survive too.
  memset(buffer->initial, 0xa5, buffer->bytes);
  for (size_t at = 0; at < buffer->bytes; at += array->element_bytes)
    for (const struct field *f = array->fields; f < array->fields + array->field_count; f++)
      fill_field(buffer->initial + at + f->offset, f, in_preparation->problem);
  if (array->holds_offsets && array->field_count == 1 && array->fields->kind == 'i')
    make_rising(buffer);
}

long gpuopt_random(long limit) { return limit > 0 ? (long)(random_bits(&state) % limit) : 0; }

void *gpuopt_resize(const void *array, long count) {
  for (long a = 0; a < plan.array_count; a++) {
    struct buffer *buffer = &in_preparation->buffers[a];
    if (array != buffer->initial + origin(buffer))
      continue;
    buffer->extent.count = (count > 0 ? count : 0) - buffer->extent.first;
    fill(buffer);
    return buffer->initial + origin(buffer);
  }
  die("gpuopt_resize takes an array parameter, or what it last returned for one");
}

/// Lengthens the arrays that are shorter than GPUOPT_SIZES says, keeping their elements.
static void grow_to_sizes(struct data *data, void **arrays) {
  long sizes[plan.array_count + 1];
  for (long a = 0; a < plan.array_count; a++) {
    sizes[a] = 0;
    arrays[a] = data->buffers[a].initial + origin(&data->buffers[a]);
  }
  call(GPUOPT_SIZES, sizes, data->index, arrays, NULL);
  for (long a = 0; a < plan.array_count; a++) {
    struct buffer old = data->buffers[a];
    if (sizes[a] <= old.extent.first + old.extent.count)
      continue;
    arrays[a] = gpuopt_resize(arrays[a], sizes[a]);
    memcpy(data->buffers[a].initial, old.initial, old.bytes);
  }
}

struct data *make_data(long index) {
  struct data *data = allocate_shared(sizeof *data + plan.array_count * sizeof(struct buffer));
  in_preparation = data;
  data->problem = &plan.problems[index];
  data->index = index;
  state = plan.seed * 1000 + index;

  void *arrays[plan.array_count + 1];
  for (long a = 0; a < plan.array_count; a++) {
    struct buffer *buffer = &data->buffers[a];
    buffer->array = &plan.arrays[a];
    buffer->extent = data->problem->extents[a];
    fill(buffer);
  }
  // Twice, since a size such as `row[n]` depends on the inputs.
  grow_to_sizes(data, arrays);
  call(GPUOPT_INPUTS, NULL, index, arrays, NULL);
  grow_to_sizes(data, arrays);

  for (struct buffer *b = data->buffers; b < data->buffers + plan.array_count; b++) {
    b->actual = make_version(b, allocate);
    b->expected = make_version(b, allocate_shared);
    b->low = make_version(b, allocate_shared);
    b->high = make_version(b, allocate_shared);
  }
  return data;
}

void reset_actual(struct data *data, void **arrays) {
  for (long a = 0; a < plan.array_count; a++) {
    struct buffer *buffer = &data->buffers[a];
    memcpy(buffer->actual, buffer->initial, buffer->bytes);
    arrays[a] = buffer->actual + origin(buffer);
  }
}
