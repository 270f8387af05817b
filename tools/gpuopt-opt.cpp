#include "gpuopt/Driver/Registration.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  gpuopt::registerDialects(registry);
  gpuopt::registerPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "gpuopt pass driver\n", registry));
}
