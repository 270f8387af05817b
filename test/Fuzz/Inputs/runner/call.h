// One call of a pair: what it is given, and how its results are judged. See docs/fuzzing.md.
#ifndef GPUOPT_FUZZ_CALL_H
#define GPUOPT_FUZZ_CALL_H

#include "reference.h"

#include <stdbool.h>

enum data {
  SMALL,   ///< integers from -4 to 4
  SPECIAL, ///< halves, NaN, infinities and -0
  ZEROS,   ///< both zeros, as the least or the greatest values
  TINY,    ///< small multiples of the least subnormal
  ROUGH,   ///< reals that fill their significands, and wide integers
  WILD     ///< all of these, and reals of any exponent
};

struct call {
  long n, m, cap;
  enum data data;
  /// The array `over` begins `offset` elements into `under`, or at its end if that is negative.
  const char *under, *over;
  long offset;
  bool is_on_device, has_nulls;
  /// Whether the function runs twice, with parts of its arrays kept on the device.
  bool keeps;
  /// The function has host code, so a fallback concerns one region alone.
  bool has_regions;
  /// Whether the library must round as the C does, and give zeros the same signs.
  bool rounds_alike, has_signed_zeros;
  /// Whether the call may fall back for any cause, or only for the order of a minimum's terms.
  bool may_fall_back, may_meet_ties;
};

long element_bytes(const struct array *array);
/// The offset of a number in its element.
long offset_of(const struct array *array, long field);
long field_bytes(char field);

/// An array's data depend on its name and on the call, but not on the other arrays.
void fill(const struct call *call, const struct array *array, char *memory);

/// Whether the reals are so small and so coarse that their sums are exact in any order.
bool is_exact_in_any_order(const struct call *call, const struct array *array, const char *memory);

/// Returns null, or a description of the first difference that the call does not allow.
const char *find_difference(const struct call *call, const struct array *array,
                            const char *expected, const char *actual);

#endif
