#include "Advice.h"

#include "Faults.h"
#include "Wording.h"

using namespace mlir;
using llvm::formatv;

namespace gpuopt::explain {
namespace {

/// Each trial compiles the recipe again.
constexpr size_t maxTrials = 12;

class Adviser {
public:
  Adviser(std::unique_ptr<Study> study, const Trials &trials, Sources &sources)
      : current(std::move(study)), trials(trials), sources(sources) {}

  std::vector<Advice> run() {
    std::vector<Fault> faults;
    do {
      faults = findFaults(current->report, current->origins);
    } while (llvm::any_of(faults, [&](const Fault &fault) { return extend(fault); }));

    if (replace(faults))
      return std::move(advice);
    for (const Fault &fault : faults)
      if (!fault.hint.empty())
        add(fault, fault.hint, "", "");
    return std::move(advice);
  }

private:
  /// Returns what `changed` does to the fault, if that is good enough.
  std::optional<std::string> judge(const Fault &fault, Study *changed) {
    if (!changed || changed->report.kernels.empty() ||
        costOf(changed->report) > costOf(current->report) * fault.costFactor ||
        (fault.needsRegisters && failed(changed->describe(sources))))
      return std::nullopt;
    double before = fault.measure(current->report), after = fault.measure(changed->report);
    bool helps = fault.factor < 1 ? after <= before * fault.factor : after >= before * fault.factor;
    if (!helps || failed(changed->describe(sources)))
      return std::nullopt;
    return formatv("{0}: {1} before, {2} after.", fault.metric, spellCount(before),
                   spellCount(after));
  }

  Advice &add(const Fault &fault, StringRef idea, const std::string &lines,
              const std::string &effect) {
    advice.push_back({fault.symptom.kernel,
                      fault.finding + (effect.empty() ? ": " : ": try ") + idea.str(), lines, false,
                      !added.empty(), effect});
    return advice.back();
  }

  std::vector<Remedy> remediesFor(const Fault &fault) const {
    bool mayTry = tried.size() < maxTrials && !fault.symptom.kind.empty();
    return mayTry ? current->remediesFor(fault.symptom) : std::vector<Remedy>();
  }

  /// Takes the first edit that helps, if any does.
  bool extend(const Fault &fault) {
    for (const Remedy &edit : remediesFor(fault)) {
      if (tried.size() == maxTrials || !tried.insert(fault.metric + edit.lines).second)
        continue;
      std::unique_ptr<Study> changed = trials.extend(added + edit.lines);
      if (std::optional<std::string> effect = judge(fault, changed.get())) {
        add(fault, edit.idea, edit.lines, *effect);
        added += edit.lines + "\n";
        current = std::move(changed);
        return true;
      }
    }
    return false;
  }

  /// Offers the automatic schedule, if it mends what no edit does.
  bool replace(ArrayRef<Fault> faults) {
    if (llvm::none_of(faults, std::mem_fn(&Fault::mayAutomate)))
      return false;
    std::string recipe;
    std::unique_ptr<Study> automatic = trials.automate(recipe);
    return llvm::any_of(faults, [&](const Fault &fault) {
      auto effect = fault.mayAutomate ? judge(fault, automatic.get()) : std::nullopt;
      if (effect)
        add(fault, "`auto_schedule` in place of this schedule", recipe, *effect).replacesRecipe =
            true;
      return effect.has_value();
    });
  }

  /// The recipe with the `added` lines.
  std::unique_ptr<Study> current;
  std::string added;
  const Trials &trials;
  Sources &sources;
  llvm::StringSet<> tried;
  std::vector<Advice> advice;
};

} // namespace

std::vector<Advice> advise(std::unique_ptr<Study> study, const Trials &trials, Sources &sources) {
  return Adviser(std::move(study), trials, sources).run();
}

} // namespace gpuopt::explain
