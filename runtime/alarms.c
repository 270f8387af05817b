// Assumptions that only the kernels can test. A call that waits for its kernels gives them a word
// of scratch memory, and reads it back. F_device may not wait, so there the word lies in host
// memory that the device can write, and whoever comes next reports it.
#include "copies.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/// It lasts as long as the process, since a stream or a graph may still raise it.
typedef struct lasting_alarm {
  _Atomic int word;
  struct lasting_alarm *next;
  const gpuopt_session *session;
  const char *function, *what;
  char *_Atomic on_device;
} lasting_alarm;

static lasting_alarm *_Atomic lasting_alarms;

static char *alarm_in_scratch(gpuopt_call *call, int site, const char *what) {
  const int quiet = 0;
  char *word = gpuopt_scratch(call, site, sizeof quiet);
  gpuopt_block *block = call->scratch;
  while (word && block->memory != word)
    block = block->next;
  if (!word || block->alarm)
    return word;
  gpuopt_end_chain(call);
  if (!gpuopt_prepare_undo(call) ||
      !gpuopt_check(call, gpuopt_send(call, word, &quiet, sizeof quiet), "prepare the tests of",
                    call->program->name))
    return NULL;
  block->alarm = what;
  return word;
}

static lasting_alarm *register_alarm(gpuopt_call *call, const char *what) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  lasting_alarm *fresh = aligned_alloc(page, page);
  if (!fresh) {
    gpuopt_fail(call, GPUOPT_ERROR_OUT_OF_MEMORY, "no host memory");
    return NULL;
  }
  *fresh = (lasting_alarm){.session = call->session, .function = call->program->name, .what = what};
  if (!gpuopt_check(call, call->session->backend->register_host(fresh, page, DRIVER_HOST_MAPPED),
                    "prepare the tests of", call->program->name)) {
    free(fresh);
    return NULL;
  }
  fresh->next = lasting_alarms;
  while (!atomic_compare_exchange_weak(&lasting_alarms, &fresh->next, fresh)) {
  }
  return fresh;
}

/// A page that was registered but could not be mapped stays in the list, for the next call.
static char *alarm_on_host(gpuopt_call *call, const char *what) {
  lasting_alarm *alarm = lasting_alarms;
  while (alarm && (alarm->session != call->session || alarm->what != what))
    alarm = alarm->next;
  if (alarm && alarm->on_device)
    return alarm->on_device;

  const gpuopt_backend *backend = call->session->backend;
  if (!backend->register_host || !backend->map_host) {
    gpuopt_fail(call, GPUOPT_ERROR_DEVICE, "this driver cannot map host memory");
    return NULL;
  }
  int mode = gpuopt_relax(backend);
  alarm = alarm ? alarm : register_alarm(call, what);
  char *mapped = NULL;
  bool is_mapped = alarm && gpuopt_check(call, backend->map_host(&mapped, alarm, 0),
                                         "prepare the tests of", call->program->name);
  gpuopt_restore(backend, mode);
  return is_mapped ? alarm->on_device = mapped : NULL;
}

char *gpuopt_alarm(gpuopt_call *call, int site, const char *what) {
  bool waits = call->mode == GPUOPT_HOST || !call->session->backend->create_event;
  return waits ? alarm_in_scratch(call, site, what) : alarm_on_host(call, what);
}

void gpuopt_read_alarm(gpuopt_call *call, gpuopt_block *block) {
  const char *what = block->alarm;
  block->alarm = NULL;
  if (call->status != GPUOPT_SUCCESS || call->falls_back)
    return;
  int word = 0;
  int error = gpuopt_receive(call, &word, block->memory, sizeof word);
  if (gpuopt_check(call, error, "run the kernels of", call->program->name) && word)
    gpuopt_violate(call, "the assumption `%s` does not hold", what);
}

static const lasting_alarm *take_raised_alarm(void) {
  for (lasting_alarm *alarm = lasting_alarms; alarm; alarm = alarm->next)
    if (alarm->word && atomic_exchange(&alarm->word, 0))
      return alarm;
  return NULL;
}

#define LATE_MESSAGE "an earlier %s_device gave wrong results: the assumption `%s` did not hold"

bool gpuopt_check_earlier_alarms(gpuopt_call *call) {
  const lasting_alarm *raised = take_raised_alarm();
  return !raised ||
         gpuopt_fail(call, GPUOPT_ERROR_ASSUMPTION, LATE_MESSAGE, raised->function, raised->what);
}

__attribute__((destructor)) static void report_unseen_alarms(void) {
  for (const lasting_alarm *raised; (raised = take_raised_alarm());)
    fprintf(stderr, "gpuopt: error: " LATE_MESSAGE "\n", raised->function, raised->what);
}
