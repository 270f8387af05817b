// What the host code around regions tells the runtime: its accesses, and the objects that it makes.
#include "frames.h"
#include "process.h"
#include "transfer.h"

#include <errno.h>
#include <malloc.h>
#include <string.h>

/// Below this size, `memset` and `memmove` are plain accesses.
enum { LEAST_DEVICE_BYTES = 4096 };

static gpuopt_extent bytes_at(const char *address, long bytes) {
  return gpuopt_addresses(address, (gpuopt_extent){0, gpuopt_clamp_offset(bytes)});
}

/// Returns the shift. Outside frames the code is plain C, which announces for itself.
static long prepare(char *address, long bytes, enum gpuopt_use use, gpuopt_extent *window) {
  gpuopt_activation *frame = gpuopt_current_frame();
  if (!frame)
    return 0;
  int saved_errno = errno;
  long shift;
  if (!gpuopt_prepare_access(&frame->call, bytes_at(address, bytes), use, window, &shift))
    gpuopt_abort_on_error(&frame->call);
  errno = saved_errno;
  return shift;
}

char *gpuopt_announce(char *address, long bytes, enum gpuopt_use use) {
  return gpuopt_offset(address, prepare(address, bytes, use, NULL));
}

void gpuopt_move_window(gpuopt_window *window, char *address, long bytes, enum gpuopt_use use) {
  gpuopt_extent free_bytes = gpuopt_everything;
  window->shift = prepare(address, bytes, use, &free_bytes);
  window->begin = free_bytes.begin;
  window->end = free_bytes.end;
  window->play = bytes > 0 ? (unsigned long)window->end - window->begin - bytes : 0;
}

char *gpuopt_announce_string(char *address) {
  gpuopt_window window = {0};
  for (long at = 0; address; at++) {
    if ((long)(address + at) >= window.end)
      gpuopt_move_window(&window, address + at, 1, GPUOPT_READS);
    if (!*gpuopt_offset(address + at, window.shift))
      break;
  }
  return gpuopt_offset(address, window.shift);
}

void gpuopt_hand_over(char *address, enum gpuopt_use use) {
  gpuopt_activation *frame = gpuopt_current_frame();
  int saved_errno = errno;
  if (frame && !gpuopt_use_arrays_at(&frame->call, bytes_at(address, 1), use, true))
    gpuopt_abort_on_error(&frame->call);
  errno = saved_errno;
}

/// Whether any of the bytes is kept and has one of the places.
static bool is_kept(gpuopt_extent bytes, unsigned places) {
  const gpuopt_residence *kept = gpuopt_lock_kept();
  if (!kept)
    return false;
  bool is_found = gpuopt_first_mirror(kept, bytes) && gpuopt_has_any(&kept->places, bytes, places);
  gpuopt_unlock_kept();
  return is_found;
}

static bool is_on_device(gpuopt_activation *frame, gpuopt_extent bytes) {
  return gpuopt_has_any(&frame->residence.places, bytes, CURRENT_ON_DEVICE) ||
         is_kept(bytes, CURRENT_ON_DEVICE) ||
         !gpuopt_is_nothing(gpuopt_device_allocation(&frame->call, bytes.begin));
}

/// Runs a copy, or a fill if `from` is null, as a region of its own. Returns whether it could.
static bool run_as_region(char *to, const char *from, int value, long bytes) {
  const gpuopt_program program = {
      .name = from ? "memcpy" : "memset", .pointer_count = 2, .range_count = 2};
  gpuopt_call call;
  gpuopt_pointer pointers[2];
  gpuopt_range ranges[2];
  if (!gpuopt_in_frame(&call) || (!call.backend && !gpuopt_connect_without_kernels(&call)) ||
      !call.backend->copy_in_stream || !call.backend->fill_in_stream)
    return false;
  int saved_errno = errno;
  gpuopt_open(&call, &program, pointers, ranges);
  gpuopt_bind(&call, 0, program.name, to, 1);
  gpuopt_bind(&call, 1, program.name, from, 1);
  gpuopt_touch(&call, 0, 0, GPUOPT_CERTAIN, GPUOPT_WRITE, 0, bytes, true, false);
  gpuopt_touch(&call, 1, 1, GPUOPT_CERTAIN, GPUOPT_READ, 0, from ? bytes : 0, true, false);
  pointers[0].device = to;
  pointers[1].device = (char *)from;
  if ((call.mode == GPUOPT_HOST || gpuopt_sort_pointers(&call)) && gpuopt_copy_in(&call)) {
    const gpuopt_backend *backend = call.backend;
    int error =
        from ? backend->copy_in_stream(pointers[0].device, pointers[1].device, bytes, call.stream)
             : backend->fill_in_stream(pointers[0].device, value, bytes, call.stream);
    call.has_launched = gpuopt_check(&call, error, "run", program.name);
  }
  gpuopt_end(&call);
  gpuopt_abort_on_error(&call);
  errno = saved_errno;
  return true;
}

