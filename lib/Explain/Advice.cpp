#include "Advice.h"

#include "Edits.h"
#include "Requests.h"
#include "Wording.h"

using namespace mlir;
using llvm::formatv;

namespace gpuopt::explain {
namespace {

/// Each trial compiles the recipe again.
constexpr int maxTrials = 12;
/// A fault matters if it makes up this share of all the call's sectors and wavefronts.
constexpr double notableShare = 0.1;
/// A call with fewer of them than this takes no longer than its launch.
constexpr double trivialCost = 2000;

double total(const TargetReport &report, function_ref<double(const AccessReport &)> measure) {
  double sum = 0;
  for (const KernelReport &kernel : report.kernels)
    for (const AccessReport &access : kernel.accesses)
      sum += measure(access);
  return sum;
}

double costOf(const KernelReport &kernel) {
  return llvm::sum_of(llvm::map_range(kernel.accesses, [](auto &a) { return a.traffic.units; }),
                      0.0);
}

double costOf(const TargetReport &report) {
  return total(report, [](const AccessReport &access) { return access.traffic.units; });
}

/// The kernel of a changed recipe that does the work of `original`: the busiest that has its name
/// and a good part of its work, or else the busiest.
const KernelReport &successor(const TargetReport &report, const KernelReport &original) {
  auto rank = [&](const KernelReport &kernel) {
    return std::pair(kernel.name == original.name &&
                         costOf(kernel) >= notableShare * costOf(original),
                     costOf(kernel));
  };
  return *llvm::max_element(report.kernels, [&](auto &a, auto &b) { return rank(a) < rank(b); });
}

struct Fault {
  std::string finding;
  /// The count that a remedy must improve, and by what factor: below 1 if less is better.
  std::string metric;
  std::function<double(const TargetReport &)> measure;
  double factor;
  /// What a remedy may do to all the sectors and wavefronts together.
  double costFactor;
  Edits edits;
  bool needsRegisters = false;
  /// Whether the automatic schedule is tried last.
  bool mayAutomate = false;
  /// Completes "try ..." if no remedy is found. Without it, nothing is said then.
  std::string hint = {};
};

class Adviser {
public:
  Adviser(const TargetReport &report, const Outline &outline, const Trials &trials)
      : report(report), outline(outline), trials(trials), cost(costOf(report)) {}

  std::vector<Advice> run() {
    for (const KernelReport &next : report.kernels) {
      kernel = &next;
      if (costOf(next) < notableShare * cost / 2)
        continue;
      bool isLarge =
          costOf(next) + next.flops() / report.target.getWarpSize() >= trivialCost * next.launches;
      if (next.threads() * next.blocks() == 1) {
        if (isLarge)
          checkSequential();
        continue;
      }
      size_t before = advice.size();
      checkAccesses();
      checkSpills();
      if (isLarge)
        checkParallelism();
      if (isLarge && advice.size() == before)
        checkWidth();
    }
    return std::move(advice);
  }

private:
  /// Returns what `changed` does to the fault, if that is good enough.
  std::optional<std::string> judge(const Fault &fault,
                                   const std::optional<TargetReport> &changed) const {
    if (!changed || changed->kernels.empty())
      return std::nullopt;
    double before = fault.measure(report), after = fault.measure(*changed);
    bool helps = fault.factor < 1 ? after <= before * fault.factor : after >= before * fault.factor;
    if (!helps || costOf(*changed) > cost * fault.costFactor)
      return std::nullopt;
    return formatv("{0}: {1} before, {2} after.", fault.metric, spellCount(before),
                   spellCount(after));
  }

