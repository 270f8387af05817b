// Runs libraries against their references, and compares every element exactly.
//
//   run [FOLDER [JOBS]]
//
// Each line of FOLDER/pairs.txt has a reference, a library, and values of n and m in turn. FOLDER
// is by default the one that holds this program. Each pair runs in a process of its own.
#define _GNU_SOURCE
#include "../../../../runtime/runner/random.h"
#include "reference.h"

#include <dlfcn.h>
#include <fenv.h>
#include <libgen.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, CPU_SECONDS = 20, WALL_SECONDS = 600, LINE_BYTES = 1024 };

/// Past this, a sum that is exact in the C's order might round in another.
static const double largest_real = 1 << 20;

static const char *library_name;
static uint64_t random_state;
static sigjmp_buf after_trap;

static long draw(long limit) { return (long)(random_bits(&random_state) % (uint64_t)limit); }

static long field_bytes(char field) {
  return strchr("bB", field) ? 1 : strchr("hH", field) ? 2 : strchr("iIf", field) ? 4 : 8;
}

static long round_up(long bytes, long unit) { return (bytes + unit - 1) / unit * unit; }

/// The offset of field `index`, or with the number of fields, the size of an element.
static long offset_of(const struct array *array, long index) {
  long offset = 0, widest = 1;
  for (const char *field = array->fields; *field; field++) {
    long bytes = field_bytes(*field);
    offset = round_up(offset, bytes);
    if (field - array->fields == index)
      return offset;
    offset += bytes;
    widest = bytes > widest ? bytes : widest;
  }
  return round_up(offset, widest);
}

static long element_bytes(const struct array *array) {
  return offset_of(array, (long)strlen(array->fields));
}

static void store(char *place, char field, long value) {
  if (field == 'f')
    *(float *)place = (float)value;
  else if (field == 'd')
    *(double *)place = (double)value;
  else
    memcpy(place, &value, field_bytes(field));
}

static long double load(const char *place, char field) {
  if (field == 'f' || field == 'd')
    return field == 'f' ? *(const float *)place : *(const double *)place;
  unsigned long bits = 0;
  memcpy(&bits, place, field_bytes(field));
  return bits;
}

/// The array ends at an inaccessible page.
static char *allocate(long bytes) {
  long usable = round_up(bytes, PAGE);
  char *pages =
      mmap(NULL, usable + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + usable, PAGE, PROT_NONE))
    abort();
  return pages + usable - bytes;
}

static void fill(const struct array *array, char *memory) {
  long stride = element_bytes(array);
  int *integers = (int *)memory;
  for (long at = 0; at < array->count; at++) {
    if (array->contents == INDICES) {
      integers[at] = (int)draw(array->limit);
    } else if (array->contents == OFFSETS) {
      integers[at] = at ? integers[at - 1] + (int)draw(4) : 0;
    } else if (array->contents == PERMUTATION) {
      long other = draw(at + 1);
      integers[at] = integers[other];
      integers[other] = (int)at;
    } else {
      for (long f = 0; array->fields[f]; f++)
        store(memory + at * stride + offset_of(array, f), array->fields[f],
              draw(9) - (strchr("BHIL", array->fields[f]) ? 0 : 4));
    }
  }
}

static void leave_reference(int signal) { siglongjmp(after_trap, signal); }

/// Whether the C's result is defined and exact. Its undefined operations are compiled to traps.
static bool run_reference(call_function *call, long n, long m, void **arrays) {
  signal(SIGILL, leave_reference);
  if (sigsetjmp(after_trap, 1))
    return false;
  feclearexcept(FE_ALL_EXCEPT);
  call(NULL, n, m, arrays);
  signal(SIGILL, SIG_DFL);
  return !fetestexcept(FE_INEXACT | FE_INVALID);
}

/// Ends the process at a difference. Returns false if the values are too large to be sure of.
static bool compare(const struct array *array, const char *expected, const char *actual, long n,
                    long m) {
  long stride = element_bytes(array);
  for (long f = 0; array->fields[f]; f++) {
    char field = array->fields[f];
    for (long at = 0, offset = offset_of(array, f); at < array->count; at++, offset += stride) {
      long double wanted = load(expected + offset, field);
      if (strchr("fd", field) && fabsl(wanted) > largest_real)
        return false;
      if (actual && load(actual + offset, field) != wanted) {
        printf("%s: wrong result with n=%ld m=%ld: number %ld of %s[%ld] is %Lg, but the C gives "
               "%Lg\n",
               library_name, n, m, f, array->name, at, load(actual + offset, field), wanted);
        exit(1);
      }
    }
  }
  return true;
}

