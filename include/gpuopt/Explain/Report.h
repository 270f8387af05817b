// What `gpuopt explain` has to say about a recipe, apart from how it is shown. In a sentence, code
// stands between backquotes.

#ifndef GPUOPT_EXPLAIN_REPORT_H
#define GPUOPT_EXPLAIN_REPORT_H

#include "gpuopt/Cost/Roofline.h"
#include "gpuopt/Driver/Resources.h"
#include "llvm/Support/Path.h"

namespace gpuopt::explain {

using cost::Action;
using cost::Occupancy;
using cost::Roofline;
using cost::Space;
using cost::Traffic;

struct Place {
  std::string file;
  unsigned line = 0, column = 0;

  static Place of(mlir::LocationAttr location) {
    auto found = location ? location.findInstanceOf<mlir::FileLineColLoc>() : nullptr;
    return found ? Place{found.getFilename().str(), found.getLine(), found.getColumn()} : Place();
  }
  /// `kernel.c:12`, without the folder.
  [[nodiscard]] std::string brief() const {
    return (llvm::sys::path::filename(file) + ":" + llvm::Twine(line)).str();
  }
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

struct AccessReport : cost::AccessCounts {
  /// In the C if the array is used there, and otherwise in the recipe.
  Place place = {};
  std::string spelling = {};
  /// The command that added the access, if the C does not make it itself.
  std::optional<Place> addedBy = {};
  /// The elements from one thread to the next, such as `rows`. It is empty if that varies.
  std::string stride = {};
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

/// The names of the loops along x, y and z, each list with the slowest first.
using AxisLoops = std::array<std::string, 3>;

struct KernelReport : cost::KernelTotals {
  Occupancy occupancy = {};
  AxisLoops gridLoops = {}, blockLoops = {};
  std::optional<Resources> resources = {};
  std::vector<AccessReport> accesses = {};
  std::vector<Tile> tiles = {};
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
  Product product;
  std::vector<KernelReport> kernels;
  /// Whether every block and iteration was counted.
  bool isExact = true;
  /// What is missing or estimated.
  std::vector<std::string> notes;
  std::vector<Advice> advice;
};

/// A run of statements between host code.
struct RegionReport {
  std::string name;
  Place place;
  /// The scalars of the one run that is counted.
  std::string arguments;
  std::vector<std::string> kernels = {};
};

struct HostLoop {
  Place place;
  std::string cause;
  bool holdsRegion;
};

struct Report {
  std::string recipe, function;
  /// The scalars that the counts are for, as `--arg` takes them.
  std::string arguments;
  /// These are empty unless the function has host code, and then `arguments` is.
  std::vector<RegionReport> regions;
  std::vector<HostLoop> hostLoops;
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
