// Checks regions inside the user's program. The kernels run, their results are set aside, memory is
// put back, and the region's own C runs. Where the two differ, the C runs again from the same
// memory with rounding errors, as in `gpuopt check`. The program goes on with the C's results.
#include "frames.h"
#include "runner/noise.h"
#include "runner/verdict.h"
#include "snapshots.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_RUNS = 4, MAX_NOISY_RUNS = 32 };

#define FOR_EACH_SNAPSHOT(s) for (gpuopt_snapshot *s = current.snapshots; s; s = s->next)
#define COUNT(counter, more) __atomic_add_fetch(&(counter), more, __ATOMIC_RELAXED)

static gpuopt_checked_region *regions;

/// The run that this thread is checking.
static _Thread_local struct check {
  gpuopt_checked_region *region;
  long run;
  gpuopt_snapshot *snapshots;
  /// How many regions' C is running, one inside the other.
  int depth;
  int noisy_runs;
} current;

static void summarize(void) {
  fflush(stdout);
  for (const gpuopt_checked_region *r = regions; r; r = r->next) {
    if (r->results == 0)
      fprintf(stderr, "gpuopt: warning: %s: nothing was compared, since this region %s\n", r->place,
              r->runs == 0       ? "never started"
              : r->compared == 0 ? "was empty or fell back"
                                 : "changed nothing");
    else
      fprintf(stderr,
              "gpuopt: %s: %ld of %ld runs were compared, and their %ld results match the C\n",
              r->place, r->compared, r->runs, r->results);
    if (r->unjudged)
      fprintf(stderr,
              "gpuopt: warning: %s: %ld results could not be judged, since the tolerance is as "
              "wide as their values\n",
              r->place, r->unjudged);
  }
}

void gpuopt_check_register(gpuopt_checked_region *region) {
  if (!regions)
    atexit(summarize);
  gpuopt_checked_region **last = &regions;
  while (*last)
    last = &(*last)->next;
  *last = region;
}

int gpuopt_check_nests(void) {
  if (current.depth > 0)
    current.depth++;
  return current.depth > 0;
}

/// The first runs, and then two in a row at each power of two, since callers often alternate.
static bool is_sampled(long run) {
  return run <= FIRST_RUNS || __builtin_popcountl(run & ~1L) == 1 ||
         gpuopt_is_enabled("GPUOPT_CHECK_ALL");
}

void gpuopt_check_prepare(gpuopt_call *call, gpuopt_checked_region *region) {
  long run = COUNT(region->runs, 1);
  if (call->mode == GPUOPT_HOST && call->status == GPUOPT_SUCCESS && is_sampled(run) &&
      gpuopt_use_arrays_on_host(call, GPUOPT_UPDATES))
    current = (struct check){.region = region, .run = run};
}

int gpuopt_check_save(gpuopt_call *call) {
  if (current.region)
    current.snapshots = gpuopt_take_snapshots(call, current.region->elements);
  return call->status == GPUOPT_SUCCESS;
}

static void finish(void) {
  gpuopt_free_snapshots(current.snapshots);
  current = (struct check){0};
}

int gpuopt_check_rewind(gpuopt_call *call) {
  if (call->falls_back || !current.snapshots) {
    finish();
    return call->falls_back;
  }
  gpuopt_fetch_snapshots(&call->frame->call, current.snapshots);
  FOR_EACH_SNAPSHOT(s) { memcpy(s->versions.actual, s->memory, s->versions.bytes); }
  FOR_EACH_SNAPSHOT(s) { gpuopt_restore_snapshot(s, s->versions.initial); }
  return current.depth = 1;
}

/// A number in a snapshot, or a byte that belongs to none.
typedef struct {
  size_t at;
  struct field field;
  bool is_number;
} cell;

static cell cell_at(const gpuopt_snapshot *s, size_t at) {
  long within = gpuopt_modulo(s->offset + (long)at, s->element->bytes);
  for (const gpuopt_field *f = s->element->fields; f->suffix; f++)
    if (f->offset == within && at + f->bytes <= s->versions.bytes)
      return (cell){at, {f->suffix, 0, f->bytes, f->kind}, true};
  return (cell){at, {"", 0, 1, 'u'}, false};
}

static bool differ(const char *a, const char *b, cell c) {
  return memcmp(a + c.at, b + c.at, c.field.bytes) != 0;
}

