// Sets up a launch, runs its blocks one after another, and releases it.
#include "state.h"

#include <stdlib.h>
#include <string.h>

enum {
  ALLOCATION_ALIGNMENT = 256,
  /// Room for spilled values, libm and a report. The odd part spreads the stacks over the cache.
  STACK_RESERVE = 128 * 1024 + 320,
};

static const uint32_t max_grid[3] = {INT32_MAX, UINT16_MAX, UINT16_MAX};

void *gpuopt_sim_allocate(size_t bytes) {
  size_t rounded = (bytes | (ALLOCATION_ALIGNMENT - 1)) + 1;
  void *memory = rounded ? aligned_alloc(ALLOCATION_ALIGNMENT, rounded) : NULL;
  return memory ? memset(memory, POISON, bytes) : NULL;
}

void gpuopt_sim_free(void *memory) { free(memory); }

void gpuopt_sim_copy(void *to, const void *from, size_t bytes) {
  if (bytes)
    memcpy(to, from, bytes);
}

const gpuopt_sim_kernel *gpuopt_sim_find(const gpuopt_sim_module *module, const char *name) {
  for (int64_t i = 0; i < module->kernel_count; ++i)
    if (strcmp(module->kernels[i].name, name) == 0)
      return &module->kernels[i];
  return NULL;
}

static gpuopt_sim_region global_region(char *pointer, const char *name,
                                       const gpuopt_sim_range *ranges, size_t range_count) {
  gpuopt_sim_region region = {.base = pointer, .begin = INT64_MIN, .end = INT64_MAX, .name = name};
  for (size_t i = 0; i < range_count; ++i) {
    const gpuopt_sim_range *range = &ranges[i];
    if (range->pointer != pointer)
      continue;
    if (!region.bounded)
      region.begin = region.end = 0;
    region.bounded = true;
    if (range->name)
      region.name = range->name;
    if (range->begin >= range->end)
      continue;
    bool first = region.begin == region.end;
    if (first || range->begin < region.begin)
      region.begin = range->begin;
    if (first || range->end > region.end)
      region.end = range->end;
  }
  return region;
}

static bool may_overlap(const gpuopt_sim_region *a, const gpuopt_sim_region *b) {
  if (!a->bounded || !b->bounded)
    return true;
  int64_t distance = (int64_t)((uintptr_t)b->base - (uintptr_t)a->base);
  return a->begin - distance < b->end && b->begin < a->end - distance;
}

/// Most accesses read memory that nothing writes, and need no shadow.
static void choose_tracked_regions(sim_launch *launch) {
  const gpuopt_sim_kernel *kernel = launch->kernel;
  for (int64_t i = 0; i < kernel->parameter_count; ++i) {
    gpuopt_sim_region *region = &launch->regions[i];
    region->tracked = kernel->parameters[i].role != GPUOPT_SIM_INPUT;
    for (int64_t j = 0; j < kernel->parameter_count && !region->tracked; ++j)
      region->tracked = kernel->parameters[j].role == GPUOPT_SIM_OUTPUT &&
                        may_overlap(region, &launch->regions[j]);
  }
}

static bool bind_parameters(sim_launch *launch, void *const *arguments,
                            const gpuopt_sim_range *ranges, size_t range_count) {
  const gpuopt_sim_kernel *kernel = launch->kernel;
  launch->parameters = (void **)calloc(kernel->parameter_count + 1, sizeof(void *));
  launch->regions = calloc(kernel->parameter_count + 1, sizeof *launch->regions);
  if (!launch->parameters || !launch->regions)
    return false;
  for (int64_t i = 0; i < kernel->parameter_count; ++i) {
    const gpuopt_sim_parameter *parameter = &kernel->parameters[i];
    gpuopt_sim_region *region = &launch->regions[i];
    launch->parameters[i] = parameter->role == GPUOPT_SIM_SCALAR ? arguments[i] : region;
    if (parameter->role == GPUOPT_SIM_SHARED) {
      size_t granules = (parameter->shared_bytes >> kernel->granule_log2) + 1;
      *region = (gpuopt_sim_region){
          .base = gpuopt_sim_allocate(parameter->shared_bytes),
          .end = parameter->shared_bytes,
          .name = parameter->name,
          .bounded = true,
          .shared_cells = calloc(granules * launch->cell_records, sizeof(sim_record))};
      if (!region->base || !region->shared_cells)
        return false;
    } else if (parameter->role != GPUOPT_SIM_SCALAR) {
      *region = global_region(*(char **)arguments[i], parameter->name, ranges, range_count);
    }
  }
  choose_tracked_regions(launch);
  return true;
}

