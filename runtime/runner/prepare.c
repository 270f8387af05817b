// Finds data on which the C is defined. Nothing says which numbers are indices, divisors or counts
// of iterations, so the watched C is asked. If it fails on a problem's values, all fields get
// milder ones until it runs. Each field in turn then gets the problem's values back, and keeps them
// if the C still runs. The fields that open a branch go first, or those that only the branch reads
// would get values that keep it shut.

#include "prepare.h"

#include "probe.h"
#include "reference.h"

#include <stdio.h>
#include <string.h>

/// Beyond this, as with a large struct, the remaining fields stay mild.
enum { MAX_RESTORED_FIELDS = 48 };
/// The new elements of an array may lead the C further.
enum { MAX_PROBES = 4 };

static long count_fields(void) {
  long count = 0;
  for (long a = 0; a < plan.array_count; a++)
    count += plan.arrays[a].field_count;
  return count;
}

static enum gpuopt_values *same_for_all(enum gpuopt_values each) {
  long count = count_fields();
  enum gpuopt_values *values = allocate(count * sizeof *values);
  for (long f = 0; f < count; f++)
    values[f] = each;
  return values;
}

static struct data *attempt(long index, const enum gpuopt_values *values,
                            enum tolerance tolerance) {
  struct data *data = make_data(index, values);
  for (int probes = 0; probes < MAX_PROBES && !*data->failure && probe_extents(data); probes++) {
    free_data(data);
    data = make_data(index, values);
  }
  if (!*data->failure)
    run_reference(data, tolerance);
  return data;
}

/// One search for data.
struct search {
  long index;
  enum tolerance tolerance;
  /// The sites that the C reached before it failed on the problem's own values.
  const bool *wanted;
};

static long count_missed(const struct search *search, const struct data *data) {
  long missed = 0;
  for (long s = 0; s < plan.site_count; s++)
    missed += search->wanted[s] && !data->reached[s];
  return missed;
}

/// Gives a field the problem's values if the C then runs, and misses at least `gain` sites fewer.
static void restore_fields(const struct search *search, struct data **best,
                           enum gpuopt_values *values, long gain) {
  enum gpuopt_values wanted = plan.problems[search->index].values;
  for (long f = 0; f < count_fields() && f < MAX_RESTORED_FIELDS; f++) {
    long missed = count_missed(search, *best);
    enum gpuopt_values mild = values[f];
    if (mild == wanted || missed < gain)
      continue;
    values[f] = wanted;
    struct data *data = attempt(search->index, values, search->tolerance);
    bool is_better = !*data->failure && count_missed(search, data) + gain <= missed;
    free_data(is_better ? *best : data);
    *best = is_better ? data : *best;
    values[f] = is_better ? wanted : mild;
  }
}

static const char *name_narrowed(const struct data *data) {
  const char *names = NULL;
  for (const struct buffer *b = data->buffers; b < data->buffers + plan.array_count; b++) {
    const char *previous = NULL;
    for (long f = 0; f < b->array->field_count; f++) {
      const char *suffix = b->array->fields[f].suffix;
      if (b->values[f] == data->problem->values || (previous && strcmp(previous, suffix) == 0))
        continue;
      names = text("%s%s%s%s", names ? names : "", names ? ", " : "", b->array->name, suffix);
      previous = suffix;
    }
  }
  return names;
}

static struct data *prepare(long index) {
  const struct problem *problem = &plan.problems[index];
  struct search search = {.index = index, .tolerance = problem->is_wider ? NO_FAULTS : OVERFLOWS};
  struct data *planned = attempt(index, same_for_all(problem->values), search.tolerance);
  if (!*planned->failure || !problem->fuel)
    return planned;
  search.wanted = planned->reached;

  struct data *best = NULL;
  enum gpuopt_values *best_values = NULL;
  for (int mild = problem->is_wider ? GPUOPT_SIGNED : GPUOPT_SMALL;
       mild >= GPUOPT_ZEROS && (!best || count_missed(&search, best) > 0); mild--) {
    enum gpuopt_values *values = same_for_all(mild);
    struct data *data = attempt(index, values, search.tolerance);
    // What fails on small positive numbers too is the more telling cause.
    if (*data->failure && mild == GPUOPT_SMALL)
      snprintf(planned->failure, sizeof planned->failure, "%s", data->failure);
    if (!*data->failure)
      restore_fields(&search, &data, values, 1);
    if (!*data->failure && (!best || count_missed(&search, data) < count_missed(&search, best))) {
      struct data *worse = best;
      best = data;
      best_values = values;
      data = worse;
    }
    if (data)
      free_data(data);
  }
  if (!best)
    return planned;
  restore_fields(&search, &best, best_values, 0);
  best->narrowed = name_narrowed(best);
  free_data(planned);
  return best;
}

__attribute__((noreturn)) static void give_up(const struct data *data) {
  if (data->lacks_inputs)
    die("gpuopt_inputs or a size table crashed or did not end with %s; an array whose length only "
        "the inputs tell needs gpuopt_resize",
        data->problem->label);
  die("the C itself %s with %s; if some array holds indices or offsets, supply it with --inputs%s",
      data->failure, data->problem->label,
      plan.has_host_code ? ", or check inside your program, with `gpuopt compile --check`" : "");
}

static bool has_ordinary_run(struct data **problems) {
  for (long p = 0; p < plan.problem_count; p++)
    if (!plan.problems[p].is_wider && !plan.problems[p].timed && !*problems[p]->failure)
      return true;
  return false;
}

struct data **prepare_problems(void) {
  struct data **problems = allocate(plan.problem_count * sizeof(struct data *));
  // The small ones first, while there is little memory for each new process to inherit.
  for (int wider = 1; wider >= 0; wider--)
    for (long p = 0; p < plan.problem_count; p++)
      if (plan.problems[p].is_wider == wider && !plan.problems[p].timed)
        problems[p] = prepare(p);

  // What is undefined on all data, such as one subscript that runs over a whole matrix, is a habit.
  bool has_habit = !has_ordinary_run(problems);
  for (long p = 0; has_habit && p < plan.problem_count; p++) {
    if (plan.problems[p].is_wider || !plan.problems[p].fuel)
      continue;
    struct data *data = attempt(p, same_for_all(plan.problems[p].values), ALL_IT_SURVIVES);
    problems[p] = *data->failure ? problems[p] : data;
  }
  if (!plan.problems[0].timed && !has_ordinary_run(problems))
    give_up(problems[0]);

  long last = plan.problem_count - 1;
  if (plan.problems[last].timed && *(problems[last] = prepare(last))->failure)
    give_up(problems[last]);
  return problems;
}

struct data *make_planned_data(long index) {
  struct data *data = make_data(index, same_for_all(plan.problems[index].values));
  if (*data->failure)
    give_up(data);
  return data;
}
