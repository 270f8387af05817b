// What the passes decide and why, for `--log-pass`. LLVM's `--debug-only` exists only in builds of
// LLVM with assertions.

#ifndef GPUOPT_SUPPORT_LOG_H
#define GPUOPT_SUPPORT_LOG_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/Location.h"
#include "llvm/Support/FormatVariadic.h"

namespace gpuopt {

/// Turns on the log of one pass, named without its `gpuopt-`, or with "all" that of each.
void enableLog(llvm::StringRef pass);

/// Opens a `PassLog` around each of gpuopt's passes in the contexts that are made from `registry`.
void attachLog(mlir::DialectRegistry &registry);

/// While it lives, this thread's decisions count as those of `pass`. At its end it logs how the
/// size of `root` has changed.
class PassLog {
public:
  PassLog(llvm::StringRef pass, mlir::Operation *root);
  PassLog(const PassLog &) = delete;
  ~PassLog();

  /// The innermost one of this thread, if it is enabled.
  static const PassLog *current();
  void print(mlir::Location loc, const llvm::Twine &text) const;

private:
  llvm::StringRef pass;
  mlir::Operation *root;
  const PassLog *outer;
  size_t opsBefore = 0;
};

/// Prints a line as `llvm::formatv` makes it, if the running pass is to be logged.
template <typename... Values>
void logDecision(mlir::Location loc, const char *format, Values &&...values) {
  if (const PassLog *log = PassLog::current())
    log->print(loc, llvm::formatv(format, std::forward<Values>(values)...));
}

} // namespace gpuopt

#endif
