#ifndef GPUOPT_TRANSFORMOPS_COMMANDINTERFACE_TD
#define GPUOPT_TRANSFORMOPS_COMMANDINTERFACE_TD

include "mlir/IR/OpBase.td"

def GPUOpt_CommandInterface : OpInterface<"CommandInterface"> {
  let description = [{ A transform op that edits a nest in place. }];
  let cppNamespace = "::gpuopt::command";
  let methods = [
    InterfaceMethod<"Edits the nest, or reports why not and leaves it alone.",
                    "::llvm::LogicalResult", "edit", (ins "::gpuopt::NestOp":$nest)>,
    InterfaceMethod<"Whether the edit can make a legal schedule illegal.",
                    "bool", "mayBreakDependences">];
}

#endif
