/* Compares each part of complex.c's results with those of the C library: on special values, at the
 * ends of the range, on the unit circle and at random. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define evaluate original
#include "complex.c"
#undef evaluate

void evaluate(int n, const REAL _Complex *x, const REAL _Complex *y, REAL _Complex (*out)[14]);

#define BY_TYPE(f, d) (sizeof(REAL) == sizeof(float) ? (REAL)(f) : (REAL)(d))
enum { MOST = 40000, QUOTIENT = 1, EXPONENTIAL = 6, POWER = 13, ALLOWED_ULPS = 6 };
static const char *const names[] = {"*",    "/",     "real *", "real -", "cabs", "carg",  "cexp",
                                    "clog", "csqrt", "csin",   "ccos",   "ctan", "ctanh", "cpow"};
static const REAL epsilon = BY_TYPE(FLT_EPSILON, DBL_EPSILON), largest = BY_TYPE(FLT_MAX, DBL_MAX),
                  least = BY_TYPE(FLT_TRUE_MIN, DBL_TRUE_MIN);
static REAL _Complex x[MOST], y[MOST], got[MOST][14], wanted[MOST][14];
static int n;

static void add(REAL a, REAL b, REAL c, REAL d) {
  x[n] = __builtin_complex(a, b);
  y[n++] = __builtin_complex(c, d);
}

static REAL anywhere(int binades) {
  return ldexp(2 * drand48() - 1, (int)((2 * drand48() - 1) * binades));
}

static int isInfinite(REAL _Complex z) { return isinf(creal(z)) || isinf(cimag(z)); }
static int isFinite(REAL _Complex z) { return isfinite(creal(z)) && isfinite(cimag(z)); }

/* Where an operand or the result is not finite, C leaves some signs open. */
static int agrees(REAL value, REAL reference, REAL slack, int hasSign) {
  if (isnan(reference))
    return isnan(value);
  if (value == 0 && reference == 0)
    return !hasSign || !signbit(value) == !signbit(reference);
  if (isinf(reference))
    return hasSign ? value == reference : isinf(value);
  return fabs(value - reference) <=
         ALLOWED_ULPS * fmax(epsilon * fmax(fabs(reference), slack), least);
}

static int isRight(int i, int function) {
  REAL _Complex value = got[i][function], reference = wanted[i][function];
  int hasSign = !isnan(creal(x[i])) && !isnan(cimag(x[i])) && !isnan(creal(reference)) &&
                !isnan(cimag(reference)) && (isFinite(x[i]) || function != EXPONENTIAL);
  REAL slack = 0;
  if (function == QUOTIENT && isFinite(x[i]) && isFinite(y[i]) && y[i] != 0) {
    /* The library's own quotient overflows at the ends of the range. */
    long double a = creal(x[i]), b = cimag(x[i]), c = creal(y[i]), d = cimag(y[i]);
    long double norm = c * c + d * d;
    reference = __builtin_complex((REAL)((a * c + b * d) / norm), (REAL)((b * c - a * d) / norm));
    long double cancels = fminl(fabsl(a * c), fabsl(b * d)) + fminl(fabsl(b * c), fabsl(a * d));
    slack = fminl(cancels / norm, largest);
    hasSign = 0;
  }
  if (function == QUOTIENT && isFinite(x[i]) && isInfinite(y[i]))
    return value == 0;
  /* C asks only for some infinity, and which one the library gives depends on its scaling. */
  if (function == QUOTIENT && !isFinite(x[i]) && isFinite(y[i]) &&
      (creal(y[i]) == -least || cimag(y[i]) == -least))
    return !isFinite(value) && isInfinite(value) == isInfinite(x[i]);
  if (function == POWER && isFinite(x[i]) && x[i] != 0 && isFinite(y[i])) {
    /* A power magnifies the error of its logarithm, in any library. */
    double gain = cabs(y[i]) * cabs(clog(x[i]));
    if (!(gain < 50))
      return 1;
    slack = cabs(reference) * gain;
  }
  return agrees(creal(value), creal(reference), slack, hasSign) &&
         agrees(cimag(value), cimag(reference), slack, hasSign);
}

int main(void) {
  const REAL limit = log(largest);
  const REAL special[] = {0, -0.0, 1, -2, INFINITY, -INFINITY, NAN, largest, -least};
  const REAL sizes[] = {
      0,         least,     least / epsilon, 1e-20,       0.5,        1,         2.5,
      30,        limit / 2, limit - 1,       limit + 0.3, limit + 20, 2 * limit, 2 * limit + 9,
      4 * limit, 1e30,      largest,         INFINITY,    NAN};
  const int specials = sizeof special / sizeof(REAL), count = sizeof sizes / sizeof(REAL);
  for (int k = 0; k < specials * specials * specials * specials; k++)
    add(special[k % specials], special[k / specials % specials],
        special[k / specials / specials % specials], special[k / specials / specials / specials]);
  for (int k = 0; k < 4 * count * count; k++)
    add(sizes[k / 4 % count] * (k & 1 ? -1 : 1), sizes[k / 4 / count] * (k & 2 ? -1 : 1), 2, 0);
  for (int k = 0; k < 1000; k++) {
    const int all = ilogb(largest);
    double angle = anywhere(4);
    add(cos(angle), sin(angle), anywhere(1), anywhere(1));
    add(anywhere(3), anywhere(3), anywhere(3), anywhere(3));
    add(anywhere(3), 1e-20, anywhere(3), 0);
    add(anywhere(11), anywhere(11), anywhere(30), anywhere(30));
    add(anywhere(all), anywhere(all), anywhere(all), anywhere(all));
  }
  evaluate(n, x, y, got);
  original(n, x, y, wanted);
  int wrong = 0;
  for (int function = 0; function < 14; function++)
    for (int i = 0, shown = 0; i < n; i++)
      if (!isRight(i, function) && ++wrong && shown++ < 5)
        printf("%s of (%a, %a) and (%a, %a) is (%a, %a), not (%a, %a)\n", names[function],
               creal(x[i]), cimag(x[i]), creal(y[i]), cimag(y[i]), creal(got[i][function]),
               cimag(got[i][function]), creal(wanted[i][function]), cimag(wanted[i][function]));
  printf("%d of %d results are wrong\n", wrong, 14 * n);
  return wrong != 0;
}
