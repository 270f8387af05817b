// From a lowered gpu.module to machine code: the steps that all targets share.
#ifndef GPUOPT_TARGET_DEVICECODE_H
#define GPUOPT_TARGET_DEVICECODE_H

#include "gpuopt/Target/Target.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace gpuopt::target {

/// Returns null after an error if the module is not for this vendor.
TargetAttr getTarget(mlir::gpu::GPUModuleOp module, Vendor vendor, llvm::StringRef output);

/// One LLVM module on its way to machine code. Errors are reported at the gpu.module.
class Compilation {
public:
  struct Machine {
    std::string triple, cpu, features;
    unsigned optimization; ///< As in -O.
  };

  /// Takes only the ops of `part`, if it has any. Returns null after an error.
  static std::unique_ptr<Compilation> create(mlir::gpu::GPUModuleOp source, const Machine &machine,
                                             EmitOptions options,
                                             llvm::ArrayRef<mlir::Operation *> part = {});

  llvm::Module &getModule() { return *module; }

  /// Whether the module calls a function that only a library can define.
  bool needsLibrary() const { return findUndefined() != nullptr; }
  /// Links what the module needs of a bitcode file, and fails if a function stays undefined.
  mlir::LogicalResult linkLibrary(llvm::StringRef path);

  /// Optimises the module and generates its code. Any thread may do this.
  mlir::FailureOr<std::string> finish(llvm::CodeGenFileType type);

private:
  explicit Compilation(mlir::Location location);
  const llvm::Function *findUndefined() const;

  mlir::Location location;
  bool hadError = false;
  unsigned optimization = 0;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::Module> module;
};

/// Runs `program arguments... INPUT -o OUTPUT` on temporary files, and returns the output.
/// `log`, if not null, gets what it prints.
mlir::FailureOr<std::string> runTool(mlir::Location location, llvm::StringRef program,
                                     llvm::ArrayRef<llvm::StringRef> arguments,
                                     llvm::StringRef input, std::string *log = nullptr);

} // namespace gpuopt::target

#endif
