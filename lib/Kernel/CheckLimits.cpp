#include "Launch.h"
#include "gpuopt/Support/Log.h"

namespace gpuopt {
#define GEN_PASS_DEF_CHECKLIMITS
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// The most threads that a block has along z on an NVIDIA chip.
constexpr int64_t maxDepth = 64;
/// What every CUDA driver and HIP can pass to a kernel.
constexpr int64_t maxArgumentBytes = 4096;

LogicalResult check(gpu::GPUFuncOp kernel, TargetAttr target) {
  auto refuse = [&] {
    auto name = kernel->getAttrOfType<StringAttr>(attr::kernel);
    return emitError(kernel.getLoc(), "kernel '")
           << (name ? name.getValue() : kernel.getName()) << "' needs ";
  };
  StringRef chip = target.getName().getValue();
  ArrayRef<int32_t> block = kernel.getKnownBlockSize().value_or(ArrayRef<int32_t>());
  uint64_t threads = 1;
  for (int32_t size : block)
    threads = llvm::SaturatingMultiply<uint64_t>(threads, size);
  if (std::cmp_greater(threads, target.getMaxThreads()))
    return refuse() << threads << " threads in a block, but " << chip << " allows "
                    << target.getMaxThreads() << "; tile the thread loops with smaller sizes";
  if (!block.empty() && block[2] > maxDepth && target.getVendor() != Vendor::amd)
    return refuse() << block[2] << " threads along z, but " << chip << " allows " << maxDepth
                    << "; map the longest thread loop to x or y";

  int64_t argumentBytes = 0;
  for (Type type : kernel.getArgumentTypes()) {
    int64_t size = isa<MemRefType>(type) ? 8 : byteSize(type);
    argumentBytes = llvm::alignTo(argumentBytes, size) + size;
  }
  if (argumentBytes > maxArgumentBytes)
    return refuse() << argumentBytes << " bytes of arguments, but " << chip << " allows "
                    << maxArgumentBytes << "; pass a large struct by a pointer";

  int64_t bytes = 0;
  for (BlockArgument buffer : kernel.getWorkgroupAttributions())
    bytes = llvm::alignTo(bytes, 16) + cast<MemRefType>(buffer.getType()).getNumElements();
  logDecision(kernel.getLoc(),
              "'{0}' has {1} threads, {2} bytes of shared memory and {3} of arguments",
              kernel.getName(), threads, bytes, argumentBytes);
  if (bytes > target.getMaxSharedBytes())
    return refuse() << bytes << " bytes of shared memory, but " << chip << " allows "
                    << target.getMaxSharedBytes()
                    << "; use smaller tiles, or copy at a loop further in";
  return success();
}

struct CheckLimits : gpuopt::impl::CheckLimitsBase<CheckLimits> {
  void runOnOperation() override {
    auto target = getOperation()->getAttrOfType<TargetAttr>(attr::target);
    for (auto kernel : getOperation().getOps<gpu::GPUFuncOp>())
      if (target && failed(check(kernel, target)))
        return signalPassFailure();
  }
};

} // namespace
