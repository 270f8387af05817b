// Runs libraries against their references.
//
//   run [FOLDER [JOBS]]
//
// Each line of FOLDER/pairs.txt has a reference, a library, and calls as docs/fuzzing.md spells
// them. FOLDER is by default the one that holds this program. Each pair runs in a process of its
// own.
#define _GNU_SOURCE
#include "../../../../runtime/gpuopt_status.h"
#include "call.h"

#include <dlfcn.h>
#include <fenv.h>
#include <libgen.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, GAP = 16 * PAGE, CPU_SECONDS = 120, WALL_SECONDS = 600, LINE_BYTES = 4096 };

enum outcome { SKIPPED, COMPARED, FELL_BACK, OUTCOMES };

static const char *library_name, *call_text = "";
static void *reference, *library;
static sigjmp_buf after_trap;

static _Noreturn void fail(const char *what, const char *detail) {
  // NOLINTNEXTLINE(bugprone-signal-handler): the process is lost already.
  dprintf(STDOUT_FILENO, "%s: %s%s\n  in the call %s\n", library_name, what, detail, call_text);
  _exit(1);
}

static void *find(void *file, const char *symbol) {
  void *address = dlsym(file, symbol);
  if (!address)
    fail("no symbol ", symbol);
  return address;
}

static void *load(const char *file, int flags) {
  void *handle = dlopen(file, RTLD_LAZY | flags);
  if (!handle)
    fail("", dlerror());
  return handle;
}

static struct call parse_call(char *text) {
  // The kinds of data come first, in the order of their enum.
  enum {
    CAP_VALUE = WILD + 1,
    OVERLAP,
    DEVICE,
    NULLS,
    ROUNDS,
    SIGNS,
    FALLBACK,
    TIES,
    KEEP,
    REGIONS
  };
  char *const words[] = {"small",    "special", "zeros",  "tiny",    "rough",  "wild",
                         "cap",      "overlap", "device", "nulls",   "rounds", "signs",
                         "fallback", "ties",    "keep",   "regions", NULL};
  struct call call = {.n = strtol(strsep(&text, ","), NULL, 10)};
  call.m = text ? strtol(strsep(&text, ","), NULL, 10) : 0;
  for (char *value; text && *text;) {
    int word = getsubopt(&text, words, &value);
    if (word < 0 || (word == CAP_VALUE || word == OVERLAP) != (value != NULL))
      fail("a word of the call is wrong", "");
    call.data = word <= WILD ? (enum data)word : call.data;
    call.is_on_device |= word == DEVICE;
    call.has_nulls |= word == NULLS;
    call.rounds_alike |= word == ROUNDS;
    call.has_signed_zeros |= word == SIGNS;
    call.may_fall_back |= word == FALLBACK;
    call.may_meet_ties |= word == TIES;
    call.has_regions |= word == REGIONS;
    call.keeps |= word == KEEP;
    if (word == CAP_VALUE)
      call.cap = (long)strtoul(value, NULL, 10);
    if (word == OVERLAP) {
      call.under = strsep(&value, ":");
      call.over = strsep(&value, ":");
      call.offset = value ? strtol(value, NULL, 10) : -1;
    }
  }
  return call;
}

/// The memory lies between inaccessible pages, and touches one of them.
static char *allocate(long bytes, bool touches_end) {
  long usable = (bytes + PAGE - 1) / PAGE * PAGE;
  char *pages = mmap(NULL, GAP + usable + GAP, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + GAP, usable, PROT_READ | PROT_WRITE))
    abort();
  return pages + GAP + (touches_end ? usable - bytes : 0);
}

static long bytes_of(const struct array *array) { return array->count * element_bytes(array); }

static struct array *named(struct array *arrays, const char *name) {
  for (; name && arrays->name; arrays++)
    if (strcmp(arrays->name, name) == 0)
      return arrays;
  return NULL;
}

/// Gives each array its address, which is null for those that the call leaves out.
static void place(const struct call *call, struct array *arrays) {
  bool touches_end = (call->n ^ call->m) % 4 != 1;
  struct array *under = named(arrays, call->under), *over = named(arrays, call->over);
  if (under && over) {
    long offset = call->offset < 0 ? bytes_of(under) : call->offset * element_bytes(under);
    long end = offset + bytes_of(over);
    bool fits = end <= bytes_of(under);
    if (!under->address)
      under->address = allocate(fits ? bytes_of(under) : end, touches_end), fits = true;
    if (fits)
      over->address = (char *)under->address + offset;
  }
  for (struct array *array = arrays; array->name; array++) {
    if (call->has_nulls && (array->contents == OPTIONAL || array->count == 0))
      array->count = 0, array->address = NULL;
    else if (!array->address)
      array->address = allocate(bytes_of(array), touches_end);
  }
}

static void leave_reference(int signal) { siglongjmp(after_trap, signal); }

/// Whether the C's result is the only right one. Its undefined operations are compiled to traps.
static bool run_reference(const struct call *call, const struct array *arrays, void **addresses) {
  call_function *invoke = find(reference, "call");
  signal(SIGILL, leave_reference);
  if (sigsetjmp(after_trap, 1))
    return false;
  feclearexcept(FE_ALL_EXCEPT);
  invoke(NULL, call->n, call->m, addresses);
  signal(SIGILL, SIG_DFL);
  // A quotient would show the sign of a zero.
  if (!call->has_signed_zeros && fetestexcept(FE_DIVBYZERO))
    return false;
  if (call->rounds_alike)
    return true;
  bool is_exact = !fetestexcept(FE_INEXACT);
  for (; is_exact && arrays->name; arrays++)
    is_exact = is_exact_in_any_order(call, arrays, arrays->address);
  return is_exact;
}

