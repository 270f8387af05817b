#include "Modules.h"

#include "gpuopt/Driver/WholeFunction.h"
#include "gpuopt/Host/LanguageModules.h"

using namespace mlir;
using namespace gpuopt;

/// A copy with the views that the C has, whatever the recipe has made of them. Null if the input
/// came with its kernels, or has host code that no nest can hold.
static OwningOpRef<ModuleOp> raiseAgain(func::FuncOp function, ModuleOp unscheduled) {
  if (function.isExternal())
    return raiseCopy(importWhole(function).get());
  return unscheduled && unscheduled.getOps<gpu::GPUModuleOp>().empty() ? raiseCopy(unscheduled)
                                                                       : nullptr;
}

FailureOr<std::vector<TextFile>> gpuopt::emitModules(func::FuncOp function, const Stub &stub,
                                                     const LibraryOptions &options) {
  std::vector<TextFile> files;
  if (!options.stub.python && !options.fortran)
    return files;
  OwningOpRef<ModuleOp> raised = raiseAgain(function, options.unscheduled);
  Callee callee{stub.name, stub.signature, raised ? *findHostFunction(*raised) : function, {}};
  for (const SizeProbe &probe : stub.sizeProbes)
    callee.sizedPointers.push_back(probe.array);

  for (auto [isWanted, extension, emit] : {std::tuple(options.stub.python, ".py", &emitPython),
                                           std::tuple(options.fortran, ".f90", &emitFortran)}) {
    if (!isWanted)
      continue;
    FailureOr<std::string> text = emit(callee);
    if (failed(text))
      return failure();
    files.push_back({stub.name + extension, std::move(*text)});
  }
  return files;
}
