// What `gpuopt explain` has to say about a recipe, apart from how it is shown. In a sentence, code
// stands between backquotes.

#ifndef GPUOPT_EXPLAIN_REPORT_H
#define GPUOPT_EXPLAIN_REPORT_H

#include "gpuopt/Driver/Resources.h"

namespace gpuopt::explain {

struct Place {
  std::string file;
  unsigned line = 0, column = 0;

  static Place of(mlir::Location location);
  /// `kernel.c:12`, without the folder.
  [[nodiscard]] std::string brief() const;
  auto operator<=>(const Place &) const = default;
};

struct CodeLine {
  enum Change : char { kept = ' ', added = '+', removed = '-' } change;
  std::string text;
};

/// A line of the recipe, and the loops that it leaves.
struct Step {
  Place place;
  std::string command;
  /// Empty if the loops look as they did before.
  std::vector<CodeLine> code;
};

enum class Space : uint8_t { global, shared, constant, texture };
enum class Action : uint8_t { read, write, atomic };

/// A request is one instruction of one warp. It is served in units: 32-byte sectors of global and
/// texture memory, wavefronts of shared memory, or addresses of constant memory.
struct Traffic {
  double requests = 0, units = 0, idealUnits = 0;

  Traffic &operator+=(const Traffic &other);
  /// How many times the ideal number of units it takes.
  [[nodiscard]] double excess() const { return idealUnits > 0 ? units / idealUnits : 1; }
};

/// One reference of the C, or one side of a copy, with all its unrolled instances.
struct AccessReport {
  /// In the C if the array is used there, and otherwise in the recipe.
  Place place;
  std::string spelling;
  std::string array;
  /// The command that added the access, if the C does not make it itself.
  std::optional<Place> addedBy;
  Space space = Space::global;
  Action action = Action::read;
  /// The bytes that a thread moves at once, at most.
  int64_t width = 0;
  Traffic traffic;
  /// The elements from one thread to the next, such as `rows`. It is empty if that varies.
  std::string stride;
  bool dependsOnData = false;
};

/// The start of the part of an array that a kernel's first block touches.
struct Tile {
  std::string array;
  Action action = Action::read;
  /// Whether the rows are pieces of one long row, and whether untouched rows are left out.
  bool isWrapped = false, skipsRows = false;
  /// The first thread that touches each element, or -1.
  std::vector<std::vector<int>> threads;
};

/// One dimension of a grid or a block.
struct Axis {
  int64_t size = 1;
  /// The slowest first.
  std::vector<std::string> loops;
};

/// What one multiprocessor holds at once.
struct Occupancy {
  int64_t blocks = 0, warps = 0, maxWarps = 1;
  enum Limit : uint8_t { threads, blockSlots, registers, sharedMemory } limit = threads;

  [[nodiscard]] double share() const { return static_cast<double>(warps) / maxWarps; }
};

/// Totals are for one call of the function.
struct KernelReport {
  /// In the recipe, and in a profiler.
  std::string name, symbol;
  /// The grid is that of the largest launch.
  std::array<Axis, 3> grid, block;
  double launches = 0, warps = 0;
  int64_t sharedBytes = 0;
  std::optional<Resources> resources;
  Occupancy occupancy;
  std::vector<AccessReport> accesses;
  std::vector<Tile> tiles;
  double singleFlops = 0, doubleFlops = 0;
  /// For each array, the bytes that must come from DRAM or go there, were the caches perfect.
  std::map<std::string, double> leastBytes;

  [[nodiscard]] int64_t blocks() const { return grid[0].size * grid[1].size * grid[2].size; }
  [[nodiscard]] int64_t threads() const { return block[0].size * block[1].size * block[2].size; }
  [[nodiscard]] double flops() const { return singleFlops + doubleFlops; }
  [[nodiscard]] double dramBytes() const;
  /// The bytes of all the sectors that its warps ask for.
  [[nodiscard]] double requestedBytes() const;
};

/// A product that has a target's chip, and the figures that its maker publishes.
struct Chip {
  llvm::StringRef product;
  int64_t multiprocessors;
  /// In 10^12 operations and 10^9 bytes a second, without tensor cores.
  double singleTeraflops, doubleTeraflops, gigabytes;
};

/// Where a kernel lies under a chip's peaks.
struct Roofline {
  Roofline(const KernelReport &kernel, const Chip &chip);

  /// Bytes and operations a second, the latter for the kernel's mix of precisions.
  double bandwidth, peak;
  /// Operations for each byte of DRAM traffic, and for each byte requested.
  double intensity, requestedIntensity;
  double leastSeconds;

  [[nodiscard]] double ridge() const { return peak / bandwidth; }
  [[nodiscard]] bool isMemoryBound() const { return intensity < ridge(); }
};

struct Advice {
  std::string kernel;
  /// What is slow, and the command to try.
  std::string summary;
  /// Lines for the end of the recipe. With `replacesRecipe` they are a whole recipe.
  std::string lines;
  bool replacesRecipe = false;
  /// Whether it is about the recipe with the lines of earlier advice added.
  bool followsEarlier = false;
  /// What they did to the counts. It is empty for a hint that was not tried.
  std::string effect;
};

struct TargetReport {
  TargetAttr target;
  Chip chip;
  std::vector<KernelReport> kernels;
  /// Whether every block and iteration was counted.
  bool isExact = true;
  /// What is missing or estimated.
  std::vector<std::string> notes;
  std::vector<Advice> advice;
};

struct Report {
  std::string recipe, function;
  /// The scalars that the counts are for, as `--arg` takes them.
  std::string arguments;
  std::vector<Step> steps;
  /// The loops with their kernels, buffers, copies and barriers.
  std::string plannedCode;
  std::vector<TargetReport> targets;
  bool hasAdvice = false;
  /// What the compiler said, as it prints it.
  std::string diagnostics;
  bool isRefused = false;
};

} // namespace gpuopt::explain

#endif
