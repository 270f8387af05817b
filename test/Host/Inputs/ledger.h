/* What a test sees of ledger.c: a driver that counts what is alive, and fails on request. */
#include <stdbool.h>

enum kind { MODULE, MEMORY, EVENT, TEXTURE, DRAFT, GRAPH, PINNED, HOST_MEMORY, KINDS };
enum { OUT_OF_MEMORY = 2, OTHER_ERROR = 999, CAPTURED = 0x300 };

extern struct ledger {
  long calls, launches, waits, alive[KINDS];
  /* The call with this number returns `error`, and so do all later ones if it `lasts`. */
  long failing_call;
  int error;
  bool lasts;
  const char *failed; /* the first function that did */
  int device;         /* of the latest launch */
  bool is_idle;       /* whether launches change nothing */
  long graph_launches;
  unsigned trace; /* a hash of every launch's grid and first argument, in order */
} ledger;

/* Counts a call, and returns the error that it must give. */
int ledger_step(const char *function);

/* Contexts 0 and 1 are the primary ones of the two devices. The others lie on device 0. */
void *ledger_context(int number);
void ledger_create(void *context);
void ledger_destroy(void *context);
void ledger_fault(void *context);
/* Makes all device memory as it is when it is new. */
void ledger_wipe(void);
int cuCtxSetCurrent(void *context);
int cuCtxGetCurrent(void **context);
/* A stream that belongs to a context. */
static inline void *ledger_stream(int context) { return (void *)(0x100L + context); }
/* Whether the thread's capture mode is the default one. */
bool ledger_is_restored(void);
