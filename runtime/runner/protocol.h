// What the runner and the code that lib/Harness generates for it agree on.

#ifndef GPUOPT_RUNNER_PROTOCOL_H
#define GPUOPT_RUNNER_PROTOCOL_H

/// What `gpuopt_call(entry, function, problem, arrays, stream)` in a reference library calls with
/// the scalars of a problem: the C, `gpuopt_inputs`, or `function` as an F_host or an F_device.
/// GPUOPT_SIZES takes `function` as a `long` for each array, and stores the lengths that only the
/// C can compute: those of size tables and of file-scope arrays.
enum gpuopt_entry { GPUOPT_ORIGINAL, GPUOPT_INPUTS, GPUOPT_HOST, GPUOPT_DEVICE, GPUOPT_SIZES };

/// The noisy reference calls `gpuopt_noisy_f32(operation, a, b)` or its f64 twin. The first four
/// replace `a op b`. The others follow a library call whose result is `a`; `b` is the call's first
/// argument, or for GPUOPT_COMPLEX the result's other part.
enum gpuopt_operation {
  GPUOPT_ADD,
  GPUOPT_SUBTRACT,
  GPUOPT_MULTIPLY,
  GPUOPT_DIVIDE,
  GPUOPT_LIBRARY,
  GPUOPT_COMPLEX,
  GPUOPT_FAST_SINE,
  GPUOPT_FAST_TANGENT,
  GPUOPT_FAST_TANH,
  GPUOPT_FAST_LOGARITHM,
  GPUOPT_FAST_POWER,
  /// Replaces `a - b`, which may be the weight of an interpolation that a texture unit performs.
  GPUOPT_FILTER_WEIGHT,
};

enum { GPUOPT_MAX_RANK = 16 };

#endif
