// Asynchronous copies land as late as a GPU may let them: at the await that covers them.
#include "state.h"

#include <string.h>

void gpuopt_sim_start_copy(gpuopt_sim_ids *self, uint32_t site, gpuopt_sim_region *region,
                           int64_t offset, const void *source, uint32_t bytes) {
  sim_thread *thread = (sim_thread *)self;
  thread->copies = gpuopt_sim_make_room(thread->launch, thread->copies, thread->copy_count,
                                        &thread->copy_capacity, sizeof *thread->copies);
  sim_copy *copy = &thread->copies[thread->copy_count++];
  *copy = (sim_copy){region, offset, bytes, site, thread->closed_groups, {0}};
  memcpy(copy->data, source, bytes);
  // A GPU may write at any time from now on.
  memset(gpuopt_sim_write(self, site, region, offset, bytes, bytes), POISON, bytes);
}

void gpuopt_sim_await(gpuopt_sim_ids *self, uint32_t pending) {
  sim_thread *thread = (sim_thread *)self;
  ++thread->closed_groups;
  size_t kept = 0;
  for (size_t i = 0; i < thread->copy_count; ++i) {
    const sim_copy *copy = &thread->copies[i];
    if (copy->group + pending >= thread->closed_groups)
      thread->copies[kept++] = *copy;
    else
      memcpy(gpuopt_sim_write(self, copy->site, copy->region, copy->offset, copy->bytes, 1),
             copy->data, copy->bytes);
  }
  thread->copy_count = kept;
}
