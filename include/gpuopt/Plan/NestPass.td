#ifndef GPUOPT_PLAN_NESTPASS_TD
#define GPUOPT_PLAN_NESTPASS_TD

include "mlir/Pass/PassBase.td"

class NestPass<string name> : Pass<"gpuopt-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::mlir::affine::AffineDialect", "::mlir::complex::ComplexDialect",
                           "::mlir::gpu::GPUDialect", "::mlir::LLVM::LLVMDialect",
                           "::mlir::scf::SCFDialect"];
}

#endif
