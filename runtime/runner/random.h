#ifndef GPUOPT_RUNNER_RANDOM_H
#define GPUOPT_RUNNER_RANDOM_H

#include <stdint.h>

/// The SplitMix64 generator, for which neighbouring seeds give unrelated sequences.
static inline uint64_t random_bits(uint64_t *state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// Uniform in [-1, 1).
static inline double random_signed(uint64_t *state) {
  return (double)(int64_t)random_bits(state) * 0x1p-63;
}

#endif
