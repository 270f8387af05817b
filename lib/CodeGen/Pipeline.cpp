#include "gpuopt/CodeGen/Passes.h"

void gpuopt::buildPlanPipeline(mlir::OpPassManager &) {}
void gpuopt::buildCodeGenPipeline(mlir::OpPassManager &) {}
