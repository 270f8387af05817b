#ifndef GPUOPT_FRONTEND_JUDGE_H
#define GPUOPT_FRONTEND_JUDGE_H

#include "mlir/IR/BuiltinOps.h"

#include <functional>

namespace gpuopt {

/// What raising makes of an imported function.
struct Verdict {
  /// Why a loop that no parallel loop can enclose has become part of a statement. Empty if none
  /// has.
  std::string hiddenLoop;
  /// Whether such a loop is a counted one, or holds one.
  bool hidesNest = false;
  /// Whether a nest without parallelism stands beside a parallel one that is no deeper. One thread
  /// of a GPU would then take far longer than the rest.
  bool isMixed = false;
  /// Whether the function has only a few iterations in all.
  bool isTiny = false;
  bool mayRunInParallel = false;
  /// One more than the highest number of a statement.
  int64_t nextStatement = 0;
};

/// The front end cannot see this itself, and needs it to choose regions. The module stays as it is.
using Judge = std::function<mlir::FailureOr<Verdict>(mlir::ModuleOp)>;

} // namespace gpuopt

#endif
