// Checks, and perhaps times, the variants in the folder that holds this program.

#include "device.h"
#include "prepare.h"
#include "reference.h"
#include "results.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: run [--shard I/N] [--json FILE] [--print-gpu]\n"
    "  --shard I/N  run every Nth variant; I counts from 0 to N-1, or from 1 to N\n"
    "  --json FILE  write the results here, not to results.json or results-I-of-N.json\n"
    "  --print-gpu  name the GPU that would be used, and run nothing\n";

static long shard, shard_count = 1;
static const char *json_path;
static bool prints_gpu, writes_inputs;
static struct data **problems;
static struct result *results;
/// The variants that this run tries.
static long *queue, queue_length;

static bool parse_shard(const char *argument) {
  char *rest;
  shard = strtol(argument, &rest, 10);
  if (rest == argument || *rest != '/')
    return false;
  shard_count = strtol(rest + 1, &rest, 10);
  return !*rest && shard_count > 0 && 0 <= shard && shard <= shard_count;
}

static void parse_options(int argc, char **argv) {
  static const struct option options[] = {
      {"shard", required_argument, NULL, 's'}, {"json", required_argument, NULL, 'j'},
      {"print-gpu", no_argument, NULL, 'g'},   {"write-inputs", no_argument, NULL, 'w'},
      {"help", no_argument, NULL, 'h'},        {0}};
  bool is_valid = true;
  for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
    if (option == 'h')
      exit(fputs(usage, stdout) < 0);
    if (option == 'j')
      json_path = optarg;
    else if (option == 'g')
      prints_gpu = true;
    else if (option == 'w')
      writes_inputs = true;
    else
      is_valid &= option == 's' && parse_shard(optarg);
  }
  if (!is_valid || optind < argc) {
    fputs(usage, stderr);
    exit(EXIT_USAGE);
  }
}

/// The timed problem comes last, if there is one.
static const struct data *last_problem(void) { return problems[plan.problem_count - 1]; }

/// Whether the machine is at fault, and every later variant would fail alike.
static bool is_hopeless(long at) {
  for (long before = 0; before < at; before++)
    if (results[queue[before]].outcome == PASSED)
      return false;
  return plan.tuning && results[queue[at]].blames_machine;
}

/// `evidence` is needed only for a variant that has passed.
static void report(long at, struct evidence *evidence) {
  const struct variant *variant = &plan.variants[queue[at]];
  const struct result *result = &results[queue[at]];
  const char *name = variant->name;
  // The doubts are about the data, which all variants share.
  bool is_timed = last_problem()->problem->timed;
  if (is_timed && result->outcome == PASSED && at == 0)
    print_doubts(evidence, problems);
  if (plan.tuning && !is_hopeless(at)) {
    append_result(variant, result, last_problem()->has_reference);
    printf("[run %ld/%ld] %s: %s\n", at + 1, queue_length, variant->settings_json,
           result->outcome == PASSED ? text("%.4f ms", result->median_ms)
                                     : text("rejected with %s: %s",
                                            plan.problems[result->problem].label, result->message));
  } else if (result->outcome != PASSED) {
    fprintf(stderr, "gpuopt: error: %s%s: %s\ngpuopt: note: the arguments were %s\n", plan.function,
            plan.variant_count > 1 ? text(" (%s)", name) : "", result->message,
            describe_run(problems[result->problem]));
    if (*problems[result->problem]->tolerated)
      fprintf(stderr, "gpuopt: note: there the C %s, so the fault may be its own\n",
              problems[result->problem]->tolerated);
  } else if (is_timed) {
    printf("%-22s %-14s %9.4f ms on %s\n", plan.function, name, result->median_ms, result->gpu);
  } else {
    print_coverage(evidence, problems);
    long doubts = print_doubts(evidence, problems);
    printf("%s matches the C on %s%s\n", plan.function,
           strcmp(result->gpu, "simulator") ? result->gpu : "the simulator",
           doubts ? text(", but see the warning%s", doubts > 1 ? "s" : "") : "");
  }
  fflush(stdout);
}

