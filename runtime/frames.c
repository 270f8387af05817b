// A thread is in a frame only while it runs code that announces its accesses. That code suspends
// the frame around any other, so a function that finds a frame on entry simply shares it, and one
// that is called back gets a new one.
#include "frames.h"

#include "process.h"
#include "transfer.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

// A key, because thread-local variables would make the library depend on the dynamic loader.
static pthread_key_t frame_key;
static _Atomic bool has_frame_key;
static pthread_once_t frame_key_once = PTHREAD_ONCE_INIT;

static void create_frame_key(void) { has_frame_key = pthread_key_create(&frame_key, NULL) == 0; }

gpuopt_frame gpuopt_current_frame(void) {
  return has_frame_key ? pthread_getspecific(frame_key) : NULL;
}

/// The priority puts this after the program's own destructors.
__attribute__((destructor(101))) static void delete_frame_key(void) {
  if (atomic_exchange(&has_frame_key, false))
    pthread_key_delete(frame_key);
}

void gpuopt_resume(gpuopt_frame frame) {
  if (has_frame_key)
    pthread_setspecific(frame_key, frame);
}

static bool start_frame(gpuopt_activation *frame, const char *name, enum gpuopt_mode mode,
                        void *stream) {
  *frame = (gpuopt_activation){.program = {.name = name},
                               .call = {.mode = mode,
                                        .stream = stream,
                                        .program = &frame->program,
                                        .frame = frame,
                                        .traces = gpuopt_is_enabled("GPUOPT_TRACE")}};
  pthread_once(&frame_key_once, create_frame_key);
  return (has_frame_key && pthread_setspecific(frame_key, frame) == 0) ||
         gpuopt_fail(&frame->call, GPUOPT_ERROR_OUT_OF_MEMORY, "no thread-specific storage");
}

static void free_frame(gpuopt_activation *frame) {
  gpuopt_free_residence(&frame->residence);
  gpuopt_free_runs(&frame->objects);
  gpuopt_free_shadows(frame);
  gpuopt_resume(NULL);
}

static bool wait_for_regions(gpuopt_activation *frame) {
  bool is_in_flight = frame->has_work_in_flight;
  frame->has_work_in_flight = false;
  return !is_in_flight || gpuopt_wait(&frame->call);
}

/// Leaves all memory as the C would have it.
static bool finish(gpuopt_activation *frame) {
  gpuopt_call *call = &frame->call;
  return gpuopt_flush_shadows(call) && gpuopt_settle_kept(call, frame) &&
         (call->mode == GPUOPT_DEVICE || wait_for_regions(frame)) &&
         gpuopt_bring_to_host(call, &frame->residence, gpuopt_everything, GPUOPT_UPDATES);
}

/// Gives up the local arrays of host code that has failed, and what it would have freed.
static void drop_objects(gpuopt_activation *frame) {
  FOR_EACH_RUN(object, &frame->objects, gpuopt_everything) {
    bool is_lost =
        (object.value & GPUOPT_OBJECT_PRIVATE) && (object.value & GPUOPT_OBJECT_MALLOCED);
    if (is_lost || (object.value & GPUOPT_OBJECT_ON_STACK))
      gpuopt_assign(&frame->call, &frame->residence.places, object.bytes, ON_HOST);
    if (is_lost)
      free((char *)object.bytes.begin);
  }
}

void gpuopt_enter(gpuopt_frame *handle) {
  gpuopt_activation *frame = gpuopt_current_frame();
  if (!frame) {
    int saved_errno = errno;
    static const gpuopt_program unnamed = {.name = "host code"};
    if (!(frame = malloc(sizeof *frame)))
      gpuopt_abort_on_error(&(gpuopt_call){
          .program = &unnamed, .status = GPUOPT_ERROR_OUT_OF_MEMORY, .message = "no host memory"});
    else if (!start_frame(frame, unnamed.name, GPUOPT_HOST, NULL))
      gpuopt_abort_on_error(&frame->call);
    errno = saved_errno;
  }
  *handle = frame->is_entered ? NULL : frame;
  frame->is_entered = true;
}

void gpuopt_leave(gpuopt_frame *handle) {
  gpuopt_activation *frame = *handle;
  if (!frame)
    return;
  int saved_errno = errno;
  if (frame->failure.status != GPUOPT_SUCCESS)
    drop_objects(frame);
  if (!finish(frame))
    gpuopt_abort_on_error(&frame->call);
  free_frame(frame);
  if (!frame->exit)
    free(frame);
  errno = saved_errno;
}

gpuopt_frame gpuopt_suspend(enum gpuopt_use use) {
  gpuopt_activation *frame = gpuopt_current_frame();
  if (!frame)
    return NULL;
  int saved_errno = errno;
  gpuopt_call *call = &frame->call;
  bool is_whole =
      gpuopt_flush_shadows(call) && gpuopt_settle_kept(call, frame) && wait_for_regions(frame);
  FOR_EACH_RUN(object, &frame->objects, gpuopt_everything) {
    if (!is_whole || (object.value & GPUOPT_OBJECT_PRIVATE))
      continue;
    // The call may free an allocation, and tell another thread of anything.
    long shared = object.value & GPUOPT_OBJECT_ON_STACK ? object.value | OBJECT_IS_SHARED : 0;
    is_whole = gpuopt_bring_to_host(call, &frame->residence, object.bytes, use) &&
               (use == GPUOPT_READS || gpuopt_assign(call, &frame->objects, object.bytes, shared));
  }
  if (!is_whole)
    gpuopt_abort_on_error(call);
  if (use != GPUOPT_READS) {
    gpuopt_remove_idle_mirrors(&frame->residence, gpuopt_everything);
    gpuopt_free_runs(&frame->shadowed);
  }
  gpuopt_resume(NULL);
  errno = saved_errno;
  return frame;
}

