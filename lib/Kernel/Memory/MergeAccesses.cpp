// Vectorises memory accesses: neighbours with one base merge into up to 16 bytes. Merges that are
// provably aligned are made in place. The others go into a further version of the launch, whose
// alignment the host checks.

#include "Analysis/AlignmentProof.h"
#include "gpuopt/Support/Log.h"

namespace gpuopt {
#define GEN_PASS_DEF_MERGEACCESSES
#include "gpuopt/Kernel/Passes.h.inc"
} // namespace gpuopt

using namespace mlir;
using namespace gpuopt;
using namespace gpuopt::kernel;

namespace {

/// A launch of up to this many ops is cheap enough to compile once more.
constexpr int64_t smallLaunchOps = 400;

/// Wide reads that nobody asked for get no version if they save less than one op in this many.
constexpr double negligibleShare = 500;

/// The arrays for which a version may leave alignment to the host.
enum class Checked : uint8_t { none, written, all };

/// Accesses to neighbouring bytes in the order of their addresses, and the one that they all join.
struct Merge {
  SmallVector<Operation *, 4> members;
  Operation *place;
};

/// How many instructions the target makes of a read or write.
int64_t piecesOf(const Access &access) {
  auto read = dyn_cast<ReadOp>(access.op);
  return access.size /
         static_cast<int64_t>(read ? read.getAlign() : cast<WriteOp>(access.op).getAlign());
}

class Planner {
public:
  Planner(gpu::LaunchOp launch, Checked checked)
      : alignment(launch), effects(launch), checked(checked) {
    launch.getBody().walk([&](Block *block) { planBlock(*block); });
  }

  Alignment alignment;
  SmallVector<Merge> merges;

private:
  struct Entry {
    Access access;
    /// Its place in the block, once the merges planned so far are done.
    size_t position;
  };

  /// Cuts the accesses to each memory into stretches without a barrier or hidden accesses.
  void planBlock(Block &block) {
    llvm::MapVector<Value, SmallVector<Entry>> stretches;
    for (auto [position, op] : llvm::enumerate(block)) {
      if (std::optional<Access> access = Access::of(&op)) {
        stretches[access->memory].push_back({*access, position});
        continue;
      }
      if (isMemoryEffectFree(&op))
        continue;
      Effects inside(&op);
      for (auto &[memory, stretch] : stretches)
        if (inside.synchronizes || inside.written.contains(memory) ||
            (inside.read.contains(memory) && effects.written.contains(memory))) {
          planStretch(stretch);
          stretch.clear();
        }
    }
    for (auto &[memory, stretch] : stretches)
      planStretch(stretch);
  }

  void planStretch(MutableArrayRef<Entry> stretch) {
    // A place that is accessed again belongs to a further row.
    using RowKey = std::tuple<Value, Type, unsigned, unsigned>;
    llvm::MapVector<RowKey, std::map<int64_t, Entry *>> rows;
    SmallVector<Entry *> writes;
    SmallVector<Entry *> all;
    for (Entry &entry : stretch) {
      const Access &access = entry.access;
      all.push_back(&entry);
      if (!access.isRead())
        writes.push_back(&entry);
      if (isa<AtomicOp>(access.op) || !access.value.getType().isIntOrFloat())
        continue;
      RowKey key = {access.base, access.value.getType(), access.isRead(), 0};
      while (!rows[key].try_emplace(access.constant, &entry).second)
        ++std::get<3>(key);
    }
    for (auto &[key, row] : rows)
      for (auto next = row.begin(); next != row.end();)
        std::advance(next,
                     planWidest(next, row.end(), next->second->access.isRead() ? writes : all));
  }

  /// Returns how many accesses, from `first` on, are planned.
  template <typename Iterator>
  size_t planWidest(Iterator first, Iterator end, ArrayRef<Entry *> obstacles) {
    const Access &access = first->second->access;
    SmallVector<Entry *> run;
    for (Iterator next = first; next != end && std::ssize(run) * access.size < maxWidth &&
                                next->first == access.constant + (std::ssize(run) * access.size);
         ++next)
      run.push_back(next->second);
    // An access that is aligned to less than its size gains even by itself.
    size_t fewest = piecesOf(access) > 1 ? 0 : 1;
    for (size_t count = llvm::bit_floor(run.size()); count > fewest; count /= 2)
      if (plan(ArrayRef(run).take_front(count), obstacles))
        return count;
    return 1;
  }

  /// Reads join the first of them, and writes the last.
  bool plan(ArrayRef<Entry *> members, ArrayRef<Entry *> obstacles) {
    const Access &lowest = members[0]->access;
    int64_t width = lowest.size * std::ssize(members);
    if (lowest.constant % width != 0)
      return false;
    auto [first, last] = std::ranges::minmax(members, {}, &Entry::position);
    Entry *place = lowest.isRead() ? first : last;
    for (const Entry *obstacle : obstacles) {
      if (obstacle->position <= first->position || obstacle->position >= last->position)
        continue;
      for (const Entry *member : members)
        if ((lowest.isRead() ? obstacle->position < member->position
                             : obstacle->position > member->position) &&
            member->access.mayOverlap(obstacle->access))
          return false;
    }
    if (!alignment.assume(lowest, width, trustFor(members)))
      return false;

    Merge merge{{}, place->access.op};
    for (Entry *member : members) {
      merge.members.push_back(member->access.op);
      member->position = place->position;
    }
    merges.push_back(std::move(merge));
    return true;
  }

  /// A stride that fails its check costs all wide accesses, so only those asked for risk it.
  Alignment::Trust trustFor(ArrayRef<Entry *> members) const {
    if (checked == Checked::none ||
        (checked == Checked::written && !effects.written.contains(members[0]->access.memory)))
      return Alignment::Trust::nothing;
    bool asked = llvm::any_of(
        members, [](const Entry *member) { return member->access.op->hasAttr(attr::vectorize); });
    return asked ? Alignment::Trust::strides : Alignment::Trust::pointers;
  }

