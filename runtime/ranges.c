// Decides which bytes a call may touch, and whether its arrays overlap.
#define _GNU_SOURCE
#include "internal.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

// No address space is larger, so sums and differences of offsets cannot overflow.
static const long largest_offset = 1L << 60;

static long clamp(long value, long low, long high) {
  return gpuopt_max(low, gpuopt_min(value, high));
}

void gpuopt_touch(gpuopt_call *call, int range, int pointer, enum gpuopt_certainty certainty,
                  enum gpuopt_direction direction, long begin, long end, int dense) {
  call->ranges[range] = (gpuopt_range){pointer,
                                       certainty,
                                       direction,
                                       clamp(begin, -largest_offset, largest_offset),
                                       clamp(end, -largest_offset, largest_offset),
                                       dense && certainty == GPUOPT_CERTAIN};
}

int gpuopt_wants_size(const gpuopt_call *call, int pointer, int reads, int divides) {
  if (call->mode == GPUOPT_INSPECT || call->false_requirement ||
      (reads && call->mode == GPUOPT_DEVICE))
    return false;
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *range = &call->ranges[i];
    // A certain range needs no entry, so it is not worth a risk of trapping.
    if (range->pointer == pointer && !gpuopt_is_empty(range) &&
        (range->certainty != GPUOPT_CERTAIN || !(reads || divides)))
      return true;
  }
  return false;
}

void gpuopt_set_size(gpuopt_call *call, int pointer, long elements) {
  gpuopt_pointer *sized = &call->pointers[pointer];
  sized->has_size = true;
  sized->size_bytes =
      clamp(elements, 0, largest_offset / sized->element_bytes) * sized->element_bytes;
}

/// Asks the kernel to read a signal mask there. It does so before it rejects the invalid operation.
bool gpuopt_is_readable(const char *address) {
  uintptr_t aligned = (uintptr_t)address & ~(uintptr_t)7;
  int saved_errno = errno;
  bool readable =
      aligned != 0 && syscall(SYS_rt_sigprocmask, -1, aligned, NULL, 8) != 0 && errno != EFAULT;
  errno = saved_errno;
  return readable;
}

/// Cuts a range to the run of readable pages that holds the array.
static void keep_readable(gpuopt_range *range, const char *pointer) {
  const long page = sysconf(_SC_PAGESIZE);
  long anchor = clamp(0, range->begin, range->end - 1);
  long in_page = (long)((uintptr_t)gpuopt_offset(pointer, anchor) % page);
  long begin = anchor - in_page;
  // A pointer may lie just past its array's end, or a little before its beginning.
  if (!gpuopt_is_readable(gpuopt_offset(pointer, begin))) {
    begin += in_page == 0 ? -page : page;
    if (!gpuopt_is_readable(gpuopt_offset(pointer, begin))) {
      range->end = range->begin;
      return;
    }
  }
  long end = begin + page;
  while (begin > range->begin && gpuopt_is_readable(gpuopt_offset(pointer, begin - page)))
    begin -= page;
  while (end < range->end && gpuopt_is_readable(gpuopt_offset(pointer, end)))
    end += page;
  range->begin = gpuopt_max(range->begin, begin);
  range->end = gpuopt_min(range->end, end);
}

static void drop_small_sizes(gpuopt_call *call) {
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *range = &call->ranges[i];
    if (gpuopt_is_empty(range) || range->certainty != GPUOPT_CERTAIN)
      continue;
    gpuopt_pointer *pointer = &call->pointers[range->pointer];
    if (!pointer->has_size || range->end <= pointer->size_bytes)
      continue;
    static _Atomic bool warned;
    long width = pointer->element_bytes;
    gpuopt_warn_once(call, &warned,
                     "the size table gives '%s' %ld elements, but %ld are used; ignoring the entry",
                     pointer->name, pointer->size_bytes / width, (range->end + width - 1) / width);
    pointer->has_size = false;
  }
}

bool gpuopt_resolve_ranges(gpuopt_call *call) {
  drop_small_sizes(call);
  for (int i = 0; i < call->program->range_count; i++) {
    gpuopt_range *range = &call->ranges[i];
    if (gpuopt_is_empty(range) || range->certainty == GPUOPT_CERTAIN)
      continue;
    const gpuopt_pointer *pointer = &call->pointers[range->pointer];
    if (range->certainty == GPUOPT_UNKNOWN) {
      if (!pointer->has_size && call->mode == GPUOPT_HOST)
        return gpuopt_violate(call, "the size table's entry for '%s' is too small", pointer->name);
      // Where the entry cannot be evaluated, the first element is all that is known of the array.
      range->begin = 0;
      range->end = pointer->has_size ? pointer->size_bytes : pointer->element_bytes;
    } else if (pointer->has_size) {
      range->end = gpuopt_min(range->end, pointer->size_bytes);
    }
    if (call->mode == GPUOPT_HOST && !gpuopt_is_empty(range))
      keep_readable(range, pointer->given);
  }
  return true;
}

typedef struct {
  intptr_t begin, end;
} address_range;

static address_range addresses(const gpuopt_call *call, const gpuopt_range *range) {
  const gpuopt_pointer *pointer = &call->pointers[range->pointer];
  // By its size entry, the array begins at the pointer.
  bool trusts_size = pointer->has_size && range->certainty != GPUOPT_CERTAIN;
  long begin = trusts_size ? gpuopt_max(range->begin, 0) : range->begin;
  return (address_range){(intptr_t)gpuopt_offset(pointer->given, begin),
                         (intptr_t)gpuopt_offset(pointer->given, range->end)};
}

static bool intersect(address_range a, address_range b) {
  return gpuopt_max(a.begin, b.begin) < gpuopt_min(a.end, b.end);
}

/// Whether the driver knows two device pointers to lie in different allocations.
static bool are_separate_allocations(gpuopt_call *call, const char *a, const char *b) {
  if (call->mode != GPUOPT_DEVICE || !gpuopt_connect(call))
    return false;
  const gpuopt_backend *backend = call->session->backend;
  char *base_a, *base_b;
  size_t bytes;
  return backend->find_allocation && backend->find_allocation(&base_a, &bytes, a) == 0 &&
         backend->find_allocation(&base_b, &bytes, b) == 0 && base_a != base_b;
}

bool gpuopt_check_overlap(gpuopt_call *call) {
  const gpuopt_range *first = call->ranges, *last = first + call->program->range_count;
  for (const gpuopt_range *written = first; written != last; written++) {
    if (written->direction != GPUOPT_WRITE || gpuopt_is_empty(written))
      continue;
    address_range target = addresses(call, written);
    for (const gpuopt_range *other = first; other != last; other++) {
      if (other->pointer == written->pointer || !intersect(target, addresses(call, other)))
        continue;
      const gpuopt_pointer *a = &call->pointers[written->pointer];
      const gpuopt_pointer *b = &call->pointers[other->pointer];
      if (written->certainty == GPUOPT_CERTAIN && other->certainty == GPUOPT_CERTAIN)
        return gpuopt_violate(call, "'%s' is written and overlaps '%s'", a->name, b->name);
      if (!are_separate_allocations(call, a->given, b->given))
        return gpuopt_violate(call,
                              "'%s' is written and may overlap '%s' (if they do not, give their "
                              "exact sizes in the size table)",
                              a->name, b->name);
    }
  }
  return true;
}
