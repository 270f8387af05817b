#include "gpuopt/Raise/Passes.h"

void gpuopt::buildRaisePipeline(mlir::OpPassManager &) {}