__attribute__((noreturn)) static void report(const gpuopt_snapshot *s, cell c) {
  const struct buffer *b = &s->versions;
  fflush(NULL);
  fprintf(stderr, "gpuopt: error: %s: %.*s", current.region->place,
          (int)strlen(s->name) - (s->rank && strstr(s->name, "[]") ? 2 * (int)s->rank : 0),
          s->name);
  for (long d = 0; d < s->rank; d++)
    fprintf(stderr, "[%ld]", s->subscripts[d]);
  int digits = digits_of(&c.field);
  fprintf(stderr, "[%ld]%s %s %.*Lg%s, but the C gives %.*Lg",
          gpuopt_floor(s->offset + (long)c.at, s->element->bytes), c.field.suffix,
          c.is_number ? "is" : "has a byte", digits, load(b->actual + c.at, &c.field),
          differ(b->actual, b->initial, c) ? "" : " (unchanged)", digits,
          load(b->expected + c.at, &c.field));
  if (tolerance(b, c.at, &c.field) > 0)
    fprintf(stderr, " (rounding explains %.2Lg)", tolerance(b, c.at, &c.field));
  fprintf(stderr, "\ngpuopt: note: that was run %ld of this region\n", current.run);
  _exit(EXIT_CHECK_FAILED);
}

typedef struct {
  long results, unjudged;
  bool is_unexplained;
} tally;

/// Takes in the noisy run whose results lie in memory, if there has been one.
static void compare(gpuopt_snapshot *s, tally *sum) {
  struct buffer *b = &s->versions;
  b->varies = current.noisy_runs > 0;
  if (!s->is_written && memcmp(b->actual, b->expected, b->bytes) == 0)
    return;
  for (size_t at = 0; at < b->bytes;) {
    cell c = cell_at(s, at);
    at += c.field.bytes;
    sum->results += c.is_number && differ(b->expected, b->initial, c);
    // The C may copy padding that the kernels leave alone.
    if (!differ(b->actual, b->expected, c) ||
        (!c.is_number && s->is_written && !differ(b->actual, b->initial, c)))
      continue;
    if (b->varies)
      widen(b, s->memory, c.at, &c.field);
    enum verdict verdict = judge(b, c.at, &c.field);
    if (verdict == UNEXPLAINED && (!s->is_written || current.noisy_runs == MAX_NOISY_RUNS))
      report(s, c);
    sum->is_unexplained |= verdict == UNEXPLAINED;
    sum->unjudged += verdict == DOUBTFUL ||
                     (verdict == CLOSE &&
                      2 * spread(b, c.at, &c.field) >= fabsl(load(b->expected + c.at, &c.field)));
  }
}

int gpuopt_region_again(void) {
  if (current.depth != 1) {
    current.depth -= current.depth > 1;
    return false;
  }
  int saved_errno = errno;
  gpuopt_fetch_snapshots(&gpuopt_current_frame()->call, current.snapshots);
  tally sum = {0};
  FOR_EACH_SNAPSHOT(s) {
    if (current.noisy_runs == 0)
      memcpy(s->versions.expected, s->memory, s->versions.bytes);
    compare(s, &sum);
  }
  FOR_EACH_SNAPSHOT(s) {
    gpuopt_restore_snapshot(s, sum.is_unexplained ? s->versions.initial : s->versions.expected);
  }
  if (sum.is_unexplained) {
    gpuopt_seed_noise(++current.noisy_runs);
  } else {
    COUNT(current.region->compared, 1);
    COUNT(current.region->results, sum.results);
    COUNT(current.region->unjudged, sum.unjudged);
    finish();
  }
  errno = saved_errno;
  return sum.is_unexplained;
}

// The file's arithmetic calls these, which are exact outside noisy runs.
float gpuopt_checked_f32(enum gpuopt_operation operation, float a, float b);
double gpuopt_checked_f64(enum gpuopt_operation operation, double a, double b);

#define DEFINE_ARITHMETIC(name, Real, noisy)                                                       \
  Real name(enum gpuopt_operation operation, Real a, Real b) {                                     \
    if (current.noisy_runs > 0)                                                                    \
      return noisy(operation, a, b);                                                               \
    switch (operation) {                                                                           \
    case GPUOPT_ADD:                                                                               \
      return a + b;                                                                                \
    case GPUOPT_SUBTRACT:                                                                          \
    case GPUOPT_FILTER_WEIGHT:                                                                     \
      return a - b;                                                                                \
    case GPUOPT_MULTIPLY:                                                                          \
      return a * b;                                                                                \
    case GPUOPT_DIVIDE:                                                                            \
      return a / b;                                                                                \
    default:                                                                                       \
      return a;                                                                                    \
    }                                                                                              \
  }

DEFINE_ARITHMETIC(gpuopt_checked_f32, float, gpuopt_noisy_f32)
DEFINE_ARITHMETIC(gpuopt_checked_f64, double, gpuopt_noisy_f64)
