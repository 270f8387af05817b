/* A back end in place of CUDA's. Its first stream runs nothing until somebody waits for it, so a
 * missing wait shows. So does an access from the wrong side, or outside an allocation. */
#define _GNU_SOURCE
#include "device.h"
#include "backend.h"
#include "expect.h"

#include <pthread.h>
#include <string.h>

enum { SPACE = 1 << 30, MOST_BLOCKS = 4096, MOST_ARGUMENTS = 8, FAILURE = 999 };

struct device device = {.capacity = SPACE};
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static char *hidden, *shown;
static struct block {
  char *memory;
  size_t bytes;
  bool is_alive;
} blocks[MOST_BLOCKS], pinned[MOST_BLOCKS];
static int block_count, pinned_count;

typedef struct work {
  struct work *next;
  const device_kernel *kernel;
  long arguments[MOST_ARGUMENTS];
  char *to, *owned;
  const char *from;
  size_t bytes;
  int value;
} work;
static work *first, **last = &first;
/* An event is the number of works before it. */
static struct {
  long follows;
} second_stream;
static long queued, finished;

static void unlock(pthread_mutex_t **held) { pthread_mutex_unlock(*held); }
#define LOCK                                                                                       \
  __attribute__((cleanup(unlock))) pthread_mutex_t *held = &lock;                                  \
  pthread_mutex_lock(held)
#define STEP                                                                                       \
  LOCK;                                                                                            \
  if (++device.calls == device.failing_call)                                                       \
  return device.failed = __func__, FAILURE

static struct block *find(struct block *list, int count, const void *memory, size_t bytes) {
  for (struct block *b = list; b != list + count; b++)
    if (b->is_alive && (char *)memory >= b->memory &&
        (char *)memory + bytes <= b->memory + b->bytes)
      return b;
  return NULL;
}

static char *reach(const void *memory, size_t bytes) {
  LOCK;
  EXPECT(find(blocks, block_count, memory, bytes));
  return shown + ((const char *)memory - hidden);
}
void *device_bytes(const void *memory) { return reach(memory, 1); }

void device_finish(void) {
  LOCK;
  for (work *w; (w = first); free(w->owned), free(w)) {
    first = w->next;
    if (w->kernel)
      w->kernel->run(w->arguments);
    else if (w->from)
      memcpy(w->to, w->from, w->bytes);
    else
      memset(w->to, w->value, w->bytes);
  }
  last = &first;
  finished = queued;
}

static int enqueue(work w) {
  *last = memcpy(malloc(sizeof w), &w, sizeof w);
  last = &(*last)->next;
  queued++;
  return 0;
}

