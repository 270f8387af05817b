// Spares a solver's loop the inspector. Its result depends on its arguments and on the arrays that
// it reads. While those stay on the device, their mirrors' versions tell that nobody has written
// them.
#include "frames.h"
#include "process.h"
#include "transfer.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FINDINGS = 64 };

typedef struct {
  const char *given;
  gpuopt_extent start[2], found[2];
  /// What the inspector may have read, as addresses, and the version of its mirror then.
  gpuopt_extent read;
  uint64_t version;
} array;

/// One run of an inspector. Its arguments follow the arrays.
typedef struct {
  const gpuopt_program *program;
  /// The call that is still making it, and whether the inspector has ended.
  const gpuopt_call *maker;
  bool has_ended;
  uint64_t last_use;
  array arrays[];
} finding;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static finding *findings[MOST_FINDINGS];
static uint64_t now;

#define FOR_EACH_FINDING(slot)                                                                     \
  for (finding **slot = findings; (slot) != findings + MOST_FINDINGS; (slot)++)

static void forget(finding **slot) {
  free(*slot);
  *slot = NULL;
}

__attribute__((destructor)) static void forget_all(void) {
  if (pthread_mutex_trylock(&lock) != 0)
    return;
  FOR_EACH_FINDING(slot) { forget(slot); }
  pthread_mutex_unlock(&lock);
}

/// Is 0 unless one mirror has all the bytes, and only calls and announcements can change them.
static uint64_t version_in(const gpuopt_residence *residence, gpuopt_extent bytes) {
  const gpuopt_mirror *mirror = residence ? gpuopt_first_mirror(residence, bytes) : NULL;
  bool is_held = mirror && !mirror->is_exposed && gpuopt_holds(mirror->used, bytes) &&
                 !gpuopt_has_any(&residence->places, bytes, ~(unsigned)CURRENT_ON_DEVICE);
  return is_held ? mirror->version : 0;
}

static uint64_t version_of(const gpuopt_call *call, const gpuopt_residence *kept,
                           gpuopt_extent bytes) {
  uint64_t version = version_in(kept, bytes);
  return version || !call->frame ? version : version_in(&call->frame->residence, bytes);
}

static char *arguments_of(finding *made) {
  return (char *)(made->arrays + made->program->pointer_count);
}

static bool fits(const gpuopt_call *call, const gpuopt_residence *kept, finding *made,
                 const void *arguments, long bytes) {
  if (made->program != call->program || made->maker ||
      memcmp(arguments_of(made), arguments, bytes) != 0)
    return false;
  for (int i = 0; i < call->program->pointer_count; i++) {
    const array *old = &made->arrays[i];
    const gpuopt_pointer *pointer = &call->pointers[i];
    if (old->given != pointer->given ||
        memcmp(old->start, pointer->found, sizeof old->start) != 0 ||
        (!gpuopt_is_nothing(old->read) && version_of(call, kept, old->read) != old->version))
      return false;
  }
  return true;
}

static void begin_finding(const gpuopt_call *call, finding **slot, const void *arguments,
                          long bytes) {
  int count = call->program->pointer_count;
  forget(slot);
  finding *made = *slot = malloc(sizeof *made + count * sizeof(array) + bytes);
  if (!made)
    return;
  *made = (finding){.program = call->program, .maker = call, .last_use = ++now};
  for (int i = 0; i < count; i++) {
    made->arrays[i] = (array){.given = call->pointers[i].given};
    memcpy(made->arrays[i].start, call->pointers[i].found, sizeof made->arrays[i].start);
  }
  memcpy(arguments_of(made), arguments, bytes);
}

int gpuopt_recall(gpuopt_call *call, const void *arguments, long bytes) {
  const gpuopt_residence *kept = gpuopt_lock_kept();
  finding *found = NULL, **oldest = findings;
  pthread_mutex_lock(&lock);
  FOR_EACH_FINDING(slot) {
    // A call that has failed may have had this address.
    if (*slot && (*slot)->maker == call && call->inspections == 1)
      forget(slot);
    if (*slot && !found && fits(call, kept, *slot, arguments, bytes))
      found = *slot;
    if (*oldest && (!*slot || (*slot)->last_use < (*oldest)->last_use))
      oldest = slot;
  }
  for (int i = 0; found && i < call->program->pointer_count; i++)
    memcpy(call->pointers[i].found, found->arrays[i].found, sizeof found->arrays[i].found);
  if (found)
    found->last_use = ++now;
  else if (kept || call->frame)
    begin_finding(call, oldest, arguments, bytes);
  pthread_mutex_unlock(&lock);
  if (kept)
    gpuopt_unlock_kept();
  return found != NULL;
}

void gpuopt_note_finding(const gpuopt_call *call) {
  pthread_mutex_lock(&lock);
  FOR_EACH_FINDING(slot) {
    finding *made = *slot;
    if (!made || made->maker != call || made->program != call->program || made->has_ended)
      continue;
    made->has_ended = true;
    for (int i = 0; i < call->program->pointer_count; i++) {
      const gpuopt_pointer *pointer = &call->pointers[i];
      memcpy(made->arrays[i].found, pointer->found, sizeof pointer->found);
      made->arrays[i].read = gpuopt_addresses(pointer->given, pointer->mapped);
    }
  }
  pthread_mutex_unlock(&lock);
}

/// Returns whether all that the inspector has read stays on the device.
static bool note_versions(const gpuopt_call *call, finding *made) {
  for (int i = 0; i < call->program->pointer_count; i++) {
    array *old = &made->arrays[i];
    if (gpuopt_is_nothing(old->read))
      continue;
    // The inspector reads only what the kernels do.
    old->read = gpuopt_nothing;
    FOR_EACH_RANGE(range, call) {
      if (range->pointer == i && range->direction == GPUOPT_READ)
        old->read = gpuopt_either_extent(old->read, gpuopt_range_addresses(call, range));
    }
    if (!gpuopt_is_nothing(old->read) &&
        (call->transfers->pointers[i].residence == &call->transfers->own ||
         !(old->version = version_of(call, call->transfers->kept, old->read))))
      return false;
  }
  return true;
}

void gpuopt_keep_findings(const gpuopt_call *call) {
  if (call->inspections < 2)
    return;
  pthread_mutex_lock(&lock);
  FOR_EACH_FINDING(slot) {
    if (!*slot || (*slot)->maker != call)
      continue;
    if ((*slot)->has_ended && (*slot)->program == call->program && note_versions(call, *slot))
      (*slot)->maker = NULL;
    else
      forget(slot);
  }
  pthread_mutex_unlock(&lock);
}