int gpuopt_defer_error(const gpuopt_call *call) {
  if (call->status == GPUOPT_SUCCESS || !call->frame || !call->frame->exit)
    return false;
  gpuopt_fail(&call->frame->failure, call->status, "%s", call->message);
  return true;
}

void gpuopt_end_body(gpuopt_frame frame) { longjmp(*frame->exit, 1); }

/// After an error, the program's memory still gets what the earlier regions have computed.
static void abandon(gpuopt_activation *frame) {
  frame->call.status = GPUOPT_SUCCESS;
  drop_objects(frame);
  finish(frame);
  frame->call.status = GPUOPT_SUCCESS;
  gpuopt_fail(&frame->call, frame->failure.status, "%s", frame->failure.message);
}

static void deliver(gpuopt_call *call, void *result, const void *value, long bytes) {
  if (call->mode == GPUOPT_DEVICE)
    gpuopt_upload(call, "result", result, value, bytes);
  else if (gpuopt_use_on_host(call, result, bytes, GPUOPT_OVERWRITES))
    __builtin_memcpy(result, value, bytes);
}

static void run_body(gpuopt_activation *frame, void (*body)(void *), void *arguments) {
  jmp_buf exit;
  frame->exit = &exit;
  if (setjmp(exit) == 0)
    body(arguments);
  if (frame->failure.status != GPUOPT_SUCCESS)
    abandon(frame);
  frame->exit = NULL;
}

int gpuopt_run_program(const char *name, enum gpuopt_mode mode, void *stream, void (*body)(void *),
                       void *arguments, void *result, const void *value, unsigned long bytes) {
  gpuopt_activation frame;
  gpuopt_call *call = &frame.call;
  if (start_frame(&frame, name, mode, stream) &&
      (mode == GPUOPT_HOST || gpuopt_connect_without_kernels(call)))
    run_body(&frame, body, arguments);
  if (call->status == GPUOPT_SUCCESS && bytes > 0 && gpuopt_check_not_captured(call))
    deliver(call, result, value, (long)bytes);
  free_frame(&frame);
  if (call->status != GPUOPT_SUCCESS || !gpuopt_check_earlier_alarms(call))
    gpuopt_remember_error(call);
  return call->status;
}

int gpuopt_in_frame(gpuopt_call *call) {
  gpuopt_activation *frame = gpuopt_current_frame();
  if (frame)
    *call = (gpuopt_call){.mode = frame->call.mode,
                          .stream = frame->call.stream,
                          .frame = frame,
                          .backend = frame->call.backend,
                          .gpu = frame->call.gpu};
  return frame != NULL;
}

void gpuopt_set_work(gpuopt_call *call, double iterations) {
  // A CPU does about this many in the time of one launch.
  enum { LITTLE_WORK = 4096 };
  call->is_small = iterations < LITTLE_WORK;
}

bool gpuopt_is_better_on_host(gpuopt_call *call) {
  // A few small regions between large ones should not bring the arrays back.
  enum { PATIENCE = 256 };
  int *count = &call->frame->small_regions;
  *count = call->is_small ? *count + (*count <= PATIENCE) : 0;
  return *count > PATIENCE;
}

bool gpuopt_begin_region(gpuopt_call *call) {
  gpuopt_activation *frame = call->frame;
  if (!frame->exit && call->session)
    frame->program.name = call->program->name;
  frame->call.backend = call->backend;
  frame->call.gpu = call->gpu;
  frame->fetches = 0;
  frame->has_work_in_flight = true;
  return gpuopt_flush_shadows(call);
}

void gpuopt_end_region(gpuopt_call *call) {
  if (!call->frame->shadows)
    return;
  FOR_EACH_RANGE(range, call) {
    const gpuopt_pointer *pointer = &call->pointers[range->pointer];
    if (range->direction != GPUOPT_WRITE || gpuopt_is_empty(range) || pointer->is_mirrored)
      continue;
    gpuopt_assign(call, &call->frame->shadowed,
                  gpuopt_is_open(range) ? gpuopt_everything : gpuopt_range_addresses(call, range),
                  0);
  }
}

bool gpuopt_is_unshared(const gpuopt_activation *frame, gpuopt_extent bytes) {
  gpuopt_run object = gpuopt_run_at(&frame->objects, bytes.begin);
  return object.value && !(object.value & OBJECT_IS_SHARED) && gpuopt_holds(object.bytes, bytes);
}

bool gpuopt_check_not_captured(gpuopt_call *call) {
  return !gpuopt_is_capturing(call) ||
         gpuopt_fail(call, GPUOPT_ERROR_ASSUMPTION,
                     "the host code exchanges values with the device, so the stream cannot be "
                     "captured into a graph");
}
