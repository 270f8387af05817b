// Lays out the elements of arrays, and fills them.
#include "../../../../runtime/runner/random.h"
#include "call.h"

#include <float.h>
#include <math.h>
#include <string.h>

static uint64_t random_state;

static long draw(long limit) { return (long)(random_bits(&random_state) % (uint64_t)limit); }

long field_bytes(char field) {
  return strchr("bB", field) ? 1 : strchr("hH", field) ? 2 : strchr("iIf", field) ? 4 : 8;
}

static long round_up(long bytes, long unit) { return (bytes + unit - 1) / unit * unit; }

long offset_of(const struct array *array, long field) {
  long offset = 0, widest = 1;
  for (long at = 0; array->fields[at]; at++) {
    long bytes = field_bytes(array->fields[at]);
    offset = round_up(offset, bytes);
    if (at == field)
      return offset;
    offset += bytes;
    widest = bytes > widest ? bytes : widest;
  }
  return round_up(offset, widest);
}

long element_bytes(const struct array *array) {
  return offset_of(array, (long)strlen(array->fields));
}

/// The sign is random, and the modulus lies in [2^(exponent - 1), 2^exponent].
static double draw_rough(long exponent) {
  return ldexp((double)((1L << 52) + draw(1L << 52)), (int)exponent - 53) * (draw(2) ? 1 : -1);
}

/// The `mood` is the same for a whole array, so that some are all NaN and others have few.
static double draw_real(enum data data, bool is_float, long mood) {
  static const double specials[] = {NAN, INFINITY, -INFINITY, -0.0};
  long largest = is_float ? FLT_MAX_EXP : DBL_MAX_EXP;
  switch (data) {
  case SMALL:
    return (double)(draw(9) - 4);
  case SPECIAL:
    if (mood % 8 == 0)
      return specials[mood / 8 % 2 ? 0 : mood / 16 % 4];
    return draw(mood % 2 ? 40 : 6) ? (double)(draw(17) - 8) / 2 : specials[draw(4)];
  case ZEROS:
    return draw(2) ? (draw(2) ? 0.0 : -0.0) : (double)(mood % 2 ? draw(4) : -draw(4));
  case TINY:
    return (double)(draw(9) - 4) * (is_float ? FLT_TRUE_MIN : DBL_TRUE_MIN);
  case ROUGH:
    return draw_rough(mood % 4 ? draw(4) : draw(40) - 12);
  case WILD:
    break;
  }
  if (draw(3))
    return draw_real(draw(2) ? ROUGH : (enum data)draw(ROUGH), is_float, 2);
  return draw_rough(draw(4) ? draw(2 * largest) - largest : largest);
}

static long draw_integer(enum data data, char field) {
  bool is_unsigned = strchr("BHIL", field);
  if (data != ROUGH && data != WILD)
    return draw(9) - (is_unsigned ? 0 : 4);
  // Much wider signed numbers would nearly always overflow in the C.
  long half = field == 'l' && data == WILD ? 1L << 27 : 1L << 11;
  return is_unsigned ? (long)random_bits(&random_state) : draw(2 * half) - half;
}

static void fill_field(const struct array *array, long index, enum data data, char *memory) {
  char field = array->fields[index];
  long stride = element_bytes(array), bytes = field_bytes(field), mood = draw(64);
  char *place = memory + offset_of(array, index);
  for (long at = 0; at < array->count; at++, place += stride) {
    if (field == 'f')
      *(float *)place = (float)draw_real(data, true, mood);
    else if (field == 'd')
      *(double *)place = draw_real(data, false, mood);
    else
      memcpy(place, &(long){draw_integer(data, field)}, bytes);
  }
}

void fill(const struct call *call, const struct array *array, char *memory) {
  random_state = (uint64_t)call->n * 1000 + (uint64_t)call->m;
  for (const char *letter = array->name; *letter; letter++)
    random_state = random_bits(&random_state) + (uint64_t)*letter;
  int *integers = (int *)memory;
  switch (array->contents) {
  case SWITCH:
    for (long at = 0; at < array->count; at++)
      integers[at] = !call->has_nulls;
    break;
  case CAP:
    *(long *)memory = call->cap;
    break;
  case INDICES:
    for (long at = 0; at < array->count; at++)
      integers[at] = (int)draw(array->limit);
    break;
  case OFFSETS:
    for (long at = 0; at < array->count; at++)
      integers[at] = at ? integers[at - 1] + (int)draw(4) : 0;
    break;
  case PERMUTATION:
    for (long at = 0; at < array->count; at++) {
      long other = draw(at + 1);
      integers[at] = integers[other];
      integers[other] = (int)at;
    }
    break;
  default:
    for (long index = 0; array->fields[index]; index++)
      fill_field(array, index, array->contents == OPERANDS ? WILD : call->data, memory);
  }
}
