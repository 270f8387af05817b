// The report, for a terminal.
#include "Wording.h"
#include "gpuopt/Explain/Explain.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;

namespace gpuopt::explain {

constexpr size_t shownRows = 8, shownColumns = 64;

static void printIndented(raw_ostream &os, StringRef text, unsigned indent) {
  for (StringRef line : llvm::split(text.rtrim(), '\n'))
    os.indent(line.empty() ? 0 : indent) << line << '\n';
}

static void printHeading(raw_ostream &os, const Twine &heading) {
  os << "\n== " << heading << "\n";
}

static void printSteps(raw_ostream &os, const Report &report) {
  printHeading(os, "The loops after each line");
  for (const Step &step : report.steps) {
    os << '\n' << step.place.brief() << ": " << step.command << '\n';
    if (step.code.empty())
      os << "    (the loops stay as they are)\n";
    for (const CodeLine &line : step.code)
      os << "  " << static_cast<char>(line.change) << ' ' << line.text << '\n';
  }
  if (report.plannedCode.empty())
    return;
  printHeading(os, "With its buffers, copies and barriers");
  printIndented(os << '\n', report.plannedCode, 4);
}

static void printFacts(raw_ostream &os, const Facts &facts) {
  os << '\n';
  for (const auto &[label, text] : facts)
    os << "  " << llvm::left_justify(label, 15) << text << '\n';
}

static void printTiles(raw_ostream &os, const KernelReport &kernel, int64_t warpSize) {
  if (kernel.tiles.empty() || kernel.threads() == 1)
    return;
  os << "\n  The first block's elements, by the warp that first touches each (* is thread 0):\n";
  for (const Tile &tile : kernel.tiles) {
    os << "\n  " << captionOf(tile) << '\n';
    for (ArrayRef<int> row : ArrayRef(tile.threads).take_front(shownRows)) {
      os << "    ";
      for (int thread : row.take_front(shownColumns))
        os << (thread < 0    ? '.'
               : thread == 0 ? '*'
                             : "0123456789abcdefghijklmnopqrstuv"[thread / warpSize]);
      os << (row.size() > shownColumns ? " ...\n" : "\n");
    }
    if (tile.threads.size() > shownRows)
      os << "    ...\n";
  }
}

static void printAccesses(raw_ostream &os, const KernelReport &kernel) {
  std::vector<std::array<std::string, accessHeadings.size()>> rows(1);
  llvm::transform(accessHeadings, rows[0].begin(), [](StringRef heading) { return heading.str(); });
  llvm::append_range(rows, llvm::map_range(kernel.accesses, cellsOf));
  auto widthOf = [](StringRef cell) { return llvm::sys::unicode::columnWidthUTF8(cell); };
  std::array<int, accessHeadings.size()> widths{};
  for (auto &row : rows) {
    for (auto [cell, width] : llvm::zip(row, widths)) {
      std::erase(cell, '`');
      width = std::max(width, widthOf(cell));
    }
  }
  os << '\n';
  for (const auto &row : rows) {
    for (auto [cell, width] : llvm::zip(llvm::drop_end(row), widths))
      (os << "  " << cell).indent(width - widthOf(cell));
    os << "  " << row.back() << '\n';
  }
}

static void printTarget(raw_ostream &os, const Report &report, const TargetReport &target) {
  StringRef chip = target.target.getName();
  for (const KernelReport &kernel : target.kernels) {
    printHeading(os, "Kernel " + kernel.name + " on " + chip + " (" + kernel.symbol + ")");
    printFacts(os, launchFacts(kernel, target));
    printTiles(os, kernel, target.target.getWarpSize());
    printAccesses(os, kernel);
    printFacts(os, rooflineFacts(kernel, target.product));
  }
  printHeading(os, "Notes");
  os << "\n  " << argumentsOf(report) << '\n';
  for (StringRef note : target.notes)
    printIndented(os, note, 2);
  if (!report.hasAdvice)
    return;
  printHeading(os, "Advice");
  if (target.advice.empty())
    os << "\n  " << noAdvice << '\n';
  for (const Advice &advice : target.advice) {
    os << "\n  " << advice.summary << "\n    " << introductionOf(advice) << '\n';
    if (advice.effect.empty())
      continue;
    printIndented(os, advice.lines, 6);
    printIndented(os, advice.effect, 4);
  }
}

void printText(const Report &report, raw_ostream &os) {
  if (report.steps.empty())
    return;
  std::string text;
  llvm::raw_string_ostream buffer(text);
  printSteps(buffer, report);
  if (!report.regions.empty()) {
    printHeading(buffer, "Regions and host code");
    printFacts(buffer, partitionFacts(report));
  }
  for (const TargetReport &target : report.targets)
    printTarget(buffer, report, target);
  os << printable(StringRef(text).ltrim());
}

} // namespace gpuopt::explain
