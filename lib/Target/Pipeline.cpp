#include "gpuopt/Target/Passes.h"

void gpuopt::buildTargetPipeline(mlir::OpPassManager &) {}
