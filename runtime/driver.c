// Loads a vendor's driver, and makes the calls to it that several parts of the runtime need.
#include "internal.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { MODE_UNCHANGED = -1 };

static void *open_driver(const char *const *files, char problem[PROBLEM_BYTES]) {
  void *library = NULL;
  // Streams and pointers mean something only to the version that the program has loaded.
  for (const char *const *file = files; *file && !library; file++)
    library = dlopen(*file, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
  for (const char *const *file = files; *file && !library; file++) {
    library = dlopen(*file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
      snprintf(problem, PROBLEM_BYTES, "its driver cannot be loaded (%s)", dlerror());
  }
  return library;
}

bool gpuopt_load_driver(const char *const *files, const gpuopt_import *imports, size_t count,
                        char problem[PROBLEM_BYTES]) {
  void *library = open_driver(files, problem);
  if (!library)
    return false;
  for (const gpuopt_import *import = imports; import != imports + count; import++) {
    void *function = dlsym(library, import->name);
    memcpy(import->slot, &function, sizeof function);
    if (!function && !import->optional) {
      snprintf(problem, PROBLEM_BYTES, "its driver is too old to have %s", import->name);
      return false;
    }
  }
  return true;
}

int gpuopt_relax(const gpuopt_backend *backend) {
  int mode = DRIVER_CAPTURE_RELAXED;
  bool is_changed = backend->exchange_capture_mode && backend->exchange_capture_mode(&mode) == 0;
  return is_changed ? mode : MODE_UNCHANGED;
}

void gpuopt_restore(const gpuopt_backend *backend, int mode) {
  if (mode != MODE_UNCHANGED)
    backend->exchange_capture_mode(&mode);
}

uint64_t gpuopt_stream_identity(const gpuopt_call *call) {
  const gpuopt_backend *backend = call->backend;
  uint64_t id;
  if (backend->identify_stream && backend->identify_stream(call->stream, &id) == 0)
    return id;
  uintptr_t handle = (uintptr_t)call->stream;
  return handle == DRIVER_STREAM_PER_THREAD ? (uint64_t)pthread_self() : handle;
}

bool gpuopt_is_capturing(const gpuopt_call *call) {
  const gpuopt_backend *backend = call->backend;
  int status = 0;
  // What is right for a graph is right for any stream, so doubt counts as capture.
  return call->stream && backend->is_capturing &&
         (backend->is_capturing(call->stream, &status) != 0 || status != 0);
}

int gpuopt_provide_event(const gpuopt_backend *backend, void **event) {
  if (*event || !backend->create_event)
    return 0;
  void *created;
  int error = backend->create_event(&created, DRIVER_EVENT_WITHOUT_TIMING);
  if (!error)
    *event = created;
  return error;
}

int gpuopt_mark_use(const gpuopt_call *call, void *event) {
  const gpuopt_backend *backend = call->session->backend;
  if (!event || backend->record_event(event, call->stream) == 0)
    return 0;
  int mode = gpuopt_relax(backend);
  int error = backend->synchronize(call->stream);
  gpuopt_restore(backend, mode);
  return error;
}

bool gpuopt_wait(gpuopt_call *call) {
  int mode = gpuopt_relax(call->backend);
  int error = call->backend->synchronize(call->stream);
  gpuopt_restore(call->backend, mode);
  return gpuopt_check(call, error, "run the kernels of", call->program->name);
}

gpuopt_extent gpuopt_allocation_at(const gpuopt_backend *backend, const char *pointer,
                                   long offset) {
  char *base;
  size_t bytes;
  if (!backend->find_allocation ||
      backend->find_allocation(&base, &bytes, gpuopt_offset(pointer, offset)) != 0)
    return gpuopt_nothing;
  long begin = (long)((uintptr_t)base - (uintptr_t)pointer);
  return (gpuopt_extent){begin, begin + (long)bytes};
}

/// The runtime's own memory always is.
static bool writes_coarse_memory(const gpuopt_call *call) {
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++) {
    const gpuopt_pointer *pointer = &call->pointers[r->pointer];
    if (r->direction != GPUOPT_WRITE || gpuopt_is_empty(r) || pointer->is_mirrored)
      continue;
    const char *memory =
        gpuopt_offset(pointer->given, r->certainty == GPUOPT_CERTAIN ? r->begin : 0);
    if (pointer->table || !call->backend->is_coarse(memory, call->session->context))
      return false;
  }
  return true;
}

void gpuopt_choose_kernel(const gpuopt_call *call, int kernel, gpuopt_step *step) {
  step->kernel = &call->program->kernels[kernel];
  void *coarse = call->session->coarse_functions[kernel];
  step->function = coarse && writes_coarse_memory(call) ? coarse : call->session->functions[kernel];
  step->shared_bytes = call->session->image->dynamic_shared_bytes[kernel];
}

bool gpuopt_start(gpuopt_call *call, const gpuopt_step *step) {
  int error = call->session->backend->launch(call, step);
  call->has_launched |= !error;
  return gpuopt_check(call, error, "launch", step->kernel->recipe_name);
}
