// The memory that the watched C allocates. lib/Harness/Reference.cpp makes it call these.

#ifndef GPUOPT_RUNNER_HEAP_H
#define GPUOPT_RUNNER_HEAP_H

#include <stdbool.h>
#include <stddef.h>

void *gpuopt_watch_malloc(size_t bytes);
void *gpuopt_watch_calloc(size_t count, size_t bytes);
void *gpuopt_watch_realloc(void *old, size_t bytes);
void *gpuopt_watch_aligned_alloc(size_t alignment, size_t bytes);
int gpuopt_watch_posix_memalign(void **memory, size_t alignment, size_t bytes);

/// Memory that has been freed still counts.
bool is_allocated(const char *address);

#endif
