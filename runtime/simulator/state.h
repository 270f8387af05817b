// The state of one launch, shared by the parts of the simulator.
#ifndef GPUOPT_RUNTIME_SIMULATOR_STATE_H
#define GPUOPT_RUNTIME_SIMULATOR_STATE_H

#include "fiber.h"
#include "kernel.h"

#include <stdbool.h>

/// As a real it is a NaN, and as an integer -1.
enum { POISON = 0xff };

/// One access: its interval, its thread's number in the block and its site, from the high bits
/// down. An interval runs from one barrier of a block to the next. Blocks run one after another,
/// so intervals are numbered through the whole launch, from 1. Zero means no access.
typedef uint64_t sim_record;
enum { SITE_BITS = 18, THREAD_BITS = 10, INTERVAL_SHIFT = SITE_BITS + THREAD_BITS };

static inline uint64_t record_interval(sim_record record) { return record >> INTERVAL_SHIFT; }
static inline uint32_t record_thread(sim_record record) {
  return (record >> SITE_BITS) & ((1U << THREAD_BITS) - 1);
}
static inline uint32_t record_site(sim_record record) { return record & ((1U << SITE_BITS) - 1); }

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC } sim_access_kind;

typedef struct {
  sim_access_kind kind;
  sim_record record;
  const gpuopt_sim_region *region;
  int64_t offset;
  uint32_t bytes;
} sim_access;

/// The shadow of one page of global memory.
typedef struct {
  uintptr_t number;
  sim_record *cells;
} sim_page;

struct gpuopt_sim_region {
  char *base;
  int64_t begin, end;
  const char *name;
  bool bounded;
  bool tracked;             ///< False where nothing in this launch can write.
  sim_record *shared_cells; ///< Null for global memory.
  sim_page last_page;
};

typedef enum { THREAD_READY, THREAD_AT_BARRIER, THREAD_AT_SHUFFLE, THREAD_DONE } sim_status;

/// An asynchronous copy that has not landed.
typedef struct {
  gpuopt_sim_region *region;
  int64_t offset;
  uint32_t bytes, site;
  uint64_t group;
  char data[16];
} sim_copy;

typedef struct sim_piece sim_piece;

typedef struct {
  sim_piece *all;
  size_t count, capacity;
} sim_pieces;

typedef struct sim_launch sim_launch;

typedef struct {
  gpuopt_sim_ids ids;
  uint32_t number;
  sim_launch *launch;
  gpuopt_sim_fiber fiber;
  sim_status status;
  uint32_t site; ///< Where it waits.
  struct {
    uint32_t value, source, width, result;
  } shuffle;
  sim_copy *copies;
  size_t copy_count, copy_capacity;
  uint64_t closed_groups;
  void *offered; ///< Its operands of the matrix instruction at which it waits.
  sim_pieces product_pieces;
  uint64_t closed_products;
} sim_thread;

struct sim_launch {
  const gpuopt_sim_kernel *kernel;
  uint32_t grid[3];
  void **parameters;
  gpuopt_sim_region *regions; ///< One for each parameter.

  sim_thread *threads;
  uint32_t thread_count;
  char *stacks;
  size_t stack_bytes;
  gpuopt_sim_fiber scheduler;

  uint64_t block; ///< The number of the running block, with x fastest.
  uint64_t interval;
  uint64_t first_interval;   ///< Of the running block.
  uint64_t *first_intervals; ///< Of each block so far.

  size_t cell_records; ///< The records that the shadow keeps for each granule.
  sim_page *pages;     ///< A hash table.
  size_t page_count, page_capacity;

  /// A read of shared memory that nobody had written. Its report waits for the end of the
  /// interval, since a write by another thread until then makes it a race.
  sim_access unwritten_read;

  sim_pieces tensor_pieces;
  void *workspace;
};

static inline sim_record make_record(const sim_thread *thread, uint32_t site) {
  return thread->launch->interval << INTERVAL_SHIFT | (sim_record)thread->number << SITE_BITS |
         site;
}

/// Splits a number into coordinates, with x fastest.
static inline void to_coordinates(uint64_t number, uint64_t size_x, uint64_t size_y,
                                  uint32_t coordinates[3]) {
  coordinates[0] = (uint32_t)(number % size_x);
  coordinates[1] = (uint32_t)(number / size_x % size_y);
  coordinates[2] = (uint32_t)(number / size_x / size_y);
}

// threads.c
void gpuopt_sim_run_block(sim_launch *launch);

// shadow.c
size_t gpuopt_sim_cell_records(const gpuopt_sim_kernel *kernel);
/// The latest access to these bytes of a shared buffer with which one of `kind` would conflict.
sim_record gpuopt_sim_last_conflict(const sim_launch *launch, const gpuopt_sim_region *region,
                                    int64_t offset, uint32_t bytes, sim_access_kind kind);

// report.c: each prints on stderr and aborts.
_Noreturn void gpuopt_sim_report_race(const sim_launch *launch, sim_access access,
                                      sim_access_kind earlier_kind, sim_record earlier);
_Noreturn void gpuopt_sim_report_in_use(const sim_launch *launch, sim_access started,
                                        sim_record use);
_Noreturn void gpuopt_sim_report_signal(const sim_thread *thread, uint32_t site, const char *fault);
_Noreturn void gpuopt_sim_report_unwritten(const sim_launch *launch);
_Noreturn void gpuopt_sim_report_bounds(const sim_launch *launch, sim_access access);
_Noreturn void gpuopt_sim_report_alignment(const sim_launch *launch, sim_access access,
                                           uint32_t align);
_Noreturn void gpuopt_sim_report_subscript(const sim_thread *thread, uint32_t site, int64_t index,
                                           int64_t size);
/// `waiting` is at a barrier or shuffle that `other` will not come to.
_Noreturn void gpuopt_sim_report_divergence(const sim_thread *waiting, const sim_thread *other);
_Noreturn void gpuopt_sim_report_shuffle_width(const sim_thread *thread);
_Noreturn void gpuopt_sim_report_no_memory(const sim_launch *launch);

/// Returns `items`, or a longer copy, with room for one more than `count` items of `bytes` each.
void *gpuopt_sim_make_room(const sim_launch *launch, void *items, size_t count, size_t *capacity,
                           size_t bytes);

#endif
