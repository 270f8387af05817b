#include "reference.h"

#include "compare.h"
#include "noise.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fenv.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/// Small problems afford more runs, and the ties of wider ones leave many more results to rounding.
enum { MAX_NOISY_RUNS = 32, MAX_SMALL_NOISY_RUNS = 128, WIDER_NOISY_MS = 10000 };

call_function *call;
static void *library;

static void *find(const char *symbol) {
  void *address = library ? dlsym(library, symbol) : NULL;
  if (!address)
    die("%s", dlerror());
  return address;
}

void load_reference(void) {
  // The variants share the source's file-scope variables with it.
  library = dlopen(text("%s/reference.so", plan.folder), RTLD_LAZY | RTLD_GLOBAL);
  call = (call_function *)find("gpuopt_call");
}

int silence(int descriptor) {
  fflush(NULL);
  int saved = dup(descriptor), nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, descriptor);
  close(nowhere);
  return saved;
}

/// Where terms cancel exactly, errors in every operation lead far from the path that the C and the
/// kernels take. So half of a small problem's further runs have few errors.
static long noise_odds(long run) {
  return run < MAX_NOISY_RUNS || run % 4 < 2 ? 1 : 4 << (run / 4 % 3 * 2);
}

/// Runs a version of the C `count` times in a child, which calls `place`, unless that is null,
/// before each and `keep` after it. Returns its wait status.
static int run_apart(struct data *data, const char *version, enum tolerance tolerance, long count,
                     long limit_ms, void (*place)(struct data *, void **arrays),
                     void (*keep)(struct data *, long run)) {
  void *function = find(version);
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
    void *arrays[plan.array_count + 1];
    if (plan.has_host_code) {
      silence(STDOUT_FILENO);
      silence(STDERR_FILENO);
    }
    start_watch(data, tolerance, dlsym(library, "gpuopt_reached"), __builtin_frame_address(0));
    for (long run = data->noisy_runs; run < data->noisy_runs + count; run++) {
      reset_actual(data, arrays);
      if (place)
        place(data, arrays);
      gpuopt_seed_noise(plan.seed * 1000 + run);
      gpuopt_thin_noise(noise_odds(run));
      struct itimerval limit = {.it_value = {limit_ms / 1000, limit_ms % 1000 * 1000}};
      setitimer(ITIMER_REAL, &limit, NULL);
      feclearexcept(FE_ALL_EXCEPT);
      call(GPUOPT_ORIGINAL, function, data->index, arrays, NULL);
      alarm(0);
      keep(data, run);
    }
    _exit(0);
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    die("cannot start a process");
  return status;
}

static void keep_expected(struct data *data, long run) {
  (void)run;
  if (plan.approximates && data->problem->is_wider && fetestexcept(FE_OVERFLOW | FE_UNDERFLOW))
    stop_watch("leaves the range in which the recipe's approximations hold");
  for (struct buffer *b = data->buffers; b < data->buffers + plan.array_count; b++) {
    size_t guard = GUARD_ELEMENTS * b->array->element_bytes, end = b->bytes - guard;
    if (memcmp(b->actual, b->initial, guard) != 0 ||
        memcmp(b->actual + end, b->initial + end, guard) != 0)
      stop_watch(text("writes outside %s", b->array->name));
    memcpy(b->expected, b->actual, b->bytes);
  }
  data->has_reference = true;
  stop_watch("");
}

void run_reference(struct data *data, enum tolerance tolerance) {
  const struct problem *problem = data->problem;
  long seconds = plan.timeout_seconds;
  int status = run_apart(data, problem->fuel ? "gpuopt_watched" : "gpuopt_plain", tolerance, 1,
                         problem->timed ? plan.reference_ms : seconds * 1000, NULL, keep_expected);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    if (!problem->timed)
      die("the C takes more than %ld s with %s; see --timeout and --arg", seconds, problem->label);
  } else if (status || !(data->has_reference || *data->failure)) {
    snprintf(data->failure, sizeof data->failure, "fails (%s)",
             WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exits");
  }
}

static void keep_nothing(struct data *data, long run) { (void)data, (void)run; }

void run_probe(struct data *data, void (*place)(struct data *, void **arrays), long limit_ms) {
  run_apart(data, "gpuopt_watched", ALL_IT_SURVIVES, 1, limit_ms, place, keep_nothing);
  *data->failure = *data->tolerated = '\0';
}

static void keep_extremes(struct data *data, long run) {
  for (struct buffer *b = data->buffers; b < data->buffers + plan.array_count; b++) {
    if (!b->varies && memcmp(b->actual, b->expected, b->bytes) == 0)
      continue;
    // The C's own result stays out of the interval where it can: a long sum may be far off.
    if (!b->varies && run > 0)
      widen_extremes(b, b->expected);
    b->varies = true;
    widen_extremes(b, b->actual);
  }
}

bool add_noisy_runs(struct data *data) {
  bool is_wider = data->problem->is_wider;
  long most = is_wider || data->problem->is_small ? MAX_SMALL_NOISY_RUNS : MAX_NOISY_RUNS;
  if (data->noisy_runs == most)
    return false;
  if (data->noisy_runs == 0 && data->problem->timed)
    puts("results differ at this size; rerunning the C with rounding errors, which can take "
         "minutes (see --reference-timeout)");
  // For a small problem, a process costs more than a run.
  long count = data->problem->is_small ? (data->noisy_runs ? data->noisy_runs : 4) : 1;
  // A run that fails just leaves the interval narrower.
  int status =
      run_apart(data, "gpuopt_noisy", ALL_IT_SURVIVES, count,
                is_wider ? WIDER_NOISY_MS : plan.timeout_seconds * 1000, NULL, keep_extremes);
  bool hangs = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
  data->noisy_runs = hangs ? most : data->noisy_runs + count;
  return true;
}
