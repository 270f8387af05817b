/* Regions as the compiler leaves them in a file. regions.c has their stubs. */
#include "gpuopt_runtime.h"

#ifdef __cplusplus
extern "C" {
#endif
int gpuopt_region_add(long n, const long *from, long amount, long *to);
/* One launch copies `small` to the start of `to`, and a second adds 1 to `large` behind that. */
int gpuopt_region_join(long m, const long *small, long n, const long *large, long *to);
int gpuopt_region_bump(long n, long step, long *a);
int gpuopt_region_sum(long n, const long *a, long *total);
int gpuopt_region_box(long rows, long width, long pitch, long *a);
int gpuopt_region_gather(long n, const long *at, const long *from, long *to);

/* Whether regions run outside frames too, as a function without host code does. */
extern int regions_stand_alone;
/* Whether `bump` tests an assumption: 1 if that holds, and 2 if not. */
extern int bump_alarm;
extern long inspections;
extern int last_status;

int gpuopt_keep(const void *p, unsigned long bytes);
int gpuopt_to_host(const void *p, unsigned long bytes);
int gpuopt_to_device(const void *p, unsigned long bytes);
int gpuopt_release(const void *p);
void *gpuopt_device_address(const void *p);
#ifdef __cplusplus
}
#endif

#define FRAME                                                                                      \
  __attribute__((cleanup(gpuopt_leave))) gpuopt_frame frame;                                       \
  gpuopt_enter(&frame)

#ifdef PLAIN
#define REGION(call) 1
#else
#define REGION(call) gpuopt_region_##call
#endif

static inline void add(long n, const long *from, long amount, long *to) {
  if (REGION(add(n, from, amount, to)))
    for (long i = 0; i < n; i++)
      to[i] = from[i] + amount;
}

static inline void bump(long n, long step, long *a) {
  if (REGION(bump(n, step, a)))
    for (long i = 0; i < n; i++)
      a[i * step] += 2;
}

static inline long sum(long n, const long *a) {
  long total = 0;
  if (REGION(sum(n, a, &total)))
    for (long i = 0; i < n; i++)
      total += a[i];
  return total;
}

static inline void box(long rows, long width, long pitch, long *a) {
  if (REGION(box(rows, width, pitch, a)))
    for (long y = 0; y < rows; y++)
      for (long x = 0; x < width; x++)
        a[y * pitch + x] = y + x;
}

static inline void gather(long n, const long *at, const long *from, long *to) {
  if (REGION(gather(n, at, from, to)))
    for (long i = 0; i < n; i++)
      to[i] = from[at[i]];
}
