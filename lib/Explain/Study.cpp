#include "Study.h"

#include "gpuopt/C/Signature.h"
#include "gpuopt/Chips/PlanTraits.h"
#include "gpuopt/Driver/Passes.h"
#include "gpuopt/Driver/RunPasses.h"
#include "gpuopt/Driver/Workspace.h"
#include "gpuopt/Target/Passes.h"
#include "gpuopt/Target/Toolkit.h"

using namespace mlir;
using llvm::formatv;

namespace gpuopt::explain {

std::unique_ptr<Study> Study::create(ModuleOp scheduled, TargetAttr target) {
  OwningOpRef<ModuleOp> module = scheduled.clone();
  if (failed(
          runPasses(*module, [&](PassManager &passes) { buildKernelIRPipeline(passes, target); })))
    return nullptr;
  return std::unique_ptr<Study>(new Study(scheduled, std::move(module), target));
}

Study::Study(ModuleOp scheduled, OwningOpRef<ModuleOp> lowered, TargetAttr target)
    : scheduled(scheduled.clone()), module(std::move(lowered)), model(*module, target),
      target(target) {}

void Study::measure(const Sample &sample) {
  cost::Counts counts = model.count(sample);
  report = {target, chipOf(target).product, {}, counts.coverage == cost::Coverage::whole, {}, {}};
  for (const cost::KernelCounts &counted : counts.kernels) {
    KernelReport kernel{counted, occupancyOf(counted, target)};
    for (const cost::AccessCounts &access : counted.accesses)
      kernel.accesses.push_back({access, Place::of(access.location)});
    report.kernels.push_back(std::move(kernel));
  }

  std::vector<std::string> &notes = report.notes;
  if (report.kernels.empty())
    notes.emplace_back("With these arguments the function launches no kernel.");
  if (target.getVendor() == Vendor::amd)
    notes.push_back(formatv("On this chip a sector is a cache line of {0} bytes.",
                            chipOf(target).multiprocessor.sectorBytes));
  if (!report.isExact)
    notes.emplace_back("The counts are estimates, scaled up from a sample of the blocks and "
                       "iterations. Smaller sizes are counted in full.");
  if (counts.coverage == cost::Coverage::cutShort)
    notes.emplace_back("A loop of unknown length was left early, so its counts are too small.");
  bool isRegion = !c::signatureOf(model.getDataflow().host()).getSource();
  if (needsInputs() && sample.inputsPath.empty())
    notes.push_back(formatv("Data decides some addresses or branches, and the arrays hold random "
                            "numbers here.{0}",
                            isRegion ? "" : " `--inputs FILE.c` supplies realistic ones."));
  else if (needsInputs())
    notes.push_back("Data decides some addresses or branches. The arrays are those of `" +
                    sample.inputsPath + "`.");
  if (!hasOwnProduct(target))
    notes.push_back(formatv("There are no figures for {0}, so the peaks are those of the {1}.",
                            target.getName().getValue(), report.product.name));
  if (target.getVendor() == Vendor::amd)
    notes.emplace_back("Sectors and banks are counted by NVIDIA's rules. AMD's cache lines are "
                       "longer, so a strided access costs more there.");
}

/// A module with no host code and no kernel but this one.
static OwningOpRef<ModuleOp> isolate(ModuleOp module, StringRef symbol) {
  OwningOpRef<ModuleOp> alone = ModuleOp::create(module.getLoc());
  auto kernels = (*module.getOps<gpu::GPUModuleOp>().begin()).clone();
  alone->push_back(kernels);
  for (auto kernel : llvm::make_early_inc_range(kernels.getOps<gpu::GPUFuncOp>()))
    if (kernel.getName() != symbol)
      kernel.erase();
  return alone;
}

static FailureOr<Resources> resourcesOf(gpu::GPUModuleOp kernels) {
  // It may be `sm_90a` where `sm_90` was asked for.
  TargetAttr target = targetsAround(kernels).front();
  bool isAmd = target.getVendor() == Vendor::amd;
  FailureOr<std::string> code = isAmd ? emitHsaco(kernels) : emitPTX(kernels);
  Workspace workspace(kernels.getLoc());
  if (failed(code) || failed(workspace.create()) ||
      failed(workspace.write("kernel." + target.getName().getValue() + (isAmd ? ".hsaco" : ".ptx"),
                             *code)))
    return failure();
  if (std::string ptxas = findPtxas(); !isAmd && !llvm::sys::fs::exists(ptxas))
    return emitError(kernels.getLoc())
           << "they need the CUDA toolkit, but there is no " << ptxas
           << "; install it, and set CUDA_HOME to its folder or put its ptxas on PATH";
  return readResources(workspace.path("kernel"), target, kernels.getLoc());
}

LogicalResult Study::assemble() {
  std::string obstacle;
  if (target.getVendor() == Vendor::simulator)
    obstacle = "the simulator has none; give a chip with `--target`";
  for (KernelReport &kernel : report.kernels) {
    OwningOpRef<ModuleOp> alone = isolate(*module, kernel.symbol);
    if (failed(runPasses(*alone, buildTargetPipeline)))
      return failure();
    if (!obstacle.empty())
      continue;
    ScopedDiagnosticHandler handler(alone->getContext(),
                                    [&](Diagnostic &diagnostic) { obstacle = diagnostic.str(); });
    FailureOr<Resources> resources = resourcesOf(*alone->getOps<gpu::GPUModuleOp>().begin());
    if (failed(resources))
      continue;
    obstacle.clear();
    kernel.resources = *resources;
    kernel.occupancy = occupancyOf(kernel, target, resources->registers);
  }
  if (!obstacle.empty() && !report.kernels.empty())
    report.notes.push_back("Registers and spills are unknown: " + obstacle + ".");
  return success();
}

/// Gives a kernel's loops and accesses the user's names.
static void annotate(KernelReport &kernel, const Origin &origin, Sources &sources) {
  llvm::copy(ArrayRef(origin.loops).take_front(3), kernel.gridLoops.begin());
  llvm::copy(ArrayRef(origin.loops).take_back(3), kernel.blockLoops.begin());
  for (AccessReport &access : kernel.accesses) {
    // Only a line of a recipe has no column.
    if (access.place.column == 0)
      access.addedBy = access.place;
    const Reference *reference = origin.find(access);
    if (reference)
      access.place = reference->place;
    if (access.place.column != 0)
      access.spelling = sources.reference(access.place);
    // One copy serves all the fields of a struct.
    if (access.addedBy && reference && reference->array != access.array)
      access.spelling = StringRef(access.spelling).rsplit('.').first.str();
    if (access.spelling.empty() || access.array == "return")
      access.spelling = access.array;
    if (reference && !access.addedBy && access.space != Space::shared)
      access.stride = reference->stride;
  }
}

LogicalResult Study::describe(Sources &sources) {
  if (planned)
    return success();
  OwningOpRef<ModuleOp> copy = scheduled->clone();
  if (failed(runPasses(*copy, [&](PassManager &passes) { buildPlanPipeline(passes, target); })) ||
      failed(assemble()))
    return failure();
  planned = std::move(copy);
  origins = findOrigins(*scheduled, *planned);
  for (KernelReport &kernel : report.kernels)
    annotate(kernel, origins[kernel.name], sources);
  return success();
}

} // namespace gpuopt::explain
