#include "evidence.h"

#include "values.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LISTED = 6 };

struct list {
  const char *text;
  long count;
};

static void add(struct list *list, const char *item) {
  if (list->count++ <= MAX_LISTED)
    list->text = list->count == 1
                     ? item
                     : text("%s, %s", list->text, list->count > MAX_LISTED ? "..." : item);
}

const char *describe_run(const struct data *data) {
  const char *values = describe_values(data->problem->values);
  const char *label = values ? text("%s, %s", data->problem->label, values) : data->problem->label;
  return data->narrowed ? text("%s (milder in %s)", label, data->narrowed) : label;
}

/// For each site, whether a run that was compared reached it. Null if none of those was watched.
static const bool *find_reached(const struct evidence *evidence, struct data **problems) {
  bool *reached = NULL;
  for (long p = 0; p < plan.problem_count; p++) {
    if (evidence->set_aside[p] || !plan.problems[p].fuel)
      continue;
    reached = reached ? reached : allocate(plan.site_count);
    for (long s = 0; s < plan.site_count; s++)
      reached[s] |= problems[p]->reached[s];
  }
  return reached;
}

struct share {
  long reached, all;
  struct list missed;
};

/// The sites are sorted by file and line.
static struct share measure(const bool *reached, enum gpuopt_site kind) {
  struct share share = {0};
  const struct site *last = NULL;
  for (const struct site *site = plan.sites; site < plan.sites + plan.site_count; site++) {
    if (site->kind != kind)
      continue;
    share.all++;
    share.reached += reached[site - plan.sites];
    if (reached[site - plan.sites] ||
        (last && last->line == site->line && strcmp(last->file, site->file) == 0))
      continue;
    add(&share.missed, text("%s:%ld", site->file, site->line));
    last = site;
  }
  return share;
}

static void print_share(const bool *reached, enum gpuopt_site kind, const char *things,
                        const char *if_missed) {
  struct share share = measure(reached, kind);
  printf("%ld of %ld %s%s\n", share.reached, share.all, things,
         share.missed.count ? text("; %s %s", if_missed, share.missed.text) : "");
}

void print_coverage(const struct evidence *evidence, struct data **problems) {
  for (long p = 0; p < plan.problem_count; p++) {
    if (evidence->set_aside[p])
      printf("--  %s: set aside, since %s\n", describe_run(problems[p]), evidence->set_aside[p]);
    else
      printf("ok  %s\n", describe_run(problems[p]));
  }
  if (plan.omits_runs)
    puts("--  runs with wider data are left out, as too slow at these sizes");

  if (plan.has_host_code)
    printf("all of %s ran, with its host code; its arrays and its result were compared, but not "
           "what it prints\n",
           plan.function);

  const bool *reached = find_reached(evidence, problems);
  if (reached) {
    print_share(reached, GPUOPT_STATEMENT, "statements ran", "never reached:");
    print_share(reached, GPUOPT_BRANCH, "branches were taken", "the others are at");
  } else {
    puts("statements and branches are not counted at these sizes");
  }

  struct list idle = {0};
  long ran = 0;
  for (long k = 0; k < evidence->kernel_count; k++)
    if (evidence->launched[k])
      ran++;
    else if (evidence->kernels[k])
      add(&idle, evidence->kernels[k]);
  if (evidence->kernel_count)
    printf("%ld of %ld kernel versions ran%s\n", ran, ran + idle.count,
           idle.count ? text("; never launched: %s", idle.text) : "");
}

static long warn(const char *message) {
  fflush(stdout);
  fprintf(stderr, "gpuopt: warning: %s\n", message);
  return 1;
}

static long doubt_array(const struct array *array, const struct tally *tally) {
  const char *name = strcmp(array->name, "return") != 0 ? array->name : "the returned value";
  if (tally->results == 0 && tally->unjudged == 0)
    return array->is_output ? warn(text("the C never changes %s on these inputs", name)) : 0;
  long warnings = 0;
  if (10 * tally->nonfinite > 9 * tally->results)
    warnings += warn(text("%ld of the %ld results in %s are NaN or infinite, which proves nothing "
                          "of the arithmetic; see --arg and --inputs",
                          tally->nonfinite, tally->results, name));
  if (tally->unjudged == 0)
    return warnings;
  const char *doubt = text("%ld of the %ld results in %s could not be judged, since the tolerance "
                           "is as wide as the values: %s",
                           tally->unjudged, tally->results, name, tally->example);
  if (10 * tally->unjudged > tally->results)
    return warnings + warn(doubt);
  puts(doubt);
  return warnings;
}

/// An array of indices that fits only when it is all zeros tests one element of its target.
static long doubt_zeros(const struct data *data) {
  for (const struct buffer *b = data->buffers; b < data->buffers + plan.array_count; b++)
    for (long f = 0; f < b->array->field_count; f++)
      if (b->values[f] == GPUOPT_ZEROS && !is_real(&b->array->fields[f]))
        return warn(text("with %s, the C runs only if %s%s is all zeros; supply it with --inputs",
                         data->problem->label, b->array->name, b->array->fields[f].suffix));
  return 0;
}

/// Reals that all underflow, or a count that never counts, would pass for any kernel. A function
/// without inputs may mean them.
static long doubt_underflow(const struct tally *tallies) {
  long zeros = 0, finite = 0;
  bool has_inputs = false;
  for (long a = 0; a < plan.array_count; a++) {
    zeros += tallies[a].zeros;
    finite += tallies[a].results - tallies[a].nonfinite;
    has_inputs |= !plan.arrays[a].is_output;
  }
  if (!has_inputs || zeros == 0 || zeros < finite)
    return 0;
  return warn("every finite result is 0, which proves little of the arithmetic; see --arg and "
              "--inputs");
}

long print_doubts(struct evidence *evidence, struct data **problems) {
  long warnings = 0, lost = 0, results = 0, last = plan.problem_count - 1;
  for (long p = 0; p < plan.problem_count; p++) {
    // To count the timed problem's results too would take seconds.
    if (!evidence->set_aside[p] && problems[p]->has_reference &&
        (p == 0 || !plan.problems[p].timed))
      count_results(problems[p], evidence->tallies);
    if (!warnings && p > 0 && !evidence->set_aside[p] && !plan.problems[p].is_wider)
      warnings += doubt_zeros(problems[p]);
    if (evidence->set_aside[p] && !plan.problems[p].is_wider) {
      lost++;
      last = p;
    }
  }
  // One is common: many functions are not meant for sizes of 1.
  if (lost > 1)
    warnings += warn(text("%ld ordinary runs were set aside; with %s, %s; see --arg and --inputs",
                          lost, plan.problems[last].label, evidence->set_aside[last]));

  const bool *reached = find_reached(evidence, problems);
  struct share loops = reached ? measure(reached, GPUOPT_ITERATION) : (struct share){0};
  if (loops.missed.count)
    warnings += warn(text("no iteration ran of the loop%s at %s; see --arg and --inputs",
                          loops.missed.count > 1 ? "s" : "", loops.missed.text));
  else if (evidence->sees_launches && evidence->kernel_count == 0)
    warnings += warn("no kernel was launched");

  for (long a = 0; a < plan.array_count; a++)
    results += evidence->tallies[a].results;
  if (results == 0)
    return warnings + warn("the C changes nothing on these inputs; see --arg and --inputs");
  for (long a = 0; a < plan.array_count; a++)
    warnings += doubt_array(&plan.arrays[a], &evidence->tallies[a]);
  return warnings + doubt_underflow(evidence->tallies);
}
