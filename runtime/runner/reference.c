#include "reference.h"

#include "compare.h"
#include "noise.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_NOISY_RUNS = 32 };

static const char advice[] = "if some array holds indices or offsets, supply it with --inputs";

call_function *call;
static call_function *call_noisy;

static call_function *load(const char *file, int scope) {
  void *library = dlopen(text("%s/%s", plan.folder, file), RTLD_LAZY | scope);
  void *function = library ? dlsym(library, "gpuopt_call") : NULL;
  if (!function)
    die("%s", dlerror());
  return (call_function *)function;
}

void load_references(void) {
  call_noisy = load("noisy.so", RTLD_LOCAL);
  // The variants share the source's file-scope variables with this one.
  call = load("reference.so", RTLD_GLOBAL);
}

/// Runs a reference in a child, which then calls `keep` on each buffer. Returns its wait status.
static int run_apart(struct data *data, call_function *reference, long limit_ms,
                     void (*keep)(struct data *, struct buffer *)) {
  fflush(NULL);
  pid_t child = fork();
  if (child == 0) {
    void *arrays[plan.array_count + 1];
    reset_actual(data, arrays);
    seed_noise(plan.seed * 1000 + data->noisy_runs);
    struct itimerval limit = {.it_value = {limit_ms / 1000, limit_ms % 1000 * 1000}};
    setitimer(ITIMER_REAL, &limit, NULL);
    reference(GPUOPT_ORIGINAL, NULL, data->index, arrays, NULL);
    alarm(0);
    for (long a = 0; a < plan.array_count; a++)
      keep(data, &data->buffers[a]);
    _exit(0);
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    die("cannot start a process");
  return status;
}

static void keep_expected(struct data *data, struct buffer *buffer) {
  (void)data;
  memcpy(buffer->expected, buffer->actual, buffer->bytes);
}

void run_reference(struct data *data) {
  const struct problem *problem = data->problem;
  long seconds = plan.timeout_seconds;
  int status =
      run_apart(data, call, problem->timed ? plan.reference_ms : seconds * 1000, keep_expected);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    if (problem->timed)
      return;
    die("the C takes more than %ld s with %s; see --timeout and --arg", seconds, problem->label);
  }
  if (status)
    die("the C itself fails (%s) with %s; %s",
        WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exits", problem->label, advice);

  for (struct buffer *b = data->buffers; b < data->buffers + plan.array_count; b++) {
    size_t guard = GUARD_ELEMENTS * b->array->element_bytes, end = b->bytes - guard;
    if (memcmp(b->expected, b->initial, guard) != 0 ||
        memcmp(b->expected + end, b->initial + end, guard) != 0)
      die("the C itself writes outside %s with %s; %s", b->array->name, problem->label, advice);
  }
  data->has_reference = true;
}

static void keep_extremes(struct data *data, struct buffer *buffer) {
  if (!buffer->varies) {
    if (memcmp(buffer->actual, buffer->expected, buffer->bytes) == 0)
      return;
    // The C's own result stays out of the interval where it can: a long sum may be far off.
    const char *first = data->noisy_runs ? buffer->expected : buffer->actual;
    memcpy(buffer->low, first, buffer->bytes);
    memcpy(buffer->high, first, buffer->bytes);
    buffer->varies = true;
  }
  widen_extremes(buffer);
}

bool add_noisy_run(struct data *data) {
  if (data->noisy_runs == MAX_NOISY_RUNS)
    return false;
  if (data->noisy_runs == 0 && data->problem->timed)
    puts("results differ at this size; rerunning the C with rounding errors, which can take "
         "minutes (see --reference-timeout)");
  // A run that fails just leaves the interval narrower.
  int status = run_apart(data, call_noisy, plan.timeout_seconds * 1000, keep_extremes);
  bool hangs = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
  data->noisy_runs = hangs ? MAX_NOISY_RUNS : data->noisy_runs + 1;
  return true;
}
