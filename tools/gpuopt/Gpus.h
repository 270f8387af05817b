// Asks the GPU drivers what this machine has.

#ifndef GPUOPT_TOOLS_GPUOPT_GPUS_H
#define GPUOPT_TOOLS_GPUOPT_GPUS_H

#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace gpuopt {

struct Gpu {
  std::string name;
  std::string chip; ///< As `--target` spells it.
};

struct GpuDriver {
  std::string version;
  std::vector<Gpu> gpus;
};

/// Each loads the driver that generated libraries load. An error says why it shows no GPU.
llvm::Expected<GpuDriver> queryNvidiaDriver();
llvm::Expected<GpuDriver> queryAmdDriver();

} // namespace gpuopt

#endif
