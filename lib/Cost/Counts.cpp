// Adds up the requests, sectors and operations that the machine reports of a call.

#include "Promotion.h"
#include "Requests.h"
#include "gpuopt/Cost/Model.h"
#include "gpuopt/Dialect/Origins.h"

using namespace mlir;

namespace gpuopt::cost {

Traffic &Traffic::operator+=(const Traffic &other) {
  requests += other.requests;
  units += other.units;
  idealUnits += other.idealUnits;
  return *this;
}

double KernelTotals::dramBytes() const {
  return llvm::sum_of(llvm::make_second_range(leastBytes), 0.0);
}

std::string nameOf(Value root) {
  if (auto table = root.getDefiningOp<memref::GetGlobalOp>())
    return table.getName().str();
  auto argument = dyn_cast<BlockArgument>(root);
  if (!argument)
    return "scratch";
  if (ArgumentAttr origin = originOf(argument))
    return origin.getIsResult() ? "return" : origin.getValue().getValue().ltrim('&').str();
  auto named = dyn_cast<NameLoc>(root.getLoc());
  return named ? named.getName().str() : "partial results";
}

namespace {

/// The sectors that one launch reads of a root, or writes.
struct Footprint {
  int64_t first = INT64_MAX, last = INT64_MIN;
  double sectors = 0;

  /// No more than it asks for, nor than lie between the first and the last.
  double leastSectors(double launches) const {
    double span = static_cast<double>(last) - static_cast<double>(first) + 1;
    return std::min(sectors, span * launches);
  }
};

class Counter : public Observer {
public:
  explicit Counter(TargetAttr target)
      : target(target), chip(chipOf(target)), sectorBytes(chip.multiprocessor.sectorBytes) {}

  void beginLaunch(gpu::GPUFuncOp function, const Grid &grid, double weight) override {
    auto [entry, isNew] = numbers.try_emplace(function, kernels.size());
    if (isNew)
      kernels.push_back(describe(function));
    kernel = &kernels[entry->second];
    double blocks = static_cast<double>(grid[0]) * grid[1] * grid[2];
    if (blocks > kernel->blocks())
      kernel->grid = grid;
    kernel->launches += launches = weight;
    kernel->warps += weight * blocks * llvm::divideCeil(kernel->threads(), target.getWarpSize());
  }

  void endLaunch() override {
    for (const auto &[key, footprint] : footprints) {
      auto [root, isRead] = key;
      double bytes = footprint.leastSectors(launches) * sectorBytes;
      kernel->leastBytes[nameOf(root)] += bytes;
      Operation *scratch = root.getDefiningOp();
      if (auto name = scratch ? scratch->getAttrOfType<StringAttr>(attr::name) : nullptr;
          name && isRead == 0)
        kernel->scratchBytes[name.str()] += bytes;
    }
    footprints.clear();
  }

  void compute(double singleFlops, double doubleFlops) override {
    kernel->singleFlops += singleFlops;
    kernel->doubleFlops += doubleFlops;
  }

  void multiply(matrix::Element element, double flops) override {
    kernel->matrixFlops += flops;
    kernel->matrixElement = element;
  }

  void access(const MemoryUse &use, ArrayRef<int64_t> offsets, ArrayRef<uint8_t> isActive,
              double weight) override {
    Traffic total;
    for (size_t first = 0; first < offsets.size(); first += target.getWarpSize()) {
      size_t lanes = std::min<size_t>(target.getWarpSize(), offsets.size() - first);
      WarpRequest request{offsets.slice(first, lanes), isActive.slice(first, lanes), use.bytes};
      if (llvm::is_contained(request.isActive, 1))
        total += serve(request, *use.space, use.action, chip);
    }
    siteOf(use).traffic +=
        {weight * total.requests, weight * total.units, weight * total.idealUnits};
    if (use.space == Space::shared)
      return;
    if (hasSectors(*use.space))
      kernel->requestedBytes += weight * total.units * sectorBytes;
    Footprint &footprint = footprints[{use.root, use.action == Action::read}];
    footprint.sectors += weight * total.units;
    for (auto [offset, isOn] : llvm::zip(offsets, isActive)) {
      footprint.first = isOn ? std::min(footprint.first, offset / sectorBytes) : footprint.first;
      footprint.last = isOn ? std::max(footprint.last, offset / sectorBytes) : footprint.last;
    }
  }

  std::vector<KernelCounts> kernels;
  /// One use of each access of each kernel.
  std::vector<std::tuple<size_t, size_t, const MemoryUse *>> witnesses;

private:
  static KernelCounts describe(gpu::GPUFuncOp function) {
    KernelCounts kernel;
    kernel.symbol = function.getName().str();
    kernel.name = function->getAttrOfType<StringAttr>(attr::kernel).str();
    llvm::copy(*function.getKnownBlockSize(), kernel.block.begin());
    for (Value buffer : function.getWorkgroupAttributions())
      kernel.sharedBytes = llvm::alignTo(kernel.sharedBytes, 16) +
                           cast<MemRefType>(buffer.getType()).getNumElements();
    return kernel;
  }

  /// The unrolled instances of an access share its location.
  AccessCounts &siteOf(const MemoryUse &use) {
    auto [entry, isNew] = sites.try_emplace(&use);
    if (!isNew)
      return kernel->accesses[entry->second];
    AccessCounts site;
    site.location = use.op->getLoc()->findInstanceOf<FileLineColLoc>();
    site.array = nameOf(use.root);
    site.space = *use.space;
    site.action = use.action;
    auto key = [](const AccessCounts &a) {
      return std::tie(a.location, a.array, a.space, a.action);
    };
    entry->second =
        llvm::find_if(kernel->accesses,
                      [&](const AccessCounts &other) { return key(other) == key(site); }) -
        kernel->accesses.begin();
    if (entry->second == kernel->accesses.size()) {
      witnesses.emplace_back(kernel - kernels.data(), entry->second, &use);
      kernel->accesses.push_back(std::move(site));
    }
    AccessCounts &found = kernel->accesses[entry->second];
    found.width = std::max(found.width, use.bytes);
    return found;
  }

  TargetAttr target;
  const Chip &chip;
  int64_t sectorBytes;
  DenseMap<Operation *, size_t> numbers;
  DenseMap<const MemoryUse *, size_t> sites;
  /// Of the running launch.
  KernelCounts *kernel = nullptr;
  double launches = 0;
  llvm::MapVector<std::pair<Value, unsigned>, Footprint> footprints;
};

} // namespace

Model::Model(ModuleOp module, TargetAttr target)
    : counted(withPromotedElements(module)), dataflow(*counted), target(target) {}

Counts Model::count(const Sample &sample) const {
  // The last of these is never abandoned.
  const Sampling samplings[] = {{INT64_MAX, INT64_MAX}, {256, 256},      {64, 32}, {16, 8},
                                {3, 3, 1.5e9},          {1, 1, INFINITY}};
  for (const Sampling &sampling : samplings) {
    Counter counter(target);
    Coverage coverage = interpret(dataflow, sample, sampling, counter);
    if (coverage == Coverage::abandoned)
      continue;
    for (auto [kernel, access, use] : counter.witnesses)
      counter.kernels[kernel].accesses[access].dependsOnData = dataflow.dependsOnData(*use);
    return {std::move(counter.kernels), coverage};
  }
  llvm_unreachable("one block and one iteration are always run");
}

} // namespace gpuopt::cost
