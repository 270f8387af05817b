#include "noise.h"

#include "../half.h"
#include "random.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>
#include <tgmath.h>

static uint64_t state, run, odds = 1;

void gpuopt_seed_noise(long seed) { state = run = seed; }

void gpuopt_thin_noise(long one_in) { odds = one_in; }

/// Whether this operation is to round as in the C.
static bool is_spared(enum gpuopt_operation operation) {
  return odds > 1 && operation <= GPUOPT_DIVIDE && random_bits(&state) % odds != 0;
}

#define PLAIN(operation, a, b)                                                                     \
  ((operation) == GPUOPT_ADD        ? (a) + (b)                                                    \
   : (operation) == GPUOPT_SUBTRACT ? (a) - (b)                                                    \
   : (operation) == GPUOPT_MULTIPLY ? (a) * (b)                                                    \
                                    : (a) / (b))

/// The noise for `value`, which is about to be rounded to half precision. Whole numbers add exactly
/// in any order. Other sums have so few digits that they are often exact by chance.
static double half_noise(enum half_format format, double value, double term) {
  bool fits = half_to_float(format, half_from_double(format, value)) == value;
  if (fits && (term == 0 || term == value || (term == floor(term) && value == floor(value))))
    return 0;
  double size = fmax(fabs(value), fmax(fabs(term), fabs(value - term)));
  double least = format == HALF_F16 ? 0x1p-14 : FLT_MIN;
  return fmax(size, least) / (1 << format) * random_signed(&state);
}

/// The noise for a factor that keeps `digits` bits of its fraction, or none below `least`. Equal
/// factors are rounded alike, so the noise is a function of the factor.
static double factor_noise(float factor, int digits, double least, bool may_truncate) {
  uint32_t bits;
  memcpy(&bits, &factor, sizeof bits);
  if (factor == 0 || (bits % (1U << (23 - digits)) == 0 && fabs(factor) >= least))
    return 0;
  uint64_t key = run << 32 | bits;
  double half_place = copysign(fmax(fabs(factor), least), factor) / (2 << digits);
  return half_place * (random_signed(&key) - (may_truncate && run % 2));
}

/// Truncation errs to one side, which random errors would not cover in a long sum, so every other
/// run leans toward zero, by half a last place or more on average.
static double truncation_noise(double sum, double term) {
  if (run % 2 == 0 || term == 0 || term == sum || (sum == floor(sum) && fabs(sum) < 0x1p24))
    return 0;
  double size = fmax(fabs(sum), fabs(term));
  return -copysign(size, sum) * FLT_EPSILON / 2 * (1 + random_signed(&state));
}

static double narrowing_noise(enum gpuopt_operation operation, double a, double b) {
  switch (operation) {
  case GPUOPT_TO_F16:
    return half_noise(HALF_F16, a, b);
  case GPUOPT_TO_BF16:
    return half_noise(HALF_BF16, a, b);
  case GPUOPT_FACTOR_F16:
    return factor_noise((float)a, HALF_F16, 0x1p-14, false);
  case GPUOPT_FACTOR_BF16:
    return factor_noise((float)a, HALF_BF16, FLT_MIN, false);
  case GPUOPT_FACTOR_TF32:
    return factor_noise((float)a, 10, FLT_MIN, true);
  case GPUOPT_FACTOR_TF32X3:
    return factor_noise((float)a, 19, FLT_MIN, true);
  default:
    return truncation_noise(a, b);
  }
}

/// The largest error of a library function. GPUs' libraries are within a few units in the last
/// place, and their documentation bounds the hardware approximations.
static double library_error(enum gpuopt_operation operation, double result, double other,
                            double epsilon) {
  double size = fabs(result), unit = 4 * epsilon;
  switch (operation) {
  case GPUOPT_COMPLEX:
    return unit * (size + fabs(other));
  case GPUOPT_FAST_SINE:
    return unit * (2 + fabs(other));
  case GPUOPT_FAST_TANGENT:
    return unit * (2 + fabs(other)) * (1 + size * size);
  case GPUOPT_FAST_TANH:
    return 4096 * epsilon * size;
  case GPUOPT_FAST_LOGARITHM:
    return unit * (1 + size);
  case GPUOPT_FAST_POWER:
    return size == 0 ? 0 : unit * size * (1 + fabs(log(size))) + FLT_MIN;
  default:
    return unit * size;
  }
}