  void mend(const Fault &fault) {
    auto add = [&](StringRef idea, std::string lines, bool replacesRecipe, std::string effect) {
      advice.push_back({kernel->name, formatv("{0}: try {1}", fault.finding, idea),
                        std::move(lines), replacesRecipe, std::move(effect)});
    };
    for (const Edit &edit : fault.edits) {
      if (llvm::any_of(advice, [&](const Advice &given) { return given.lines == edit.lines; }))
        return;
      if (++trialCount > maxTrials)
        break;
      if (auto effect = judge(fault, trials.extend(edit.lines, fault.needsRegisters)))
        return add(edit.idea, edit.lines, false, *effect);
    }
    if (fault.mayAutomate && !std::exchange(hasAutomated, true))
      automatic = trials.automate(automaticRecipe);
    if (auto effect = judge(fault, automatic); effect && fault.mayAutomate) {
      if (llvm::none_of(advice, std::mem_fn(&Advice::replacesRecipe)))
        add("`auto_schedule` in place of this schedule", automaticRecipe, true, *effect);
    } else if (!fault.hint.empty()) {
      add(fault.hint, "", false, "");
    }
  }

  /// The statement of the kernel that lies deepest in its loops, or null.
  const Statement *mainStatement() const {
    const Statement *found = nullptr;
    for (const Statement &statement : outline.statements)
      if (statement.kernels.contains(kernel->name) && !statement.mappedTo.empty() &&
          (!found || statement.loops.size() > found->loops.size()))
        found = &statement;
    return found;
  }

  template <typename Measure>
  std::function<double(const TargetReport &)> ofKernel(Measure measure) const {
    return [=, this](const TargetReport &changed) -> double {
      return measure(&changed == &report ? *kernel : successor(changed, *kernel));
    };
  }

  static std::function<double(const TargetReport &)> unitsOf(StringRef array, Space space) {
    return [=](const TargetReport &changed) {
      return total(changed, [&](const AccessReport &access) {
        return access.space == space && rootName(access.array) == array ? access.traffic.units : 0;
      });
    };
  }

  void checkSequential() {
    mend({.finding = formatv("One thread runs all of `{0}`, with {1} accesses", kernel->name,
                             spellCount(costOf(*kernel))),
          .metric = "Threads",
          .measure = ofKernel([](const KernelReport &k) { return 1.0 * k.threads() * k.blocks(); }),
          .factor = 2,
          .costFactor = 2,
          .edits = {{"`auto_schedule`", "auto_schedule()"}},
          .mayAutomate = true,
          .hint = "`skew` or `reduce` to make a loop parallel, and then `cudaize`"});
  }

  /// Looks at each array once, at the access that wastes most.
  void checkAccesses() {
    llvm::MapVector<std::pair<StringRef, unsigned>, SmallVector<const AccessReport *>> arrays;
    for (const AccessReport &access : kernel->accesses)
      arrays[{rootName(access.array), static_cast<unsigned>(access.space)}].push_back(&access);
    for (const auto &[key, accesses] : arrays) {
      Traffic traffic;
      for (const AccessReport *access : accesses)
        traffic += access->traffic;
      // Of a read and a write that waste the same, the write is named.
      auto rank = [](const AccessReport *a) {
        return std::tuple(a->traffic.units - a->traffic.idealUnits, a->traffic.units, a->action);
      };
      const AccessReport &worst =
          **llvm::max_element(accesses, [&](auto *a, auto *b) { return rank(a) < rank(b); });
      auto [statement, reference] = outline.find(*kernel, worst);
      if (!statement)
        continue;
      Subject subject{outline, *kernel, *statement};
      double waste = (traffic.units - traffic.idealUnits) / cost;
      bool isWasteful = isInefficient(worst) && waste >= notableShare;
      if (worst.space == Space::shared && isWasteful)
        checkConflicts(subject, *reference, worst, waste);
      else if (worst.space == Space::global && isWasteful)
        checkStride(subject, *reference, worst, waste);
      else if (worst.space == Space::global && traffic.units >= 2 * notableShare * cost)
        checkReuse(subject, *reference, worst, traffic);
    }
  }

