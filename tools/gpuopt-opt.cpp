#include "PassDriver.h"
#include "gpuopt/Driver/Registration.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  gpuopt::registerDialects(registry);
  gpuopt::registerPasses();
  return gpuopt::runPassDriver(argc, argv, registry);
}
