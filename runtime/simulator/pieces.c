#include "pieces.h"

#include <stdlib.h>

sim_piece *gpuopt_sim_hold_piece(const sim_thread *thread, sim_pieces *pieces, uint32_t site,
                                 gpuopt_sim_region *region, int64_t offset, uint64_t group,
                                 sim_access_kind kind) {
  pieces->all = gpuopt_sim_make_room(thread->launch, pieces->all, pieces->count, &pieces->capacity,
                                     sizeof *pieces->all);
  sim_piece *piece = &pieces->all[pieces->count++];
  *piece = (sim_piece){region, offset, kind, make_record(thread, site), 0, group, {0}};
  piece->last_use = gpuopt_sim_last_conflict(thread->launch, region, offset, PIECE_BYTES, kind);
  return piece;
}

void gpuopt_sim_check_piece(const sim_launch *launch, const sim_piece *piece) {
  sim_record use =
      gpuopt_sim_last_conflict(launch, piece->region, piece->offset, PIECE_BYTES, piece->kind);
  if (use != piece->last_use)
    gpuopt_sim_report_in_use(
        launch, (sim_access){piece->kind, piece->start, piece->region, piece->offset, PIECE_BYTES},
        use);
}

void *gpuopt_sim_workspace(sim_launch *launch, size_t bytes) {
  if (!launch->workspace)
    launch->workspace = malloc(bytes);
  if (!launch->workspace)
    gpuopt_sim_report_no_memory(launch);
  return launch->workspace;
}