/// Runs the queue from `first` on, in one child for as long as all is well, since opening a GPU is
/// slow. Returns the first place in the queue that is left.
static long run_worker(long first) {
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (long at = first; at < queue_length; at++) {
      struct result *result = &results[queue[at]];
      struct evidence evidence;
      run_trial(&plan.variants[queue[at]], problems, result, &evidence);
      report(at, &evidence);
      if (result->outcome != PASSED)
        break;
    }
    _exit(0);
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    die("cannot start a process");
  int cause = WIFSIGNALED(status) ? WTERMSIG(status) : SIGABRT;
  if (cause == SIGINT || cause == SIGTERM || cause == SIGHUP)
    die("interrupted"); // That is not the variant's fault.
  if (results[queue[first]].outcome == SKIPPED)
    exit(EXIT_REFUSED); // There is no GPU, and the child has said so.

  long at = first;
  for (; at < queue_length && results[queue[at]].outcome != SKIPPED; at++) {
    struct result *result = &results[queue[at]];
    if (is_hopeless(at))
      exit(EXIT_REFUSED);
    if (result->outcome != RUNNING)
      continue;
    result->outcome = cause == SIGALRM ? HUNG : CRASHED;
    snprintf(result->message, sizeof result->message, "%s",
             cause == SIGALRM   ? text("no result after %ld s; see --timeout", plan.timeout_seconds)
             : cause == SIGABRT ? "the run was aborted"
                                : text("the run crashed (%s)", strsignal(cause)));
    report(at, NULL);
  }
  return at;
}

/// Queues this shard's variants, except those that an earlier run has finished.
static void fill_queue(void) {
  if (plan.tuning)
    open_results(json_path);
  else if (plan.problems[plan.problem_count - 1].timed)
    protect_users_file(json_path);
  queue = allocate(plan.variant_count * sizeof *queue);
  long finished = 0;
  for (long v = shard % shard_count; v < plan.variant_count; v += shard_count) {
    if (has_earlier_result(&plan.variants[v]))
      finished++;
    else
      queue[queue_length++] = v;
  }
  if (finished)
    printf("%s has results for %ld of %ld variants already\n", json_path, finished,
           finished + queue_length);
}

static void announce_timing(void) {
  printf("timing with %s\n", last_problem()->problem->label);
  if (!last_problem()->has_reference)
    printf("the C takes more than %g s there, so results are checked at smaller sizes only\n",
           (double)plan.reference_ms / 1000);
  fflush(stdout);
}

/// For lib/Harness/Sample.cpp: the file input-N gets the first problem's array N, without guards.
static void write_inputs(void) {
  const struct data *data = make_planned_data(0);
  for (long a = 0; a < plan.array_count; a++) {
    const struct buffer *buffer = &data->buffers[a];
    size_t guard = GUARD_ELEMENTS * buffer->array->element_bytes;
    size_t bytes = buffer->bytes - 2 * guard;
    FILE *file = fopen(text("%s/input-%ld", plan.folder, a), "wb");
    if (!file || fwrite(buffer->initial + guard, 1, bytes, file) != bytes || fclose(file))
      die("cannot save the elements of %s: %s", buffer->array->name, strerror(errno));
  }
}

/// Whether a variant has failed for want of a machine, or where the C means nothing.
static bool is_blameless(const struct result *result) {
  const struct data *data = problems[result->problem];
  return result->blames_machine || (*data->tolerated && !data->only_overflows);
}

int main(int argc, char **argv) {
  parse_options(argc, argv);
  char *self = realpath("/proc/self/exe", NULL);
  if (!self)
    die("cannot find this program's folder: %s", strerror(errno));
  read_plan(dirname(self));
  if (prints_gpu)
    return puts(open_device()->name) < 0;
  if (!json_path)
    json_path = shard_count == 1
                    ? text("%s/results.json", plan.folder)
                    : text("%s/results-%ld-of-%ld.json", plan.folder, shard, shard_count);
  fill_queue();
  if (plan.tuning && queue_length == 0)
    return 0;
  setenv("GPUOPT_STRICT", "1", 1);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  load_reference();
  if (writes_inputs) {
    write_inputs();
    return 0;
  }
  problems = prepare_problems();
  if (last_problem()->problem->timed)
    announce_timing();

  results = allocate_shared(plan.variant_count * sizeof *results);
  for (long at = 0; at < queue_length;)
    at = run_worker(at);
  if (last_problem()->problem->timed && !plan.tuning)
    write_results(json_path, results, last_problem()->has_reference);
  for (long v = 0; v < plan.variant_count; v++)
    if (results[v].outcome > PASSED)
      return is_blameless(&results[v]) && !plan.tuning ? EXIT_REFUSED : EXIT_CHECK_FAILED;
  return 0;
}
