#include "Edits.h"

using namespace mlir;
using llvm::formatv;

namespace gpuopt::explain {
namespace {

/// The side of a tile that suits both coalescing and the banks, and a good size for a block.
constexpr int64_t side = 32, goodThreads = 256;
constexpr int64_t widestAccess = 16;
/// A tile in shared memory should leave room for several blocks.
constexpr int64_t tileBytes = 36 << 10;
constexpr StringLiteral padded = "{padding = -32}";

std::string quoted(StringRef name) { return ("\"" + name + "\"").str(); }

std::string braced(ArrayRef<std::string> items) { return "{" + llvm::join(items, ", ") + "}"; }

std::string listOf(ArrayRef<std::string> names) {
  return braced(llvm::map_to_vector(names, [](StringRef name) { return quoted(name); }));
}

/// Writes commands for one statement, and follows what they do to its loops.
class Script {
public:
  explicit Script(const Subject &subject) : mapping(subject.statement.mapping), subject(subject) {
    for (const Loop &loop : subject.statement.loops)
      order.push_back(loop.name);
  }

  Script &call(StringRef command, ArrayRef<std::string> arguments) {
    auto isNumbered = [](const Statement &statement) { return statement.number.has_value(); };
    std::string number = llvm::count_if(subject.outline.statements, isNumbered) > 1
                             ? std::to_string(subject.statement.number.value_or(0)) + ", "
                             : "";
    lines.push_back(formatv("{0}({1}{2})", command, number, llvm::join(arguments, ", ")));
    return *this;
  }

  /// Returns the control loop, which lies directly outside `loop` and is not mapped.
  std::string tile(const std::string &loop, int64_t size) {
    std::string control = loop.size() == 1 ? loop + loop : loop + "_outer";
    for (int number = 2; isTaken(control); ++number)
      control = loop + std::to_string(number);
    order.insert(llvm::find(order, loop), control);
    call("tile_by_index", {listOf(loop), braced(std::to_string(size)),
                           "{l1_control = " + quoted(control) + "}", listOf(order)});
    return control;
  }

  /// Lays `replacement` where `loop` lies, if that is mapped.
  void replace(const std::string &loop, const std::string &replacement) {
    for (std::vector<std::string> &names : mapping)
      llvm::replace(names, loop, replacement);
  }

  void addBlockLoop(const std::string &loop) { mapping[0].push_back(loop); }

  void addSlowestThreadLoop(const std::string &loop) {
    auto *dim = std::find_if(&mapping[threadX], &mapping.back(), [](auto &d) { return d.empty(); });
    dim->insert(dim->begin(), loop);
  }

  Script &cudaize() {
    SmallVector<std::string> lists;
    for (size_t first : {size_t{0}, threadX}) {
      SmallVector<std::string> dims;
      for (const std::vector<std::string> &names : ArrayRef(mapping).slice(first, 3))
        if (!names.empty())
          dims.push_back(names.size() == 1 ? quoted(names[0]) : listOf(names));
      if (!dims.empty())
        lists.push_back((first == 0 ? "block = " : "thread = ") + braced(dims));
    }
    return call("cudaize", {quoted(subject.statement.mappedTo), "{}", braced(lists)});
  }

  Script &share(StringRef start, StringRef array, StringRef layout) {
    SmallVector<std::string> arguments = {quoted(start), quoted(array)};
    if (!layout.empty())
      arguments.push_back(layout.str());
    return call("copy_to_shared", arguments);
  }

  [[nodiscard]] Edit as(std::string idea) const {
    return {std::move(idea), llvm::join(lines, "\n")};
  }

  Mapping mapping;

private:
  bool isTaken(const std::string &name) const {
    return llvm::is_contained(order, name) ||
           llvm::any_of(subject.outline.statements, [&](const Statement &statement) {
             return llvm::any_of(statement.loops, [&](const Loop &l) { return l.name == name; });
           });
  }

