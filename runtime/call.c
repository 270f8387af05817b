// The steps of one call, as a stub takes them.
#include "process.h"

#include <stdio.h>
#include <string.h>

void gpuopt_on_host(gpuopt_call *call) { *call = (gpuopt_call){.mode = GPUOPT_HOST}; }

void gpuopt_on_device(gpuopt_call *call, void *stream) {
  *call = (gpuopt_call){.mode = GPUOPT_DEVICE, .stream = stream};
}

void gpuopt_inspect(gpuopt_call *call, int use_sizes, gpuopt_range_visitor *visit, void *context) {
  *call = (gpuopt_call){.mode = use_sizes ? GPUOPT_INSPECT_SIZES : GPUOPT_INSPECT,
                        .visit = visit,
                        .visit_context = context};
}

void gpuopt_open(gpuopt_call *call, const gpuopt_program *program, gpuopt_pointer *pointers,
                 gpuopt_range *ranges) {
  call->program = program;
  call->pointers = pointers;
  call->ranges = ranges;
  call->traces = gpuopt_is_enabled("GPUOPT_TRACE");
  for (int i = 0; i < program->range_count; i++)
    ranges[i] = (gpuopt_range){0};
}

void gpuopt_bind(gpuopt_call *call, int pointer, const char *name, const volatile void *given,
                 long element_bytes) {
  gpuopt_pointer *bound = &call->pointers[pointer];
  *bound = (gpuopt_pointer){.name = name,
                            .given = (char *)given,
                            .element_bytes = element_bytes,
                            .is_mirrored = call->mode == GPUOPT_HOST,
                            .allowed = {-gpuopt_largest_offset, gpuopt_largest_offset},
                            .granted = {gpuopt_nothing, gpuopt_nothing}};
  for (int i = 0; call->lengths && call->arrays[i]; i++) {
    if (strcmp(call->arrays[i], name) == 0) {
      bound->has_length = true;
      bound->length_bytes = call->lengths[i];
    }
  }
}

void gpuopt_set_traits(gpuopt_call *call, int pointer, int traits) {
  call->pointers[pointer].traits = traits;
}

void gpuopt_bind_variables(gpuopt_call *call, const gpuopt_variable *variables, int count) {
  call->variables = variables;
  call->variable_count = count;
  for (int i = 0; i < count; i++)
    gpuopt_use_on_host(call, variables[i].address, variables[i].bytes, GPUOPT_READS);
}

void gpuopt_check_variable(gpuopt_call *call, int pointer, const volatile void *variable) {
  gpuopt_pointer *bound = &call->pointers[pointer];
  bound->is_variable = bound->given == variable;
  if (!bound->is_variable)
    bound->variable = variable;
  else if (call->mode == GPUOPT_DEVICE && !call->frame)
    gpuopt_fail(call, GPUOPT_ERROR_ASSUMPTION,
                "the variable '%s' lies in host memory; make it a parameter, or call %s_host",
                bound->name, call->program->name);
}

void gpuopt_require(gpuopt_call *call, int holds, const char *what) {
  if (!holds && !call->false_requirement)
    call->false_requirement = what;
}

void gpuopt_set_serial_work(gpuopt_call *call, double serial, double all) {
  // A CPU is at least so many times faster than one thread of a GPU. Little work hardly matters.
  enum { SLOWDOWN = 16, LITTLE_WORK = 4096 };
  if (call->mode == GPUOPT_HOST && call->program->has_original &&
      (serial >= all || (serial > LITTLE_WORK && serial * SLOWDOWN > all)) &&
      !gpuopt_is_enabled("GPUOPT_STRICT"))
    call->falls_back = true;
}

static void inspect(gpuopt_call *call) {
  if (call->mode == GPUOPT_INSPECT_SIZES)
    gpuopt_resolve_ranges(call);
  for (int i = 0; i < call->program->range_count; i++) {
    const gpuopt_range *range = &call->ranges[i];
    if (!gpuopt_is_empty(range))
      call->visit(call->visit_context, call->pointers[range->pointer].name, range->begin,
                  range->end, range->certainty, range->direction == GPUOPT_WRITE, range->dense);
  }
}

/// Has the call launch its kernels' twins, which test `what`.
static bool watch(gpuopt_call *call, const char *what) {
  // The sites below 0 that the pointers leave.
  call->watch_alarm = gpuopt_alarm(call, -1 - call->program->pointer_count, what);
  return call->watch_alarm;
}

static bool begin_on_host(gpuopt_call *call) {
  bool is_guarded = gpuopt_allow_for_rounding(call);
  if (!gpuopt_copy_in(call))
    return false;
  for (gpuopt_pointer *p = call->pointers; p != call->pointers + call->program->pointer_count; p++)
    p->allowed = (gpuopt_extent){p->begin, p->end};
  return !is_guarded || watch(call, "the GPU's rounding leads to no element beyond those of the C");
}

