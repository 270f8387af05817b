// C's complex operators and functions, in real arithmetic on `float` or `double`.
#ifndef GPUOPT_KERNEL_MATH_COMPLEXFORMULAS_H
#define GPUOPT_KERNEL_MATH_COMPLEXFORMULAS_H

#include "Term.h"

namespace gpuopt::kernel {

struct Complex {
  Term re, im;
};

/// `exception ? rare() : usual`, as a branch.
Complex unless(Term exception, Complex usual, llvm::function_ref<Complex()> rare);

/// These two may lose infinities, and the second may overflow at the ends of the range.
Complex plainProduct(Complex x, Complex y);
Complex plainQuotient(Complex x, Complex y);
Complex product(Complex x, Complex y);
Complex quotient(Complex x, Complex y);

/// The ops of these must be neither contracted nor regrouped.
Term modulus(Complex z);
Term argument(Complex z);
Complex exponential(Complex z);
Complex logarithm(Complex z);
Complex power(Complex base, Complex exponent);
Complex squareRoot(Complex z);
Complex sine(Complex z);
Complex cosine(Complex z);
Complex tangent(Complex z);
Complex hyperbolicTangent(Complex z);

} // namespace gpuopt::kernel

#endif
