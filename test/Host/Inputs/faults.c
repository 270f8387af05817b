/* Fails each call that the runtime makes to the driver or to malloc, in turn, and prints how each
 * was met. Then it makes 100,000 calls of each kind without failures. */
#include "expect.h"
#include "ledger.h"
#include "mix.h"

#include <string.h>
#include <sys/wait.h>

enum { N = 100, NOT_REACHED = 77, REPEATS = 10, CALLS = 100000 };
/* What a call of `mix` takes. */
enum { LAUNCHES = 4, SCRATCH_BLOCKS = 2 };
typedef enum { ON_HOST, ON_DEVICE, IN_GRAPH, WAYS } way;

static struct arrays {
  _Alignas(512) int table[N];
  int weights[16], dense[N], sparse[2 * N], sum;
} now, before;

static int call(way w, long stream) {
  if (w == ON_HOST)
    return mix_host(N, now.weights, now.table, now.dense, now.sparse, &now.sum);
  return mix_device(N, now.weights, now.table, now.dense, now.sparse, &now.sum,
                    (void *)(w == IN_GRAPH ? CAPTURED : stream));
}

/* Returns the status, once it has seen that the call did all of its work or none. */
static int checked_call(way w, long stream) {
  memset(&now, 7, sizeof now);
  before = now;
  ledger_wipe();
  long launches = ledger.launches;
  int status = call(w, stream);
  int added = (int)(ledger.launches - launches);
  EXPECT(ledger_is_restored() && (status != GPUOPT_SUCCESS || added == LAUNCHES));
  if (status == GPUOPT_SUCCESS && w == ON_HOST) {
    for (int i = 0; i < N; i++)
      before.dense[i] = added;
    for (int i = 0; i < 2 * N - 1; i++)
      before.sparse[i] += added;
    before.sum = now.sum;
    EXPECT(now.sum == added || now.sum == 0x07070707 + added);
  }
  EXPECT(memcmp(&now, &before, sizeof now) == 0);
  return status;
}

/* Makes the runtime keep all that it ever will for one stream. */
static void settle(void) {
  ledger.waits++;
  for (way w = ON_HOST; w < WAYS; w++) {
    EXPECT(checked_call(w, 0) == GPUOPT_SUCCESS);
    ledger.waits++;
  }
}

static void expect_clear_error(int status) {
  const char *text = mix_last_error();
  bool is_host = strcmp(ledger.failed, "malloc") == 0;
  bool is_memory = is_host || ledger.error == OUT_OF_MEMORY;
  if (strcmp(ledger.failed, "cuInit") == 0)
    EXPECT(status == GPUOPT_ERROR_NO_DEVICE && strstr(text, "does not start (mock "));
  else if (is_memory)
    EXPECT(status == GPUOPT_ERROR_OUT_OF_MEMORY &&
           strstr(text, is_host ? "no host memory" : ": mock out of memory"));
  else
    EXPECT((status == GPUOPT_ERROR_NO_DEVICE || status == GPUOPT_ERROR_DEVICE) &&
           strstr(text, "cannot ") == text && strstr(text, ": mock failure"));
}

/* Returns whether the call got as far as the failure. */
static bool fail(way w, long number, int error, bool lasts) {
  long waits = ledger.waits;
  ledger.failing_call = ledger.calls + number, ledger.error = error, ledger.lasts = lasts;
  ledger.failed = NULL;
  int status = checked_call(w, 0x100);
  ledger.failing_call = 0, ledger.lasts = false;
  if (!ledger.failed)
    return false;
  // A failure that is not itself an error may lead to another call's.
  if (lasts || strcmp(ledger.failed, "cuThreadExchangeStreamCaptureMode") == 0)
    return true;
  printf("%s: %s\n", ledger.failed, status ? "error" : "survived");
  if (status != GPUOPT_SUCCESS)
    expect_clear_error(status);
  // Without an event, only a wait tells when the kernels have done with what they hold.
  if (strcmp(ledger.failed, "cuEventRecord") == 0)
    EXPECT(ledger.waits > waits + (w == ON_HOST));
  return true;
}

static int fail_and_recover(way w, bool is_warm, long number, int error, bool lasts) {
  if (is_warm)
    settle();
  if (!fail(w, number, error, lasts))
    return NOT_REACHED;
  for (int i = 0; i < REPEATS; i++, ledger.waits++)
    fail(w, number, error, lasts);
  settle();
  // A block that seemed busy gets a twin in the cache. A leak would have grown with each repeat.
  const int blocks = 2 * SCRATCH_BLOCKS;
  EXPECT(ledger.alive[MODULE] == 1 && ledger.alive[MEMORY] <= blocks);
  // The constant bank has an event, and so has a texture that could not be made.
  EXPECT(ledger.alive[EVENT] <= blocks + ledger.alive[TEXTURE] + 2);
  // Beside the blocks: the process, its GPU, the session, the texture cache and the last error.
  EXPECT(ledger.alive[HOST_MEMORY] <= blocks + 5);
  return 0;
}

/* Each failure gets a process of its own, in which the library is new. */
static void fail_in_turn(way w, bool is_warm, int error, bool lasts) {
  for (long number = 1;; number++) {
    if (fork() == 0)
      exit(fail_and_recover(w, is_warm, number, error, lasts));
    int status;
    EXPECT(wait(&status) > 0);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_REACHED)
      return;
    if (status != 0) {
      fprintf(stderr, "way %d, warm %d, error %d, lasts %d, call %ld\n", w, is_warm, error, lasts,
              number);
      exit(1);
    }
  }
}

static void call_often(void) {
  struct ledger early = {0};
  for (int i = 0; i < CALLS; i++) {
    for (way w = ON_HOST; w < WAYS; w++)
      EXPECT(call(w, 0x100 + 4 * (i % 3)) == GPUOPT_SUCCESS);
    if (i == 10)
      early = ledger;
  }
  // The textures follow the addresses of the copies, up to the size of their cache.
  EXPECT(ledger.alive[TEXTURE] <= 256);
  for (enum kind kind = MODULE; kind < KINDS; kind++)
    EXPECT(kind == TEXTURE || ledger.alive[kind] - early.alive[kind] ==
                                  (kind == EVENT) * (ledger.alive[TEXTURE] - early.alive[TEXTURE]));
  printf("launches: %ld\n", ledger.launches);
}

int main(void) {
  for (way w = ON_HOST; w < WAYS; w++) {
    for (int is_warm = 0; is_warm < 2; is_warm++) {
      fail_in_turn(w, is_warm, OUT_OF_MEMORY, false);
      fail_in_turn(w, is_warm, OTHER_ERROR, false);
      fail_in_turn(w, is_warm, OTHER_ERROR, true);
    }
  }
  call_often();
}
