// Takes a scheduled module to kernel IR for one target, and measures it there.

#ifndef GPUOPT_LIB_EXPLAIN_STUDY_H
#define GPUOPT_LIB_EXPLAIN_STUDY_H

#include "Counts.h"
#include "Outline.h"
#include "Sources.h"

namespace gpuopt::explain {

/// The steps are taken in this order, and the later ones may be left out.
class Study {
public:
  /// Returns null if the compiler refuses the schedule, which it reports.
  static std::unique_ptr<Study> create(mlir::ModuleOp scheduled, TargetAttr target);

  [[nodiscard]] bool needsInputs() const { return dataflow.needsInputs(); }

  /// Fills in the report's chip, kernels and notes.
  void measure(const Sample &sample);

  /// Adds the registers and spills, and the user's names for loops and accesses. A missing toolkit
  /// only adds a note. A second call does nothing.
  mlir::LogicalResult describe(Sources &sources);

  void drawTiles(const Sample &sample) { addTiles(report.kernels, dataflow, sample); }

  TargetReport report;
  /// These are set by `describe`.
  mlir::OwningOpRef<mlir::ModuleOp> planned;
  std::optional<Outline> outline;

private:
  Study(mlir::ModuleOp scheduled, mlir::OwningOpRef<mlir::ModuleOp> lowered, TargetAttr target);

  mlir::LogicalResult assemble();

  /// `counted` is `module` as LLVM will leave it.
  mlir::OwningOpRef<mlir::ModuleOp> scheduled, module, counted;
  Dataflow dataflow;
  TargetAttr target;
};

} // namespace gpuopt::explain

#endif
