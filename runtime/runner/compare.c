#include "compare.h"

#include "reference.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/// Long double holds every value of every kind of field.
static long double load(const char *element, const struct field *field) {
  union {
    float single;
    double real;
    uint64_t bits;
  } cell = {.bits = 0};
  memcpy(&cell, element + field->offset, field->bytes);
  if (field->kind == 'f')
    return field->bytes == sizeof(float) ? cell.single : cell.real;
  int unused = 64 - 8 * (int)field->bytes;
  return (int64_t)(cell.bits << unused) >> unused;
}

// `low` is NaN if any run gave NaN, and `high` if all did.
void widen_extremes(struct buffer *buffer) {
  const struct array *array = buffer->array;
  for (size_t at = 0; at < buffer->bytes; at += array->element_bytes) {
    for (const struct field *f = array->fields; f < array->fields + array->field_count; f++) {
      long double value = load(buffer->actual + at, f), high = load(buffer->high + at, f);
      if (isnan(value) || value < load(buffer->low + at, f))
        memcpy(buffer->low + at + f->offset, buffer->actual + at + f->offset, f->bytes);
      if (isnan(high) || value > high)
        memcpy(buffer->high + at + f->offset, buffer->actual + at + f->offset, f->bytes);
    }
  }
}

static long double tolerance(const struct buffer *buffer, size_t at, const struct field *field) {
  if (!buffer->varies || field->kind != 'f')
    return 0;
  return load(buffer->high + at, field) - load(buffer->low + at, field);
}

static bool is_explained(const struct buffer *buffer, size_t at, const struct field *field) {
  long double actual = load(buffer->actual + at, field);
  long double expected = load(buffer->expected + at, field);
  if (actual == expected || (isnan(actual) && isnan(expected)))
    return true;
  if (!buffer->varies)
    return false;
  long double low = load(buffer->low + at, field), high = load(buffer->high + at, field);
  if (isnan(low) && !isnan(high))
    return true; // Rounding decides whether there is a result at all.
  long double slack = tolerance(buffer, at, field);
  return fabsl(actual - expected) <= slack || (low - slack <= actual && actual <= high + slack);
}

static const char *name_element(const struct buffer *buffer, size_t at) {
  const struct extent *extent = &buffer->extent;
  long index = (long)at / buffer->array->element_bytes - GUARD_ELEMENTS + extent->first;
  if (index < extent->first || index >= extent->first + extent->count)
    return text("the guard element %s[%ld]", buffer->array->name, index);
  if (strcmp(buffer->array->name, "return") == 0)
    return "the returned value";
  const char *inner = "";
  for (long d = extent->inner_rank - 1; d >= 0 && index >= 0; d--) {
    inner = text("[%ld]%s", index % extent->inner_sizes[d], inner);
    index /= extent->inner_sizes[d];
  }
  return text("%s[%ld]%s", buffer->array->name, index, inner);
}

static const char *describe(const struct buffer *buffer, size_t at, const struct field *field) {
  int digits = field->kind != 'f' ? 20 : field->bytes == sizeof(float) ? 9 : 17;
  long double actual = load(buffer->actual + at, field), slack = tolerance(buffer, at, field);
  return text("%s%s is %.*Lg%s, but the C gives %.*Lg%s", name_element(buffer, at), field->suffix,
              digits, actual, actual == load(buffer->initial + at, field) ? " (unchanged)" : "",
              digits, load(buffer->expected + at, field),
              slack > 0 ? text(" (rounding explains %.2Lg)", slack) : "");
}

/// Whether a byte that belongs to no field has a value that is neither the old one nor the C's.
static bool has_stray_byte(const struct buffer *buffer, size_t at) {
  const struct array *array = buffer->array;
  for (long byte = 0; byte < array->element_bytes; byte++) {
    char value = buffer->actual[at + byte];
    bool is_fine = value == buffer->expected[at + byte] || value == buffer->initial[at + byte];
    for (const struct field *f = array->fields; !is_fine && f < array->fields + array->field_count;
         f++)
      is_fine = f->offset <= byte && byte < f->offset + f->bytes;
    if (!is_fine)
      return true;
  }
  return false;
}

const char *find_difference(struct data *data) {
  for (struct buffer *b = data->buffers; b < data->buffers + plan.array_count; b++) {
    const struct array *array = b->array;
    for (size_t at = 0; at < b->bytes; at += array->element_bytes) {
      if (memcmp(b->actual + at, b->expected + at, array->element_bytes) == 0)
        continue;
      // Noisy runs are made only as they are needed. More of them never explain less.
      for (const struct field *f = array->fields; f < array->fields + array->field_count; f++)
        while (!is_explained(b, at, f))
          if (!add_noisy_run(data))
            return describe(b, at, f);
      if (has_stray_byte(b, at))
        return text("%s changed in a field that the C does not touch", name_element(b, at));
    }
  }
  return NULL;
}

bool has_effect(const struct data *data) {
  for (const struct buffer *b = data->buffers; b < data->buffers + plan.array_count; b++)
    if (memcmp(b->expected, b->initial, b->bytes) != 0)
      return true;
  return false;
}
