#ifndef GPUOPT_TRANSFORMOPS_TRANSFORMOPS_H
#define GPUOPT_TRANSFORMOPS_TRANSFORMOPS_H

#include "gpuopt/Dialect/NestOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#include "gpuopt/TransformOps/CommandInterface.h.inc"
#define GET_OP_CLASSES
#include "gpuopt/TransformOps/TransformOps.h.inc"

namespace gpuopt::command {

/// What `transform.gpuopt.raise` does to one function.
mlir::FailureOr<NestOp> raiseOnce(mlir::func::FuncOp function);

/// What any other `transform.gpuopt` op does to one nest.
mlir::LogicalResult applyToNest(CommandInterface command, NestOp nest);

/// Runs `work`, and appends the errors that it reports to `errors` instead of showing them.
mlir::LogicalResult collectErrors(mlir::MLIRContext *context,
                                  llvm::SmallVectorImpl<mlir::Diagnostic> &errors,
                                  llvm::function_ref<mlir::LogicalResult()> work);

} // namespace gpuopt::command

#endif
