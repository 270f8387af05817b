/* What a test sees of device.c: a GPU whose kernels are C functions. */
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

extern struct device {
  _Atomic(long) calls, launches, waits, allocations, allocated_bytes, uploaded, downloaded;
  long pinned_copies, capacity;
  /* The bytes that were uploaded while earlier work was waiting to run. */
  long overtaking;
  /* The call with this number fails. */
  long failing_call;
  const char *failed;
} device;

/* The host can neither read nor write device memory. This leads to where it can, at once. */
void *device_allocate(size_t bytes);
void *device_bytes(const void *memory);
/* Runs all that is queued. */
void device_finish(void);

typedef struct {
  void (*run)(const long *arguments);
} device_kernel;

#ifdef __cplusplus
}
#endif
