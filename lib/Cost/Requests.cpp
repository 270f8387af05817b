#include "Requests.h"

using namespace mlir;

namespace gpuopt::cost {

constexpr int64_t banks = 32, bankBytes = 4;

/// The distinct pieces of `pieceBytes` bytes, a power of two, in which `count` lanes' accesses
/// begin.
static SmallVector<int64_t, 64> piecesOf(const WarpRequest &request, int64_t pieceBytes,
                                         size_t first = 0, size_t count = SIZE_MAX) {
  SmallVector<int64_t, 64> pieces;
  int shift = llvm::countr_zero(static_cast<uint64_t>(pieceBytes));
  for (size_t lane = first; lane < request.offsets.size() && lane - first < count; ++lane)
    if (request.isActive[lane])
      pieces.push_back(request.offsets[lane] >> shift);
  if (!llvm::is_sorted(pieces))
    llvm::sort(pieces);
  pieces.erase(llvm::unique(pieces), pieces.end());
  return pieces;
}

Traffic countAddresses(const WarpRequest &request) {
  return {1, static_cast<double>(piecesOf(request, 1).size()), 1};
}

// An access is aligned to its width, so it never straddles two sectors.
Traffic countSectors(const WarpRequest &request) {
  double bytes = countAddresses(request).units * request.bytes;
  return {1, static_cast<double>(piecesOf(request, sectorBytes).size()),
          std::ceil(bytes / sectorBytes)};
}

/// Whether each lane agrees with the one whose number differs in `bit`, where both are active.
static bool agreesInPairs(const WarpRequest &request, size_t bit) {
  return llvm::all_of(llvm::seq(request.offsets.size()), [&](size_t lane) {
    size_t other = lane ^ bit;
    return other >= request.offsets.size() || !request.isActive[lane] || !request.isActive[other] ||
           request.offsets[lane] == request.offsets[other];
  });
}

// A phase has as many lanes as the banks can serve at once: 32, or 16 or 8 for wide accesses.
Traffic countWavefronts(const WarpRequest &request, bool sharesPhases) {
  int64_t pieceBytes = std::max(bankBytes, request.bytes);
  int64_t slots = banks * bankBytes / pieceBytes, lanes = slots;
  if (sharesPhases && lanes < banks && (agreesInPairs(request, 1) || agreesInPairs(request, 2)))
    lanes *= 2;
  Traffic traffic{.requests = 1};
  for (size_t first = 0; first < request.offsets.size(); first += lanes) {
    std::array<int, banks> depths{};
    int deepest = 0;
    for (int64_t piece : piecesOf(request, pieceBytes, first, lanes))
      deepest = std::max(deepest, ++depths[piece & (slots - 1)]);
    traffic.units += deepest;
    traffic.idealUnits += std::min(deepest, 1);
  }
  return traffic;
}

} // namespace gpuopt::cost
