/* Enters a static library's host memory in the ledger. Link with %counted_heap. */
#include "ledger.h"

#include <stddef.h>

void *__real_calloc(size_t count, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void __real_free(void *memory);

void *__wrap_calloc(size_t count, size_t bytes) {
  if (ledger_step("malloc"))
    return NULL;
  ledger.alive[HOST_MEMORY]++;
  return __real_calloc(count, bytes);
}

void *__wrap_malloc(size_t bytes) { return __wrap_calloc(1, bytes); }

void *__wrap_aligned_alloc(size_t alignment, size_t bytes) {
  if (ledger_step("malloc"))
    return NULL;
  ledger.alive[HOST_MEMORY]++;
  return __real_aligned_alloc(alignment, bytes);
}

void __wrap_free(void *memory) {
  ledger.alive[HOST_MEMORY] -= memory != NULL;
  __real_free(memory);
}
