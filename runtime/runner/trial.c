#include "trial.h"

#include "../gpuopt_status.h"
#include "../observer.h"
#include "device.h"
#include "plants.h"
#include "reference.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MIN_SAMPLES = 5, MAX_SAMPLES = 51, SAMPLING_MS = 100, ALIGNMENT = 256 };

struct trial {
  const struct device *device;
  void *host_entry, *device_entry;
  const char *(*last_error)(void);
  struct result *result;
  struct evidence *evidence;
};

static struct evidence *observed;

static void note_launch(int kernel, int count, const char *(*symbol_of)(int)) {
  if (observed->kernel_count == 0) {
    observed->kernel_count = count;
    observed->kernels = allocate(count * sizeof(const char *));
    observed->launched = allocate(count);
    for (int k = 0; k < count; k++)
      observed->kernels[k] = symbol_of(k);
  }
  observed->launched[kernel] = true;
}

static bool end(struct trial *trial, enum outcome outcome, const char *message) {
  trial->result->outcome = outcome;
  snprintf(trial->result->message, sizeof trial->result->message, "%s", message);
  return false;
}

static bool driver_ok(struct trial *trial, int status) {
  return status == 0 || end(trial, FAILED, text("the GPU driver reports error %d", status));
}

static int enter(struct trial *trial, enum gpuopt_entry entry, struct data *data, void **arrays) {
  void *function = entry == GPUOPT_ON_HOST ? trial->host_entry : trial->device_entry;
  alarm(plan.timeout_seconds);
  return call(entry, function, data->index, arrays, trial->device->stream);
}

static bool status_ok(struct trial *trial, struct data *data, int status) {
  // The C would run in the kernels' place, which is right for data that they are not meant for.
  // What a region assumes of the host code's values is not known beforehand.
  if (status == GPUOPT_ERROR_ASSUMPTION &&
      (data->problem->is_wider || (plan.has_host_code && !data->problem->timed))) {
    trial->evidence->set_aside[data->index] = text("%s", trial->last_error());
    return false;
  }
  trial->result->blames_machine =
      status == GPUOPT_ERROR_NO_DEVICE || status == GPUOPT_ERROR_OUT_OF_MEMORY;
  return status == GPUOPT_SUCCESS || end(trial, FAILED, trial->last_error());
}

static bool call_ok(struct trial *trial, enum gpuopt_entry entry, struct data *data,
                    void **arrays) {
  return status_ok(trial, data, enter(trial, entry, data, arrays));
}

static bool matches(struct trial *trial, struct data *data) {
  alarm(0);
  const char *difference = find_difference(data, trial->evidence->tallies);
  return !difference || end(trial, WRONG, difference);
}

