#ifndef GPUOPT_TARGET_TARGET_H
#define GPUOPT_TARGET_TARGET_H

#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Support/Error.h"

#include <string>

namespace gpuopt {

/// Describes `sim`, `sim64`, or a chip such as `sm_90` or `gfx942`. The gpuopt dialect is loaded if
/// need be.
llvm::Expected<TargetAttr> parseTarget(mlir::MLIRContext *context, llvm::StringRef name);

struct EmitOptions {
  /// Records source lines for profilers and sanitizers.
  bool lineInfo = false;
};

// Each function below takes a module that `buildTargetPipeline` has lowered, leaves it unchanged,
// and returns the contents of a file. Failures are reported as diagnostics. Kernels keep their
// names and take their arguments in order: a memref as a pointer, and an index as 64 bits.

mlir::FailureOr<std::string> emitPTX(mlir::gpu::GPUModuleOp module, EmitOptions options = {});

/// Assembles `ptx`, which `emitPTX` made from the same module and options. `report`, if not
/// null, gets what `ptxas -v` prints.
mlir::FailureOr<std::string> emitCubin(mlir::gpu::GPUModuleOp module, llvm::StringRef ptx,
                                       EmitOptions options = {}, std::string *report = nullptr);

mlir::FailureOr<std::string> emitHsaco(mlir::gpu::GPUModuleOp module, EmitOptions options = {});

/// A position-independent object for this machine. It defines one global, hidden symbol,
/// `const gpuopt_sim_module <symbol>`, and needs runtime/simulator and libm.
mlir::FailureOr<std::string> emitSimulatorObject(mlir::gpu::GPUModuleOp module,
                                                 llvm::StringRef symbol);

} // namespace gpuopt

#endif