/// Keeps the kernels inside the copies of host memory that went by a size entry. Returns whether
/// there are any.
static bool confine_mirrors(gpuopt_call *call) {
  bool has_any = false;
  for (const gpuopt_range *r = call->ranges; r != call->ranges + call->program->range_count; r++) {
    gpuopt_pointer *pointer = &call->pointers[r->pointer];
    if (!pointer->is_mirrored || !gpuopt_is_open(r))
      continue;
    pointer->allowed = (gpuopt_extent){pointer->begin, pointer->end};
    has_any = true;
  }
  return has_any;
}

static bool begin_on_device(gpuopt_call *call) {
  if (call->frame && !gpuopt_copy_in(call))
    return false;
  const char *tested = gpuopt_find_neighbours(call) ? "no written array overlaps another" : NULL;
  if (call->frame && confine_mirrors(call))
    tested = "no array exceeds its size entry, and no written one overlaps another";
  if (tested && !watch(call, tested))
    return false;
  for (int i = 0; i < call->program->pointer_count; i++) {
    if (call->pointers[i].is_mirrored)
      continue;
    call->pointers[i].device = call->pointers[i].given;
    if (!gpuopt_extend_staged_array(call, i))
      return false;
  }
  return true;
}

/// `fegetround` would make every library need libm.
static bool rounds_to_nearest(void) {
  volatile float tiny = 0x1p-30F;
  return 1 + tiny == 1 && 1 - tiny == 1;
}

int gpuopt_begin(gpuopt_call *call) {
  if (call->mode == GPUOPT_INSPECT || call->mode == GPUOPT_INSPECT_SIZES) {
    inspect(call);
    return false;
  }
  if (call->status != GPUOPT_SUCCESS || !gpuopt_check_earlier_alarms(call) ||
      (call->lengths && !gpuopt_check_lengths(call)))
    return false;
  if (call->frame && call->mode == GPUOPT_HOST && gpuopt_is_better_on_host(call))
    call->falls_back = true;
  if (call->falls_back)
    return false;
  if (call->false_requirement)
    return gpuopt_violate(call, "the assumption `%s` does not hold", call->false_requirement);
  if (!rounds_to_nearest())
    return gpuopt_violate(call, "this thread does not round to nearest, as a GPU does");
  bool is_on_host = call->mode == GPUOPT_HOST;
  if (!is_on_host)
    gpuopt_note_staged_bytes(call);
  if (!gpuopt_has_kernels(call->program) ||
      (!is_on_host && call->frame && !gpuopt_sort_pointers(call)) || !gpuopt_resolve_ranges(call) ||
      !gpuopt_check_overlap(call) || (is_on_host && !gpuopt_check_extents(call)) ||
      !gpuopt_connect(call))
    return false;
  return (is_on_host ? begin_on_host(call) : begin_on_device(call)) &&
         gpuopt_copy_same_arrays(call);
}

int gpuopt_launch(gpuopt_call *call, int kernel, long grid_x, long grid_y, long grid_z,
                  long block_x, long block_y, long block_z, void **arguments) {
  const gpuopt_kernel *info = &call->program->kernels[kernel];
  if (grid_x <= 0 || grid_y <= 0 || grid_z <= 0)
    return true;
  if ((unsigned long)(grid_x | grid_y | grid_z | block_x | block_y | block_z) > INT32_MAX)
    return gpuopt_fail(call, GPUOPT_ERROR_DEVICE, "the grid of '%s' is too large",
                       info->recipe_name);
  if (!gpuopt_need_arguments(call, info, arguments))
    return false;
  if (call->traces)
    fprintf(stderr, "gpuopt: launch %s grid=%ld,%ld,%ld block=%ld,%ld,%ld\n", info->recipe_name,
            grid_x, grid_y, grid_z, block_x, block_y, block_z);
  gpuopt_step step = {.grid = {grid_x, grid_y, grid_z},
                      .block = {block_x, block_y, block_z},
                      .arguments = arguments};
  gpuopt_choose_kernel(call, kernel, &step);
  return gpuopt_enqueue(call, &step);
}

int gpuopt_end(gpuopt_call *call) {
  gpuopt_end_chain(call);
  // On the device the packed rows are scratch memory.
  if (call->entry && call->mode == GPUOPT_DEVICE)
    gpuopt_unpack_rows(call);
  if (call->scratch)
    gpuopt_return_scratch(call);
  if (call->has_textures)
    gpuopt_return_textures(call);
  if (call->transfers)
    gpuopt_copy_out(call);
  if (call->entry && call->mode == GPUOPT_HOST)
    gpuopt_unpack_rows(call);
  if (call->entry)
    gpuopt_end_entry(call);
  if (call->speculation)
    gpuopt_end_speculation(call);
  // In a frame, the original statements announce their own accesses.
  if (call->falls_back && !call->frame)
    gpuopt_use_arrays_on_host(call, GPUOPT_UPDATES);
  else if (!call->frame && call->mode == GPUOPT_HOST)
    gpuopt_settle_kept(call, call);
  if (call->status != GPUOPT_SUCCESS)
    gpuopt_remember_error(call);
  return call->falls_back && call->status == GPUOPT_SUCCESS;
}

void gpuopt_end_fallback(gpuopt_call *call) {
  if (!gpuopt_settle_kept(call, call))
    gpuopt_remember_error(call);
}
