// Memory that the program keeps on the device between calls. A block gets its device memory from
// the first call that uses it, and bytes travel only when the other side needs them.
//
// Every library exports these functions. They are weak, so that static libraries link together.
#include "process.h"
#include "transfer.h"

#include <stdlib.h>

#define PUBLIC __attribute__((weak)) GPUOPT_EXPORT

gpuopt_residence *gpuopt_lock_kept(void) {
  gpuopt_process *process = gpuopt_this_process();
  if (!process || !process->keeps_any)
    return NULL;
  // A block may come to point to this library's back end.
  gpuopt_pin_library();
  pthread_mutex_lock(&process->kept_lock);
  return &process->kept;
}

void gpuopt_unlock_kept(void) {
  gpuopt_process *process = gpuopt_this_process();
  process->keeps_any = process->kept.mirrors;
  pthread_mutex_unlock(&process->kept_lock);
}

/// The program may read or write an exposed block on the device at any time, so the device must
/// have all of it, and the host can be sure of nothing.
static bool settle(gpuopt_call *call, gpuopt_residence *kept, gpuopt_mirror *block,
                   gpuopt_extent bytes) {
  gpuopt_visit visit;
  bool is_settled = gpuopt_begin_visit(call, block->backend, block->gpu, &visit) &&
                    gpuopt_bring_to_device(call, kept, block, bytes, false) && gpuopt_wait(call) &&
                    gpuopt_assign(call, &kept->places, bytes, ON_DEVICE_IF_CHANGED);
  gpuopt_end_visit(call, &visit);
  return is_settled;
}

bool gpuopt_settle_kept(gpuopt_call *call, const void *visitor) {
  gpuopt_residence *kept = gpuopt_lock_kept();
  if (!kept)
    return true;
  bool is_settled = true;
  for (gpuopt_mirror *block = kept->mirrors; block && is_settled; block = block->next) {
    if (block->visitor == visitor) {
      block->visitor = NULL;
      is_settled = settle(call, kept, block, block->used);
    }
  }
  gpuopt_unlock_kept();
  return is_settled;
}

typedef bool action(gpuopt_call *call, gpuopt_residence *kept, gpuopt_extent bytes);

static int perform(const char *name, action *act, const void *address, size_t bytes) {
  gpuopt_program program = {.name = name};
  gpuopt_call call = {.program = &program, .traces = gpuopt_is_enabled("GPUOPT_TRACE")};
  gpuopt_process *process = gpuopt_this_process();
  if (bytes > (size_t)gpuopt_largest_offset || (uintptr_t)address > (size_t)gpuopt_largest_offset) {
    gpuopt_fail(&call, GPUOPT_ERROR_ASSUMPTION, "%s: there are no %zu bytes at %p", name, bytes,
                address);
  } else if (!process) {
    gpuopt_fail(&call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  } else if (address && bytes > 0) {
    gpuopt_pin_library();
    pthread_mutex_lock(&process->kept_lock);
    act(&call, &process->kept, (gpuopt_extent){(long)address, (long)address + (long)bytes});
    gpuopt_unlock_kept();
  }
  if (call.status != GPUOPT_SUCCESS)
    gpuopt_remember_error(&call);
  return call.status;
}

/// Blocks that overlap become one.
static bool keep(gpuopt_call *call, gpuopt_residence *kept, gpuopt_extent bytes) {
  gpuopt_extent all = bytes;
  for (gpuopt_mirror *old = kept->mirrors; old; old = old->next) {
    if (gpuopt_holds(old->used, bytes))
      return true;
    if (!gpuopt_meet(old->used, bytes))
      continue;
    if (old->is_exposed)
      return gpuopt_fail(call, GPUOPT_ERROR_ASSUMPTION,
                         "a kept block cannot grow once gpuopt_device_address has named its place");
    if (!gpuopt_vacate(call, kept, old))
      return false;
    all = gpuopt_either_extent(all, old->used);
  }
  gpuopt_mirror *block = malloc(sizeof *block);
  if (!block)
    return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
  gpuopt_remove_idle_mirrors(kept, bytes);
  *block = (gpuopt_mirror){.next = kept->mirrors, .used = all};
  kept->mirrors = block;
  return true;
}

static bool announce(gpuopt_call *call, gpuopt_residence *kept, gpuopt_extent bytes,
                     enum gpuopt_use use) {
  if (!gpuopt_bring_to_host(call, kept, bytes, use))
    return false;
  for (gpuopt_mirror *block = kept->mirrors; block; block = block->next)
    if (block->is_exposed && gpuopt_meet(block->used, bytes) &&
        !settle(call, kept, block, gpuopt_common(block->used, bytes)))
      return false;
  return true;
}

static bool to_host(gpuopt_call *call, gpuopt_residence *kept, gpuopt_extent bytes) {
  return announce(call, kept, bytes, GPUOPT_READS);
}

static bool to_device(gpuopt_call *call, gpuopt_residence *kept, gpuopt_extent bytes) {
  return announce(call, kept, bytes, GPUOPT_OVERWRITES);
}

/// The block ends even if its contents are lost, so that its addresses can be used again.
static bool release(gpuopt_call *call, gpuopt_residence *kept, gpuopt_extent bytes) {
  gpuopt_mirror *block = gpuopt_first_mirror(kept, bytes);
  if (!block)
    return true;
  bool is_whole = gpuopt_vacate(call, kept, block);
  if (gpuopt_assign(call, &kept->places, block->used, ON_HOST))
    gpuopt_remove_mirror(kept, block);
  return is_whole;
}

static bool expose(gpuopt_call *call, gpuopt_residence *kept, gpuopt_extent bytes) {
  gpuopt_mirror *block = gpuopt_first_mirror(kept, bytes);
  if (!block || block->is_exposed)
    return true;
  return block->is_exposed = (block->buffer || (gpuopt_connect_without_kernels(call) &&
                                                gpuopt_place_kept(call, kept, block, "kept"))) &&
                             settle(call, kept, block, block->used);
}

PUBLIC int gpuopt_keep(const void *address, size_t bytes) {
  return perform("gpuopt_keep", keep, address, bytes);
}

PUBLIC int gpuopt_to_host(const void *address, size_t bytes) {
  return perform("gpuopt_to_host", to_host, address, bytes);
}

PUBLIC int gpuopt_to_device(const void *address, size_t bytes) {
  return perform("gpuopt_to_device", to_device, address, bytes);
}

PUBLIC int gpuopt_release(const void *address) {
  return perform("gpuopt_release", release, address, 1);
}

PUBLIC void *gpuopt_device_address(const void *address) {
  gpuopt_residence *kept;
  if (perform("gpuopt_device_address", expose, address, 1) != GPUOPT_SUCCESS ||
      !(kept = gpuopt_lock_kept()))
    return NULL;
  const gpuopt_mirror *block =
      gpuopt_first_mirror(kept, gpuopt_addresses(address, (gpuopt_extent){0, 1}));
  char *place = block && block->is_exposed ? gpuopt_on_gpu(block, (long)address) : NULL;
  gpuopt_unlock_kept();
  return place;
}
