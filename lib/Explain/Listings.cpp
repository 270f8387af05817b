#include "Listings.h"

#include "Origins.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Schedule/Printer.h"

using namespace mlir;

namespace gpuopt::explain {

/// A Lua loop can give any number of commands.
constexpr size_t maxSteps = 100;

static std::string listNests(ModuleOp module,
                             function_ref<void(func::FuncOp, raw_ostream &)> print) {
  std::string code;
  llvm::raw_string_ostream os(code);
  // A listing that isl gives up on is no fault of the recipe.
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic &) {});
  if (failed(poly::guarded(module.getLoc(), [&] {
        for (func::FuncOp function : definitionsIn(module)) {
          if (hostCodeOf(module))
            os << "// the region " << function.getName() << '\n';
          print(function, os);
        }
        return success();
      })))
    return "// these loops are too complex to print\n";
  return code;
}

std::string codeOf(ModuleOp module, ModuleOp planned) {
  return listNests(module, [&](func::FuncOp function, raw_ostream &os) {
    scheduling::printCode(nestIn(function), nestIn(planned.lookupSymbol(function.getName())), os);
  });
}

void StepRecorder::record(ModuleOp module, Location location) {
  Place place = Place::of(location);
  bool isNew = snapshots.empty() || snapshots.back().place != place;
  if (isNew && snapshots.size() < maxSteps)
    snapshots.emplace_back();
  else if (isNew)
    ++snapshots.back().absorbed;
  snapshots.back().place = place;
  snapshots.back().module = module.clone();
}

/// Keeps a longest common subsequence. A line that only moved sideways counts as kept.
static std::vector<CodeLine> compare(ArrayRef<StringRef> before, ArrayRef<StringRef> after) {
  auto isSame = [&](size_t b, size_t a) { return before[b].ltrim() == after[a].ltrim(); };
  std::vector common(before.size() + 1, std::vector<unsigned>(after.size() + 1));
  for (size_t b = before.size(); b-- > 0;)
    for (size_t a = after.size(); a-- > 0;)
      common[b][a] =
          isSame(b, a) ? common[b + 1][a + 1] + 1 : std::max(common[b + 1][a], common[b][a + 1]);

  std::vector<CodeLine> lines;
  for (size_t b = 0, a = 0; b < before.size() || a < after.size();) {
    if (b < before.size() && a < after.size() && isSame(b, a)) {
      lines.push_back({CodeLine::kept, after[a++].str()});
      ++b;
    } else if (a == after.size() || (b < before.size() && common[b + 1][a] >= common[b][a + 1])) {
      lines.push_back({CodeLine::removed, before[b++].str()});
    } else {
      lines.push_back({CodeLine::added, after[a++].str()});
    }
  }
  return lines;
}

std::vector<Step> StepRecorder::steps(Sources &sources) const {
  std::vector<Step> steps;
  std::string previous;
  scheduling::StepPrinter printer;
  for (const Snapshot &snapshot : snapshots) {
    std::string code = listNests(*snapshot.module, [&](func::FuncOp function, raw_ostream &os) {
      printer.print(nestIn(function), os);
    });
    Step step{snapshot.place, sources.command(snapshot.place), {}};
    if (snapshot.absorbed)
      step.command += llvm::formatv("  -- and the {0} steps before it", snapshot.absorbed);
    SmallVector<StringRef> before, after;
    llvm::SplitString(steps.empty() ? code : previous, before, "\n");
    llvm::SplitString(code, after, "\n");
    if (code != previous)
      step.code = compare(before, after);
    steps.push_back(std::move(step));
    previous = std::move(code);
  }
  return steps;
}

} // namespace gpuopt::explain