static bool make_threads(sim_launch *launch) {
  const gpuopt_sim_kernel *kernel = launch->kernel;
  launch->thread_count = (uint32_t)(kernel->block[0] * kernel->block[1] * kernel->block[2]);
  launch->threads = calloc(launch->thread_count, sizeof *launch->threads);
  if (!launch->threads)
    return false;
  for (uint32_t i = 0; i < launch->thread_count; ++i) {
    sim_thread *thread = &launch->threads[i];
    thread->number = i;
    thread->launch = launch;
    to_coordinates(i, kernel->block[0], kernel->block[1], thread->ids.thread);
    memcpy(thread->ids.grid, launch->grid, sizeof launch->grid);
  }
  if (!kernel->synchronizes)
    return true;
  launch->stack_bytes = kernel->local_bytes + STACK_RESERVE;
  launch->stacks = malloc(launch->thread_count * launch->stack_bytes);
  return launch->stacks;
}

static void start_block(sim_launch *launch) {
  launch->first_interval = launch->first_intervals[launch->block] = ++launch->interval;
  uint32_t block[3];
  to_coordinates(launch->block, launch->grid[0], launch->grid[1], block);
  for (uint32_t i = 0; i < launch->thread_count; ++i)
    memcpy(launch->threads[i].ids.block, block, sizeof block);
  for (int64_t i = 0; i < launch->kernel->parameter_count; ++i)
    if (launch->regions[i].shared_cells)
      memset(launch->regions[i].base, POISON, launch->regions[i].end);
}

static void release(sim_launch *launch) {
  for (int64_t i = 0; launch->regions && i < launch->kernel->parameter_count; ++i) {
    if (launch->kernel->parameters[i].role == GPUOPT_SIM_SHARED)
      gpuopt_sim_free(launch->regions[i].base);
    free(launch->regions[i].shared_cells);
  }
  for (size_t i = 0; i < launch->page_capacity; ++i)
    free(launch->pages[i].cells);
  free(launch->pages);
  free(launch->first_intervals);
  free(launch->stacks);
  for (uint32_t i = 0; launch->threads && i < launch->thread_count; ++i) {
    free(launch->threads[i].copies);
    free(launch->threads[i].product_pieces.all);
  }
  free(launch->tensor_pieces.all);
  free(launch->workspace);
  free(launch->threads);
  free(launch->regions);
  free((void *)launch->parameters);
}

const char *gpuopt_sim_launch(const gpuopt_sim_kernel *kernel, const uint32_t grid[3],
                              const uint32_t block[3], void *const *arguments,
                              const gpuopt_sim_range *ranges, size_t range_count) {
  for (int i = 0; i < 3; ++i) {
    if (grid[i] == 0 || grid[i] > max_grid[i])
      return "the grid is empty or exceeds the hardware's limits";
    if (block[i] != kernel->block[i])
      return "the block size is not the one that the kernel was compiled for";
  }
  sim_launch launch = {.kernel = kernel,
                       .grid = {grid[0], grid[1], grid[2]},
                       .cell_records = gpuopt_sim_cell_records(kernel)};
  uint64_t block_count = (uint64_t)grid[0] * grid[1] * grid[2];
  launch.first_intervals = calloc(block_count, sizeof *launch.first_intervals);
  bool ready = launch.first_intervals && bind_parameters(&launch, arguments, ranges, range_count) &&
               make_threads(&launch);
  for (; ready && launch.block < block_count; ++launch.block) {
    start_block(&launch);
    gpuopt_sim_run_block(&launch);
  }
  release(&launch);
  return ready ? NULL : "the simulator is out of memory";
}

void *gpuopt_sim_make_room(const sim_launch *launch, void *items, size_t count, size_t *capacity,
                           size_t bytes) {
  if (count < *capacity)
    return items;
  *capacity = (2 * *capacity) + 8;
  void *grown = realloc(items, *capacity * bytes);
  if (!grown)
    gpuopt_sim_report_no_memory(launch);
  return grown;
}
