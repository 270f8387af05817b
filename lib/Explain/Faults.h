// What makes a call slow, with what might mend it and the count that would show so.

#ifndef GPUOPT_LIB_EXPLAIN_FAULTS_H
#define GPUOPT_LIB_EXPLAIN_FAULTS_H

#include "Origins.h"
#include "gpuopt/Recipe/Remedies.h"

namespace gpuopt::explain {

struct Fault {
  std::string finding;
  /// The count that a remedy must improve, and by what factor: below 1 if less is better.
  std::string metric;
  std::function<double(const TargetReport &)> measure;
  double factor;
  /// What a remedy may do to all the sectors and wavefronts together.
  double costFactor;
  /// It has no kind if no line can help.
  Symptom symptom;
  bool needsRegisters = false;
  /// Whether the automatic schedule is tried last.
  bool mayAutomate = false;
  /// Follows the finding if no remedy is found. Without it, nothing is said then.
  std::string hint = {};
};

/// All the sectors, wavefronts and addresses of a call.
double costOf(const TargetReport &report);

/// In each kernel, the busiest array comes first. The faults refer to `report`.
std::vector<Fault> findFaults(const TargetReport &report, const llvm::StringMap<Origin> &origins);

} // namespace gpuopt::explain

#endif
