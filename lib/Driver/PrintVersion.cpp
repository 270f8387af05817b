#include "gpuopt/Driver/Registration.h"

#include "llvm/Config/llvm-config.h"

#include <isl/version.h>

void gpuopt::printVersion(llvm::raw_ostream &os) {
  os << "gpuopt " GPUOPT_VERSION "\nLLVM " LLVM_VERSION_STRING "\n"
     << llvm::StringRef(isl_version()).trim() << '\n';
}
