#include "Children.h"

#include <csignal>
#include <map>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace gpuopt::tuner {

constexpr std::array interruptions = {SIGINT, SIGTERM, SIGHUP};
constexpr unsigned pollsPerSecond = 200;

static volatile std::sig_atomic_t interrupted = 0;

void catchInterruptions() {
  for (int number : interruptions)
    std::signal(number, [](int) { interrupted = 1; });
}

bool isInterrupted() { return interrupted != 0; }

[[noreturn]] static void beChild(const ChildWork &work, size_t index) {
  for (int number : interruptions)
    std::signal(number, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The tuner's objects, and its temporary folder, are not the child's to destroy.
  _exit(work.run(index));
}

llvm::Error runChildren(const ChildWork &work) {
  std::map<pid_t, size_t> running;
  size_t next = 0;
  for (unsigned polls = 1; (next < work.count && !isInterrupted()) || !running.empty(); ++polls) {
    while (next < work.count && running.size() < work.atOnce && !isInterrupted()) {
      llvm::outs().flush();
      pid_t child = fork();
      if (child == 0)
        beChild(work, next);
      if (child < 0 && running.empty())
        return llvm::createStringError("cannot start a process: " +
                                       llvm::errnoAsErrorCode().message());
      if (child < 0)
        break;
      running[child] = next++;
    }
    usleep(1000000 / pollsPerSecond);
    std::erase_if(running, [&](const auto &child) {
      if (isInterrupted())
        kill(child.first, SIGKILL);
      int status = 0;
      if (waitpid(child.first, &status, WNOHANG) == 0)
        return false;
      if (!isInterrupted())
        work.finished(child.second, status);
      return true;
    });
    if (work.meanwhile && polls % pollsPerSecond == 0)
      work.meanwhile();
  }
  return llvm::Error::success();
}

} // namespace gpuopt::tuner
