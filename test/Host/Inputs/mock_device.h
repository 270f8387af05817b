/* The device behind both mock drivers. It logs to stdout, and runs window.c's kernel on the host.
 * MOCK_FAIL names a step that fails, and MOCK_CHIP the chip. */
#include "expect.h"

#include <stdint.h>
#include <string.h>

/* Streams are small numbers. This one is being captured. */
#define CAPTURED_STREAM 0x300

static int fails(const char *step) {
  const char *wanted = getenv("MOCK_FAIL");
  return wanted && strcmp(wanted, step) == 0;
}

static int mock_load(const void *code) {
  int is_binary = memcmp(code, "\177ELF", 4) == 0;
  if (is_binary) {
    printf("load binary\n");
  } else {
    const char *target = strstr(code, ".target ");
    printf("load ptx %.*s\n", (int)strcspn(target, "\n"), target);
  }
  return is_binary && fails("binary") ? 200 : 0;
}

static int mock_allocate(void **memory, size_t bytes) {
  printf("allocate %zu\n", bytes);
  return fails("allocate") || posix_memalign(memory, 256, bytes) != 0 ? 2 : 0;
}

static int mock_free(void *memory) {
  printf("free\n");
  free(memory);
  return 0;
}

static int mock_copy(const char *step, void *to, const void *from, size_t bytes) {
  printf("%s %zu\n", step, bytes);
  if (fails(step))
    return 1;
  memcpy(to, from, bytes);
  return 0;
}

static int mock_launch(unsigned blocks, unsigned shared_bytes, const void *stream, int first,
                       const int *a, int step, int *b) {
  printf("launch blocks=%u shared=%u stream=%#lx aligned=%d\n", blocks, shared_bytes,
         (unsigned long)stream, ((uintptr_t)a | (uintptr_t)b) % 256 == 0);
  for (int i = first; i < first + (int)blocks; i++)
    b[i * step] = a[i] + 1;
  return fails("launch");
}
