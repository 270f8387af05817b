#include "gpuopt/Driver/Resources.h"

#include "gpuopt/Driver/Workspace.h"
#include "gpuopt/Target/Toolkit.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace gpuopt {

llvm::StringMap<Resources> parseResources(StringRef report) {
  struct Figure {
    llvm::Regex pattern;
    int64_t Resources::*field;
    int64_t unit = 1;
  };
  static const std::array<Figure, 6> figures = {
      {{StringRef("Used ([0-9]+) registers"), &Resources::registers},
       {StringRef("([0-9]+) bytes spill stores"), &Resources::spilledBytes},
       {StringRef("([0-9]+) bytes stack frame"), &Resources::stackBytes},
       {StringRef("\\.vgpr_count: +([0-9]+)"), &Resources::registers},
       {StringRef("\\.vgpr_spill_count: +([0-9]+)"), &Resources::spilledBytes, 4},
       {StringRef("\\.private_segment_fixed_size: +([0-9]+)"), &Resources::stackBytes}}};
  static const llvm::Regex heading("(Compiling entry function '|\\.name: +)([^' ]+)");
  llvm::StringMap<Resources> kernels;
  StringRef kernel;
  for (StringRef line : llvm::split(report, '\n')) {
    SmallVector<StringRef> groups;
    if (heading.match(line, &groups))
      kernel = groups[2];
    for (const auto &[pattern, field, unit] : figures)
      if (int64_t number = 0;
          pattern.match(line, &groups) && llvm::to_integer(groups[1], number, 10))
        kernels[kernel].*field = std::max(kernels[kernel].*field, number * unit);
  }
  return kernels;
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
  Resources most;
  // The twins that guard their accesses are not what is timed.
  for (const auto &kernel : parseResources(job.output()))
    if (!kernel.getKey().ends_with("_watching"))
      for (auto field : {&Resources::registers, &Resources::spilledBytes, &Resources::stackBytes})
        most.*field = std::max(most.*field, kernel.getValue().*field);
  return most;
}

} // namespace gpuopt
