#include "Chips.h"

using namespace mlir;

namespace gpuopt::explain {
namespace {

/// An SM, a compute unit, or on RDNA a workgroup processor. Each has four warp schedulers.
struct Multiprocessor {
  int64_t warps, blocks;
  /// The registers that one scheduler has for each lane, and how many it hands out at a time.
  int64_t registers, registerGranule;
  int64_t sharedKiB, sharedGranule, sharedReserve;
};

constexpr int64_t schedulers = 4;

constexpr Multiprocessor turing = {32, 16, 512, 8, 64, 256, 0};
constexpr Multiprocessor ampere(int64_t warps, int64_t blocks, int64_t sharedKiB) {
  return {warps, blocks, 512, 8, sharedKiB, 128, 1024};
}
constexpr Multiprocessor vega = {40, 40, 256, 4, 64, 512, 0};
constexpr Multiprocessor cdna(int64_t sharedKiB) { return {32, 32, 512, 8, sharedKiB, 512, 0}; }
constexpr Multiprocessor rdnaSmall = {64, 64, 1024, 16, 128, 512, 0};
constexpr Multiprocessor rdnaLarge = {64, 64, 1536, 24, 128, 512, 0};

struct Entry {
  /// The first has this chip, and the others borrow its peaks.
  StringLiteral targets;
  Chip chip;
  Multiprocessor multiprocessor;
};

constexpr Chip h100 = {"H100 SXM", 132, 67, 34, 3350};
constexpr Chip b200 = {"B200", 148, 75, 37, 7700};
constexpr Chip rx7900 = {"Radeon RX 7900 XTX", 48, 61, 0.96, 960};

/// The simulator, and any target that is not listed, gets the first.
constexpr Entry entries[] = {
    {"sm_90", h100, ampere(64, 32, 228)},
    {"sm_75", {"T4", 40, 8.1, 0.25, 320}, turing},
    {"sm_80", {"A100 SXM 80GB", 108, 19.5, 9.7, 2039}, ampere(64, 32, 164)},
    {"sm_86 sm_88", {"A40", 84, 37.4, 0.58, 696}, ampere(48, 16, 100)},
    {"sm_87", {"Jetson AGX Orin 64GB", 16, 5.3, 0.08, 204.8}, ampere(48, 16, 164)},
    {"sm_89", {"L40S", 142, 91.6, 1.4, 864}, ampere(48, 24, 100)},
    {"sm_100 sm_103", b200, ampere(64, 32, 228)},
    {"- sm_110", b200, ampere(48, 24, 228)},
    {"sm_120 sm_121", {"GeForce RTX 5090", 170, 104.8, 1.6, 1792}, ampere(48, 24, 100)},
    {"gfx900", {"Instinct MI25", 64, 12.3, 0.77, 484}, vega},
    {"gfx906", {"Instinct MI50", 60, 13.3, 6.6, 1024}, vega},
    {"gfx908", {"Instinct MI100", 120, 23.1, 11.5, 1229}, vega},
    {"gfx90a", {"Instinct MI210", 104, 22.6, 22.6, 1638}, cdna(64)},
    {"gfx942", {"Instinct MI300X", 304, 163.4, 81.7, 5300}, cdna(64)},
    {"gfx950", {"Instinct MI355X", 256, 157.3, 78.6, 8000}, cdna(160)},
    {"gfx1030 gfx1031 gfx1032", {"Radeon RX 6900 XT", 40, 23, 1.44, 512}, rdnaSmall},
    {"gfx1100 gfx1101 gfx1151", rx7900, rdnaLarge},
    {"- gfx1102 gfx1103 gfx1150", rx7900, rdnaSmall},
    {"gfx1201 gfx1200", {"Radeon RX 9070 XT", 32, 48.7, 0.76, 640}, rdnaLarge},
};

/// `sm_90a` and `sm_100f` are the chips `sm_90` and `sm_100`.
StringRef chipName(TargetAttr target) {
  StringRef name = target.getName();
  return target.getVendor() == Vendor::nvidia ? name.rtrim("af") : name;
}

const Entry &entryOf(TargetAttr target) {
  const Entry *found = llvm::find_if(entries, [&](const Entry &entry) {
    return llvm::is_contained(llvm::split(entry.targets, ' '), chipName(target));
  });
  return found == std::end(entries) ? entries[0] : *found;
}

} // namespace

Chip chipOf(TargetAttr target, bool &isOwn) {
  const Entry &entry = entryOf(target);
  isOwn = entry.targets.split(' ').first == chipName(target);
  return entry.chip;
}

Occupancy occupancyOf(const KernelReport &kernel, TargetAttr target) {
  const Multiprocessor &room = entryOf(target).multiprocessor;
  int64_t warps = llvm::divideCeilSigned(kernel.threads(), target.getWarpSize());
  Occupancy occupancy{.blocks = room.warps / warps, .maxWarps = room.warps};
  auto limit = [&](int64_t blocks, Occupancy::Limit cause) {
    if (blocks < occupancy.blocks) {
      occupancy.blocks = blocks;
      occupancy.limit = cause;
    }
  };
  limit(room.blocks, Occupancy::blockSlots);
  if (kernel.resources && kernel.resources->registers > 0) {
    int64_t registers = llvm::alignTo(kernel.resources->registers, room.registerGranule);
    limit(room.registers / registers * schedulers / warps, Occupancy::registers);
  }
  if (int64_t bytes = llvm::alignTo(kernel.sharedBytes + room.sharedReserve, room.sharedGranule))
    limit(room.sharedKiB * 1024 / bytes, Occupancy::sharedMemory);
  occupancy.warps = occupancy.blocks * warps;
  return occupancy;
}

} // namespace gpuopt::explain
