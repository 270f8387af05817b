#include "runs.h"

#include <stdlib.h>
#include <string.h>

/// The position of the first run that ends after the address.
static long search(const gpuopt_runs *runs, long address) {
  long low = 0, high = runs->count;
  while (low < high) {
    long middle = (low + high) / 2;
    if (runs->sorted[middle].bytes.end > address)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

gpuopt_run gpuopt_run_at(const gpuopt_runs *runs, long address) {
  long at = search(runs, address);
  if (at < runs->count && runs->sorted[at].bytes.begin <= address)
    return runs->sorted[at];
  return (gpuopt_run){{at > 0 ? runs->sorted[at - 1].bytes.end : LONG_MIN,
                       at < runs->count ? runs->sorted[at].bytes.begin : LONG_MAX},
                      0};
}

gpuopt_run gpuopt_first_run(const gpuopt_runs *runs, gpuopt_extent bytes) {
  gpuopt_run run = gpuopt_run_at(runs, bytes.begin);
  run.bytes = gpuopt_common(run.bytes, bytes);
  return run;
}

bool gpuopt_has_any(const gpuopt_runs *runs, gpuopt_extent bytes, unsigned set) {
  FOR_EACH_RUN(run, runs, bytes) {
    if (set >> run.value & 1)
      return true;
  }
  return false;
}

/// Grows early, so that a call has room to note its results if it had room to begin.
static bool make_room(gpuopt_runs *runs, long count) {
  enum { SPARE = 16 };
  if (count + SPARE > runs->capacity) {
    long capacity = 2 * (count + SPARE);
    gpuopt_run *grown = malloc(capacity * sizeof *grown);
    if (grown) {
      if (runs->count)
        memcpy(grown, runs->sorted, runs->count * sizeof *grown);
      free(runs->sorted);
      runs->sorted = grown;
      runs->capacity = capacity;
    }
  }
  return count <= runs->capacity;
}

bool gpuopt_assign(gpuopt_call *call, gpuopt_runs *runs, gpuopt_extent bytes, long value) {
  if (gpuopt_is_nothing(bytes))
    return true;
  // The runs from `first` to `last` touch the bytes, and give way to at most three.
  long first = bytes.begin == LONG_MIN ? 0 : search(runs, bytes.begin - 1), last = first;
  while (last < runs->count && runs->sorted[last].bytes.begin <= bytes.end)
    last++;
  gpuopt_run parts[3] = {{.value = 0}, {bytes, value}, {.value = 0}};
  if (first < last) {
    gpuopt_run before = runs->sorted[first], after = runs->sorted[last - 1];
    if (before.value == value)
      parts[1].bytes.begin = gpuopt_min(bytes.begin, before.bytes.begin);
    else if (before.bytes.begin < bytes.begin)
      parts[0] = (gpuopt_run){{before.bytes.begin, bytes.begin}, before.value};
    if (after.value == value)
      parts[1].bytes.end = gpuopt_max(bytes.end, after.bytes.end);
    else if (after.bytes.end > bytes.end)
      parts[2] = (gpuopt_run){{bytes.end, after.bytes.end}, after.value};
  }
  long added = 0;
  for (int i = 0; i < 3; i++)
    if (parts[i].value)
      parts[added++] = parts[i];
  if (added == 0 && first == last)
    return true;
  long count = runs->count - (last - first) + added;
  if (count > runs->count && !make_room(runs, count))
    return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  memmove(runs->sorted + first + added, runs->sorted + last, (runs->count - last) * sizeof *parts);
  memcpy(runs->sorted + first, parts, added * sizeof *parts);
  runs->count = count;
  return true;
}

void gpuopt_free_runs(gpuopt_runs *runs) {
  free(runs->sorted);
  *runs = (gpuopt_runs){0};
}
