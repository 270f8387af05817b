#include "heap.h"

#include "plan.h"

#include <stdint.h>
#include <stdlib.h>

static struct block {
  uintptr_t begin, bytes;
} *blocks;
static long block_count;

static void *note(void *memory, size_t bytes) {
  long at = 0;
  while (at < block_count && blocks[at].begin != (uintptr_t)memory)
    at++;
  if (at == block_count) {
    block_count++;
    // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage): a failure ends the process.
    blocks = realloc(blocks, block_count * sizeof *blocks);
    if (!blocks)
      die("out of memory");
  }
  blocks[at] = (struct block){(uintptr_t)memory, memory ? bytes : 0};
  return memory;
}

void *gpuopt_watch_malloc(size_t bytes) { return note(malloc(bytes), bytes); }

void *gpuopt_watch_calloc(size_t count, size_t bytes) {
  return note(calloc(count, bytes), count * bytes);
}

void *gpuopt_watch_realloc(void *old, size_t bytes) { return note(realloc(old, bytes), bytes); }

void *gpuopt_watch_aligned_alloc(size_t alignment, size_t bytes) {
  return note(aligned_alloc(alignment, bytes), bytes);
}

int gpuopt_watch_posix_memalign(void **memory, size_t alignment, size_t bytes) {
  int error = posix_memalign(memory, alignment, bytes);
  if (!error)
    note(*memory, bytes);
  return error;
}

bool is_allocated(const char *address) {
  for (long at = block_count; at-- > 0;)
    if ((uintptr_t)address - blocks[at].begin < blocks[at].bytes)
      return true;
  return false;
}
