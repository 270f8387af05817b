#ifndef GPUOPT_DRIVER_PASSES_TD
#define GPUOPT_DRIVER_PASSES_TD

include "mlir/Pass/PassBase.td"

def EraseScript : Pass<"gpuopt-erase-script", "::mlir::ModuleOp"> {
  let summary = "Remove the transform script from a module";
  let description = [{
    `--transform-interpreter` leaves the script beside the function it has scheduled. This pass
    erases the script's named sequences and the modules that hold nothing else.
  }];
}

#endif
