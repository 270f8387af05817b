// From a recipe to a folder of libraries: `schedule`, then `lower`, then `writeLibrary`. Each step
// reports its failures as diagnostics.

#ifndef GPUOPT_DRIVER_BUILD_H
#define GPUOPT_DRIVER_BUILD_H

#include "gpuopt/Host/Stub.h"
#include "gpuopt/Recipe/Recipe.h"
#include "gpuopt/Target/Target.h"

namespace gpuopt {

/// Completes `options` with the C front end, which gets `clangFlags`, and with the planner behind
/// `print_code`; then runs the recipe.
mlir::FailureOr<RecipeResult> schedule(mlir::MLIRContext *context, RecipeOptions options,
                                       llvm::ArrayRef<std::string> clangFlags);

/// Runs `buildLowerPipeline` on a scheduled module.
mlir::LogicalResult lower(mlir::ModuleOp module, llvm::ArrayRef<TargetAttr> targets);

struct LibraryOptions {
  StubOptions stub;
  EmitOptions emit;
};

/// Writes the header, the stub, both libraries and the device code of a lowered module into
/// `folder`, which is made if need be. A failure leaves the folder as it was.
mlir::LogicalResult writeLibrary(mlir::ModuleOp module, llvm::StringRef folder,
                                 const LibraryOptions &options = {});

} // namespace gpuopt

#endif
