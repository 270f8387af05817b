#include "gpuopt/Driver/Summary.h"

#include "gpuopt/Analysis/Access.h"
#include "gpuopt/Analysis/Permits.h"
#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Dialect/ProgramOps.h"
#include "gpuopt/Host/Stub.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace gpuopt {

/// Of kernels, and of assumptions. More would bury the remarks above them.
constexpr size_t maxLines = 24;

static KernelOutline outline(KernelOp kernel) {
  KernelOutline outline{kernel.getName().str(),
                        kernel->getParentOfType<func::FuncOp>().getName().str(),
                        {},
                        {},
                        {},
                        {}};
  for (LoopOp loop : loopsAround(kernel))
    outline.hostLoops.push_back(loop.getName().str());
  for (StatementOp statement : statementsIn(kernel)) {
    auto place = statement.getLoc()->findInstanceOf<FileLineColLoc>();
    if (place && llvm::any_of(accessesIn(statement), std::mem_fn(&Access::writes)))
      outline.places.push_back(place);
    for (PermitAttr permit : permitsOf(statement))
      if (!permit.getCombining())
        outline.vouchers.push_back(permit.getOrigin());
  }
  kernel.walk([&](LoopOp loop) {
    if (ArrayAttr stages = loop.getStagesAttr())
      for (StageAttr stage : stages.getAsRange<StageAttr>())
        if (stage.getMemory() == Memory::registers)
          outline.registerCopies.push_back(stage);
  });
  return outline;
}

std::vector<KernelOutline> outlineKernels(ModuleOp module) {
  std::vector<KernelOutline> kernels;
  module.walk([&](KernelOp kernel) { kernels.push_back(outline(kernel)); });
  return kernels;
}

/// As `kernel.c:4-7`. A statement from a helper in another file does not widen the range.
static std::string describeLines(ArrayRef<FileLineColLoc> places) {
  unsigned first = places.front().getLine(), last = first;
  for (FileLineColLoc place : places) {
    if (place.getFilename() != places.front().getFilename())
      continue;
    first = std::min(first, place.getLine());
    last = std::max(last, place.getLine());
  }
  return places.front().getFilename().str() + ":" + std::to_string(first) +
         (last == first ? "" : "-" + std::to_string(last));
}

static std::string describeShape(gpu::LaunchFuncOp launch) {
  auto product = [](gpu::KernelDim3 sizes) {
    return getConstantIntValue(sizes.x).value_or(0) * getConstantIntValue(sizes.y).value_or(0) *
           getConstantIntValue(sizes.z).value_or(0);
  };
  int64_t blocks = product(launch.getGridSizeOperandValues());
  int64_t threads = product(launch.getBlockSizeOperandValues());
  if (blocks == 1 && threads == 1)
    return "a single thread";
  std::string text = blocks == 1 ? "one block" : "blocks";
  if (threads != 0)
    text += " of " + std::to_string(threads) + (threads == 1 ? " thread" : " threads");
  return text;
}

static SmallVector<std::string> describeKernels(func::FuncOp function,
                                                ArrayRef<KernelOutline> kernels) {
  // The versions of a kernel share its name.
  llvm::MapVector<StringRef, SmallVector<std::string>> shapes;
  function.walk([&](gpu::LaunchFuncOp launch) {
    auto name = launch->getAttrOfType<StringAttr>(attr::kernel);
    SmallVector<std::string> &known = shapes[(name ? name : launch.getKernelName()).getValue()];
    if (std::string shape = describeShape(launch); !llvm::is_contained(known, shape))
      known.push_back(shape);
  });
  SmallVector<std::string> lines;
  for (const auto &[name, known] : shapes) {
    std::string shape = ": " + llvm::join(known, " or ");
    size_t before = lines.size();
    for (const KernelOutline &kernel : kernels)
      if (kernel.name == name && !kernel.places.empty())
        lines.push_back("kernel " + kernel.name + " for " + describeLines(kernel.places) + shape +
                        (kernel.hostLoops.empty()
                             ? ""
                             : ", launched for each " + llvm::join(kernel.hostLoops, ", ")));
    if (lines.size() == before)
      lines.push_back("kernel " + name.str() + shape);
  }
  return lines;
}

