// Reads what a function takes from memory on entry: sizes, fields and pointers.
//
// The C may reach such a value only under a condition, or in a loop that is empty, so its address
// need not exist. The value is then 0, and nothing uses it.
#include "tables.h"

#include "frames.h"
#include "gpuopt_python.h"

#include <stdlib.h>
#include <string.h>

enum { SMALLEST_PAGE = 4096, WINDOW_BYTES = 16 * PEEKED_BYTES, DRIVER_INVALID_VALUE = 1 };

gpuopt_entry_state *gpuopt_entry_state_of(gpuopt_call *call) {
  if (!call->entry && !(call->entry = calloc(1, sizeof *call->entry)))
    gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  return call->entry;
}

bool gpuopt_grow(gpuopt_call *call, void *array, long *room, size_t element_bytes) {
  long wanted = gpuopt_max(16, 2 * *room);
  void *grown = malloc((size_t)wanted * element_bytes), *old = *(void **)array;
  if (!grown)
    return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  if (old)
    memcpy(grown, old, (size_t)*room * element_bytes);
  free(old);
  *(void **)array = grown;
  *room = wanted;
  return true;
}

bool gpuopt_add_claim(gpuopt_call *call, gpuopt_claim claim) {
  gpuopt_entry_state *state = call->entry;
  gpuopt_claim *last = state->claim_count ? &state->claims[state->claim_count - 1] : NULL;
  if (last && !claim.is_row && !last->is_row && last->name == claim.name &&
      last->addresses.end == claim.addresses.begin) {
    last->addresses.end = claim.addresses.end;
    return true;
  }
  if (state->claim_count == state->claim_room &&
      !gpuopt_grow(call, (void *)&state->claims, &state->claim_room, sizeof claim))
    return false;
  state->claims[state->claim_count++] = claim;
  return true;
}

static bool is_host_address(gpuopt_entry_state *state, long address) {
  long page = address / SMALLEST_PAGE;
  if (page <= 0)
    return false;
  long *known = &state->readable_pages[page % KNOWN_PAGES];
  if (*known != page && gpuopt_is_readable((const char *)address))
    *known = page;
  return *known == page;
}

bool gpuopt_lies_on_host(gpuopt_entry_state *state, gpuopt_extent addresses) {
  return is_host_address(state, addresses.begin) && is_host_address(state, addresses.end - 1);
}

/// Earlier work in the stream may still be computing the value.
static bool wait_for_stream(gpuopt_call *call, const char *name) {
  if (call->entry->has_waited)
    return true;
  if (!gpuopt_connect(call))
    return false;
  if (gpuopt_is_capturing(call))
    return gpuopt_fail(call, GPUOPT_ERROR_DEVICE,
                       "%s_device waits for its stream to read '%s', so it cannot be captured "
                       "into a graph",
                       call->program->name, name);
  return call->entry->has_waited = gpuopt_wait(call);
}

/// Takes the neighbours along, which likely hold the next values.
static gpuopt_fetched *fetch(gpuopt_call *call, gpuopt_extent wanted, const char *name) {
  const gpuopt_backend *backend = call->session->backend;
  gpuopt_fetched *window = &call->entry->windows[call->entry->next_window++ % WINDOWS];
  if (!window->bytes && !(window->bytes = malloc(WINDOW_BYTES))) {
    gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
    return NULL;
  }
  gpuopt_extent piece = wanted;
  char *base;
  size_t bytes;
  if (backend->find_allocation &&
      backend->find_allocation(&base, &bytes, (const char *)wanted.begin) == 0) {
    gpuopt_extent around = {wanted.begin - PEEKED_BYTES / 8,
                            wanted.end + gpuopt_max(PEEKED_BYTES, 14 * gpuopt_length(wanted))};
    piece = gpuopt_either_extent(
        wanted, gpuopt_common(around, gpuopt_addresses(base, (gpuopt_extent){0, (long)bytes})));
  }
  int mode = gpuopt_relax(backend);
  int error =
      backend->download(window->bytes, (const char *)piece.begin, (size_t)gpuopt_length(piece));
  gpuopt_restore(backend, mode);
  window->addresses = error ? gpuopt_nothing : piece;
  if (error != DRIVER_INVALID_VALUE)
    gpuopt_check(call, error, "copy from the device", name);
  return error ? NULL : window;
}