  Effects effects;
  Checked checked;
};

void apply(const Merge &merge, const IRMapping &mapping) {
  auto mapped = [&](Operation *op) { return *Access::of(mapping.lookupOrDefault(op)); };
  SmallVector<Access> members = llvm::map_to_vector(merge.members, mapped);
  const Access &lowest = members[0];
  assert(members.back().memory == lowest.memory &&
         members.back().constant == lowest.constant + ((std::ssize(members) - 1) * lowest.size) &&
         "the members are neighbours");
  logDecision(lowest.op->getLoc(), "{0} {1} of {2} bytes become one", members.size(),
              lowest.isRead() ? "reads" : "writes", lowest.size);
  if (members.size() == 1) {
    if (auto read = dyn_cast<ReadOp>(lowest.op))
      return read.setAlign(lowest.size);
    return cast<WriteOp>(lowest.op).setAlign(lowest.size);
  }
  ImplicitLocOpBuilder builder(lowest.op->getLoc(), mapped(merge.place).op);
  Value offset = arith::ConstantIndexOp::create(builder, lowest.constant);
  if (lowest.base)
    offset = builder.createOrFold<arith::AddIOp>(lowest.base, offset);
  auto type = VectorType::get({std::ssize(members)}, lowest.value.getType());
  if (lowest.isRead()) {
    Value all = ReadOp::create(builder, type, lowest.memory, offset, byteSize(type));
    for (auto [lane, member] : llvm::enumerate(members))
      member.value.replaceAllUsesWith(
          vector::ExtractOp::create(builder, all, static_cast<int64_t>(lane)));
  } else {
    auto values = llvm::map_to_vector(members, [](const Access &member) { return member.value; });
    WriteOp::create(builder, vector::FromElementsOp::create(builder, type, values), lowest.memory,
                    offset, byteSize(type));
  }
  for (const Access &member : members)
    member.op->erase();
}

void addWideVersion(gpu::LaunchOp launch, Planner &planner, StringRef name) {
  IRMapping mapping;
  planner.alignment.requireIn(addVersion(launch, name, mapping));
  for (const Merge &merge : planner.merges)
    apply(merge, mapping);
}

bool isSmall(gpu::LaunchOp launch) {
  int64_t size = 0;
  launch.walk([&](Operation *) { ++size; });
  return size <= smallLaunchOps;
}

/// A loop of unknown length counts once.
double timesRun(Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  std::optional<APInt> trips = loop ? loop.getStaticTripCount() : std::nullopt;
  return trips ? trips->roundToDouble() : 1;
}

/// The weight of the ops on the heaviest path through `op`.
double heaviestPath(Operation *op, function_ref<double(Operation *)> weight) {
  double most = 0;
  for (Region &region : op->getRegions()) {
    double sum = 0;
    for (Operation &inner : region.getOps())
      sum += heaviestPath(&inner, weight);
    most = std::max(most, sum);
  }
  return weight(op) + (most * timesRun(op));
}

/// Only the recipe's own mark is a unit attribute.
bool isAsked(Operation *op) {
  return Access::of(op) && op->hasAttrOfType<UnitAttr>(attr::vectorize);
}

bool isWorthAVersion(gpu::LaunchOp launch, const Planner &planner) {
  DenseMap<Operation *, double> saved;
  for (const Merge &merge : planner.merges) {
    Access access = *Access::of(merge.place);
    if (!access.isGlobal())
      continue;
    if (!access.isRead() || llvm::any_of(merge.members, isAsked))
      return true;
    saved[merge.place] = static_cast<double>((std::ssize(merge.members) * piecesOf(access)) - 1);
  }
  return saved.empty() ||
         negligibleShare * heaviestPath(launch, [&](Operation *op) { return saved.lookup(op); }) >=
             heaviestPath(launch, [](Operation *) { return 1.0; });
}

void remarkIfUnheeded(gpu::LaunchOp launch, const Planner &planner) {
  if (llvm::any_of(planner.merges,
                   [&](const Merge &merge) { return llvm::any_of(merge.members, isAsked); }))
    return;
  launch.walk([&](Operation *op) {
    if (!isAsked(op) || !Access::of(op)->isGlobal())
      return WalkResult::advance();
    emitRemark(op->getLoc(), "the accesses of this vectorized loop stay scalar: they must be "
                             "neighbours, start at a multiple of their width, and have no guard "
                             "of their own");
    return WalkResult::interrupt();
  });
}

void mergeIn(gpu::LaunchOp launch) {
  if (hasFallback(launch)) {
    Planner all(launch, Checked::all);
    remarkIfUnheeded(launch, all);
    if (size_t assumptions = all.alignment.numAssumptions();
        assumptions > 0 && isWorthAVersion(launch, all)) {
      addWideVersion(launch, all, "wide");
      // A copy out of the middle of an array is seldom aligned, but its destination often is.
      if (all.alignment.checksStrides() && isSmall(launch)) {
        Planner written(launch, Checked::written);
        if (size_t fewer = written.alignment.numAssumptions(); fewer > 0 && fewer < assumptions)
          addWideVersion(launch, written, "wide_writes");
      }
    }
  }
  Planner proven(launch, Checked::none);
  for (const Merge &merge : proven.merges)
    apply(merge, {});
}

struct MergeAccesses : gpuopt::impl::MergeAccessesBase<MergeAccesses> {
  void runOnOperation() override {
    llvm::for_each(collect<gpu::LaunchOp>(getOperation()), mergeIn);
    cleanUp(getOperation(), Branches::keep);
  }
};

} // namespace