static SmallVector<StringRef> loadedOnEntry(func::FuncOp function) {
  SmallVector<StringRef> names;
  for (unsigned at : llvm::seq(function.getNumArguments()))
    if (auto evaluation = function.getArgAttrOfType<OnEntryAttr>(at, attr::onEntry);
        evaluation &&
        llvm::is_contained({Evaluation::loaded, Evaluation::gathered}, evaluation.getKind()))
      names.push_back(function.getArgAttrOfType<ArgumentAttr>(at, attr::argument).getValue());
  return names;
}

static SmallVector<std::string> describeWaiting(func::FuncOp function) {
  constexpr size_t maxNames = 6;
  SmallVector<StringRef> names = loadedOnEntry(function);
  if (names.empty())
    return {};
  std::string list = llvm::join(ArrayRef(names).take_front(maxNames), ", ");
  if (names.size() > maxNames)
    list += " and " + std::to_string(names.size() - maxNames) + " more";
  return {"reads on entry: " + list,
          "with device pointers it waits for its stream, and cannot be captured into a graph"};
}

static SmallVector<std::string> describeAssumptions(func::FuncOp function,
                                                    ArrayRef<KernelOutline> kernels) {
  SmallVector<std::string> lines;
  auto add = [&](const Twine &text) {
    if (std::string line = text.str(); !llvm::is_contained(lines, line))
      lines.push_back(line);
  };
  function.walk([&](RequireOp premise) { add("assumes, and tests: " + premise.getWhat()); });
  function.walk(
      [&](AlarmOp alarm) { add("assumes, and tests on the device: " + alarm.getWhat()); });

  DenseSet<Value> used, written;
  function.walk([&](RangeOp range) {
    used.insert(range.getBase());
    if (range.getDirection() == Direction::write)
      written.insert(range.getBase());
  });
  SmallVector<StringRef> outputs;
  size_t arrays = 0;
  for (BlockArgument argument : function.getArguments()) {
    unsigned at = argument.getArgNumber();
    auto origin = function.getArgAttrOfType<ArgumentAttr>(at, attr::argument);
    if (!origin || origin.getIsResult() || !used.contains(argument))
      continue;
    ++arrays;
    if (written.contains(argument))
      outputs.push_back(origin.getValue());
  }
  if ((arrays > 1 || !loadedOnEntry(function).empty()) && !outputs.empty())
    add("assumes, and tests: no other array overlaps " + llvm::join(outputs, ", "));

  for (const KernelOutline &kernel : kernels)
    for (Location voucher : kernel.vouchers)
      if (auto place = voucher->findInstanceOf<FileLineColLoc>())
        add("assumes: the writes that " + describeLines(place) + " vouches for never collide");
  if (lines.empty())
    add("assumes nothing");
  return lines;
}

static void printLines(raw_ostream &os, ArrayRef<std::string> lines, unsigned indent) {
  for (const std::string &line : lines.take_front(maxLines))
    os.indent(indent) << line << '\n';
  if (lines.size() > maxLines)
    os.indent(indent) << "and " << lines.size() - maxLines << " more\n";
}

void printSummary(raw_ostream &os, ModuleOp module, ArrayRef<KernelOutline> kernels) {
  HostCodeOp code = hostCodeOf(module);
  for (func::FuncOp function : definitionsIn(module)) {
    std::vector<KernelOutline> own;
    llvm::copy_if(kernels, std::back_inserter(own), [&](const KernelOutline &kernel) {
      return kernel.function == function.getName();
    });
    if (code)
      os << "  region " << function.getName() << '\n';
    printLines(os, describeKernels(function, own), code ? 4 : 2);
    printLines(os, describeAssumptions(function, own), code ? 4 : 2);
    if (!code)
      printLines(os, describeWaiting(function), 2);
  }
  if (code && !code.getKeepsFile())
    os << "  the rest is host code: with device pointers it waits for its stream wherever that "
          "needs a value, and cannot be captured into a graph\n";
}

} // namespace gpuopt