void gpuopt_memmove(char *to, char *from, long bytes) {
  gpuopt_activation *frame = gpuopt_current_frame();
  gpuopt_extent target = bytes_at(to, bytes), source = bytes_at(from, bytes);
  if (bytes == 0 || (frame && bytes >= LEAST_DEVICE_BYTES && !gpuopt_meet(target, source) &&
                     (is_on_device(frame, source) || is_on_device(frame, target)) &&
                     run_as_region(to, from, 0, bytes)))
    return;
  from = gpuopt_announce(from, bytes, GPUOPT_READS);
  memmove(gpuopt_announce(to, bytes, GPUOPT_OVERWRITES), from, bytes);
}

/// Under F_device, only the frame's own objects are sure to be host memory.
static bool can_clear_later(gpuopt_activation *frame, gpuopt_extent bytes) {
  return (frame->call.mode == GPUOPT_HOST || gpuopt_is_unshared(frame, bytes)) &&
         !is_kept(bytes, ~0U);
}

void gpuopt_memset(char *to, int value, long bytes) {
  gpuopt_activation *frame = gpuopt_current_frame();
  gpuopt_extent target = bytes_at(to, bytes);
  bool is_large = frame && bytes >= LEAST_DEVICE_BYTES;
  if (is_large && (char)value == 0 && can_clear_later(frame, target)) {
    gpuopt_assign(&frame->call, &frame->residence.places, target, CLEARED);
    gpuopt_abort_on_error(&frame->call);
  } else if (bytes > 0 &&
             !(is_large && is_on_device(frame, target) && run_as_region(to, NULL, value, bytes))) {
    memset(gpuopt_announce(to, bytes, GPUOPT_OVERWRITES), value, bytes);
  }
}

/// Forgets what the bytes held.
static void renew(gpuopt_activation *frame, gpuopt_extent bytes, long object, gpuopt_place place) {
  int saved_errno = errno;
  if (!gpuopt_assign(&frame->call, &frame->objects, bytes, object) ||
      !gpuopt_assign(&frame->call, &frame->residence.places, bytes, place))
    gpuopt_abort_on_error(&frame->call);
  gpuopt_remove_idle_mirrors(&frame->residence, bytes);
  errno = saved_errno;
}

void gpuopt_begin_object(char *address, long bytes, int flags) {
  gpuopt_activation *frame = gpuopt_current_frame();
  if (!frame || !address)
    return;
  gpuopt_place place = flags & GPUOPT_OBJECT_UNDEFINED ? UNDEFINED : ON_HOST;
  renew(frame, bytes_at(address, bytes), (frame->last_serial += OBJECT_SERIAL_STEP) | flags,
        flags & GPUOPT_OBJECT_CLEARED ? CLEARED_ON_HOST : place);
}

void gpuopt_end_object(char *address, long bytes) {
  gpuopt_activation *frame = gpuopt_current_frame();
  if (!frame || !address)
    return;
  gpuopt_run object = gpuopt_run_at(&frame->objects, (long)address);
  if (object.value || bytes >= 0) {
    renew(frame, object.value ? object.bytes : bytes_at(address, bytes), 0, ON_HOST);
    return;
  }
  // Whatever follows may be part of it, up to the next object that is known.
  int saved_errno = errno;
  if (!gpuopt_bring_to_host(&frame->call, &frame->residence,
                            (gpuopt_extent){(long)address, object.bytes.end}, GPUOPT_UPDATES))
    gpuopt_abort_on_error(&frame->call);
  errno = saved_errno;
}

void gpuopt_before_free(char *address) {
  if (address && gpuopt_current_frame())
    gpuopt_end_object(address, (long)malloc_usable_size(address));
}

void gpuopt_end_stack(char *top) {
  gpuopt_activation *frame = gpuopt_current_frame();
  if (!frame)
    return;
  const long deepest_stack = 1L << 36;
  gpuopt_extent below = {(long)top - deepest_stack, (long)top};
  FOR_EACH_RUN(object, &frame->objects, below) {
    if (object.value & GPUOPT_OBJECT_ON_STACK)
      renew(frame, object.bytes, 0, ON_HOST);
  }
}
