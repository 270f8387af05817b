/* The stubs and kernels of regions.h, as the compiler would write them. */
#include "regions.h"
#include "device.h"
#include "gpuopt_inspector.h"

int regions_stand_alone, bump_alarm, last_status;
long inspections;

enum { ADD, BUMP, SUM, BOX, GATHER, KERNELS, WORD = sizeof(long) };
#define CELL(argument, index) (*(long *)device_bytes((long *)a[argument] + (index)))

static void run_add(const long *a) {
  const long *from = &CELL(1, 0);
  long *to = &CELL(3, 0);
  (void)CELL(1, a[0] - 1), (void)CELL(3, a[0] - 1);
  for (long i = 0; i < a[0]; i++)
    to[i] = from[i] + a[2];
}
static void run_bump(const long *a) {
  long *cells = &CELL(2, 0);
  (void)CELL(2, (a[0] - 1) * a[1]);
  for (long i = 0; i < a[0]; i++)
    cells[i * a[1]]++;
  if (a[3])
    *(int *)device_bytes((void *)a[3]) = 1;
}
static void run_sum(const long *a) {
  const long *cells = &CELL(1, 0);
  long *total = &CELL(2, 0);
  (void)CELL(1, a[0] - 1);
  for (long i = 0; i < a[0]; i++)
    *total += cells[i];
}
static void run_box(const long *a) {
  long *cells = &CELL(3, 0);
  (void)CELL(3, (a[0] - 1) * a[2] + a[1] - 1);
  for (long y = 0; y < a[0]; y++)
    for (long x = 0; x < a[1]; x++)
      cells[y * a[2] + x] = y + x;
}
static void run_gather(const long *a) {
  for (long i = 0; i < a[0]; i++)
    CELL(3, i) = CELL(2, CELL(1, i));
}

static const device_kernel code[] = {{run_add}, {run_bump}, {run_sum}, {run_box}, {run_gather}};
static const gpuopt_kernel kernels[] = {{"0", "add", "8888"},
                                        {"1", "bump", "8888"},
                                        {"2", "sum", "8888"},
                                        {"3", "box", "8888"},
                                        {"4", "gather", "8888"}};
static const unsigned shared_bytes[KERNELS];
static const gpuopt_image images[] = {{&gpuopt_cuda, "mock", 0, code, shared_bytes}};

#define OPEN(name, count, ranges_count)                                                            \
  static const gpuopt_program program = {                                                          \
      name, kernels, images, KERNELS, 1, count, ranges_count, 1};                                  \
  gpuopt_call call;                                                                                \
  gpuopt_pointer pointers[count];                                                                  \
  gpuopt_range ranges[ranges_count];                                                               \
  if (!gpuopt_in_frame(&call)) {                                                                   \
    if (!regions_stand_alone)                                                                      \
      return 1;                                                                                    \
    gpuopt_on_host(&call);                                                                         \
  }                                                                                                \
  gpuopt_open(&call, &program, pointers, ranges)
#define BIND(number, name) gpuopt_bind(&call, number, #name, name, WORD)
#define TOUCH(range, pointer, direction, count, dense)                                             \
  gpuopt_touch(&call, range, pointer, GPUOPT_CERTAIN, GPUOPT_##direction, 0, (count) * WORD,       \
               dense, 0)
#define DEVICE(number) ((long)pointers[number].device)

static int launch(gpuopt_call *call, int kernel, long a, long b, long c, long d) {
  void *arguments[] = {&a, &b, &c, &d};
  return gpuopt_launch(call, kernel, a, 1, 1, 1, 1, 1, arguments);
}

static int end(gpuopt_call *call) {
  int falls_back = gpuopt_end(call);
  if (call->frame)
    gpuopt_abort_on_error(call);
  else
    last_status = call->status;
  return falls_back;
}

int gpuopt_region_add(long n, const long *from, long amount, long *to) {
  OPEN("add", 2, 2);
  BIND(0, from), BIND(1, to);
  TOUCH(0, 0, READ, n, 0), TOUCH(1, 1, WRITE, n, 1);
  if (gpuopt_begin(&call))
    launch(&call, ADD, n, DEVICE(0), amount, DEVICE(1));
  return end(&call);
}

int gpuopt_region_join(long m, const long *small, long n, const long *large, long *to) {
  OPEN("join", 3, 3);
  BIND(0, small), BIND(1, large), BIND(2, to);
  TOUCH(0, 0, READ, m, 0), TOUCH(1, 1, READ, n, 0), TOUCH(2, 2, WRITE, m + n, 1);
  if (gpuopt_begin(&call) && launch(&call, ADD, m, DEVICE(0), 0, DEVICE(2)))
    launch(&call, ADD, n, DEVICE(1), 1, DEVICE(2) + m * WORD);
  return end(&call);
}

/* It takes two launches. */
int gpuopt_region_bump(long n, long step, long *a) {
  OPEN("bump", 1, 2);
  BIND(0, a);
  long count = n > 0 ? (n - 1) * step + 1 : 0;
  TOUCH(0, 0, READ, count, 0), TOUCH(1, 0, WRITE, count, step == 1);
  char *alarm = 0;
  if (gpuopt_begin(&call) && (!bump_alarm || (alarm = gpuopt_alarm(&call, 0, "all is well"))) &&
      launch(&call, BUMP, n, step, DEVICE(0), bump_alarm == 2 ? (long)alarm : 0))
    launch(&call, BUMP, n, step, DEVICE(0), 0);
  return end(&call);
}

int gpuopt_region_sum(long n, const long *a, long *total) {
  OPEN("sum", 2, 3);
  BIND(0, a), BIND(1, total);
  TOUCH(0, 0, READ, n, 0), TOUCH(1, 1, READ, n > 0, 0), TOUCH(2, 1, WRITE, n > 0, 1);
  if (gpuopt_begin(&call))
    launch(&call, SUM, n, DEVICE(0), DEVICE(1), 0);
  return end(&call);
}

int gpuopt_region_box(long rows, long width, long pitch, long *a) {
  OPEN("box", 1, 1);
  BIND(0, a);
  TOUCH(0, 0, WRITE, rows > 0 && width > 0 ? (rows - 1) * pitch + width : 0, 0);
  gpuopt_set_rows(&call, 0, (const long[]){width * WORD, pitch * WORD, rows}, 3);
  if (gpuopt_begin(&call) && width > 0)
    launch(&call, BOX, rows, width, pitch, DEVICE(0));
  return end(&call);
}

static void inspect_gather(gpuopt_call *call, long n) {
  gpuopt_view at = {0, 0, 0};
  if (gpuopt_recall(call, &n, sizeof n))
    return;
  inspections++;
  for (long i = 0; i < n && gpuopt_reach(call, 0, 0, &at, i * WORD, WORD); i++) {
    long offset = ((const long *)at.origin)[i] * WORD;
    gpuopt_include(&call->pointers[1].found[GPUOPT_READ], offset, offset + WORD);
  }
}

int gpuopt_region_gather(long n, const long *at, const long *from, long *to) {
  OPEN("gather", 3, 3);
  BIND(0, at), BIND(1, from), BIND(2, to);
  TOUCH(0, 0, READ, n, 0), TOUCH(2, 2, WRITE, n, 1);
  gpuopt_touch(&call, 1, 1, GPUOPT_UNKNOWN, GPUOPT_READ, 0, n > 0, 0, 1);
  while (gpuopt_needs_inspection(&call))
    inspect_gather(&call, n);
  if (gpuopt_begin(&call))
    launch(&call, GATHER, n, DEVICE(0), DEVICE(1), DEVICE(2));
  return end(&call);
}
