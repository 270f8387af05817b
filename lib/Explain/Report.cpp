#include "gpuopt/Explain/Report.h"

#include "Requests.h"

using namespace mlir;

namespace gpuopt::explain {

Place Place::of(Location location) {
  auto found = location->findInstanceOf<FileLineColLoc>();
  return found ? Place{found.getFilename().str(), found.getLine(), found.getColumn()} : Place();
}

std::string Place::brief() const {
  return (llvm::sys::path::filename(file) + ":" + Twine(line)).str();
}

Traffic &Traffic::operator+=(const Traffic &other) {
  requests += other.requests;
  units += other.units;
  idealUnits += other.idealUnits;
  return *this;
}

double KernelReport::dramBytes() const {
  return llvm::sum_of(llvm::make_second_range(leastBytes), 0.0);
}

double KernelReport::requestedBytes() const {
  double sectors = 0;
  for (const AccessReport &access : accesses)
    sectors += hasSectors(access.space) ? access.traffic.units : 0;
  return sectors * sectorBytes;
}

Roofline::Roofline(const KernelReport &kernel, const Chip &chip) : bandwidth(chip.gigabytes * 1e9) {
  double computing =
      (kernel.singleFlops / chip.singleTeraflops + kernel.doubleFlops / chip.doubleTeraflops) /
      1e12;
  peak = computing > 0 ? kernel.flops() / computing : chip.singleTeraflops * 1e12;
  intensity = kernel.flops() / std::max(1.0, kernel.dramBytes());
  requestedIntensity = kernel.flops() / std::max(1.0, kernel.requestedBytes());
  leastSeconds = std::max(computing, kernel.dramBytes() / bandwidth);
}

} // namespace gpuopt::explain