static int order(const void *a, const void *b) {
  return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/// Times `count` calls. They are queued back to back, so that the host's time stays out.
static bool sample(struct trial *trial, struct data *data, void **arrays, long count) {
  static void *events[MAX_SAMPLES + 1];
  const struct device *device = trial->device;
  for (long i = 0; i <= count; i++)
    if (!events[i] && !driver_ok(trial, device->create_event(&events[i], 0)))
      return false;
  for (long i = 0; i <= count; i++)
    if (!call_ok(trial, GPUOPT_ON_DEVICE, data, arrays) ||
        !driver_ok(trial, device->record(events[i], device->stream)))
      return false;
  if (!driver_ok(trial, device->synchronize(device->stream)))
    return false;

  float ms[MAX_SAMPLES];
  for (long i = 0; i < count; i++)
    if (!driver_ok(trial, device->elapsed_ms(&ms[i], events[i], events[i + 1])))
      return false;
  qsort(ms, count, sizeof *ms, order);
  trial->result->samples = count;
  trial->result->median_ms = ms[count / 2];
  trial->result->least_ms = ms[0];
  return true;
}

/// Uploads the initial arrays and stores their pointers. The memory serves all later variants.
static bool upload(struct trial *trial, struct data *data, void **arrays) {
  static void **all;
  all = all ? all : allocate(plan.problem_count * plan.array_count * sizeof *all);
  void **memory = all + data->index * plan.array_count;
  for (long a = 0; a < plan.array_count; a++) {
    const struct buffer *buffer = &data->buffers[a];
    if (!memory[a] &&
        !driver_ok(trial, trial->device->allocate(&memory[a], buffer->bytes + ALIGNMENT)))
      return false;
    arrays[a] = (char *)memory[a] + (size_t)buffer->initial % ALIGNMENT + origin(buffer);
  }
  // The pointers among the data must lead to the device's arrays.
  bool has_plants = data->problem->plant_count > 0;
  if (has_plants) {
    void *on_host[plan.array_count + 1];
    reset_actual(data, on_host);
    plant_pointers(data->problem, on_host, arrays, true);
  }
  for (long a = 0; a < plan.array_count; a++) {
    const struct buffer *b = &data->buffers[a];
    if (!driver_ok(trial, trial->device->upload((char *)arrays[a] - origin(b),
                                                has_plants ? b->actual : b->initial, b->bytes)))
      return false;
  }
  return true;
}

static bool check_on_device(struct trial *trial, struct data *data, void **arrays, int status) {
  if (!status_ok(trial, data, status) ||
      !driver_ok(trial, trial->device->synchronize(trial->device->stream)))
    return false;
  for (long a = 0; a < plan.array_count; a++) {
    const struct buffer *b = &data->buffers[a];
    if (!driver_ok(trial,
                   trial->device->download(b->actual, (char *)arrays[a] - origin(b), b->bytes)))
      return false;
  }
  void *on_host[plan.array_count + 1];
  list_actual(data, on_host);
  replant_pointers(data->problem, on_host, arrays);
  return matches(trial, data);
}

/// F_host aligns its copies, so only F_device leads to the kernels for unaligned pointers.
static bool suits_device(const struct trial *trial, const struct problem *problem) {
  for (long a = 0; a < plan.array_count; a++)
    if (plan.arrays[a].is_file_scope)
      return false;
  return problem->misaligned && !problem->is_wider && trial->evidence->sees_launches;
}

static bool run_problem(struct trial *trial, struct data *data) {
  void *arrays[plan.array_count + 1];
  if (suits_device(trial, data->problem)) {
    if (!upload(trial, data, arrays))
      return false;
    int status = enter(trial, GPUOPT_ON_DEVICE, data, arrays);
    // F_device has to assume more than F_host does.
    if (status != GPUOPT_ERROR_ASSUMPTION)
      return check_on_device(trial, data, arrays, status);
  }
  if (!data->problem->timed) {
    reset_actual(data, arrays);
    return call_ok(trial, GPUOPT_ON_HOST, data, arrays) && matches(trial, data);
  }
  if (!upload(trial, data, arrays) ||
      (data->has_reference &&
       !check_on_device(trial, data, arrays, enter(trial, GPUOPT_ON_DEVICE, data, arrays))) ||
      !sample(trial, data, arrays, 1))
    return false;
  double fit = SAMPLING_MS / trial->result->median_ms;
  long count = fit > MAX_SAMPLES ? MAX_SAMPLES : fit < MIN_SAMPLES ? MIN_SAMPLES : (long)fit | 1;
  return sample(trial, data, arrays, count);
}

/// Fails if all ordinary runs have been set aside.
static bool has_compared(struct trial *trial) {
  for (long p = 0; p < plan.problem_count; p++) {
    if (plan.problems[p].is_wider)
      continue;
    if (!trial->evidence->set_aside[p])
      return true;
    trial->result->problem = p;
  }
  trial->result->blames_machine = !plan.tuning;
  return end(trial, FAILED,
             text("no run could be compared, since %s; see --arg",
                  trial->evidence->set_aside[trial->result->problem]));
}

void run_trial(const struct variant *variant, struct data **problems, struct result *result,
               struct evidence *evidence) {
  *evidence = (struct evidence){.set_aside = allocate(plan.problem_count * sizeof(const char *)),
                                .tallies = allocate(plan.array_count * sizeof(struct tally))};
  struct trial trial = {.device = open_device(), .result = result, .evidence = evidence};
  snprintf(result->gpu, sizeof result->gpu, "%s", trial.device->name);
  result->outcome = RUNNING;

  const char *name = plan.function;
  void *library =
      dlopen(text("%s/variants/%s/lib%s.so", plan.folder, variant->name, name), RTLD_NOW);
  if (!library || !(trial.host_entry = dlsym(library, text("%s_host", name))) ||
      !(trial.device_entry = dlsym(library, text("%s_device", name))) ||
      !(trial.last_error = dlsym(library, text("%s_last_error", name)))) {
    end(&trial, FAILED, dlerror());
    return;
  }
  gpuopt_observer **observer = dlsym(library, "gpuopt_launch_observer");
  if (observer) {
    *observer = note_launch;
    observed = evidence;
    evidence->sees_launches = true;
  }
  int output = plan.has_host_code ? silence(STDOUT_FILENO) : -1;
  for (long p = 0; p < plan.problem_count && result->outcome == RUNNING; p++) {
    result->problem = p;
    if (*problems[p]->failure)
      evidence->set_aside[p] = text("the C %s", problems[p]->failure);
    else
      run_problem(&trial, problems[p]);
  }
  alarm(0);
  if (output >= 0) {
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    close(output);
  }
  if (result->outcome == RUNNING && has_compared(&trial))
    result->outcome = PASSED;
}
