/* Every complex operator and function, in the precision that REAL and SUFFIX name. */
#include <complex.h>

#define JOIN(a, b) a##b
#define NAME(a, b) JOIN(a, b)
#define F(name) NAME(name, SUFFIX)

void evaluate(int n, const REAL _Complex *x, const REAL _Complex *y, REAL _Complex (*out)[14]) {
  for (int i = 0; i < n; i++) {
    out[i][0] = x[i] * y[i];
    out[i][1] = x[i] / y[i];
    out[i][2] = __real__ y[i] * x[i];
    out[i][3] = __real__ y[i] - x[i];
    out[i][4] = F(cabs)(x[i]);
    out[i][5] = F(carg)(x[i]);
    out[i][6] = F(cexp)(x[i]);
    out[i][7] = F(clog)(x[i]);
    out[i][8] = F(csqrt)(x[i]);
    out[i][9] = F(csin)(x[i]);
    out[i][10] = F(ccos)(x[i]);
    out[i][11] = F(ctan)(x[i]);
    out[i][12] = F(ctanh)(x[i]);
    out[i][13] = F(cpow)(x[i], y[i]);
  }
}
