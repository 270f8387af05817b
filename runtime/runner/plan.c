#include "plan.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct plan plan;

void die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("gpuopt: error: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(EXIT_REFUSED);
}

char *text(const char *format, ...) {
  char *result;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&result, format, arguments);
  va_end(arguments);
  if (length < 0)
    die("out of memory");
  return result;
}

static void *map(size_t bytes, int sharing) {
  void *memory = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    die("cannot allocate %zu bytes; choose smaller sizes with --arg", bytes);
  return memory;
}

void *allocate(size_t bytes) { return map(bytes, MAP_PRIVATE); }
void *allocate_shared(size_t bytes) { return map(bytes, MAP_SHARED); }

/// Every line of the plan is `key value`, in a fixed order.
static const char *read_text(FILE *file, const char *key) {
  char *line = NULL;
  size_t capacity = 0, length = strlen(key);
  if (getline(&line, &capacity, file) < 0 || strncmp(line, key, length) != 0 || line[length] != ' ')
    die("%s/plan.txt is damaged: '%s' is missing", plan.folder, key);
  line[strcspn(line, "\n")] = '\0';
  return line + length + 1;
}

static long read_number(FILE *file, const char *key) {
  return strtol(read_text(file, key), NULL, 10);
}

static void read_array(FILE *file, struct array *array) {
  array->name = read_text(file, "array");
  array->element_bytes = read_number(file, "element-bytes");
  array->holds_offsets = read_number(file, "holds-offsets");
  array->is_file_scope = read_number(file, "is-file-scope");
  array->is_probed = read_number(file, "is-probed");
  array->is_output = read_number(file, "is-output");
  array->field_count = read_number(file, "fields");
  array->fields = allocate(array->field_count * sizeof(struct field));
  for (struct field *field = array->fields; field < array->fields + array->field_count; field++) {
    field->suffix = read_text(file, "field");
    field->offset = read_number(file, "offset");
    field->bytes = read_number(file, "bytes");
    field->kind = *read_text(file, "kind");
  }
}

static void read_plant(FILE *file, struct plant *plant) {
  plant->holder = read_number(file, "holder");
  plant->offset = read_number(file, "offset");
  plant->target = read_number(file, "target");
  plant->value = read_number(file, "value");
  plant->bytes = read_number(file, "bytes");
  plant->is_null = read_number(file, "is-null");
  plant->rank = read_number(file, "steps");
  plant->steps = plant->rank ? allocate(plant->rank * sizeof(struct step)) : NULL;
  for (long d = 0; d < plant->rank; d++) {
    plant->steps[d].count = read_number(file, "count");
    plant->steps[d].slot_bytes = read_number(file, "slot-bytes");
    plant->steps[d].row_bytes = read_number(file, "row-bytes");
  }
}

static void read_problem(FILE *file, struct problem *problem) {
  problem->label = read_text(file, "problem");
  problem->lowest_integer = read_number(file, "lowest-integer");
  problem->highest_integer = read_number(file, "highest-integer");
  problem->values = read_number(file, "values");
  problem->misaligned = read_number(file, "misaligned");
  problem->timed = read_number(file, "timed");
  problem->is_small = read_number(file, "is-small");
  problem->is_wider = read_number(file, "is-wider");
  problem->fuel = read_number(file, "fuel");
  problem->landmark_count = read_number(file, "landmarks");
  problem->landmarks = allocate(problem->landmark_count * sizeof(double));
  for (long l = 0; l < problem->landmark_count; l++)
    problem->landmarks[l] = strtod(read_text(file, "landmark"), NULL);
  problem->extents = allocate(plan.array_count * sizeof(struct extent));
  for (struct extent *e = problem->extents; e < problem->extents + plan.array_count; e++) {
    e->first = read_number(file, "first");
    e->count = read_number(file, "count");
    e->inner_rank = read_number(file, "inner-rank");
    for (long d = 0; d < e->inner_rank; d++)
      e->inner_sizes[d % GPUOPT_MAX_RANK] = read_number(file, "size");
  }
  problem->plant_count = read_number(file, "plants");
  problem->plants = allocate(problem->plant_count * sizeof(struct plant));
  for (long p = 0; p < problem->plant_count; p++)
    read_plant(file, &problem->plants[p]);
}

void read_plan(const char *folder) {
  plan.folder = folder;
  FILE *file = fopen(text("%s/plan.txt", folder), "r");
  if (!file)
    die("cannot read %s/plan.txt: %s", folder, strerror(errno));
  plan.function = read_text(file, "function");
  plan.platform = read_text(file, "platform");
  plan.identity_json = read_text(file, "identity");
  plan.tuning = read_number(file, "tuning");
  plan.seed = read_number(file, "seed");
  plan.timeout_seconds = read_number(file, "timeout");
  plan.reference_ms = read_number(file, "reference-ms");

  plan.approximates = read_number(file, "approximates");
  plan.widest_reals = read_number(file, "widest-reals");
  plan.omits_runs = read_number(file, "omits-runs");
  plan.has_host_code = read_number(file, "has-host-code");

  plan.site_count = read_number(file, "sites");
  plan.sites = allocate(plan.site_count * sizeof(struct site));
  for (struct site *site = plan.sites; site < plan.sites + plan.site_count; site++) {
    site->kind = read_number(file, "site");
    site->file = read_text(file, "file");
    site->line = read_number(file, "line");
  }

  plan.array_count = read_number(file, "arrays");
  plan.arrays = allocate(plan.array_count * sizeof(struct array));
  for (long a = 0; a < plan.array_count; a++)
    read_array(file, &plan.arrays[a]);

  plan.problem_count = read_number(file, "problems");
  plan.problems = allocate(plan.problem_count * sizeof(struct problem));
  for (long p = 0; p < plan.problem_count; p++)
    read_problem(file, &plan.problems[p]);

  plan.variant_count = read_number(file, "variants");
  plan.variants = allocate(plan.variant_count * sizeof(struct variant));
  for (long v = 0; v < plan.variant_count; v++) {
    plan.variants[v].name = read_text(file, "variant");
    plan.variants[v].settings_json = read_text(file, "settings");
    if (ungetc(getc(file), file) == 'l')
      plan.variants[v].loaded = read_text(file, "loaded");
  }
  fclose(file);
}