static void save(const struct array *arrays, char **copies) {
  for (int a = 0; arrays[a].name; a++)
    if (arrays[a].count)
      copies[a] = memcpy(malloc(bytes_of(&arrays[a])), arrays[a].address, bytes_of(&arrays[a]));
}

/// Calls `gpuopt_keep` or a companion for all of each array, or for a piece that `salt` chooses.
static void announce(const char *name, const struct array *arrays, unsigned long salt) {
  int (*function)(const void *, size_t) = (int (*)(const void *, size_t))find(library, name);
  for (; arrays->name; arrays++) {
    salt *= 0x9e3779b97f4a7c15;
    long first = salt >> 62 ? (long)(salt >> 20) % (arrays->count + 1) : 0;
    long count =
        salt >> 63 ? (long)(salt >> 40) % (arrays->count - first + 1) : arrays->count - first;
    if (count > 0 && function((char *)arrays->address + first * element_bytes(arrays),
                              count * element_bytes(arrays)))
      fail("failure of ", name);
  }
}

/// Returns whether it ran on the device, or else would have fallen back.
static bool run_library(const struct call *call, void **addresses) {
  call_function *invoke = find(reference, "call");
  void *entry = find(library, call->is_on_device ? "f_device" : "f_host");
  int status = invoke(entry, call->n, call->m, addresses);
  bool falls_back = status == GPUOPT_ERROR_ASSUMPTION;
  const char *error = status ? ((const char *(*)(void))find(library, "f_last_error"))() : "";
  bool is_earned = call->may_fall_back || (call->may_meet_ties && strstr(error, "no tie of 0.0"));
  if (status && !(falls_back && is_earned))
    fail(falls_back ? "needless fallback: " : "failure: ", error);
  return !falls_back;
}

/// Returns how many of the rounds ran on the device.
static int run_rounds(const struct call *call, const struct array *arrays, void **addresses) {
  if (!call->keeps)
    return run_library(call, addresses);
  unsigned long salt = 1 + 31UL * call->n + 1009UL * call->m + call->data;
  announce("gpuopt_keep", arrays, salt);
  int done = run_library(call, addresses);
  // As if the program had read these pieces, and written the same values.
  announce("gpuopt_to_host", arrays, ~salt);
  announce("gpuopt_to_device", arrays, ~salt);
  done += done && run_library(call, addresses);
  announce("gpuopt_release", arrays, salt);
  return done;
}

/// The C and the library run on the same memory, since they share the file-scope variables.
static enum outcome run_call(const struct call *call) {
  struct array arrays[MAX_ARRAYS];
  void *addresses[MAX_ARRAYS];
  // Before the first round, and after each.
  char *states[3][MAX_ARRAYS] = {};
  int rounds = call->keeps ? 2 : 1;
  describe_function *describe = find(reference, "describe");
  describe(call->n < 0 ? 0 : call->n, call->m < 0 ? 0 : call->m, arrays);
  place(call, arrays);
  for (int a = 0; arrays[a].name; a++)
    fill(call, &arrays[a], addresses[a] = arrays[a].address);
  save(arrays, states[0]);
  for (int round = 1; round <= rounds; round++) {
    if (!run_reference(call, arrays, addresses))
      return SKIPPED;
    save(arrays, states[round]);
  }
  for (int a = 0; arrays[a].name; a++)
    if (arrays[a].count)
      memcpy(arrays[a].address, states[0][a], bytes_of(&arrays[a]));

  int done = run_rounds(call, arrays, addresses);
  bool falls_back = done < rounds;
  // Earlier regions have had their effects.
  if (falls_back && (call->is_on_device || call->has_regions))
    return FELL_BACK;
  // Outside GPUOPT_STRICT, the C would now run on these arrays.
  for (int a = 0; arrays[a].name; a++) {
    const char *difference = find_difference(call, &arrays[a], states[done][a], arrays[a].address);
    if (difference)
      fail(falls_back ? "changed before the fallback: " : "wrong result: ", difference);
  }
  return falls_back ? FELL_BACK : COMPARED;
}

static void report_signal(int signal) {
  fail("stopped by SIG", sigabbrev_np(signal)); // NOLINT(bugprone-signal-handler): as in `fail`
}

static void run_pair(char *line) {
  const char *reference_name = strsep(&line, " ");
  library_name = strsep(&line, " ");
  const int signals[] = {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGSEGV, SIGXCPU};
  for (size_t at = 0; at < sizeof signals / sizeof *signals; at++)
    signal(signals[at], report_signal);
  setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS + 1});
  alarm(WALL_SECONDS);
  reference = load(reference_name, RTLD_GLOBAL);
  library = load(library_name, RTLD_LOCAL);
  int counts[OUTCOMES] = {};
  while ((call_text = strsep(&line, " \n")) && *call_text) {
    char words[LINE_BYTES];
    snprintf(words, sizeof words, "%s", call_text);
    struct call call = parse_call(words);
    enum outcome outcome = run_call(&call);
    if (outcome == SKIPPED && call.data != SMALL) {
      call.data = SMALL;
      outcome = run_call(&call);
    }
    counts[outcome]++;
  }
  printf("%s: matched in %d calls, fell back in %d, and %d were skipped\n", library_name,
         counts[COMPARED], counts[FELL_BACK], counts[SKIPPED]);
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
