#ifndef GPUOPT_DRIVER_DIAGNOSTICS_H
#define GPUOPT_DRIVER_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"

namespace gpuopt {

/// While it lives, prints the context's diagnostics as a compiler does, without IR:
/// `recipe.lua:7: error: ...` or `kernel.c:12:5: warning: ...`. Only errors are repeated.
class DiagnosticPrinter : public mlir::ScopedDiagnosticHandler {
public:
  explicit DiagnosticPrinter(mlir::MLIRContext *context, llvm::raw_ostream &os = llvm::errs());
};

} // namespace gpuopt

#endif
