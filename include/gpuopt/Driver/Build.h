// From a recipe to a folder of libraries: `schedule`, then `lower`, then `writeLibrary`. Each step
// reports its failures as diagnostics.

#ifndef GPUOPT_DRIVER_BUILD_H
#define GPUOPT_DRIVER_BUILD_H

#include "gpuopt/Driver/Summary.h"
#include "gpuopt/Frontend/Import.h"
#include "gpuopt/Host/Stub.h"
#include "gpuopt/Recipe/Recipe.h"
#include "gpuopt/Target/Target.h"

namespace gpuopt {

/// `importC`, with a judge of its regions.
mlir::OwningOpRef<mlir::ModuleOp> importAndJudge(mlir::MLIRContext *context, ImportOptions options,
                                                 mlir::Location requestedAt);

/// Completes `options` with the C front end, which gets `clangFlags`, and with the planner behind
/// `print_code`; then runs the recipe.
mlir::FailureOr<RecipeResult> schedule(mlir::MLIRContext *context, RecipeOptions options,
                                       llvm::ArrayRef<std::string> clangFlags);

/// Reads a file of MLIR, or with `-` the standard input. Returns null on failure.
mlir::OwningOpRef<mlir::ModuleOp> readModule(mlir::MLIRContext *context, llvm::StringRef path);

/// Applies the module's transform script, if it has one.
mlir::LogicalResult applyScript(mlir::ModuleOp module);

/// Runs `buildLowerPipeline` on a scheduled module. A module that already has its `gpu.module`s
/// keeps their targets, and only goes through the stages that it lacks. `outlines`, if not null,
/// gets the kernels that are formed.
mlir::LogicalResult lower(mlir::ModuleOp module, llvm::ArrayRef<TargetAttr> targets,
                          std::vector<KernelOutline> *outlines = nullptr);

struct LibraryOptions {
  StubOptions stub;
  EmitOptions emit;
  /// Whether libF.so exports the hook of runtime/observer.c.
  bool reportsLaunches = false;
  /// Whether to write libF.a.
  bool makesArchive = true;
  /// Whether no program will bring the other files that define callees.
  bool standsAlone = false;
  /// Whether to write F.f90. F.py is written if `stub.python` is set.
  bool fortran = false;
  /// The function before its recipe, from which F.py learns the shapes of its arrays.
  mlir::ModuleOp unscheduled;
  /// If set, gets a Make rule by which the outputs depend on `inputs`, the C and its headers.
  std::string depfile;
  /// No output replaces one of these.
  std::vector<std::string> inputs;
  /// Those of their copies to registers that end up in local memory get a remark.
  std::vector<KernelOutline> kernels;
};

/// Writes the header, the stub, both libraries and the device code of a lowered module into
/// `folder`, which is made if need be, and deletes what else an earlier build of the function left
/// there. A failure leaves the folder as it was.
mlir::LogicalResult writeLibrary(mlir::ModuleOp module, llvm::StringRef folder,
                                 const LibraryOptions &options = {});
/// Writes the object that takes the place of a whole file's, from a lowered module that keeps it.
mlir::LogicalResult writeObject(mlir::ModuleOp module, llvm::StringRef path,
                                const LibraryOptions &options);

} // namespace gpuopt

#endif
