// What one run may spend and do. docs/guarantees.md explains each limit.

#ifndef GPUOPT_LIMITS_LIMITS_H
#define GPUOPT_LIMITS_LIMITS_H

namespace gpuopt {

/// Times are processor time, so a busy machine refuses no more than an idle one.
struct Limits {
  unsigned recipeSeconds = 5;
  unsigned recipeMegabytes = 512;
  /// For each stage of the compiler.
  unsigned seconds = 120;
  unsigned megabytes = 4096;
  /// Whether recipes and IR may run programs, load native code and write files.
  bool trustsInput = false;
};

/// The limits of this process, which the command line sets.
inline Limits limits;

} // namespace gpuopt

#endif
