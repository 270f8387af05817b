// Each library has a private copy of the runtime, and no symbol reaches them all: a program exports
// none, and Python loads libraries with RTLD_LOCAL. So each copy has an ELF note that leads to its
// pointer to the shared state, and looks through the notes of everything that is loaded.
#define _GNU_SOURCE
#include "process.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

__attribute__((used)) gpuopt_process *_Atomic gpuopt_process_slot;

#define NOTE_NAME "gpuopt"
#define TEXT(number) #number
// The sizes of the name and the contents, the type, the name, and the distance to the slot.
#define NOTE(type)                                                                                 \
  ".pushsection .note.gpuopt, \"a\", %note\n.balign 4\n.long 7, 4, " TEXT(                         \
      type) "\n.asciz \"" NOTE_NAME "\"\n.balign 4\n.long gpuopt_process_slot - .\n.popsection"
__asm__(NOTE(GPUOPT_PROCESS_VERSION));

static size_t round_up(size_t bytes, size_t step) { return (bytes + step - 1) / step * step; }

static gpuopt_process *search_notes(const char *notes, size_t bytes, size_t alignment) {
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
    const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
    size_t contents = round_up(at + sizeof *note + note->n_namesz, alignment);
    at = round_up(contents + note->n_descsz, alignment);
    if (at > bytes || note->n_type != GPUOPT_PROCESS_VERSION ||
        note->n_namesz != sizeof NOTE_NAME || memcmp(note + 1, NOTE_NAME, sizeof NOTE_NAME) != 0)
      continue;
    gpuopt_process *process = *(gpuopt_process * _Atomic *)gpuopt_offset(
        notes + contents, *(const int32_t *)(notes + contents));
    if (process)
      return process;
  }
  return NULL;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *result) {
  (void)size;
  gpuopt_process **found = (gpuopt_process **)result;
  for (int i = 0; i < object->dlpi_phnum && !*found; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type == PT_NOTE)
      *found = search_notes((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                            segment->p_align == 8 ? 8 : 4);
  }
  return *found != NULL;
}

/// Runs as a callback, because the loader's lock is the only one that all libraries know.
static int join_or_create(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)object, (void)size, (void)unused;
  gpuopt_process *process = gpuopt_process_slot;
  if (!process)
    dl_iterate_phdr(search_object, (void *)&process);
  if (!process && (process = calloc(1, sizeof *process))) {
    pthread_mutex_init(&process->gpu_lock, NULL);
    pthread_mutex_init(&process->kept_lock, NULL);
  }
  gpuopt_process_slot = process;
  return 1;
}

gpuopt_process *gpuopt_this_process(void) {
  if (!gpuopt_process_slot)
    dl_iterate_phdr(join_or_create, NULL);
  return gpuopt_process_slot;
}

void gpuopt_pin_library(void) {
  static _Atomic bool is_pinned;
  Dl_info self;
  // The program itself has no such name, and needs no pin.
  if (!is_pinned && !atomic_exchange(&is_pinned, true) && dladdr(&is_pinned, &self) &&
      !dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
    dlerror();
}
