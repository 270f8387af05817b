// Takes a scheduled module to kernel IR for one target, and measures it there.

#ifndef GPUOPT_LIB_EXPLAIN_STUDY_H
#define GPUOPT_LIB_EXPLAIN_STUDY_H

#include "Counts.h"

namespace gpuopt::explain {

class Study {
public:
  /// Returns null if the compiler refuses the schedule, which it reports.
  static std::unique_ptr<Study> create(mlir::ModuleOp scheduled, TargetAttr target);

  [[nodiscard]] bool needsInputs() const { return dataflow.needsInputs(); }

  /// Fills in the chip, the kernels and the notes. Registers are left unknown.
  [[nodiscard]] TargetReport measure(const Sample &sample) const;

  /// Compiles each kernel for its registers and spills. A missing toolkit only adds a note.
  mlir::LogicalResult assemble(TargetReport &report) const;

  void drawTiles(TargetReport &report, const Sample &sample) const {
    addTiles(report.kernels, dataflow, sample);
  }

private:
  Study(mlir::OwningOpRef<mlir::ModuleOp> lowered, TargetAttr target)
      : module(std::move(lowered)), dataflow(*module), target(target) {}

  mlir::OwningOpRef<mlir::ModuleOp> module;
  Dataflow dataflow;
  TargetAttr target;
};

} // namespace gpuopt::explain

#endif
