// Takes a scheduled module to kernel IR for one target, and measures it there.

#ifndef GPUOPT_LIB_EXPLAIN_STUDY_H
#define GPUOPT_LIB_EXPLAIN_STUDY_H

#include "Origins.h"
#include "Sources.h"
#include "TileCounts.h"
#include "gpuopt/Recipe/Remedies.h"

namespace gpuopt::explain {

/// The steps are taken in this order, and the later ones may be left out.
class Study {
public:
  /// Returns null if the compiler refuses the schedule, which it reports.
  static std::unique_ptr<Study> create(mlir::ModuleOp scheduled, TargetAttr target);

  [[nodiscard]] bool needsInputs() const { return model.getDataflow().needsInputs(); }

  /// Fills in the report's product, kernels and notes.
  void measure(const Sample &sample);

  /// Adds the registers and spills, and the user's names for loops and accesses. A missing toolkit
  /// only adds a note. A second call does nothing.
  mlir::LogicalResult describe(Sources &sources);

  void drawTiles(const Sample &sample) { addTiles(report.kernels, model.getDataflow(), sample); }

  [[nodiscard]] std::vector<Remedy> remediesFor(const Symptom &symptom) const {
    return proposeRemedies(*scheduled, symptom);
  }

  TargetReport report;
  /// These are set by `describe`.
  mlir::OwningOpRef<mlir::ModuleOp> planned;
  llvm::StringMap<Origin> origins;

private:
  Study(mlir::ModuleOp scheduled, mlir::OwningOpRef<mlir::ModuleOp> lowered, TargetAttr target);

  mlir::LogicalResult assemble();

  mlir::OwningOpRef<mlir::ModuleOp> scheduled, module;
  cost::Model model;
  TargetAttr target;
};

} // namespace gpuopt::explain

#endif
