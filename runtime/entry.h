// What a call reads or copies apart from its arrays' ranges.
#ifndef GPUOPT_RUNTIME_ENTRY_H
#define GPUOPT_RUNTIME_ENTRY_H

#include "internal.h"

enum { PEEKED_BYTES = 4096, KNOWN_PAGES = 16, WINDOWS = 8 };

/// Bytes that no other array may write: a value that was read on entry, some pointers of a table,
/// or a row.
typedef struct {
  const char *name;
  gpuopt_extent addresses;
  /// The compiler has proved that the stores through this pointer leave a value alone.
  int pointer;
  bool is_row, is_written;
} gpuopt_claim;

/// A piece of device memory that has been fetched.
typedef struct {
  gpuopt_extent addresses;
  char *bytes;
} gpuopt_fetched;

typedef struct gpuopt_entry_state {
  gpuopt_claim *claims;
  long claim_count, claim_room;
  /// How many claims there were before the first table's.
  long value_count;
  /// `lists_rows` is set for the second round of surveys.
  bool has_waited, lists_rows;
  long readable_pages[KNOWN_PAGES];
  gpuopt_fetched windows[WINDOWS];
  unsigned next_window;
} gpuopt_entry_state;

// entry.c
/// Makes it on first use. Null on failure.
gpuopt_entry_state *gpuopt_entry_state_of(gpuopt_call *call);
/// Doubles the room of a full array. On failure it stays as it is.
bool gpuopt_grow(gpuopt_call *call, void *array, long *room, size_t element_bytes);
bool gpuopt_add_claim(gpuopt_call *call, gpuopt_claim claim);
/// Whether the first and the last of these addresses are host memory.
bool gpuopt_lies_on_host(gpuopt_entry_state *state, gpuopt_extent addresses);
/// Reads up to PEEKED_BYTES from the host or the device. Gives zeros and false if they do not
/// exist, or the call fails.
bool gpuopt_peek(gpuopt_call *call, void *value, const char *address, long bytes, const char *name);

// claims.c
bool gpuopt_check_rows(gpuopt_call *call);

#endif
