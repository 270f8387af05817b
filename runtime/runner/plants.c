#include "plants.h"

#include <string.h>

void plant_numbers(const struct problem *problem, void *const *holders) {
  for (const struct plant *p = problem->plants; p < problem->plants + problem->plant_count; p++)
    if (p->target < 0)
      memcpy((char *)holders[p->holder] + p->offset, &p->value, p->bytes);
}

static void plant_rows(const struct plant *plant, long dim, char *slot, char *row) {
  if (dim == plant->rank) {
    memcpy(slot, (void *)&row, sizeof row);
    return;
  }
  const struct step *step = &plant->steps[dim];
  for (long i = 0; i < step->count; i++)
    plant_rows(plant, dim + 1, slot + i * step->slot_bytes, row + i * step->row_bytes);
}

void plant_pointers(const struct problem *problem, void *const *holders, void *const *targets,
                    bool with_nulls) {
  for (const struct plant *p = problem->plants; p < problem->plants + problem->plant_count; p++)
    if (p->target >= 0)
      plant_rows(p, 0, (char *)holders[p->holder] + p->offset,
                 p->is_null && with_nulls ? NULL : (char *)targets[p->target] + p->value);
}
