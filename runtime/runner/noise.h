// Monte Carlo arithmetic. The noisy reference is the original C with a few units of random error
// added to each inexact operation. The spread of its results over several runs measures, for each
// output, how much rounding can matter there, whatever the order of a sum or the use of FMA.

#ifndef GPUOPT_RUNNER_NOISE_H
#define GPUOPT_RUNNER_NOISE_H

#include "protocol.h"

void gpuopt_seed_noise(long seed);
/// From now on, only one of so many sums, products and quotients gets an error.
void gpuopt_thin_noise(long one_in);

float gpuopt_noisy_f32(enum gpuopt_operation operation, float a, float b);
double gpuopt_noisy_f64(enum gpuopt_operation operation, double a, double b);

#endif
