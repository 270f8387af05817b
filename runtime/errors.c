// Errors and warnings.
#include "internal.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A key, because thread-local variables would make the library depend on the dynamic loader.
static pthread_key_t last_error_key;
static _Atomic bool has_last_error_key;
static pthread_once_t last_error_once = PTHREAD_ONCE_INIT;

static void create_last_error_key(void) {
  has_last_error_key = pthread_key_create(&last_error_key, free) == 0;
}

/// A process has few keys, and may load and unload a library many times. The priority puts this
/// after the program's own destructors.
__attribute__((destructor(101))) static void delete_last_error_key(void) {
  if (!atomic_exchange(&has_last_error_key, false))
    return;
  free(pthread_getspecific(last_error_key));
  pthread_key_delete(last_error_key);
}

void gpuopt_remember_error(const gpuopt_call *call) {
  pthread_once(&last_error_once, create_last_error_key);
  if (!has_last_error_key)
    return;
  char *text = pthread_getspecific(last_error_key);
  if (!text) {
    text = malloc(sizeof call->message);
    if (!text || pthread_setspecific(last_error_key, text) != 0) {
      free(text);
      return;
    }
  }
  memcpy(text, call->message, sizeof call->message);
}

const char *gpuopt_last_error(void) {
  gpuopt_call late = {0};
  if (!gpuopt_check_earlier_alarms(&late))
    gpuopt_remember_error(&late);
  pthread_once(&last_error_once, create_last_error_key);
  const char *text = has_last_error_key ? pthread_getspecific(last_error_key) : NULL;
  return text ? text : "";
}

bool gpuopt_is_enabled(const char *variable) {
  const char *value = getenv(variable);
  return value && *value && strcmp(value, "0") != 0;
}

bool gpuopt_fail(gpuopt_call *call, int status, const char *format, ...) {
  if (call->status != GPUOPT_SUCCESS)
    return false;
  call->status = status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(call->message, sizeof call->message, format, arguments);
  va_end(arguments);
  return false;
}

bool gpuopt_check(gpuopt_call *call, int error, const char *action, const char *subject) {
  if (error == 0)
    return true;
  if (error == NO_HOST_MEMORY)
    return gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "cannot %s '%s': no host memory", action,
                       subject);
  return gpuopt_fail(
      call, error == DRIVER_OUT_OF_MEMORY ? GPUOPT_ERROR_OUT_OF_MEMORY : GPUOPT_ERROR_DEVICE,
      "cannot %s '%s': %s", action, subject, call->backend->describe(error));
}

void gpuopt_warn_once(const gpuopt_call *call, _Atomic bool *warned, const char *format, ...) {
  if (atomic_exchange(warned, true))
    return;
  char text[2 * sizeof call->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  fprintf(stderr, "gpuopt: warning: %s: %s\n", call->program->name, text);
}

bool gpuopt_violate(gpuopt_call *call, const char *format, ...) {
  char cause[sizeof call->message];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);

  if (call->speculation)
    return gpuopt_give_up(call, cause);
  if (call->mode != GPUOPT_HOST)
    return gpuopt_fail(call, GPUOPT_ERROR_ASSUMPTION, "%s", cause);
  if (!call->program->has_original)
    return gpuopt_fail(call, GPUOPT_ERROR_ASSUMPTION, "%s, and there is no C to run instead",
                       cause);
  if (gpuopt_is_enabled("GPUOPT_STRICT"))
    return gpuopt_fail(call, GPUOPT_ERROR_ASSUMPTION,
                       "%s, and GPUOPT_STRICT forbids running the original C instead", cause);
  static _Atomic bool warned;
  gpuopt_warn_once(call, &warned, "%s; running the original C on the CPU", cause);
  call->falls_back = true;
  return false;
}

void gpuopt_abort_on_error(const gpuopt_call *call) {
  if (call->status == GPUOPT_SUCCESS)
    return;
  if (gpuopt_defer_error(call))
    gpuopt_end_body(call->frame);
  fprintf(stderr, "gpuopt: error: %s: %s\n", call->program->name, call->message);
  abort();
}