static int allocate(char **memory, size_t bytes) {
  static size_t used;
  STEP;
  if (!hidden) {
    hidden = mmap(NULL, SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    shown = mmap(NULL, SPACE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                 -1, 0);
  }
  if (device.allocated_bytes + (long)bytes > device.capacity)
    return DRIVER_OUT_OF_MEMORY;
  struct block *b = blocks;
  while (b->is_alive)
    b++;
  block_count += b == blocks + block_count;
  EXPECT(bytes > 0 && used + bytes < SPACE && block_count < MOST_BLOCKS);
  *b = (struct block){*memory = hidden + used, bytes, true};
  memset(shown + used, 0x55, bytes);
  used += (bytes | 255) + 257;
  device.allocations++;
  device.allocated_bytes += (long)bytes;
  return 0;
}

void *device_allocate(size_t bytes) {
  char *memory;
  EXPECT(allocate(&memory, bytes) == 0);
  return memory;
}

static int release(char *memory) {
  LOCK;
  device_finish();
  struct block *b = find(blocks, block_count, memory, 1);
  EXPECT(b && b->memory == memory);
  device.allocated_bytes -= (long)b->bytes;
  return b->is_alive = false;
}

static int find_allocation(char **base, size_t *bytes, const char *inside) {
  LOCK;
  const struct block *b = find(blocks, block_count, inside, 1);
  return b ? *base = b->memory, *bytes = b->bytes, 0 : FAILURE;
}

static int allocate_pinned(char **memory, size_t bytes, unsigned flags) {
  STEP;
  pinned[pinned_count++] = (struct block){ *memory = malloc(bytes), bytes, true};
  return 0;
}

/* Only pinned memory is read and written late. */
static int upload_in_stream(char *to, const void *from, size_t bytes, void *stream) {
  STEP;
  bool is_pinned = find(pinned, pinned_count, from, bytes);
  char *owned = is_pinned ? NULL : memcpy(malloc(bytes), from, bytes);
  device.uploaded += (long)bytes;
  device.pinned_copies += is_pinned;
  if (stream == &second_stream) {
    // It runs at once, as far as the work that it waits for allows.
    if (finished < second_stream.follows)
      device_finish();
    device.overtaking += first ? (long)bytes : 0;
    memcpy(reach(to, bytes), from, bytes);
    return free(owned), 0;
  }
  return enqueue(
      (work){.to = reach(to, bytes), .from = owned ? owned : from, .owned = owned, .bytes = bytes});
}

static int download_in_stream(void *to, const char *from, size_t bytes, void *stream) {
  STEP;
  bool is_pinned = find(pinned, pinned_count, to, bytes);
  device.downloaded += (long)bytes;
  device.pinned_copies += is_pinned;
  enqueue((work){.to = to, .from = reach(from, bytes), .bytes = bytes});
  if (!is_pinned)
    device.waits++, device_finish();
  return 0;
}

static int upload(char *to, const void *from, size_t bytes) {
  return upload_in_stream(to, from, bytes, NULL);
}
static int download(void *to, const char *from, size_t bytes) {
  return download_in_stream(to, from, bytes, NULL);
}

static int copy_in_stream(char *to, const char *from, size_t bytes, void *stream) {
  STEP;
  return enqueue((work){.to = reach(to, bytes), .from = reach(from, bytes), .bytes = bytes});
}

static int fill_in_stream(char *to, unsigned char value, size_t bytes, void *stream) {
  STEP;
  return enqueue((work){.to = reach(to, bytes), .value = value, .bytes = bytes});
}

static int launch(const gpuopt_call *call, const gpuopt_step *step) {
  STEP;
  work w = {.kernel = step->function};
  for (size_t i = 0; i < strlen(step->kernel->argument_bytes); i++)
    w.arguments[i] = *(long *)step->arguments[i];
  device.launches++;
  return enqueue(w);
}

static int synchronize(void *stream) {
  STEP;
  return stream == &second_stream ? 0 : (device.waits++, device_finish(), 0);
}

static int synchronize_event(void *event) {
  STEP;
  if (finished < *(long *)event)
    device_finish();
  return 0;
}

static int create_event(void **event, unsigned flags) {
  static long events[MOST_BLOCKS], count;
  LOCK;
  return *event = &events[count++ % MOST_BLOCKS], 0;
}
static int record_event(void *event, void *stream) {
  LOCK;
  return *(long *)event = stream == &second_stream ? 0 : queued, 0;
}
static int create_stream(void **stream, unsigned flags) { return *stream = &second_stream, 0; }
static int wait_for_event(void *stream, void *event, unsigned flags) {
  LOCK;
  if (stream == &second_stream)
    second_stream.follows = *(long *)event;
  return 0;
}
static int query_event(void *event) { return device_finish(), 0; }
static int get_context(void **handle) { return *handle = &device, 0; }
static int set_context(void *handle) { return 0; }
static int enter(void *stream, uint64_t *context) { return *context = 1, 0; }
static int chip(char name[CHIP_NAME_BYTES]) { return strcpy(name, "mock"), 0; }
static int fit(const gpuopt_image *image, const char *name) { return 1; }
static const char *describe(int error) {
  return error == FAILURE ? "mock failure" : "out of memory";
}
static int load_module(void **module, const void *code) { return *module = (void *)code, 0; }
/* A kernel's symbol is its position. */
static int find_function(void **function, void *module, const char *name) {
  return *function = (device_kernel *)module + atoi(name), 0;
}

#define ENTRY(name) .name = name
gpuopt_backend gpuopt_cuda = {ENTRY(enter),
                              ENTRY(chip),
                              ENTRY(fit),
                              ENTRY(describe),
                              ENTRY(launch),
                              ENTRY(load_module),
                              ENTRY(find_function),
                              ENTRY(allocate),
                              ENTRY(release),
                              ENTRY(upload),
                              ENTRY(download),
                              ENTRY(synchronize),
                              ENTRY(get_context),
                              ENTRY(set_context),
                              ENTRY(upload_in_stream),
                              ENTRY(download_in_stream),
                              ENTRY(fill_in_stream),
                              ENTRY(copy_in_stream),
                              ENTRY(allocate_pinned),
                              ENTRY(synchronize_event),
                              ENTRY(find_allocation),
                              ENTRY(create_stream),
                              ENTRY(wait_for_event),
                              ENTRY(create_event),
                              ENTRY(record_event),
                              ENTRY(query_event)};