/// Where the host finds the current bytes of these addresses, or null.
static const char *find_bytes(gpuopt_call *call, gpuopt_extent wanted, const char *name) {
  gpuopt_entry_state *state = call->entry;
  const char *address = (const char *)wanted.begin;
  if (call->frame || call->mode != GPUOPT_DEVICE) {
    long shift;
    bool exists = !gpuopt_is_nothing(gpuopt_device_allocation(call, wanted.begin)) ||
                  gpuopt_lies_on_host(state, wanted);
    return exists && gpuopt_prepare_access(call, wanted, GPUOPT_READS, NULL, &shift)
               ? gpuopt_offset(address, shift)
               : NULL;
  }
  // Without kernels there is no driver to ask, yet an assumption may be why there are none.
  if (!gpuopt_has_kernels(call->program)) {
    if (gpuopt_lies_on_host(state, wanted))
      return address;
    gpuopt_violate(call, "it has no kernel, and so cannot read '%s' from the device", name);
    return NULL;
  }
  if (!wait_for_stream(call, name))
    return NULL;
  gpuopt_fetched *window = NULL;
  for (int i = 0; i < WINDOWS && !window; i++)
    if (gpuopt_holds(state->windows[i].addresses, wanted))
      window = &state->windows[i];
  if (!window && gpuopt_lies_on_host(state, wanted))
    return gpuopt_use_on_host(call, address, gpuopt_length(wanted), GPUOPT_READS) ? address : NULL;
  // Without a driver, device memory is the host's.
  if (!window && call->session->backend->start)
    window = fetch(call, wanted, name);
  return window ? window->bytes + (wanted.begin - window->addresses.begin) : NULL;
}

bool gpuopt_peek(gpuopt_call *call, void *value, const char *address, long bytes,
                 const char *name) {
  const char *from = NULL;
  if (call->status == GPUOPT_SUCCESS && gpuopt_entry_state_of(call) &&
      (long)address >= SMALLEST_PAGE && (long)address < gpuopt_largest_offset)
    from = find_bytes(call, gpuopt_addresses(address, (gpuopt_extent){0, bytes}), name);
  if (!from) {
    memset(value, 0, (size_t)bytes);
    return false;
  }
  // Not memcpy, which a program's sanitizer would stop at bytes that the C does not read.
  typedef uint64_t __attribute__((aligned(1), may_alias)) word;
  long at = 0;
  for (; at + (long)sizeof(word) <= bytes; at += sizeof(word))
    *(word *)((char *)value + at) = *(const volatile word *)(from + at);
  for (; at < bytes; at++)
    ((char *)value)[at] = *(const volatile char *)(from + at);
  return true;
}

void gpuopt_load(gpuopt_call *call, const char *name, void *value, long bytes, int pointer,
                 long offset) {
  const gpuopt_pointer *base = &call->pointers[pointer];
  const char *address = gpuopt_offset(base->given, offset);
  if (base->has_length && base->given && (offset < 0 || offset > base->length_bytes - bytes))
    gpuopt_fail(call, GPUOPT_PYTHON_BAD_INDEX, "this call uses '%s', but '%s' has %ld elements",
                name, base->name, base->length_bytes / base->element_bytes);
  if (gpuopt_peek(call, value, address, bytes, name))
    gpuopt_add_claim(
        call, (gpuopt_claim){.name = name,
                             .addresses = gpuopt_addresses(address, (gpuopt_extent){0, bytes}),
                             .pointer = pointer});
}

void gpuopt_end_entry(gpuopt_call *call) {
  // The original C may follow the pointers that it finds to any kept memory.
  if (call->falls_back && !call->frame)
    gpuopt_use_arrays_at(call, gpuopt_everything, GPUOPT_UPDATES, true);
  gpuopt_drop_surveys(call);
  for (int i = 0; i < WINDOWS; i++)
    free(call->entry->windows[i].bytes);
  free(call->entry->claims);
  free(call->entry);
  call->entry = NULL;
}
