#ifndef GPUOPT_LIB_HOST_ENTRIES_H
#define GPUOPT_LIB_HOST_ENTRIES_H

#include "HostCode.h"

namespace gpuopt::host {

struct SizedPointer {
  /// Its place in `Tables::pointers`.
  size_t pointer;
  SizeExpression size;
};

/// The exported functions: the only part of the stub that sees the user's names and types.
std::string emitEntries(mlir::func::FuncOp function, const Signature &signature,
                        const Tables &tables, llvm::ArrayRef<SizedPointer> sizes,
                        const StubOptions &options);

/// The functions of runtime/gpuopt_python.h, to follow the other entries.
std::string emitPythonProgramEntries(const Signature &signature);
std::string emitPythonEntries(const Signature &signature, const Tables &tables,
                              llvm::ArrayRef<SizedPointer> sizes);

/// The expression as a `long`.
std::string elementCount(const SizeExpression &size);

/// See `Stub::addressDefinition`.
std::string emitAddressDefinition(const Signature &signature);

/// A file that holds nothing but the expression, where the stub would have it.
std::string emitSizeProbe(const Signature &signature, const SizeExpression &size);

std::string prototype(llvm::StringRef head, llvm::ArrayRef<std::string> parameters);
std::string emitLastError(const Signature &signature);

} // namespace gpuopt::host

#endif
