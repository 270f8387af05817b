#include "LocalMemory.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace gpuopt {

/// Whether the copy is still an array, since some subscript of it is not a constant.
static bool isIndexedAtRunTime(Operation *kernel, StageAttr copy) {
  return kernel
      ->walk([&](LLVM::AllocaOp buffer) {
        return buffer.getLoc() == Location(copy.getOrigin()) ? WalkResult::interrupt()
                                                             : WalkResult::advance();
      })
      .wasInterrupted();
}

void remarkOnLocalMemory(gpu::GPUModuleOp module, ArrayRef<KernelOutline> kernels,
                         const llvm::StringMap<Resources> &resources) {
  StringRef chip = module->getAttrOfType<TargetAttr>(attr::target).getName();
  DenseSet<StageAttr> told;
  module->getParentOp()->walk([&](gpu::LaunchFuncOp launch) {
    auto name = launch->getAttrOfType<StringAttr>(attr::kernel);
    Operation *version = module.lookupSymbol(launch.getKernelName());
    Resources used = resources.lookup(launch.getKernelName());
    // LLVM and the assembler may yet unroll the loops around a subscript.
    bool mayHoldArrays = resources.empty() || used.stackBytes > 0;
    for (const KernelOutline &kernel : kernels) {
      if (!version || !name || name != kernel.name)
        continue;
      for (StageAttr copy : kernel.registerCopies) {
        bool isArray = mayHoldArrays && isIndexedAtRunTime(version, copy);
        if ((!isArray && used.spilledBytes == 0) || !told.insert(copy).second)
          continue;
        InFlightDiagnostic remark = emitRemark(copy.getOrigin())
                                    << "the copy of '" << copy.getArray().getValue() << "' ";
        if (isArray)
          remark << "lies in local memory, not in registers, because its subscripts are not "
                 << "constants; unroll the loops that index it, or make the tile smaller";
        else
          remark << "may lie partly in local memory: on " << chip << ", "
                 << launch.getKernelName().getValue() << " runs out of registers and spills "
                 << used.spilledBytes << " bytes; make the tile or the block smaller";
      }
    }
  });
}

} // namespace gpuopt
