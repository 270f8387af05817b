#include "watch.h"

#include "heap.h"
#include "probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

long gpuopt_fuel;

static struct data *watched;
static enum tolerance tolerated;
static const bool *flags;
static uintptr_t top;
/// The elements of each array, without the guards.
static struct span {
  uintptr_t begin, bytes;
} *spans;

void start_watch(struct data *data, enum tolerance tolerance, const bool *reached,
                 const void *stack_top) {
  watched = data;
  tolerated = tolerance;
  flags = reached;
  top = (uintptr_t)stack_top;
  gpuopt_fuel = data->problem->fuel ? data->problem->fuel : LONG_MAX;
  spans = allocate(plan.array_count * sizeof *spans);
  for (long a = 0; a < plan.array_count; a++) {
    const struct buffer *buffer = &data->buffers[a];
    size_t guard = GUARD_ELEMENTS * buffer->array->element_bytes;
    spans[a] = (struct span){(uintptr_t)buffer->actual + guard, buffer->bytes - 2 * guard};
  }
}

void stop_watch(const char *failure) {
  snprintf(watched->failure, sizeof watched->failure, "%s", failure);
  if (flags)
    memcpy(watched->reached, flags, plan.site_count);
  _exit(0);
}

void gpuopt_fault(enum gpuopt_fault fault, const char *place) {
  static const char *const deeds[] = {
      [GPUOPT_SIGNED_OVERFLOW] = "overflows a signed integer",
      [GPUOPT_REAL_OVERFLOW] = "overflows to infinity",
      [GPUOPT_BAD_SUBSCRIPT] = "takes a subscript outside its dimension",
      [GPUOPT_BAD_SHIFT] = "shifts too far",
      [GPUOPT_BAD_CONVERSION] = "converts a real that the integer cannot hold",
      [GPUOPT_BAD_BOOL] = "reads a bool that is neither 0 nor 1",
      [GPUOPT_BAD_BIT_COUNT] = "counts the zero bits of 0",
      [GPUOPT_UNINITIALIZED] = "reads a variable that has no value",
      [GPUOPT_BAD_DIVISION] = "divides by zero or overflows a quotient",
      [GPUOPT_OUTSIDE_VARIABLE] = "reaches outside an array of its own",
      [GPUOPT_OUT_OF_FUEL] = "does not seem to leave the loop"};
  bool is_overflow = fault <= GPUOPT_REAL_OVERFLOW;
  if (fault >= GPUOPT_BAD_DIVISION || tolerated < (is_overflow ? OVERFLOWS : ALL_IT_SURVIVES))
    stop_watch(text("%s at %s", deeds[fault], place));
  if (*watched->tolerated && (is_overflow || !watched->only_overflows))
    return;
  snprintf(watched->tolerated, sizeof watched->tolerated, "%s at %s", deeds[fault], place);
  watched->only_overflows = is_overflow;
}

/// A table or a file-scope variable, reached through a pointer.
static bool is_in_library(const char *address) {
  static uintptr_t known_page = UINTPTR_MAX;
  Dl_info library;
  if ((uintptr_t)address / 4096 != known_page && !dladdr(address, &library))
    return false;
  known_page = (uintptr_t)address / 4096;
  return true;
}

static const char *name_nearest(uintptr_t address) {
  const char *name = "its arrays";
  uintptr_t least = 4096;
  for (long a = 0; a < plan.array_count; a++) {
    uintptr_t begin = spans[a].begin;
    uintptr_t distance = address < begin ? begin - address : address - begin - spans[a].bytes;
    if (distance < least) {
      least = distance;
      name = plan.arrays[a].name;
    }
  }
  return name;
}

void gpuopt_access(const char *address, int writes, const char *place) {
  uintptr_t at = (uintptr_t)address;
  for (const struct span *span = spans; span < spans + plan.array_count; span++)
    if (at - span->begin < span->bytes)
      return;
  if (((uintptr_t)__builtin_frame_address(0) < at && at < top) || is_in_room(address) ||
      is_allocated(address) || address == (const char *)&errno || is_in_library(address))
    return;
  stop_watch(text("%s outside %s at %s", writes ? "writes" : "reads", name_nearest(at), place));
}
