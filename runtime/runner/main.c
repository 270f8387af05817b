// Checks, and perhaps times, the variants in the folder that holds this program.

#include "compare.h"
#include "reference.h"
#include "trial.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: run [--shard I/N] [--json FILE]\n"
    "  --shard I/N  run every Nth variant; I counts from 0 to N-1, or from 1 to N\n"
    "  --json FILE  write the results here, not to results.json or results-I-of-N.json\n";

static long shard, shard_count = 1;
static const char *json_path;
static struct data **problems;
static struct result *results;

static bool parse_shard(const char *argument) {
  char *rest;
  shard = strtol(argument, &rest, 10);
  if (rest == argument || *rest != '/')
    return false;
  shard_count = strtol(rest + 1, &rest, 10);
  return !*rest && shard_count > 0 && 0 <= shard && shard <= shard_count;
}

static void parse_options(int argc, char **argv) {
  static const struct option options[] = {{"shard", required_argument, NULL, 's'},
                                          {"json", required_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  bool is_valid = true;
  for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
    if (option == 'h')
      exit(fputs(usage, stdout) < 0);
    if (option == 'j')
      json_path = optarg;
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

static void report(long v) {
  const struct result *result = &results[v];
  const char *name = plan.variants[v].name;
  if (result->outcome != PASSED) {
    fprintf(stderr, "gpuopt: error: %s%s: %s\ngpuopt: note: the arguments were %s\n", plan.function,
            plan.variant_count > 1 ? text(" (%s)", name) : "", result->message,
            plan.problems[result->problem].label);
  } else if (last_problem()->problem->timed) {
    printf("%-22s %-14s %9.4f ms on %s\n", plan.function, name, result->median_ms, result->gpu);
  } else {
    for (long p = 0; p < plan.problem_count; p++)
      printf("ok  %s\n", plan.problems[p].label);
    printf("%s matches the C on %s\n", plan.function,
           strcmp(result->gpu, "simulator") ? result->gpu : "the simulator");
  }
  fflush(stdout);
}

/// Runs this shard's variants from `first` on, in one child for as long as it lasts, since opening
/// a GPU is slow. Returns the first variant that is left.
static long run_worker(long first) {
  pid_t child = fork();
  if (child == 0) {
    for (long v = first; v < plan.variant_count; v += shard_count) {
      run_trial(&plan.variants[v], problems, &results[v]);
      report(v);
      if (results[v].outcome == FAILED)
        break;
    }
    _exit(0);
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    die("cannot start a process");
  if (results[first].outcome == SKIPPED)
    exit(EXIT_REFUSED); // There is no GPU, and the child has said so.

  long v = first;
  for (; v < plan.variant_count && results[v].outcome != SKIPPED; v += shard_count) {
    struct result *result = &results[v];
    if (result->outcome != RUNNING)
      continue;
    int cause = WIFSIGNALED(status) ? WTERMSIG(status) : SIGABRT;
    result->outcome = cause == SIGALRM ? HUNG : CRASHED;
    snprintf(result->message, sizeof result->message, "%s",
             cause == SIGALRM   ? text("no result after %ld s; see --timeout", plan.timeout_seconds)
             : cause == SIGABRT ? "the run was aborted"
                                : text("the run crashed (%s)", strsignal(cause)));
    report(v);
  }
  return v;
}

static void write_string(FILE *file, const char *key, const char *value) {
  fprintf(file, ", \"%s\": \"", key);
  for (const unsigned char *c = (const unsigned char *)value; *c; c++)
    fprintf(file, *c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
  fputc('"', file);
}

static void write_json(FILE *file) {
  static const char *const names[] = {[PASSED] = "ok",
                                      [WRONG] = "wrong",
                                      [FAILED] = "failed",
                                      [CRASHED] = "crashed",
                                      [HUNG] = "hung"};
  fprintf(file, "{\"version\": 1, %s", plan.identity_json);
  write_string(file, "arguments", last_problem()->problem->label);
  fprintf(file, ", \"checked_at_timed_size\": %s, \"results\": [",
          last_problem()->has_reference ? "true" : "false");
  for (long v = shard % shard_count; v < plan.variant_count; v += shard_count) {
    const struct result *result = &results[v];
    fprintf(file, "%s\n  {\"settings\": %s", v < shard_count ? "" : ",",
            plan.variants[v].settings_json);
    write_string(file, "variant", plan.variants[v].name);
    write_string(file, "gpu", result->gpu);
    write_string(file, "status", names[result->outcome]);
    if (result->outcome == PASSED)
      fprintf(file, ", \"median_ms\": %.6g, \"least_ms\": %.6g, \"samples\": %ld",
              result->median_ms, result->least_ms, result->samples);
    else
      write_string(file, "message", result->message);
    fputc('}', file);
  }
  fputs("\n]}\n", file);
}

static void save_results(void) {
  if (!json_path)
    json_path = shard_count == 1
                    ? text("%s/results.json", plan.folder)
                    : text("%s/results-%ld-of-%ld.json", plan.folder, shard, shard_count);
  FILE *file = fopen(json_path, "w");
  if (file)
    write_json(file);
  if (!file || fclose(file) != 0)
    die("cannot write %s: %s", json_path, strerror(errno));
}

/// The user's code runs in this process only while inputs are made.
static void blame_inputs(int signal) {
  static const char message[] =
      "gpuopt: error: gpuopt_inputs or a size table crashed; an array whose length only "
      "the inputs tell needs gpuopt_resize\n";
  (void)signal;
  (void)write(STDERR_FILENO, message, sizeof message - 1);
  _exit(EXIT_REFUSED);
}

static void prepare_problems(void) {
  problems = allocate(plan.problem_count * sizeof(struct data *));
  bool does_anything = false;
  for (long p = 0; p < plan.problem_count; p++) {
    signal(SIGSEGV, blame_inputs);
    problems[p] = make_data(p);
    signal(SIGSEGV, SIG_DFL);
    run_reference(problems[p]);
    does_anything |= problems[p]->has_reference && has_effect(problems[p]);
  }
  if (!does_anything)
    fputs("gpuopt: warning: the C changes nothing on these inputs; see --arg and --inputs\n",
          stderr);
  if (last_problem()->problem->timed)
    printf("timing with %s\n", last_problem()->problem->label);
  if (!last_problem()->has_reference)
    printf("the C takes more than %ld s there, so results are checked at smaller sizes only\n",
           plan.reference_seconds);
  fflush(stdout);
}

int main(int argc, char **argv) {
  parse_options(argc, argv);
  char *self = realpath("/proc/self/exe", NULL);
  if (!self)
    die("cannot find this program's folder: %s", strerror(errno));
  read_plan(dirname(self));
  setenv("GPUOPT_STRICT", "1", 1);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  load_references();
  prepare_problems();

  results = allocate_shared(plan.variant_count * sizeof *results);
  for (long v = shard % shard_count; v < plan.variant_count;)
    v = run_worker(v);
  if (last_problem()->problem->timed)
    save_results();
  for (long v = 0; v < plan.variant_count; v++)
    if (results[v].outcome > PASSED)
      return results[v].blames_machine ? EXIT_REFUSED : EXIT_CHECK_FAILED;
  return 0;
}
