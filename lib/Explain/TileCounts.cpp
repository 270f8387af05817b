// Watches the first block of each kernel, to see which thread touches which element.
#include "TileCounts.h"

using namespace mlir;

namespace gpuopt::explain {
namespace {

constexpr size_t maxTiles = 3, maxCells = 1 << 16;
constexpr int64_t maxRows = 128, maxColumns = 128, wrappedColumns = 64;

struct Touched {
  /// By element, the first thread.
  std::map<int64_t, int> threads;
  int64_t rowLength = 0;
};
/// By array, and whether it is read.
using Touches = std::map<std::pair<std::string, bool>, Touched>;

size_t cellsIn(const Touches &touches) {
  size_t cells = 0;
  for (const auto &[key, touched] : touches)
    cells += touched.threads.size();
  return cells;
}

class Tracer : public cost::Observer {
public:
  explicit Tracer(const Sample &sample) : sample(sample) {}

  void beginLaunch(gpu::GPUFuncOp kernel, const cost::Grid &, double) override {
    symbol = kernel.getName();
    current.clear();
  }

  void endLaunch() override {
    if (cellsIn(current) > cellsIn(fullest[symbol]))
      fullest[symbol] = std::move(current);
  }

  void access(const cost::MemoryUse &use, ArrayRef<int64_t> offsets, ArrayRef<uint8_t> isActive,
              double) override {
    const SampleArgument *array = cost::argumentOf(use.root, sample);
    if (!array)
      return;
    Touched &touched = current[{cost::nameOf(use.root), use.action == Action::read}];
    touched.rowLength = array->rowBytes / array->elementBytes;
    // An offset that comes from random data may be anything.
    for (auto [thread, offset] : llvm::enumerate(offsets))
      if (isActive[thread] && touched.threads.size() < maxCells &&
          std::abs(offset >> 1) < 1LL << 60)
        for (int64_t byte = 0; byte < use.bytes; byte += array->elementBytes)
          touched.threads.try_emplace(llvm::divideFloorSigned(offset + byte, array->elementBytes),
                                      thread);
  }

  /// For each kernel, the launch whose first block touches the most.
  llvm::StringMap<Touches> fullest;

private:
  const Sample &sample;
  StringRef symbol;
  Touches current;
};

Tile draw(const std::string &array, Action action, const Touched &touched) {
  Tile tile{array, action, touched.rowLength == 0, false, {}};
  int64_t length = tile.isWrapped ? wrappedColumns : touched.rowLength;
  int64_t left = length;
  for (auto [element, thread] : touched.threads)
    left = std::min(left, llvm::mod(element, length));

  size_t columns = 0;
  int64_t lastRow = 0;
  for (auto [element, thread] : touched.threads) {
    int64_t row = llvm::divideFloorSigned(element, length);
    size_t column = llvm::mod(element, length) - left;
    if (column >= maxColumns)
      continue;
    if (tile.threads.empty() || row != lastRow) {
      if (tile.threads.size() == maxRows)
        break;
      tile.skipsRows |= !tile.threads.empty() && row != lastRow + 1;
      tile.threads.emplace_back(maxColumns, -1);
    }
    tile.threads.back()[column] = thread;
    columns = std::max(columns, column + 1);
    lastRow = row;
  }
  for (std::vector<int> &row : tile.threads)
    row.resize(columns);
  return tile;
}

/// An array that is both read and written is shown as it is written.
std::vector<Tile> drawLargest(const Touches &touches) {
  SmallVector<const Touches::value_type *> shown;
  for (const auto &entry : touches)
    if (auto [array, isRead] = entry.first;
        !entry.second.threads.empty() && (!isRead || !touches.contains({array, false})))
      shown.push_back(&entry);
  llvm::sort(shown, [](const auto *a, const auto *b) {
    return std::tuple(a->first.second, b->second.threads.size(), a->first.first) <
           std::tuple(b->first.second, a->second.threads.size(), b->first.first);
  });
  // One place is kept for an array that is read.
  while (shown.size() > maxTiles && !shown[maxTiles - 1]->first.second)
    shown.erase(&shown[maxTiles - 1]);
  std::vector<Tile> tiles;
  for (const auto *entry : ArrayRef(shown).take_front(maxTiles))
    tiles.push_back(draw(entry->first.first, entry->first.second ? Action::read : Action::write,
                         entry->second));
  return tiles;
}

} // namespace

void addTiles(MutableArrayRef<KernelReport> kernels, const cost::Dataflow &dataflow,
              const Sample &sample) {
  for (int64_t iterations : {64, 8, 1}) {
    Tracer tracer(sample);
    if (interpret(dataflow, sample, {.blocks = 1, .iterations = iterations, .staysAtStart = true},
                  tracer) == cost::Coverage::abandoned)
      continue;
    for (KernelReport &kernel : kernels)
      kernel.tiles = drawLargest(tracer.fullest[kernel.symbol]);
    return;
  }
}

} // namespace gpuopt::explain
