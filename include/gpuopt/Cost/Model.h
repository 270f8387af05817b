#ifndef GPUOPT_COST_MODEL_H
#define GPUOPT_COST_MODEL_H

#include "gpuopt/Cost/Machine.h"
#include "gpuopt/Dialect/GPUOptDialect.h"

namespace gpuopt::cost {

/// Counts what calls of a module in kernel IR do on its target, without a GPU.
class Model {
public:
  Model(mlir::ModuleOp module, TargetAttr target);

  /// Counts everything if that is quick, and otherwise the largest sample that is.
  [[nodiscard]] Counts count(const Sample &sample) const;

  /// For those who watch a call by themselves.
  [[nodiscard]] const Dataflow &getDataflow() const { return dataflow; }

private:
  /// The module as LLVM will leave it.
  mlir::OwningOpRef<mlir::ModuleOp> counted;
  Dataflow dataflow;
  TargetAttr target;
};

/// What the user calls a root.
std::string nameOf(mlir::Value root);

} // namespace gpuopt::cost

#endif