// An exact operation on short numbers, whose last 8 bits are zero, is exact in any order and gets
// no noise. That keeps computed subscripts and comparisons of whole numbers as they are. The noise
// of a sum follows its larger term, since another order might not cancel where this one does.
#define DEFINE_NOISY(name, Real, Wide, Bits, epsilon, least)                                       \
  static Real name(enum gpuopt_operation operation, Real a, Real b) {                              \
    if (operation >= GPUOPT_TO_F16)                                                                \
      return isfinite(a) && isfinite(b) ? (Real)(a + narrowing_noise(operation, a, b)) : a;        \
    Wide result = a, error;                                                                        \
    bool is_sum = operation <= GPUOPT_SUBTRACT || operation == GPUOPT_FILTER_WEIGHT;               \
    if (is_sum)                                                                                    \
      result += operation == GPUOPT_ADD ? b : -b;                                                  \
    else if (operation == GPUOPT_MULTIPLY)                                                         \
      result *= b;                                                                                 \
    else if (operation == GPUOPT_DIVIDE)                                                           \
      result /= b;                                                                                 \
                                                                                                   \
    Bits bits[2];                                                                                  \
    memcpy(bits, (Real[]){a, b}, sizeof bits);                                                     \
    bool is_short = ((bits[0] | bits[1]) & 0xff) == 0 && (Real)result == result;                   \
    if (operation == GPUOPT_FILTER_WEIGHT && b == floor(b) && result > 0 && result < 1)            \
      error = 0x1p-8;                                                                              \
    else if (!is_sum && operation > GPUOPT_DIVIDE)                                                 \
      error = library_error(operation, a, b, epsilon);                                             \
    else if (is_short || result == 0 || a == 0 || b == 0)                                          \
      error = 0;                                                                                   \
    else                                                                                           \
      error = 2 * epsilon * (!is_sum ? fabs(result) : fabs(a) > fabs(b) ? fabs(a) : fabs(b));      \
    if (error != 0 && result != 0 && error < 2 * least)                                            \
      error = 2 * least;                                                                           \
    return (Real)(error != 0 && isfinite(error) ? result + error * random_signed(&state)           \
                                                : result);                                         \
  }

DEFINE_NOISY(perturb32, float, double, uint32_t, FLT_EPSILON, FLT_TRUE_MIN)
DEFINE_NOISY(perturb64, double, long double, uint64_t, DBL_EPSILON, DBL_TRUE_MIN)

float gpuopt_noisy_f32(enum gpuopt_operation operation, float a, float b) {
  return is_spared(operation) ? PLAIN(operation, a, b) : perturb32(operation, a, b);
}

/// A `long double` is slow, so the usual sum or product is held as a double and its rounding error.
double gpuopt_noisy_f64(enum gpuopt_operation operation, double a, double b) {
  if (is_spared(operation))
    return PLAIN(operation, a, b);
  if (operation > GPUOPT_MULTIPLY)
    return perturb64(operation, a, b);
  bool is_sum = operation != GPUOPT_MULTIPLY;
  double term = operation == GPUOPT_SUBTRACT ? -b : b, result = is_sum ? a + term : a * b;
  if (a == 0 || b == 0 || !isfinite(a) || !isfinite(b))
    return result;
  uint64_t bits[2];
  memcpy(bits, (double[]){a, b}, sizeof bits);
  if (((bits[0] | bits[1]) & 0xff) == 0 || fabs(result) < 0x1p-900 || fabs(result) > 0x1p900)
    return perturb64(operation, a, b);
  double larger = fabs(a) > fabs(b) ? a : term, smaller = fabs(a) > fabs(b) ? term : a;
  double rest = is_sum ? smaller - (result - larger) : fma(a, b, -result);
  double error = 2 * DBL_EPSILON * fabs(is_sum ? larger : result);
  return result + (rest + error * random_signed(&state));
}
