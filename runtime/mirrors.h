// Host memory that has copies on the device, and which side is current for each byte. One such
// residence serves a single call, one a frame, and one all that the process keeps. All extents here
// are addresses.
#ifndef GPUOPT_RUNTIME_MIRRORS_H
#define GPUOPT_RUNTIME_MIRRORS_H

#include "copies.h"
#include "runs.h"

/// Where a byte is current.
typedef enum {
  ON_HOST,
  ON_BOTH,
  ON_DEVICE,
  /// Kernels have written some bytes here: those that differ from the mirror's snapshot, or from
  /// the host if the memory is kept.
  ON_DEVICE_IF_CHANGED,
  /// Neither side needs the other's value.
  UNDEFINED,
  /// It is 0, and neither side has that yet.
  CLEARED,
  /// It is 0, and the host has that.
  CLEARED_ON_HOST
} gpuopt_place;

/// Sets of places.
enum {
  ONLY_ON_DEVICE = 1 << ON_DEVICE | 1 << ON_DEVICE_IF_CHANGED,
  CURRENT_ON_DEVICE = ONLY_ON_DEVICE | 1 << ON_BOTH,
  STALE_ON_HOST = ONLY_ON_DEVICE | 1 << CLEARED,
  NOT_JUST_ON_HOST = CURRENT_ON_DEVICE | 1 << UNDEFINED | 1 << CLEARED | 1 << CLEARED_ON_HOST
};

/// Device memory that stands for a stretch of host memory.
typedef struct gpuopt_mirror {
  struct gpuopt_mirror *next;
  /// No two mirrors of a residence use the same byte. `room` is what is allocated.
  gpuopt_extent used, room;
  const gpuopt_backend *backend;
  gpuopt_gpu *gpu;
  gpuopt_buffer *buffer; ///< Null for kept memory that no call has used yet.
  /// What bytes held before they were `ON_DEVICE_IF_CHANGED`. At most one is set.
  gpuopt_buffer *snapshot_on_device;
  char *snapshot_on_host;
  /// Changes with the device's contents, and never comes back.
  uint64_t version;
  char name[32];
  /// Whether the program knows the device address, and so may read and write there at any time.
  bool is_exposed;
  /// Who has taken bytes of such a mirror to the host, and must settle it.
  const void *visitor;
  /// What the host should hold, if this is kept memory that is being checked.
  char *expected;
} gpuopt_mirror;

typedef struct {
  gpuopt_runs places;
  gpuopt_mirror *mirrors;
} gpuopt_residence;

static inline char *gpuopt_on_gpu(const gpuopt_mirror *mirror, long address) {
  return gpuopt_offset(mirror->buffer->memory, address - mirror->room.begin);
}

// mirrors.c
/// Of the mirrors that use any of the bytes, the one with the lowest addresses.
gpuopt_mirror *gpuopt_first_mirror(const gpuopt_residence *residence, gpuopt_extent bytes);
/// Gives a mirror memory for `room` on the call's GPU.
bool gpuopt_allocate_mirror(gpuopt_call *call, gpuopt_mirror *mirror, gpuopt_extent room,
                            const char *name);
/// The room for `bytes` in which `anchor` is aligned as an allocation is.
gpuopt_extent gpuopt_aligned_room(gpuopt_extent bytes, long anchor);
/// Makes one mirror on the call's GPU use all the bytes, which lie past `pointer`. It takes the
/// place of those that use some. If it `may_grow`, it gets spare room.
bool gpuopt_cover(gpuopt_call *call, gpuopt_residence *residence, gpuopt_extent bytes,
                  const gpuopt_pointer *pointer, bool may_grow);
/// Brings the host up to date, and frees the mirror's memory.
bool gpuopt_vacate(gpuopt_call *call, gpuopt_residence *residence, gpuopt_mirror *mirror);
void gpuopt_remove_mirror(gpuopt_residence *residence, gpuopt_mirror *mirror);
/// Removes the mirrors that meet the bytes and hold nothing.
void gpuopt_remove_idle_mirrors(gpuopt_residence *residence, gpuopt_extent bytes);
/// Copies nothing back.
void gpuopt_free_residence(gpuopt_residence *residence);
void gpuopt_change_version(gpuopt_mirror *mirror);

// coherence.c
/// The bytes lie in the mirror, which is on the call's GPU. With `has_holes`, pages of them may not
/// exist. The second is for bytes of which kernels will write some.
bool gpuopt_bring_to_device(gpuopt_call *call, gpuopt_residence *residence, gpuopt_mirror *mirror,
                            gpuopt_extent bytes, bool has_holes);
bool gpuopt_take_snapshot(gpuopt_call *call, gpuopt_residence *residence, gpuopt_mirror *mirror,
                          gpuopt_extent bytes, bool has_holes);
/// What brings a run that is only on the device to the host.
gpuopt_piece gpuopt_piece_of(const gpuopt_mirror *mirror, gpuopt_run run);
/// Makes the host fit for a use of any bytes.
bool gpuopt_bring_to_host(gpuopt_call *call, gpuopt_residence *residence, gpuopt_extent bytes,
                          enum gpuopt_use use);

// checking.c. These do nothing for a mirror that is not being checked.
bool gpuopt_start_checking(gpuopt_call *call, gpuopt_mirror *block);
/// Follows a copy of bytes of the block, in either direction.
void gpuopt_expect(const gpuopt_mirror *block, gpuopt_extent bytes);
/// Lets the host use the bytes, and aborts if it has changed any that have one of the places.
void gpuopt_reveal(const gpuopt_residence *kept, gpuopt_extent bytes, unsigned places);
/// Whether the address exists, although its page may be closed.
bool gpuopt_is_concealed(long address);
/// Keeps the host from what is stale there, in the blocks that meet the bytes.
void gpuopt_conceal(const gpuopt_residence *kept, gpuopt_extent bytes);

#endif
