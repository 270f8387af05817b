// The chips that gpuopt compiles for, and their limits.
#include "gpuopt/Target/Chips.h"

#include "gpuopt/Target/Target.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace gpuopt;

namespace {

/// Chips that look the same to the kernel passes.
struct Family {
  Vendor vendor;
  int64_t warpSize;
  int64_t sharedKiB; ///< For one block, with the dynamic part.
  bool asyncCopies;
  StringLiteral names;
};

constexpr int64_t maxThreads = 1024;

constexpr Family families[] = {
    {Vendor::simulator, 32, 227, true, "sim"},
    {Vendor::simulator, 64, 227, true, "sim64"},
    {Vendor::nvidia, 32, 64, false, "sm_75"},
    {Vendor::nvidia, 32, 163, true, "sm_80 sm_87"},
    {Vendor::nvidia, 32, 99, true, "sm_86 sm_88 sm_89"},
    {Vendor::nvidia, 32, 227, true,
     "sm_90 sm_90a sm_100 sm_100a sm_100f sm_103 sm_103a sm_103f sm_110 sm_110a sm_110f"},
    {Vendor::nvidia, 32, 99, true, "sm_120 sm_120a sm_120f sm_121 sm_121a sm_121f"},
    {Vendor::amd, 64, 64, false, "gfx900 gfx906 gfx908 gfx90a gfx942"},
    {Vendor::amd, 64, 160, false, "gfx950"},
    {Vendor::amd, 32, 64, false,
     "gfx1030 gfx1031 gfx1032 gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1200 gfx1201"},
};

} // namespace

SmallVector<std::pair<StringRef, Vendor>> gpuopt::listChips() {
  SmallVector<std::pair<StringRef, Vendor>> chips;
  for (const Family &family : families)
    for (StringRef name : llvm::split(family.names, ' '))
      chips.emplace_back(name, family.vendor);
  return chips;
}

llvm::Expected<TargetAttr> gpuopt::parseTarget(MLIRContext *context, StringRef name) {
  context->getOrLoadDialect<GPUOptDialect>();
  SmallVector<StringRef> known;
  for (const Family &family : families) {
    llvm::append_range(known, llvm::split(family.names, ' '));
    if (llvm::is_contained(known, name))
      return TargetAttr::get(context, StringAttr::get(context, name), family.vendor,
                             family.warpSize, maxThreads, family.sharedKiB * 1024,
                             /*textures=*/family.vendor != Vendor::amd, family.asyncCopies);
  }
  return llvm::createStringError("unknown target '" + name + "'; the targets are " +
                                 llvm::join(known, ", "));
}
