#ifndef GPUOPT_TOOLS_GPUOPT_AUTOOPTIONS_H
#define GPUOPT_TOOLS_GPUOPT_AUTOOPTIONS_H

#include "../InputOptions.h"
#include "gpuopt/Dialect/Language.h"

namespace gpuopt {

/// `--function`, `--size` and `--no-reassociate`, which steer the automatic scheduler.
class AutoOptions {
public:
  explicit AutoOptions(llvm::cl::SubCommand &command)
      : function("function", llvm::cl::value_desc("name"),
                 llvm::cl::desc("Schedule this function of a C file automatically"),
                 llvm::cl::sub(command), llvm::cl::cat(optionCategory())),
        sizes("size", llvm::cl::value_desc("array=count"),
              llvm::cl::desc("With --function: the elements of an array that data subscripts"),
              llvm::cl::sub(command), llvm::cl::cat(optionCategory())),
        keepsOrder("no-reassociate",
                   llvm::cl::desc("Let no automatic schedule reorder a reduction"),
                   llvm::cl::sub(command), llvm::cl::cat(optionCategory())) {}

  static bool isSource(llvm::StringRef path) {
    return path.ends_with(".c") || path.ends_with(".h") || isCxxSource(path);
  }

  /// Whether the options suit the input file. If not, that has been reported as wrong usage.
  [[nodiscard]] bool verify(llvm::StringRef path) const {
    if (isSource(path) && function.empty())
      usageError("say which function of '" + path + "' to compile, with --function NAME");
    else if (!isSource(path) && (!function.empty() || !sizes.empty()))
      usageError("--function and --size go with a C file; a recipe has init and a size table");
    else
      return true;
    return false;
  }

  [[nodiscard]] AutoRequest request() const {
    return {function, {sizes.begin(), sizes.end()}, !keepsOrder, ""};
  }

private:
  llvm::cl::opt<std::string> function;
  llvm::cl::list<std::string, bool, AssignmentParser> sizes;
  llvm::cl::opt<bool> keepsOrder;
};

} // namespace gpuopt

#endif
