// The last resort for work that cannot be asked to stop, such as Clang's parser or one call of
// Lua's pattern matcher. It ends the process with an error at the user's line, and status 1.

#ifndef GPUOPT_LIMITS_WATCH_H
#define GPUOPT_LIMITS_WATCH_H

#include "mlir/IR/Location.h"

#include <atomic>
#include <functional>

namespace gpuopt {

/// Line 0 stands for the whole file.
struct SourceLine {
  llvm::StringRef file;
  unsigned line = 0;
};

/// While it lives, limits the processor time and the memory of the process. Watches nest, and
/// belong to the main thread.
class Watch {
public:
  /// `overrun` is the error once `seconds` have passed.
  Watch(SourceLine place, unsigned seconds, std::string overrun);
  /// With the limit for a stage of the compiler. `activity` is a phrase such as "reading the C".
  Watch(SourceLine place, llvm::StringRef activity);
  Watch(mlir::Location place, llvm::StringRef activity);
  Watch(const Watch &) = delete;
  Watch &operator=(const Watch &) = delete;
  ~Watch();

  /// From this moment on, the work has a little while to stop by itself.
  [[nodiscard]] bool isLate() const { return ticksLeft <= 0; }

  /// Ends the process with an error at the place of the innermost watch.
  [[noreturn]] static void stop(llvm::StringRef message, llvm::StringRef detail = {});
  /// Makes stack overflows, crashes and LLVM's fatal errors `stop`. Call it after `InitLLVM`.
  static void catchCrashes();

  const std::string overrun;
  SourceLine place;
  /// If set, corrects `place` at the end. It runs in a signal handler.
  std::function<void(SourceLine &)> locate;
  std::atomic<bool> isPaused = false;

private:
  static void tick(int signal);

  std::atomic<int64_t> ticksLeft;
  Watch *const outer;
};

} // namespace gpuopt

#endif
