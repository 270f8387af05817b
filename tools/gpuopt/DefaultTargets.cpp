#include "DefaultTargets.h"

#include "Gpus.h"
#include "gpuopt/Target/Target.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
using namespace gpuopt;

/// A line for each GPU. A driver brings threads, signal handlers and much memory, and the
/// compiler's limits would count them, so it is loaded in a child.
static std::string listInstalled(llvm::Expected<GpuDriver> (*query)()) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0)
    return "";
  pid_t child = fork();
  if (child == 0) {
    llvm::raw_fd_ostream os(ends[1], /*shouldClose=*/false, /*unbuffered=*/true);
    if (std::optional<GpuDriver> driver = llvm::expectedToOptional(query()))
      for (const Gpu &gpu : driver->gpus)
        os << gpu.chip << '\n';
    _exit(0);
  }
  close(ends[1]);
  SmallString<64> chips;
  llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(ends[0], chips));
  close(ends[0]);
  if (child > 0)
    waitpid(child, nullptr, 0);
  return chips.str().str();
}

std::string gpuopt::findDefaultTargets(MLIRContext &context) {
  std::string found = listInstalled(queryNvidiaDriver) + listInstalled(queryAmdDriver);
  llvm::SetVector<StringRef> chips;
  for (StringRef chip : llvm::split(found, '\n')) {
    if (chip.empty())
      continue;
    if (llvm::errorToBool(parseTarget(&context, chip).takeError()))
      emitWarning(UnknownLoc::get(&context)) << "there is no target for this machine's " << chip;
    else
      chips.insert(chip);
  }
  return chips.empty() ? "sim" : llvm::join(chips, ",");
}
