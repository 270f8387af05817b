// Most of this runs in signal handlers, so it allocates nothing.

#include "gpuopt/Limits/Watch.h"

#include "gpuopt/Limits/Limits.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/Support/Signals.h"

#include <charconv>
#include <csignal>
#include <ctime>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

using llvm::StringRef;

namespace gpuopt {

constexpr int64_t ticksPerSecond = 20;
constexpr int64_t ticksOfGrace = ticksPerSecond / 2;
/// A sanitizer multiplies time and memory.
constexpr int64_t slack = LLVM_ADDRESS_SANITIZER_BUILD ? 5 : 1;

static std::atomic<Watch *> innermost;
/// A forked child has the watches, but not the timer.
static pid_t timedProcess;
static timer_t timer;
static uintptr_t stackTop, stackBytes;

namespace {

class Digits {
public:
  explicit Digits(unsigned number) : end(std::to_chars(text, std::end(text), number).ptr) {}
  operator StringRef() const { return {text, static_cast<size_t>(end - text)}; }

private:
  char text[16];
  char *end;
};

} // namespace

static void print(std::initializer_list<StringRef> parts) {
  for (StringRef part : parts)
    std::ignore = write(STDERR_FILENO, part.data(), part.size());
}

static void printError(std::initializer_list<StringRef> parts) {
  SourceLine place;
  if (Watch *watch = innermost.exchange(nullptr)) {
    place = watch->place;
    if (watch->locate)
      watch->locate(place);
  }
  print({place.file.empty() ? "gpuopt" : place.file});
  if (place.line != 0)
    print({":", Digits(place.line)});
  print({": error: "});
  print(parts);
  print({"\n"});
}

[[noreturn]] static void leave() {
  llvm::sys::RunInterruptHandlers(); // removes half-written files
  _exit(1);
}

void Watch::stop(StringRef message, StringRef detail) {
  printError({message, detail});
  leave();
}

static int64_t residentMegabytes() {
  char text[128];
  int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  StringRef fields(text, std::max<ssize_t>(read(file, text, sizeof text), 0));
  close(file);
  int64_t pages = 0;
  fields.split(' ').second.split(' ').first.getAsInteger(10, pages);
  return pages * getpagesize() >> 20;
}

void Watch::tick(int /*signal*/) {
  int interruptedError = errno;
  for (Watch *watch = innermost; watch; watch = watch->outer)
    if (!watch->isPaused && --watch->ticksLeft < -ticksOfGrace)
      stop(watch->overrun);
  if (innermost && residentMegabytes() > limits.megabytes * slack) {
    printError({"this takes more than ", Digits(limits.megabytes),
                " MB of memory to compile; make it smaller, or raise --memory-limit"});
    leave();
  }
  errno = interruptedError;
}

/// SIGPROF is left to profilers.
static void startTimer(void (*tick)(int)) {
  struct sigaction action{};
  action.sa_handler = tick;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  sigaction(SIGRTMIN, &action, nullptr);
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGRTMIN;
  timespec period{0, 1'000'000'000 / ticksPerSecond};
  itimerspec schedule{period, period};
  if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) != 0)
    return;
  timer_settime(timer, 0, &schedule, nullptr);
  timedProcess = getpid();
}

Watch::Watch(SourceLine place, unsigned seconds, std::string overrun)
    : overrun(std::move(overrun)), place(place), ticksLeft(seconds * ticksPerSecond * slack),
      outer(innermost) {
  innermost = this;
  if (timedProcess != getpid())
    startTimer(tick);
}

Watch::Watch(SourceLine place, StringRef activity)
    : Watch(place, limits.seconds,
            (activity + " takes more than " + llvm::Twine(limits.seconds) +
             " s; make the input smaller, or raise --time-limit")
                .str()) {}

static SourceLine lineOf(mlir::Location location) {
  auto place = location->findInstanceOf<mlir::FileLineColLoc>();
  return place ? SourceLine{place.getFilename().getValue(), place.getLine()} : SourceLine();
}

Watch::Watch(mlir::Location place, StringRef activity) : Watch(lineOf(place), activity) {}

Watch::~Watch() {
  innermost = outer;
  if (!outer && std::exchange(timedProcess, 0) == getpid())
    timer_delete(timer);
}

static void onCrash(int signal, siginfo_t *info, void * /*context*/) {
  if (signal == SIGSEGV && stackTop - reinterpret_cast<uintptr_t>(info->si_addr) < stackBytes)
    Watch::stop("this is nested too deeply for the compiler's stack; split it into smaller parts");
  printError({"internal error: gpuopt has crashed (SIG", sigabbrev_np(signal),
              "); please report this with the input, and with the stack trace that "
              "GPUOPT_BACKTRACE=1 gives"});
  leave();
}

void Watch::catchCrashes() {
  // A write past `ulimit -f` then fails like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { stop("there is not enough memory to compile this"); });
  if (getenv("GPUOPT_BACKTRACE"))
    return;
  llvm::install_fatal_error_handler([](void *, const char *reason, bool isBug) {
    stop(isBug ? "internal error: LLVM gave up: " : "", reason);
  });

  constexpr rlim_t largestStack = rlim_t{1} << 32;
  constexpr rlim_t largestFrame = 1 << 20;
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stackTop = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  stackBytes = std::min(stack.rlim_cur, largestStack) + largestFrame;
  // InitLLVM has set a stack aside for handlers.
  struct sigaction action{};
  action.sa_sigaction = onCrash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    sigaction(signal, &action, nullptr);
}

} // namespace gpuopt
