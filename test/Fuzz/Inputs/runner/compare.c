// Decides whether a library's results are the C's, as far as gpuopt promises that.
#include "call.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static bool is_real(char field) { return field == 'f' || field == 'd'; }

/// An integer is read as unsigned.
static long double load(const char *place, char field) {
  if (is_real(field))
    return field == 'f' ? *(const float *)place : *(const double *)place;
  unsigned long bits = 0;
  memcpy(&bits, place, field_bytes(field));
  return bits;
}

bool is_exact_in_any_order(const struct call *call, const struct array *array, const char *memory) {
  long stride = element_bytes(array);
  for (long index = 0; array->fields[index]; index++) {
    char field = array->fields[index];
    double unit = call->data != TINY ? 0.125 : field == 'f' ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    const char *place = memory + offset_of(array, index);
    for (long at = 0; is_real(field) && at < array->count; at++, place += stride) {
      double value = field == 'f' ? *(const float *)place : *(const double *)place;
      double units = fabs(value) / unit;
      if (isfinite(value) && (units > 0x1p23 || units != floor(units)))
        return false;
    }
  }
  return true;
}

/// The distance between neighbouring numbers at `size`, or up to twice that.
static long double rounding(long double size, char field) {
  return field == 'f' ? fmaxl(size, FLT_MIN) * FLT_EPSILON : fmaxl(size, DBL_MIN) * DBL_EPSILON;
}

static long double largest(char field) { return field == 'f' ? FLT_MAX : DBL_MAX; }

/// An infinity counts as the largest number, since a rounding can lead from one to the other.
static long double saturate(long double value, char field) {
  return isinf(value) ? copysignl(largest(field), value) : value;
}

static bool agree_by_parts(const long double *wanted, const long double *got, char field,
                           long roundings) {
  for (int part = 0; part < 2; part++) {
    long double a = saturate(wanted[part], field), b = saturate(got[part], field);
    // Beside a NaN, C leaves most signs open.
    if (isnan(wanted[1 - part]))
      a = fabsl(a), b = fabsl(b);
    if (isnan(a) ? !isnan(b) : !(fabsl(a - b) <= roundings * rounding(fabsl(a), field)))
      return false;
  }
  return true;
}

/// As in C, a number with one infinite part is infinite, whatever the other is.
static bool agree_by_norm(const long double *wanted, const long double *got, char field,
                          long roundings) {
  long double size = hypotl(wanted[0], wanted[1]), other = hypotl(got[0], got[1]);
  if (isnan(size))
    return isnan(other);
  // Near the end of the range, it depends on contraction whether a partial product overflows.
  if (isinf(size) || isinf(other))
    return size >= largest(field) / 4 && other >= largest(field) / 4;
  return hypotl(wanted[0] - got[0], wanted[1] - got[1]) <= roundings * rounding(size, field);
}

static bool agree(const struct call *call, const struct array *array, const long double *wanted,
                  const long double *got) {
  if (array->contents == BY_PARTS)
    return agree_by_parts(wanted, got, array->fields[0], array->limit);
  if (array->contents == FINITE_BY_NORM && !(isfinite(wanted[0]) && isfinite(wanted[1])))
    return true;
  if (array->contents == BY_NORM || array->contents == FINITE_BY_NORM)
    return agree_by_norm(wanted, got, array->fields[0], array->limit);
  for (long index = 0; array->fields[index]; index++) {
    long double a = wanted[index], b = got[index];
    if (isnan(a) ? !isnan(b) : a != b || (call->has_signed_zeros && !signbit(a) != !signbit(b)))
      return false;
  }
  return true;
}

const char *find_difference(const struct call *call, const struct array *array,
                            const char *expected, const char *actual) {
  enum { MAX_FIELDS = 6, TEXT_BYTES = 1024 };
  long stride = element_bytes(array), fields = (long)strlen(array->fields);
  for (long at = 0; at < array->count; at++, expected += stride, actual += stride) {
    if (memcmp(expected, actual, stride) == 0)
      continue;
    long double values[2][MAX_FIELDS] = {};
    for (long index = 0; index < fields; index++) {
      values[0][index] = load(actual + offset_of(array, index), array->fields[index]);
      values[1][index] = load(expected + offset_of(array, index), array->fields[index]);
    }
    if (agree(call, array, values[1], values[0]))
      continue;
    static char text[TEXT_BYTES];
    char *end = text + sprintf(text, "element %s[%ld]", array->name, at);
    for (int side = 0; side < 2; side++) {
      end += sprintf(end, side ? ", but the C gives" : " is");
      for (long index = 0; index < fields; index++)
        end += sprintf(end, " %.20Lg", values[side][index]);
    }
    return text;
  }
  return NULL;
}
