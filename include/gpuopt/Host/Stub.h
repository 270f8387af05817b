// The C side of a compiled function F: its header, and the stub that checks its assumptions and
// launches its kernels through runtime/gpuopt_runtime.h.

#ifndef GPUOPT_HOST_STUB_H
#define GPUOPT_HOST_STUB_H

#include "gpuopt/C/Signature.h"
#include "gpuopt/Dialect/GPUOptDialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include <string>
#include <vector>

namespace llvm {
class Module;
} // namespace llvm

namespace gpuopt {

/// What makes the regions of a whole file check themselves; see runtime/check.c.
struct SelfCheck {
  /// For each region, C that defines `gpuopt_elements_REGION`, as runtime/gpuopt_check.h has them.
  llvm::StringMap<std::string> elements;
  /// Routes the arithmetic of the host code through the runtime.
  std::function<void(llvm::Module &)> addNoise;
};

struct StubOptions {
  /// Also declares and exports two functions for tools that test F:
  ///
  /// ```c
  /// const char *F_ranges(args, int use_sizes, gpuopt_range_visitor *visit, void *context);
  /// typedef void gpuopt_range_visitor(void *context, const char *array, long begin, long end,
  ///                                   int certainty, int written, int dense);
  /// void F_original(args);
  /// ```
  ///
  /// `F_ranges` visits each non-empty range of bytes past the pointer parameter `array`, and
  /// returns null or the text of the first `gpuopt.require` that is false. `certainty` is a
  /// `Certainty`. It needs no GPU. Without `use_sizes` it reads no array, so pointers may be null.
  /// With it, the size table is evaluated, which may read arrays (`row[n]`): a possible range is
  /// clipped to its entry, and an unknown one becomes `[0, entry)`.
  ///
  /// `F_original` runs the C as Clang compiles it. A returned value goes to a last pointer.
  bool inspection = false;
  /// Also exports the functions that the Python module calls; see runtime/gpuopt_python.h.
  bool python = false;
  /// Follows the function's own name in F. It holds only letters, digits and underscores.
  std::string suffix;
  const SelfCheck *check = nullptr;
};

/// The function of the module that has a body, if there is just one.
mlir::FailureOr<mlir::func::FuncOp> findHostFunction(mlir::ModuleOp module);

/// The function that a library of the module exports, which is a declaration if there is host code.
/// Null for a module that takes the place of a whole file. The module must have a stub.
mlir::func::FuncOp findExport(mlir::ModuleOp module);

/// A size table entry, with a C file that compiles if and only if the entry does.
struct SizeProbe {
  SizeAttr entry;
  std::string array, source;
};

struct Stub {
  /// F, and the texts of F.h and of the stub. The stub stands alone.
  std::string name, header, source;
  /// The function's own, or one that is made up from its arguments.
  c::SignatureAttr signature;
  /// Whether the stub must be compiled as C++, because the function's source is.
  bool isCxx = false;
  /// Names from the source's file scope that the stub uses, and must share with the original.
  std::vector<std::string> variables;
  /// The original function, the file that defines it or empty, and Clang's arguments for that.
  std::string originalName, originalPath;
  std::vector<std::string> originalFlags;
  /// To follow that file: defines `addressSymbol` as a pointer to the function.
  std::string addressDefinition;
  std::vector<SizeProbe> sizeProbes;
  const SelfCheck *check = nullptr;
};

/// What the stub calls the original function.
inline constexpr llvm::StringLiteral originalSymbol = "gpuopt_original";
inline constexpr llvm::StringLiteral addressSymbol = "gpuopt_address";

/// What the stub calls the device code of a target. `kind` is `ptx`, `cubin`, `hsaco` or `module`,
/// the last for the simulator.
std::string imageSymbol(TargetAttr target, llvm::StringRef kind);

/// Translates the host function of a module of kernel IR, whose kernels may have been lowered.
mlir::FailureOr<Stub> emitStub(mlir::ModuleOp module, const StubOptions &options = {});

} // namespace gpuopt

#endif
