#include "gpuopt/Driver/WholeFunction.h"

#include "gpuopt/Dialect/HostCodeOps.h"
#include "gpuopt/Frontend/Import.h"
#include "gpuopt/Host/Stub.h"
#include "gpuopt/Raise/Raise.h"

using namespace mlir;

namespace gpuopt {

OwningOpRef<ModuleOp> importWhole(func::FuncOp declaration) {
  ScopedDiagnosticHandler silence(declaration.getContext(), [](Diagnostic &) {});
  c::SignatureAttr signature = c::signatureOf(declaration);
  ImportOptions options;
  options.path = signature.getSourcePath();
  options.function = declaration.getName();
  options.flags = signature.getClangFlags();
  options.judge = [](ModuleOp) -> FailureOr<Verdict> { return Verdict(); };
  OwningOpRef<ModuleOp> module = importC(declaration.getContext(), options, declaration.getLoc());
  return module && !hostCodeOf(*module) ? std::move(module) : nullptr;
}

OwningOpRef<ModuleOp> raiseCopy(ModuleOp imported) {
  if (!imported)
    return nullptr;
  ScopedDiagnosticHandler silence(imported.getContext(), [](Diagnostic &) {});
  OwningOpRef<ModuleOp> copy = imported.clone();
  FailureOr<func::FuncOp> function = findHostFunction(*copy);
  return succeeded(function) && succeeded(gpuopt::raise(*function)) ? std::move(copy) : nullptr;
}

} // namespace gpuopt
