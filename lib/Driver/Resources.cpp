#include "gpuopt/Driver/Resources.h"

#include "gpuopt/Driver/Workspace.h"
#include "gpuopt/Target/Toolkit.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace gpuopt {

/// The largest number that the pattern's group matches in any line.
static int64_t largest(StringRef report, StringRef pattern) {
  llvm::Regex regex(pattern);
  int64_t most = 0;
  for (StringRef line : llvm::split(report, '\n')) {
    SmallVector<StringRef> groups;
    if (int64_t number = 0; regex.match(line, &groups) && llvm::to_integer(groups[1], number, 10))
      most = std::max(most, number);
  }
  return most;
}

FailureOr<Resources> readResources(StringRef stem, TargetAttr target, Location location) {
  if (target.getVendor() == Vendor::simulator)
    return Resources();
  Workspace workspace(location);
  if (failed(workspace.create()))
    return failure();
  std::string chip = target.getName().str(), file = (stem + "." + chip).str();
  bool isAmd = target.getVendor() == Vendor::amd;
  // A cubin gives only the size of the stack, which local arrays use too.
  Job job = isAmd ? workspace.start("llvm-readelf", {"--notes", file + ".hsaco"})
                  : workspace.start(findCudaToolkit() + "/bin/ptxas",
                                    {"-v", "-O3", "--gpu-name", chip, file + ".ptx", "-o",
                                     workspace.path("cubin")});
  if (failed(job.finish(location, "count the registers and spills")))
    return failure();
  std::string report = job.output();
  if (isAmd)
    return Resources{largest(report, "\\.vgpr_count: +([0-9]+)"),
                     4 * largest(report, "\\.vgpr_spill_count: +([0-9]+)"),
                     largest(report, "\\.private_segment_fixed_size: +([0-9]+)")};
  return Resources{largest(report, "Used ([0-9]+) registers"),
                   largest(report, "([0-9]+) bytes spill stores"),
                   largest(report, "([0-9]+) bytes stack frame")};
}

} // namespace gpuopt
