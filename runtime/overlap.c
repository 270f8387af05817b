// Tests that nothing written overlaps another array, a file-scope variable or a claim.
#include "entry.h"
#include "process.h"

#include <limits.h>

static gpuopt_extent at_address(const volatile void *pointer, gpuopt_extent bytes) {
  return (gpuopt_extent){(long)gpuopt_offset((const char *)pointer, bytes.begin),
                         (long)gpuopt_offset((const char *)pointer, bytes.end)};
}

static gpuopt_extent addresses(const gpuopt_call *call, const gpuopt_range *range) {
  const gpuopt_pointer *pointer = &call->pointers[range->pointer];
  gpuopt_extent bytes = gpuopt_extent_of(range);
  bool is_certain = range->certainty == GPUOPT_CERTAIN;
  // The function cannot use an array that is null.
  if (gpuopt_is_nothing(bytes) || (!is_certain && !pointer->given))
    return gpuopt_nothing;
  if (pointer->traits & GPUOPT_CLAIMED)
    return gpuopt_nothing;
  // By its size entry, the array begins at the pointer. The kernels' twins test that.
  if (pointer->has_size && gpuopt_is_open(range))
    bytes.begin = gpuopt_max(bytes.begin, 0);
  return at_address(pointer->given, bytes);
}

static bool intersect(gpuopt_extent a, gpuopt_extent b) {
  return !gpuopt_is_nothing(gpuopt_common(a, b));
}

/// Whether the driver knows two device pointers to lie in different allocations.
static bool are_separate_allocations(gpuopt_call *call, const char *a, const char *b) {
  if (call->mode != GPUOPT_DEVICE || !gpuopt_connect(call))
    return false;
  const gpuopt_backend *backend = call->session->backend;
  gpuopt_extent one = gpuopt_allocation_at(backend, NULL, (long)a);
  gpuopt_extent other = gpuopt_allocation_at(backend, NULL, (long)b);
  return !gpuopt_is_nothing(one) && !gpuopt_is_nothing(other) && one.begin != other.begin;
}

/// The variable that the function reads once, before its kernels start, and that lies in `target`.
static const char *find_variable(const gpuopt_call *call, gpuopt_extent target) {
  for (const gpuopt_variable *v = call->variables; v != call->variables + call->variable_count; v++)
    if (intersect(target, at_address(v->address, (gpuopt_extent){0, (long)v->bytes})))
      return v->name;
  for (gpuopt_pointer *p = call->pointers; p != call->pointers + call->program->pointer_count; p++)
    if (p->variable &&
        intersect(target, at_address(p->variable, (gpuopt_extent){0, sizeof(void *)})))
      return p->name;
  return NULL;
}

/// A copy on the chip might take the other array in, and so would the copy that an array gets if
/// only part of it is kept.
bool gpuopt_may_interleave(const gpuopt_pointer *array, gpuopt_extent bytes) {
  gpuopt_extent addresses = gpuopt_addresses(array->given, bytes);
  const gpuopt_residence *kept = gpuopt_lock_kept();
  const gpuopt_mirror *block = kept ? gpuopt_first_mirror(kept, addresses) : NULL;
  bool is_partly_kept = block && !gpuopt_holds(block->used, addresses);
  if (kept)
    gpuopt_unlock_kept();
  return !is_partly_kept && !(array->traits & GPUOPT_STAGED);
}

/// The rows of a range in its innermost `depth` dimensions, which begin at `start`.
typedef struct {
  const gpuopt_rows *rows;
  int depth;
  long start, span;
} lattice;

static lattice lattice_of(const gpuopt_range *range, long start) {
  lattice all = {&range->rows, 0, start, range->end - range->begin};
  while (all.depth < 3 && range->rows.outer[all.depth].count > 0)
    all.depth++;
  return all;
}

static long pitch_of(lattice a) { return a.depth > 0 ? a.rows->outer[a.depth - 1].pitch : 0; }

/// One step of the outermost dimension, if that has this pitch.
static lattice step_of(lattice a, long pitch, long start) {
  a.start = start;
  if (pitch_of(a) == pitch)
    a.span -= pitch * (a.rows->outer[--a.depth].count - 1);
  return a;
}

/// Folds both into one step of the greatest pitch, where the second may wrap around.
static bool are_disjoint(lattice a, lattice b) {
  if (a.start + a.span <= b.start || b.start + b.span <= a.start)
    return true;
  long pitch = gpuopt_max(pitch_of(a), pitch_of(b));
  if (pitch == 0)
    return false;
  long shift = gpuopt_modulo(b.start - a.start, pitch);
  lattice first = step_of(a, pitch, 0), second = step_of(b, pitch, shift);
  return first.span <= pitch && second.span <= pitch && are_disjoint(first, second) &&
         are_disjoint(first, step_of(b, pitch, shift - pitch));
}

/// Whether the rows of two ranges lie between one another, as those of two blocks of a matrix do.
static bool interleave(const gpuopt_call *call, const gpuopt_range *a, const gpuopt_range *b) {
  const gpuopt_pointer *first = &call->pointers[a->pointer], *second = &call->pointers[b->pointer];
  return a->certainty == GPUOPT_CERTAIN && b->certainty == GPUOPT_CERTAIN && !first->table &&
         !second->table && first->is_mirrored == second->is_mirrored &&
         are_disjoint(lattice_of(a, addresses(call, a).begin),
                      lattice_of(b, addresses(call, b).begin)) &&
         gpuopt_may_interleave(first, gpuopt_certain_extent(call, a->pointer)) &&
         gpuopt_may_interleave(second, gpuopt_certain_extent(call, b->pointer));
}

