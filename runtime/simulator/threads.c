// Runs the threads of a block in turn, each up to its next barrier or shuffle.
#include "state.h"

static void suspend(sim_thread *thread, sim_status status, uint32_t site) {
  thread->status = status;
  thread->site = site;
  gpuopt_sim_switch(&thread->fiber, thread->launch->scheduler);
}

void gpuopt_sim_barrier(gpuopt_sim_ids *self, uint32_t site) {
  suspend((sim_thread *)self, THREAD_AT_BARRIER, site);
}

uint32_t gpuopt_sim_shuffle(gpuopt_sim_ids *self, uint32_t site, uint32_t value, uint32_t source,
                            uint32_t width) {
  sim_thread *thread = (sim_thread *)self;
  int64_t warp_size = thread->launch->kernel->warp_size;
  thread->shuffle.value = value;
  thread->shuffle.source = source;
  thread->shuffle.width = width;
  thread->site = site;
  if (width > warp_size || (thread->number & (warp_size - 1)) >= width)
    gpuopt_sim_report_shuffle_width(thread);
  suspend(thread, THREAD_AT_SHUFFLE, site);
  return thread->shuffle.result;
}

static void run_fiber(void *argument) {
  sim_thread *thread = argument;
  thread->launch->kernel->run(&thread->ids, thread->launch->parameters);
  suspend(thread, THREAD_DONE, 0);
}

static void check_same_place(const sim_thread *waiting, const sim_thread *other) {
  if (other->status != waiting->status || other->site != waiting->site)
    gpuopt_sim_report_divergence(waiting, other);
}

/// Completes the shuffle that `leader` waits at.
static void exchange(sim_thread *lanes, uint32_t lane_count, const sim_thread *leader) {
  uint32_t count = leader->shuffle.width < lane_count ? leader->shuffle.width : lane_count;
  for (uint32_t i = 0; i < count; ++i) {
    check_same_place(leader, &lanes[i]);
    uint32_t source = lanes[i].shuffle.source;
    lanes[i].shuffle.result = source < count ? lanes[source].shuffle.value : POISON * 0x01010101U;
  }
  for (uint32_t i = 0; i < count; ++i)
    lanes[i].status = THREAD_READY;
}

/// Runs a warp until each of its lanes is at a barrier or done.
static void run_warp(sim_launch *launch, sim_thread *lanes, uint32_t lane_count) {
  for (;;) {
    // The narrowest shuffle goes first: its lanes may be on their way to a wider one.
    const sim_thread *leader = NULL;
    for (sim_thread *lane = lanes; lane != lanes + lane_count; ++lane) {
      if (lane->status == THREAD_READY)
        gpuopt_sim_switch(&launch->scheduler, lane->fiber);
      if (lane->status == THREAD_AT_SHUFFLE &&
          (!leader || lane->shuffle.width < leader->shuffle.width))
        leader = lane;
    }
    if (!leader)
      return;
    exchange(lanes, lane_count, leader);
  }
}

/// Returns false once all threads are done.
static bool pass_barrier(sim_launch *launch) {
  sim_thread *end = launch->threads + launch->thread_count;
  const sim_thread *waiting = launch->threads;
  while (waiting != end && waiting->status != THREAD_AT_BARRIER)
    ++waiting;
  if (waiting == end)
    return false;
  for (sim_thread *thread = launch->threads; thread != end; ++thread)
    check_same_place(waiting, thread);
  for (sim_thread *thread = launch->threads; thread != end; ++thread)
    thread->status = THREAD_READY;
  ++launch->interval;
  return true;
}

static void run_fibers(sim_launch *launch) {
  for (uint32_t i = 0; i < launch->thread_count; ++i) {
    sim_thread *thread = &launch->threads[i];
    thread->status = THREAD_READY;
    thread->copy_count = 0;
    thread->fiber = gpuopt_sim_make_fiber(launch->stacks + i * launch->stack_bytes,
                                          launch->stack_bytes, run_fiber, thread);
  }
  uint32_t warp_size = (uint32_t)launch->kernel->warp_size;
  do {
    for (uint32_t first = 0; first < launch->thread_count; first += warp_size) {
      uint32_t left = launch->thread_count - first;
      run_warp(launch, launch->threads + first, left < warp_size ? left : warp_size);
    }
  } while (!launch->unwritten_read.record && pass_barrier(launch));
}

void gpuopt_sim_run_block(sim_launch *launch) {
  if (launch->kernel->synchronizes)
    run_fibers(launch);
  else
    for (uint32_t i = 0; i < launch->thread_count; ++i)
      launch->kernel->run(&launch->threads[i].ids, launch->parameters);
  if (launch->unwritten_read.record)
    gpuopt_sim_report_unwritten(launch);
}