  void checkStride(const Subject &subject, const Reference &reference, const AccessReport &access,
                   double waste) {
    if (access.dependsOnData && access.stride.empty())
      return;
    std::string how = access.stride.empty() || access.stride == "0" || access.stride == "1"
                          ? "in scattered pieces"
                          : "with stride `" + access.stride + "`";
    mend({.finding = formatv("`{0}` is {1} {2}", access.spelling, participleOf(access.action), how),
          .metric = "Sectors of `" + reference.array + "`",
          .measure = unitsOf(reference.array, Space::global),
          .factor = 0.75,
          .costFactor = 0.9,
          .edits = access.addedBy ? Edits() : editsForStride(subject, reference, access.width),
          .mayAutomate = waste > 0.5,
          .hint = waste > 0.5 && access.traffic.excess() > 3.5
                      ? "`copy_to_shared` on a tile that is long in the array's last dimension"
                      : ""});
  }

  void checkConflicts(const Subject &subject, const Reference &reference,
                      const AccessReport &access, double waste) {
    mend({.finding = formatv("`{0}` is {1} with {2} in shared memory", access.spelling,
                             participleOf(access.action), verdictOn(access)),
          .metric = "Wavefronts of `" + reference.array + "`",
          .measure = unitsOf(reference.array, Space::shared),
          .factor = 0.75,
          .costFactor = 0.9,
          .edits = editsForConflicts(subject, reference),
          .hint = waste > 0.5 ? "`tile_by_index` so that neighbouring threads take neighbouring "
                                "elements"
                              : ""});
  }

  void checkReuse(const Subject &subject, const Reference &reference, const AccessReport &access,
                  const Traffic &traffic) {
    // Caches serve a few repeats as well as shared memory does.
    constexpr double notableRepeats = 16;
    auto least = kernel->leastBytes.find(access.array);
    double repeats = traffic.units * sectorBytes / std::max(1.0, least->second);
    // A kernel that asks for so little that DRAM could serve it all is not held up by repeats.
    Roofline roofline(*kernel, report.chip);
    if (access.addedBy || repeats < notableRepeats ||
        roofline.requestedIntensity > roofline.ridge() ||
        kernel->requestedBytes() < 4 * kernel->dramBytes())
      return;
    mend({.finding = formatv("`{0}` is {1} {2} times over", access.spelling,
                             participleOf(access.action), spellCount(std::round(repeats))),
          .metric = "Sectors of `" + reference.array + "`",
          .measure = unitsOf(reference.array, Space::global),
          .factor = 0.5,
          .costFactor = 0.8,
          .edits = editsForReuse(subject, reference)});
  }

  void checkSpills() {
    constexpr int64_t fewBytes = 32;
    if (!kernel->resources || kernel->resources->spilledBytes <= fewBytes)
      return;
    Edits edits;
    for (int64_t blocks = kernel->occupancy.blocks; blocks > 1;)
      edits.push_back(editForResidence(*kernel, blocks /= 2));
    mend({.finding = formatv("`{0}` spills {1} bytes of registers in each thread", kernel->name,
                             kernel->resources->spilledBytes),
          .metric = "Spilled bytes",
          .measure = ofKernel([](const KernelReport &k) {
            return k.resources ? k.resources->spilledBytes : INT64_MAX;
          }),
          .factor = 0.25,
          .costFactor = 1.05,
          .edits = edits,
          .needsRegisters = true,
          .hint = "fewer threads in a block, a smaller tile under `copy_to_registers`, or less "
                  "`unroll`"});
  }

