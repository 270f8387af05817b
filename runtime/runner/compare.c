#include "compare.h"

#include "reference.h"
#include "verdict.h"

void widen_extremes(struct buffer *buffer, const char *version) {
  const struct array *array = buffer->array;
  for (size_t at = 0; at < buffer->bytes; at += array->element_bytes)
    for (const struct field *f = array->fields; f < array->fields + array->field_count; f++)
      widen(buffer, version, at, f);
}

static bool is_changed(const struct buffer *buffer, size_t at, const struct field *field) {
  size_t cell = at + field->offset;
  return memcmp(buffer->expected + cell, buffer->initial + cell, field->bytes) != 0;
}

/// The geometric mean of the C's results, to a factor of two. It tells a result that cancels to
/// nearly zero among sound ones from one that is all noise.
static long double typical_magnitude(const struct buffer *buffer) {
  const struct array *array = buffer->array;
  long exponents = 0, count = 0;
  for (size_t at = 0; at < buffer->bytes; at += array->element_bytes) {
    for (const struct field *f = array->fields; f < array->fields + array->field_count; f++) {
      long double value = load(buffer->expected + at, f);
      if (is_changed(buffer, at, f) && isnormal(value)) {
        exponents += ilogbl(value);
        count++;
      }
    }
  }
  return count > 0 ? ldexpl(1, (int)(exponents / count)) : 0;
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
  int digits = digits_of(field);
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

static const char *compare(struct data *data, struct buffer *buffer, struct tally *tally) {
  const struct array *array = buffer->array;
  long double typical = NAN;
  for (size_t at = 0; at < buffer->bytes; at += array->element_bytes) {
    if (memcmp(buffer->actual + at, buffer->expected + at, array->element_bytes) == 0)
      continue;
    for (const struct field *f = array->fields; f < array->fields + array->field_count; f++) {
      // Noisy runs are made only as they are needed. More of them never explain less.
      enum verdict verdict;
      while ((verdict = judge(buffer, at, f)) == UNEXPLAINED)
        if (!add_noisy_runs(data))
          return describe(buffer, at, f);
      if (verdict == CLOSE) {
        long double expected = load(buffer->expected + at, f);
        long double width =
            fmaxl(spread(buffer, at, f), fabsl(load(buffer->actual + at, f) - expected));
        if (2 * width < fabsl(expected))
          continue;
        typical = isnan(typical) ? typical_magnitude(buffer) : typical;
        if (2 * width < typical)
          continue;
      }
      if (verdict != EQUAL && tally->unjudged++ == 0)
        tally->example = describe(buffer, at, f);
    }
    // Host code returns a struct with whatever its padding holds.
    if (!(plan.has_host_code && array->field_count && strcmp(array->name, "return") == 0) &&
        has_stray_byte(buffer, at))
      return text("%s changed in a field that the C does not touch", name_element(buffer, at));
  }
  return NULL;
}

const char *find_difference(struct data *data, struct tally *tallies) {
  const char *difference = NULL;
  for (long a = 0; a < plan.array_count && !difference; a++)
    if (memcmp(data->buffers[a].actual, data->buffers[a].expected, data->buffers[a].bytes) != 0)
      difference = compare(data, &data->buffers[a], &tallies[a]);
  return difference;
}

void count_results(const struct data *data, struct tally *tallies) {
  for (long a = 0; a < plan.array_count; a++) {
    const struct buffer *buffer = &data->buffers[a];
    const struct array *array = buffer->array;
    if (memcmp(buffer->expected, buffer->initial, buffer->bytes) == 0)
      continue;
    for (size_t at = 0; at < buffer->bytes; at += array->element_bytes) {
      for (const struct field *f = array->fields; f < array->fields + array->field_count; f++) {
        if (is_changed(buffer, at, f)) {
          tallies[a].results++;
          tallies[a].nonfinite += !isfinite(load(buffer->expected + at, f));
          tallies[a].zeros += load(buffer->expected + at, f) == 0;
        }
      }
    }
  }
}