static void *find(const char *file, const char *symbol) {
  void *library = dlopen(file, RTLD_LAZY);
  void *address = library ? dlsym(library, symbol) : NULL;
  if (!address) {
    printf("%s: %s\n", library_name, dlerror());
    exit(1);
  }
  return address;
}

/// Returns whether the results could be compared.
static bool run_size(const char *reference, long n, long m) {
  call_function *call = find(reference, "call");
  struct array arrays[MAX_ARRAYS];
  void *expected[MAX_ARRAYS], *actual[MAX_ARRAYS];
  ((describe_function *)find(reference, "describe"))(n, m, arrays);
  random_state = n * 1000 + m;
  for (int a = 0; arrays[a].name; a++) {
    long bytes = arrays[a].count * element_bytes(&arrays[a]);
    fill(&arrays[a], expected[a] = allocate(bytes));
    actual[a] = memcpy(allocate(bytes), expected[a], bytes);
  }
  if (!run_reference(call, n, m, expected))
    return false;
  for (int a = 0; arrays[a].name; a++)
    if (!compare(&arrays[a], expected[a], NULL, n, m))
      return false;

  if (call(find(library_name, "f_host"), n, m, actual)) {
    printf("%s: error with n=%ld m=%ld: %s\n", library_name, n, m,
           ((const char *(*)(void))find(library_name, "f_last_error"))());
    exit(1);
  }
  for (int a = 0; arrays[a].name; a++)
    compare(&arrays[a], expected[a], actual[a], n, m);
  return true;
}

static void report_signal(int signal) {
  // NOLINTNEXTLINE(bugprone-signal-handler): the process is lost already.
  dprintf(STDOUT_FILENO, "%s: stopped by SIG%s\n", library_name, sigabbrev_np(signal));
  _exit(1);
}

static void run_pair(char *line) {
  const char *reference = strsep(&line, " ");
  library_name = strsep(&line, " ");
  const int signals[] = {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGSEGV, SIGXCPU};
  for (size_t at = 0; at < sizeof signals / sizeof *signals; at++)
    signal(signals[at], report_signal);
  setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS + 1});
  alarm(WALL_SECONDS);
  int compared = 0, given = 0;
  for (; *line != '\n'; given++) {
    long n = strtol(line, &line, 10);
    compared += run_size(reference, n, strtol(line, &line, 10));
  }
  printf("%s: matched at %d of %d sizes\n", library_name, compared, given);
  exit(0);
}

static bool next_fails(void) {
  int status;
  return wait(&status) < 0 || status != 0;
}

int main(int argc, char **argv) {
  char self[LINE_BYTES] = "";
  long jobs = argc > 2 ? strtol(argv[2], NULL, 10) : sysconf(_SC_NPROCESSORS_ONLN);
  FILE *list = NULL;
  if (argc > 3 || jobs < 1 || readlink("/proc/self/exe", self, sizeof self - 1) < 0 ||
      chdir(argc > 1 ? argv[1] : dirname(self)) || !(list = fopen("pairs.txt", "r"))) {
    fputs("usage: run [FOLDER [JOBS]], where FOLDER holds pairs.txt\n", stderr);
    return 2;
  }
  // The children share the file's position, so nothing may be read ahead.
  setvbuf(list, NULL, _IONBF, 0);
  setenv("GPUOPT_STRICT", "1", 1);
  long pairs = 0, failures = 0, running = 0;
  for (char line[LINE_BYTES]; fgets(line, sizeof line, list); pairs++, running++) {
    if (running == jobs) {
      failures += next_fails();
      running--;
    }
    if (fork() == 0)
      run_pair(line);
  }
  for (; running; running--)
    failures += next_fails();
  fclose(list);
  printf("%ld pairs, %ld failed\n", pairs, failures);
  return failures > 0;
}
