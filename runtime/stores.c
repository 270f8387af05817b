// Puts bytes that have come from the device into the caller's array, and touches no others.
#include "copies.h"

#include <string.h>

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

/// Stores what `part` has of the rows at `start`, in their dimensions below `depth`.
static void store_rows(const gpuopt_piece *piece, gpuopt_extent part, const char *after, long start,
                       int depth) {
  if (depth == 0) {
    gpuopt_extent row = gpuopt_common(part, (gpuopt_extent){start, start + piece->rows->width});
    if (!gpuopt_is_nothing(row))
      memcpy(piece->host + row.begin, after + (row.begin - part.begin), gpuopt_length(row));
    return;
  }
  long pitch = piece->rows->outer[depth - 1].pitch, count = piece->rows->outer[depth - 1].count;
  if (count == 0) {
    store_rows(piece, part, after, start, depth - 1);
    return;
  }
  for (long i = gpuopt_max(part.begin - start, 0) / pitch;
       i < count && start + i * pitch < part.end; i++)
    store_rows(piece, part, after, start + i * pitch, depth - 1);
}

/// Has no branch, since the bytes of a changed number agree at random.
static void store_changed_bytes(char *host, const char *after, const char *before, long bytes) {
  volatile char unused[sizeof(uint64_t)];
  volatile char *const targets[] = {unused, host};
  for (long i = 0; i < bytes; i++)
    targets[after[i] != before[i]][i] = after[i];
}

#ifdef __x86_64__
/// Asks the processor itself, since the compiler's way would need its support library.
__attribute__((target("xsave"))) static bool has_masked_stores(void) {
  enum { UNKNOWN, ABSENT, PRESENT, SAVED_VECTOR_STATE = 0xe6 };
  static _Atomic int answer;
  unsigned a, b, c, d;
  if (answer == UNKNOWN)
    answer = __get_cpuid(1, &a, &b, &c, &d) && (c & bit_OSXSAVE) &&
                     (_xgetbv(0) & SAVED_VECTOR_STATE) == SAVED_VECTOR_STATE &&
                     __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_AVX512BW)
                 ? PRESENT
                 : ABSENT;
  return answer == PRESENT;
}

__attribute__((target("avx512bw"))) static long store_masked(char *host, const char *after,
                                                             const char *before, long bytes) {
  long at = 0;
  for (const long step = sizeof(__m512i); at + step <= bytes; at += step) {
    __m512i fresh = _mm512_loadu_si512(after + at);
    __mmask64 changed = _mm512_cmpneq_epi8_mask(fresh, _mm512_loadu_si512(before + at));
    if (changed)
      _mm512_mask_storeu_epi8(host + at, changed, fresh);
  }
  return at;
}
#endif

static void store_changes(char *host, const char *after, const char *before, long bytes) {
  const long word = sizeof(uint64_t);
  long at = 0;
#ifdef __x86_64__
  if (has_masked_stores())
    at = store_masked(host, after, before, bytes);
#endif
  for (; at + word <= bytes; at += word)
    if (memcmp(after + at, before + at, word) != 0)
      store_changed_bytes(host + at, after + at, before + at, word);
  store_changed_bytes(host + at, after + at, before + at, bytes - at);
}

static void store_different_pages(char *host, const char *after, long bytes) {
  enum { SMALLEST_PAGE = 4096 };
  for (long at = 0, step; at < bytes; at += step) {
    step = gpuopt_min(SMALLEST_PAGE - (long)((uintptr_t)(host + at) % SMALLEST_PAGE), bytes - at);
    if (memcmp(host + at, after + at, step) != 0)
      memcpy(host + at, after + at, step);
  }
}

void gpuopt_store(const gpuopt_piece *piece, gpuopt_extent part, const char *after,
                  const char *before) {
  char *host = piece->host + part.begin;
  long bytes = gpuopt_length(part);
  switch (piece->kind) {
  case STORE_ALL:
    memcpy(host, after, bytes);
    break;
  case STORE_ROWS:
    store_rows(piece, part, after, 0, sizeof piece->rows->outer / sizeof *piece->rows->outer);
    break;
  case STORE_CHANGES:
    store_changes(host, after, piece->before_on_host ? piece->before_on_host + part.begin : before,
                  bytes);
    break;
  case STORE_DIFFERENT_PAGES:
    store_different_pages(host, after, bytes);
    break;
  }
}