  const Subject &subject;
  std::vector<std::string> order, lines;
};

bool isUnit(StringRef stride) { return stride == "1" || stride == "-1"; }

bool isAtMost(const Loop &loop, int64_t trips) { return loop.trips && *loop.trips <= trips; }

size_t threadLoops(const Statement &statement) {
  return llvm::count_if(statement.loops, std::mem_fn(&Loop::isThread));
}

/// The sequential loops inside all mapped ones, outermost first.
ArrayRef<Loop> innerLoops(const Statement &statement) {
  auto last = llvm::find_if(llvm::reverse(statement.loops), [](const Loop &l) { return l.dim; });
  return ArrayRef(statement.loops).take_back(last - statement.loops.rbegin());
}

/// Stages what a block touches in up to `trips` iterations of a sequential loop.
Edit shareAlong(const Subject &subject, const Loop &loop, int64_t trips, StringRef array,
                StringRef layout) {
  Script script(subject);
  bool isShort = isAtMost(loop, trips);
  std::string outermost = isShort ? loop.name : script.tile(loop.name, trips);
  script.share(loop.name, array, layout);
  // LLVM keeps no element in a register across the copy's barriers.
  llvm::StringSet<> kept;
  for (const Reference &other : subject.statement.references)
    if (other.writes && other.stride(loop.name) == "0" && kept.insert(other.array).second)
      script.call("copy_to_registers", {quoted(outermost), quoted(other.array)});
  return script.as(isShort ? "`copy_to_shared`"
                           : "`copy_to_shared` on tiles of `" + loop.name + "`");
}

/// Edits for a reference that is contiguous along `along`, a loop outside the threads.
void remapAlong(const Subject &subject, const Loop &fastest, const Loop &along, StringRef array,
                Edits &edits) {
  Script turned(subject);
  std::string outer = turned.tile(along.name, goodThreads);
  turned.replace(along.name, outer);
  turned.mapping[threadX] = {along.name};
  turned.mapping[0].insert(turned.mapping[0].begin(), fastest.name);
  edits.push_back(turned.cudaize().as("`cudaize` with `" + along.name + "` on the threads"));

  Script square(subject);
  outer = square.tile(along.name, side);
  square.replace(along.name, outer);
  if (!isAtMost(fastest, side))
    square.addBlockLoop(square.tile(fastest.name, side));
  square.addSlowestThreadLoop(along.name);
  edits.push_back(
      square.cudaize()
          .share("tx", array, padded)
          .as(formatv("`copy_to_shared` on tiles of `{0}` and `{1}`", along.name, fastest.name)));
}

} // namespace

Edits editsForStride(const Subject &subject, const Reference &reference, int64_t width) {
  const Statement &statement = subject.statement;
  const Loop *fastest = fastestThreadLoop(statement);
  if (!fastest)
    return {};
  auto found = llvm::find_if(llvm::reverse(statement.loops), [&](const Loop &loop) {
    return &loop != fastest && isUnit(reference.stride(loop.name));
  });
  const Loop *along = found == statement.loops.rend() ? nullptr : &*found;
  bool isInner = along && llvm::any_of(innerLoops(statement), [&](auto &l) { return &l == along; });

  Edits edits;
  if (along && along->isThread()) {
    Script script(subject);
    script.replace(along->name, "");
    script.replace(fastest->name, along->name);
    script.replace("", fastest->name);
    edits.push_back(
        script.cudaize().as("`cudaize` with `" + along->name + "` as the first thread loop"));
  }
  if (isInner && isAtMost(*along, 2 * widestAccess / width))
    edits.push_back(Script(subject).call("vectorize", quoted(along->name)).as("`vectorize`"));
  if (isInner) {
    int64_t fits = llvm::bit_floor<uint64_t>(tileBytes / (subject.kernel.threads() * width));
    edits.push_back(
        shareAlong(subject, *along, std::clamp<int64_t>(fits, 8, side), reference.array, padded));
  }
  if (!along || along->isThread() || (isInner && along->trips))
    edits.push_back(Script(subject).share("tx", reference.array, padded).as("`copy_to_shared`"));
  else if (!isInner && threadLoops(statement) == 1)
    remapAlong(subject, *fastest, *along, reference.array, edits);
  return edits;
}

Edits editsForConflicts(const Subject &subject, const Reference &reference) {
  Edits edits;
  for (const Loop &loop : subject.statement.loops) {
    for (StageAttr stage : loop.stages) {
      if (stage.getMemory() != Memory::shared || rootName(stage.getArray()) != reference.array)
        continue;
      StringRef start = loop.dim ? stringifyHardwareDim(*loop.dim) : StringRef(loop.name);
      auto add = [&](bool isTransposed, int64_t padding, StringRef idea) {
        std::string layout =
            formatv("{{{0}padding = {1}}", isTransposed ? "transposed = true, " : "", padding);
        if (isTransposed != stage.getTransposed() || padding != stage.getPadding())
          edits.push_back(Script(subject).share(start, stage.getArray(), layout).as(idea.str()));
      };
      add(stage.getTransposed(), -32, "`copy_to_shared` with `padding`");
      add(!stage.getTransposed(), -32, "`copy_to_shared` with `padding` and the other order");
    }
  }
  return edits;
}

Edits editsForReuse(const Subject &subject, const Reference &reference) {
  const Statement &statement = subject.statement;
  auto isStill = [&](const Loop &loop) { return reference.stride(loop.name) == "0"; };
  ArrayRef<Loop> inner = innerLoops(statement);
  if (statement.mappedTo.empty() || reference.strides.empty())
    return {};
  Edits edits;
  if (const Loop *still = llvm::find_if(inner, isStill); still != inner.end())
    edits.push_back(Script(subject)
                        .call("copy_to_registers", {quoted(still->name), quoted(reference.array)})
                        .as("`copy_to_registers`"));
  if (reference.writes)
    return edits;
  const Loop *moving = llvm::find_if_not(inner, isStill);
  bool isShared =
      llvm::any_of(statement.loops, [&](auto &l) { return l.isThread() && isStill(l); });
  if (moving != inner.end() && isShared)
    edits.push_back(shareAlong(subject, *moving, threadLoops(statement) == 1 ? goodThreads : side,
                               reference.array, ""));
  else if (llvm::all_of(inner, [](const Loop &loop) { return loop.trips; }))
    edits.push_back(Script(subject).share("tx", reference.array, "").as("`copy_to_shared`"));
  return edits;
}

Edits editsForWidth(const Subject &subject, int64_t width) {
  const Loop *fastest = fastestThreadLoop(subject.statement);
  int64_t length = std::min<int64_t>(4, widestAccess / width);
  if (!fastest || fastest->trips.value_or(0) < 2 * side * length)
    return {};
  Script script(subject);
  script.replace(fastest->name, script.tile(fastest->name, length));
  return {script.cudaize()
              .call("vectorize", quoted(fastest->name))
              .as(formatv("`vectorize` on {0} elements for each thread", length))};
}

Edits editsForSmallBlocks(const Subject &subject) {
  Edits edits;
  for (const Loop &loop : llvm::reverse(subject.statement.loops)) {
    if (!loop.isBlock())
      continue;
    Script script(subject);
    script.replace(loop.name, script.tile(loop.name, goodThreads / subject.kernel.threads()));
    script.addSlowestThreadLoop(loop.name);
    edits.push_back(
        script.cudaize().as("`cudaize` with a tile of `" + loop.name + "` on the threads"));
  }
  return edits;
}

Edits editsForFewBlocks(const Subject &subject) {
  const Statement &statement = subject.statement;
  Edits edits;
  for (const Loop &loop : statement.loops) {
    if (loop.dim || isAtMost(loop, side) || !loop.stages.empty())
      continue;
    Script script(subject);
    script.addBlockLoop(loop.name);
    edits.push_back(script.cudaize().as("`cudaize` with `" + loop.name + "` on the blocks too"));
    break;
  }
  // A thread loop of run-time length is distributed cyclically, and its cycles could be blocks.
  auto split = llvm::find_if(
      statement.loops, [&](const Loop &loop) { return loop.isThread() && !isAtMost(loop, 1); });
  if (split == statement.loops.end() || (split->trips && subject.kernel.threads() < 4 * side))
    return edits;
  int64_t size = split->trips
                     ? std::max<int64_t>(1, *split->trips * 2 * side / subject.kernel.threads())
                 : threadLoops(statement) == 1 ? goodThreads
                                               : side / 4;
  Script script(subject);
  script.addBlockLoop(script.tile(split->name, size));
  edits.push_back(script.cudaize().as(
      formatv("`tile_by_index` to give a block {0} of `{1}`", size, split->name)));
  return edits;
}

Edit editForResidence(const KernelReport &kernel, int64_t blocks) {
  return {"`launch_bounds`", formatv("launch_bounds({0}, {1})", quoted(kernel.name), blocks)};
}

} // namespace gpuopt::explain
