// How the tools end, report wrong usage and write their results.

#ifndef GPUOPT_TOOLS_TOOL_H
#define GPUOPT_TOOLS_TOOL_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/CommandLine.h"

namespace gpuopt {

/// The exit statuses of the tools.
enum ExitStatus : uint8_t { exitDone = 0, exitRefused = 1, exitUsage = 2, exitCheckFailed = 3 };

/// Prints the message, and returns `exitUsage`.
inline int usageError(const llvm::Twine &message) {
  llvm::errs() << "gpuopt: error: " << message << '\n';
  return exitUsage;
}

/// Replaces a file as a whole or not at all. `-` is the standard output.
inline mlir::LogicalResult writeOutput(mlir::MLIRContext *context, llvm::StringRef path,
                                       llvm::StringRef contents) {
  if (llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream &os) {
        os << contents;
        return llvm::Error::success();
      }))
    return emitError(mlir::UnknownLoc::get(context),
                     "cannot write " + llvm::toString(std::move(error)));
  return mlir::success();
}

inline llvm::cl::OptionCategory &optionCategory() {
  static llvm::cl::OptionCategory category("gpuopt options");
  return category;
}

} // namespace gpuopt

#endif
