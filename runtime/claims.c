// Tests that the written rows of tables overlap no other claim.
#include "tables.h"

#include <stdlib.h>

bool gpuopt_claim_rows(gpuopt_call *call, int pointer) {
  const gpuopt_pointer *array = &call->pointers[pointer];
  const gpuopt_survey *survey = array->table->survey;
  for (const gpuopt_row *row = survey->rows; row != survey->rows + survey->row_count; row++) {
    gpuopt_claim claim = {array->name, gpuopt_addresses(row->address, gpuopt_used_bytes(row)),
                          pointer, true, !gpuopt_is_nothing(row->used[GPUOPT_WRITE])};
    if (!gpuopt_is_nothing(claim.addresses) && !gpuopt_add_claim(call, claim))
      return false;
  }
  return true;
}

/// The written ones come first.
static int compare(const void *first, const void *second) {
  const gpuopt_claim *a = first, *b = second;
  if (a->is_written != b->is_written)
    return b->is_written - a->is_written;
  return (a->addresses.begin > b->addresses.begin) - (a->addresses.begin < b->addresses.begin);
}

/// The first of the sorted, disjoint claims that ends after `address`.
static long first_after(const gpuopt_claim *claims, long count, long address) {
  long low = 0;
  while (low < count) {
    long middle = low + (count - low) / 2;
    if (claims[middle].addresses.end > address)
      count = middle;
    else
      low = middle + 1;
  }
  return low;
}

static bool refuse(gpuopt_call *call, const gpuopt_claim *written, const gpuopt_claim *other) {
  if (other->is_row && other->pointer == written->pointer)
    return gpuopt_violate(call, "a row of '%s' is written and overlaps another", written->name);
  return gpuopt_violate(call, "a row of '%s' is written and overlaps '%s'", written->name,
                        other->name);
}

bool gpuopt_check_rows(gpuopt_call *call) {
  gpuopt_claim *claims = call->entry->claims;
  long count = call->entry->claim_count, written = 0;
  for (long i = 0; i < count; i++)
    written += claims[i].is_written;
  if (written == 0)
    return true;
  qsort(claims, (size_t)count, sizeof *claims, compare);
  for (long i = 1; i < written; i++)
    if (claims[i].addresses.begin < claims[i - 1].addresses.end)
      return refuse(call, &claims[i - 1], &claims[i]);
  for (const gpuopt_claim *other = claims + written; other != claims + count; other++)
    for (long i = first_after(claims, written, other->addresses.begin);
         i < written && claims[i].addresses.begin < other->addresses.end; i++)
      if (other->is_row || other->pointer != claims[i].pointer)
        return refuse(call, &claims[i], other);
  return true;
}
