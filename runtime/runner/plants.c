#include "plants.h"

#include <stdint.h>
#include <string.h>

void plant_numbers(const struct problem *problem, void *const *holders) {
  for (const struct plant *p = problem->plants; p < problem->plants + problem->plant_count; p++)
    if (p->target < 0)
      memcpy((char *)holders[p->holder] + p->offset, &p->value, p->bytes);
}

/// If `shift` is not 0, the slots hold pointers that are too high by that much, or planted already.
static void plant_rows(const struct plant *plant, long dim, char *slot, uintptr_t row,
                       uintptr_t shift) {
  if (dim == plant->rank) {
    uintptr_t old;
    memcpy(&old, slot, sizeof old);
    if (shift != 0 && old != row)
      row = old - shift;
    memcpy(slot, &row, sizeof row);
    return;
  }
  const struct step *step = &plant->steps[dim];
  for (long i = 0; i < step->count; i++)
    plant_rows(plant, dim + 1, slot + i * step->slot_bytes, row + i * step->row_bytes, shift);
}

void plant_pointers(const struct problem *problem, void *const *holders, void *const *targets,
                    bool with_nulls) {
  for (const struct plant *p = problem->plants; p < problem->plants + problem->plant_count; p++)
    if (p->target >= 0)
      plant_rows(p, 0, (char *)holders[p->holder] + p->offset,
                 p->is_null && with_nulls ? 0 : (uintptr_t)targets[p->target] + p->value, 0);
}

void replant_pointers(const struct problem *problem, void *const *holders, void *const *sources) {
  for (const struct plant *p = problem->plants; p < problem->plants + problem->plant_count; p++)
    if (p->target >= 0 && !p->is_null)
      plant_rows(p, 0, (char *)holders[p->holder] + p->offset,
                 (uintptr_t)holders[p->target] + p->value,
                 (uintptr_t)sources[p->target] - (uintptr_t)holders[p->target]);
}
