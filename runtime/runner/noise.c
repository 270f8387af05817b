#include "noise.h"

#include "random.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>
#include <tgmath.h>

static uint64_t state;

void gpuopt_seed_noise(long seed) { state = seed; }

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
  Real name(enum gpuopt_operation operation, Real a, Real b) {                                     \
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

DEFINE_NOISY(gpuopt_noisy_f32, float, double, uint32_t, FLT_EPSILON, FLT_TRUE_MIN)
DEFINE_NOISY(gpuopt_noisy_f64, double, long double, uint64_t, DBL_EPSILON, DBL_TRUE_MIN)