typedef struct {
  const char *written, *other;
  bool is_certain;
} overlap;

static overlap find_claimed(gpuopt_call *call) {
  const gpuopt_claim *first = call->entry->claims, *last = first + call->entry->claim_count;
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++) {
    const gpuopt_pointer *array = &call->pointers[r->pointer];
    gpuopt_extent used = addresses(call, r);
    bool is_certain = r->certainty == GPUOPT_CERTAIN;
    for (const gpuopt_claim *claim = first; claim != last; claim++) {
      if (claim->pointer == r->pointer || (r->direction != GPUOPT_WRITE && !claim->is_written) ||
          !intersect(used, claim->addresses) ||
          (!is_certain &&
           are_separate_allocations(call, array->given, (const char *)claim->addresses.begin)))
        continue;
      return claim->is_written ? (overlap){claim->name, array->name, is_certain}
                               : (overlap){array->name, claim->name, is_certain};
    }
  }
  for (const gpuopt_claim *claim = first; claim != last; claim++) {
    const char *variable = claim->is_written ? find_variable(call, claim->addresses) : NULL;
    if (variable)
      return (overlap){claim->name, variable, true};
  }
  return (overlap){0};
}

static overlap find_overlap(gpuopt_call *call) {
  const gpuopt_range *first = call->ranges, *last = first + call->program->range_count;
  for (const gpuopt_range *written = first; written != last; written++) {
    if (written->direction != GPUOPT_WRITE || gpuopt_is_empty(written))
      continue;
    const gpuopt_pointer *a = &call->pointers[written->pointer];
    gpuopt_extent target = addresses(call, written);
    bool is_certain = written->certainty == GPUOPT_CERTAIN;
    const char *variable = find_variable(call, target);
    if (variable)
      return (overlap){a->name, variable, is_certain};
    for (const gpuopt_range *other = first; other != last; other++) {
      if (other->pointer == written->pointer || !intersect(target, addresses(call, other)) ||
          gpuopt_may_be_same(call, written->pointer, other->pointer) ||
          interleave(call, written, other))
        continue;
      const gpuopt_pointer *b = &call->pointers[other->pointer];
      bool are_certain = is_certain && other->certainty == GPUOPT_CERTAIN;
      if (a->is_mirrored != b->is_mirrored && !are_certain)
        continue;
      if (are_certain || !are_separate_allocations(call, a->given, b->given))
        return (overlap){a->name, b->name, are_certain};
    }
  }
  return call->entry ? find_claimed(call) : (overlap){0};
}

bool gpuopt_overlaps(gpuopt_call *call) { return find_overlap(call).written; }

bool gpuopt_check_overlap(gpuopt_call *call) {
  overlap found = find_overlap(call);
  if (!found.written)
    return !call->entry || gpuopt_check_rows(call);
  if (found.is_certain || call->mode == GPUOPT_HOST)
    return gpuopt_violate(call, "'%s' is written and overlaps '%s'", found.written, found.other);
  return gpuopt_violate(call,
                        "'%s' is written and may overlap '%s' (if they do not, give their exact "
                        "sizes in the size table)",
                        found.written, found.other);
}

/// Keeps the pointer of `open`, whose extent only the device knows, away from what `other` has
/// taken of the allocation that holds `inside`.
static bool keep_apart(gpuopt_call *call, const gpuopt_range *open, gpuopt_claim other,
                       const char *inside) {
  gpuopt_pointer *pointer = &call->pointers[open->pointer];
  gpuopt_extent taken = other.addresses;
  bool lies_before = taken.begin < (long)pointer->given;
  if (other.pointer == open->pointer || gpuopt_is_nothing(taken) ||
      (open->direction != GPUOPT_WRITE && !other.is_written) ||
      are_separate_allocations(call, pointer->given, inside))
    return false;
  gpuopt_extent *allowed = &pointer->allowed;
  if (lies_before)
    allowed->begin = gpuopt_max(allowed->begin, taken.end - (long)pointer->given);
  else
    allowed->end = gpuopt_min(allowed->end, taken.begin - (long)pointer->given);
  return true;
}

bool gpuopt_find_neighbours(gpuopt_call *call) {
  bool has_any = false;
  const gpuopt_range *first = call->ranges, *last = first + call->program->range_count;
  for (const gpuopt_range *open = first; open != last; open++) {
    gpuopt_pointer *pointer = &call->pointers[open->pointer];
    if (!gpuopt_is_open(open) || !pointer->given)
      continue;
    for (const gpuopt_range *other = first; other != last; other++)
      if (call->pointers[other->pointer].is_mirrored == pointer->is_mirrored &&
          !gpuopt_may_be_same(call, open->pointer, other->pointer))
        has_any |= keep_apart(call, open,
                              (gpuopt_claim){.addresses = addresses(call, other),
                                             .pointer = other->pointer,
                                             .is_written = other->direction == GPUOPT_WRITE},
                              call->pointers[other->pointer].given);
    for (long i = 0; call->entry && i < call->entry->claim_count; i++)
      has_any |= keep_apart(call, open, call->entry->claims[i],
                            (const char *)call->entry->claims[i].addresses.begin);
    // The host has tested these.
    pointer->allowed =
        gpuopt_either_extent(pointer->allowed, gpuopt_certain_extent(call, open->pointer));
    gpuopt_extent tested = addresses(call, open);
    if (!gpuopt_is_nothing(tested))
      pointer->allowed = gpuopt_either_extent(
          pointer->allowed,
          (gpuopt_extent){tested.begin - (long)pointer->given, tested.end - (long)pointer->given});
  }
  return has_any;
}
