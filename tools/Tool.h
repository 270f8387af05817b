// How the tools end, report wrong usage and write their results.

#ifndef GPUOPT_TOOLS_TOOL_H
#define GPUOPT_TOOLS_TOOL_H

#include "gpuopt/Support/Outputs.h"
#include "llvm/Support/CommandLine.h"

namespace gpuopt {

/// The exit statuses of the tools.
enum ExitStatus : uint8_t { exitDone = 0, exitRefused = 1, exitUsage = 2, exitCheckFailed = 3 };

/// Prints the message, and returns `exitUsage`.
inline int usageError(const llvm::Twine &message) {
  llvm::errs() << "gpuopt: error: " << message << '\n';
  return exitUsage;
}

/// Prints the error, if it is one, and returns the exit status.
inline int finishWith(llvm::Error error) {
  if (!error)
    return exitDone;
  llvm::errs() << "gpuopt: error: " << llvm::toString(std::move(error)) << '\n';
  return exitRefused;
}

/// Writes the one result of a command, and returns the exit status. `-` is the standard output, and
/// among the inputs the standard input.
inline int writeOutput(FileKind kind, llvm::StringRef path, std::string contents,
                       std::vector<std::string> inputs) {
  std::ranges::replace(inputs, std::string("-"), "/dev/stdin");
  Outputs outputs(std::move(inputs));
  outputs.add(kind, path, std::move(contents));
  return finishWith(outputs.commit());
}

inline llvm::cl::OptionCategory &optionCategory() {
  static llvm::cl::OptionCategory category("gpuopt options");
  return category;
}

} // namespace gpuopt

#endif
