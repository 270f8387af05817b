// Finds the register copies that have ended up in local memory, and remarks on them.

#include "LocalMemory.h"

#include "gpuopt/Support/Walks.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace gpuopt {

/// Whether the copy is still an array, since some subscript of it is not a constant.
static bool isIndexedAtRunTime(Operation *kernel, StageAttr copy) {
  return anyOpOf(
      kernel, [&](LLVM::AllocaOp buffer) { return buffer.getLoc() == Location(copy.getOrigin()); });
}

/// Without a recipe, the scheduler's commands have their origin in the C file.
static bool isFromRecipe(StageAttr copy, const KernelOutline &kernel) {
  auto origin = Location(copy.getOrigin())->findInstanceOf<FileLineColLoc>();
  return !origin || llvm::none_of(kernel.places, [&](FileLineColLoc place) {
    return place.getFilename() == origin.getFilename();
  });
}

static void remarkOnSpills(const KernelOutline &kernel, ArrayRef<StageAttr> copies,
                           const Twine &spills) {
  if (!isFromRecipe(copies.front(), kernel)) {
    emitRemark(kernel.places.front())
        << spills << " to local memory; make the tile or the block smaller in the recipe that "
        << "`gpuopt auto` prints";
    return;
  }
  SmallVector<StringRef> arrays;
  for (StageAttr copy : copies)
    arrays.push_back(copy.getArray());
  emitRemark(copies.front().getOrigin())
      << (copies.size() == 1 ? "the copy of '" : "the copies of '") << llvm::join(arrays, "', '")
      << "' may lie partly in local memory: " << spills << "; make the tile or the block smaller";
}

void remarkOnLocalMemory(gpu::GPUModuleOp module, ArrayRef<KernelOutline> kernels,
                         const llvm::StringMap<Resources> &resources) {
  // The assembler spills a few rarely used values by choice, to fit more blocks.
  constexpr int64_t negligibleBytes = 16;
  StringRef chip = module->getAttrOfType<TargetAttr>(attr::target).getName();
  DenseSet<StageAttr> told;
  module->getParentOp()->walk([&](gpu::LaunchFuncOp launch) {
    auto name = launch->getAttrOfType<StringAttr>(attr::kernel);
    StringRef symbol = launch.getKernelName();
    Operation *version = module.lookupSymbol(symbol);
    Resources used = resources.lookup(symbol);
    // LLVM and the assembler may yet unroll the loops around a subscript.
    bool mayHoldArrays = resources.empty() || used.stackBytes > 0;
    for (const KernelOutline &kernel : kernels) {
      if (!version || !name || name != kernel.name)
        continue;
      SmallVector<StageAttr> spilled;
      for (StageAttr copy : kernel.registerCopies) {
        bool isArray = mayHoldArrays && isIndexedAtRunTime(version, copy);
        if ((!isArray && used.spilledBytes <= negligibleBytes) || !told.insert(copy).second)
          continue;
        if (!isArray)
          spilled.push_back(copy);
        else
          emitRemark(copy.getOrigin())
              << "the copy of '" << copy.getArray().getValue() << "' lies in local memory, not in "
              << "registers, because its subscripts are not constants; unroll the loops that "
              << "index it, or make the tile smaller";
      }
      if (!spilled.empty())
        remarkOnSpills(kernel, spilled,
                       "on " + chip + ", " + symbol + " runs out of registers and spills " +
                           Twine(used.spilledBytes) + " bytes");
    }
  });
}

} // namespace gpuopt