  void checkParallelism() {
    const Statement *statement = mainStatement();
    if (!statement)
      return;
    Subject subject{outline, *kernel, *statement};
    const Occupancy &occupancy = kernel->occupancy;
    int64_t units = report.chip.multiprocessors;
    bool isStreaming = Roofline(*kernel, report.chip).isMemoryBound();
    auto resident =
        ofKernel([](const KernelReport &k) { return k.occupancy.blocks * k.threads(); });
    std::string low = formatv("The occupancy of `{0}` is {1}, limited by {2}", kernel->name,
                              spellShare(occupancy.share()), limitOf(occupancy));

    if (2 * kernel->blocks() <= units && costOf(*kernel) + kernel->flops() / 32 >=
                                             trivialCost * kernel->launches * kernel->blocks()) {
      mend({.finding = formatv("`{0}` has {1} for {2} multiprocessors", kernel->name,
                               spellPlural(kernel->blocks(), "block"), units),
            .metric = "Blocks",
            .measure = ofKernel([](const KernelReport &k) { return k.blocks(); }),
            .factor = 2,
            .costFactor = 1.25,
            .edits = editsForFewBlocks(subject),
            .mayAutomate = true,
            .hint = "smaller tiles in `tile_by_index`, or more loops on the blocks in `cudaize`"});
    } else if (kernel->threads() < report.target.getWarpSize() ||
               (occupancy.limit == Occupancy::blockSlots && occupancy.share() <= 0.5)) {
      if (kernel->blocks() > units * occupancy.blocks)
        mend({.finding = formatv("A block of `{0}` has only {1}, which keeps its occupancy at {2}",
                                 kernel->name, spellPlural(kernel->threads(), "thread"),
                                 spellShare(occupancy.share())),
              .metric = "Threads on a multiprocessor",
              .measure = resident,
              .factor = 1.4,
              .costFactor = 1.05,
              .edits = editsForSmallBlocks(subject),
              .needsRegisters = true,
              .mayAutomate = kernel->threads() < report.target.getWarpSize() / 2});
    } else if (occupancy.limit == Occupancy::sharedMemory && occupancy.share() < 0.125) {
      mend({.finding = low,
            .metric = "Threads on a multiprocessor",
            .measure = resident,
            .factor = 2,
            .costFactor = 1.25,
            .edits = {},
            .hint = "smaller tiles under `copy_to_shared`, or fewer stages in `pipeline`"});
    } else if (occupancy.limit == Occupancy::registers && isStreaming && occupancy.share() < 0.25) {
      mend({.finding = low,
            .metric = "Threads on a multiprocessor, without spills",
            .measure = ofKernel([](const KernelReport &k) {
              return k.resources && k.resources->spilledBytes == 0
                         ? k.occupancy.blocks * k.threads()
                         : 0;
            }),
            .factor = 1.4,
            .costFactor = 1.05,
            .edits = {editForResidence(*kernel, (3 * occupancy.blocks + 1) / 2)},
            .needsRegisters = true});
    }
  }

  /// A stream in which each thread moves one small element keeps too few bytes in flight.
  void checkWidth() {
    constexpr double notableBytes = 8 << 20;
    const Statement *statement = mainStatement();
    auto isNarrow = [&](const AccessReport &access) {
      return access.space == Space::global && access.action != Action::atomic &&
             access.width <= 4 && access.stride == "1" && access.traffic.requests <= kernel->warps;
    };
    if (!statement || !llvm::all_of(kernel->accesses, isNarrow) ||
        kernel->dramBytes() < notableBytes * kernel->launches ||
        kernel->requestedBytes() > 1.5 * kernel->dramBytes() ||
        !Roofline(*kernel, report.chip).isMemoryBound())
      return;
    const AccessReport &first = kernel->accesses.front();
    mend({.finding = formatv("Each thread moves only {0} of `{1}`",
                             spellPlural(first.width, "byte"), first.spelling),
          .metric = "Requests",
          .measure =
              [](const TargetReport &changed) {
                return total(changed, [](const AccessReport &a) { return a.traffic.requests; });
              },
          .factor = 0.55,
          .costFactor = 1.05,
          .edits = editsForWidth({outline, *kernel, *statement}, first.width)});
  }

  const TargetReport &report;
  const Outline &outline;
  const Trials &trials;
  const double cost;
  const KernelReport *kernel = nullptr;
  std::vector<Advice> advice;

  int trialCount = 0;
  bool hasAutomated = false;
  std::optional<TargetReport> automatic;
  std::string automaticRecipe;
};

} // namespace

std::vector<Advice> advise(const TargetReport &report, const Outline &outline,
                           const Trials &trials) {
  return Adviser(report, outline, trials).run();
}

} // namespace gpuopt::explain
