// GPUOPT_CHECK_KEPT=1: stops a program that uses kept memory without announcing it.
//
// A second copy tells what the host should hold wherever the device is current, and shows a write.
// Bytes that are stale on the host are poisoned, and whole pages of them cannot be read. A write to
// such a page only opens it, since writes are announced afterwards.
#define _GNU_SOURCE
#include "process.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/// As a real this is NaN, and as an integer -1.
enum { POISON = 0xff };

static _Noreturn void report(const gpuopt_mirror *block, long address, const char *what) {
  dprintf(STDERR_FILENO, "gpuopt: error: byte %ld of the kept array '%s' (at %p) was %s\n",
          address - block->used.begin, block->name, (void *)address, what);
  abort();
}

static void protect(gpuopt_extent pages, int protection) {
  if (!gpuopt_is_nothing(pages))
    mprotect((void *)pages.begin, gpuopt_length(pages), protection);
}

static gpuopt_extent pages_within(gpuopt_extent bytes) {
  return (gpuopt_extent){gpuopt_page_at(NULL, bytes.begin - 1).end,
                         gpuopt_page_at(NULL, bytes.end).begin};
}

/// Opens the pages of the block that hold any of the bytes.
static void open_pages(const gpuopt_mirror *block, gpuopt_extent bytes) {
  gpuopt_extent around = {gpuopt_page_at(NULL, bytes.begin).begin,
                          gpuopt_page_at(NULL, bytes.end - 1).end};
  protect(gpuopt_common(around, pages_within(block->used)), PROT_READ | PROT_WRITE);
}

/// The list is read without its lock, which this thread may hold.
static const gpuopt_mirror *checked_block_at(long address) {
  const gpuopt_process *process = gpuopt_this_process();
  if (!process || !process->checks_any || address == LONG_MAX)
    return NULL;
  const gpuopt_mirror *block =
      gpuopt_first_mirror(&process->kept, (gpuopt_extent){address, address + 1});
  return block && block->expected ? block : NULL;
}

bool gpuopt_is_concealed(long address) { return checked_block_at(address); }

#ifdef __x86_64__
static struct sigaction earlier_action;

static void on_fault(int signal, siginfo_t *fault, void *context) {
  enum { WRITE_FAULT = 2 };
  gpuopt_extent byte = gpuopt_addresses(fault->si_addr, (gpuopt_extent){0, 1});
  const gpuopt_mirror *block = checked_block_at(byte.begin);
  if (block) {
    if (!(((ucontext_t *)context)->uc_mcontext.gregs[REG_ERR] & WRITE_FAULT))
      report(block, byte.begin, "read without gpuopt_to_host");
    open_pages(block, byte);
  } else if (earlier_action.sa_flags & SA_SIGINFO) {
    earlier_action.sa_sigaction(signal, fault, context);
  } else {
    sigaction(signal, &earlier_action, NULL);
  }
}

static bool watch_faults(void) {
  static _Atomic bool is_watching;
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  if (!atomic_exchange(&is_watching, true))
    sigaction(SIGSEGV, &action, &earlier_action);
  return true;
}
#else
/// Nothing portable tells a read from a write.
static bool watch_faults(void) { return false; }
#endif

static char *expected_at(const gpuopt_mirror *block, long address) {
  return block->expected + (address - block->used.begin);
}

bool gpuopt_start_checking(gpuopt_call *call, gpuopt_mirror *block) {
  if (block->expected || !gpuopt_is_enabled("GPUOPT_CHECK_KEPT"))
    return true;
  gpuopt_this_process()->checks_any = true;
  block->expected = malloc(gpuopt_length(block->used));
  return block->expected || gpuopt_check(call, NO_HOST_MEMORY, "check", block->name);
}

void gpuopt_expect(const gpuopt_mirror *block, gpuopt_extent bytes) {
  if (block->expected)
    memcpy(expected_at(block, bytes.begin), (char *)bytes.begin, gpuopt_length(bytes));
}

void gpuopt_reveal(const gpuopt_residence *kept, gpuopt_extent bytes, unsigned places) {
  for (const gpuopt_mirror *block = kept->mirrors; block; block = block->next) {
    gpuopt_extent part = gpuopt_common(block->used, bytes);
    if (!block->expected || gpuopt_is_nothing(part))
      continue;
    open_pages(block, part);
    FOR_EACH_RUN(run, &kept->places, part) {
      long at = run.bytes.begin;
      if (!(places >> run.value & 1) ||
          memcmp((char *)at, expected_at(block, at), gpuopt_length(run.bytes)) == 0)
        continue;
      while (*(char *)at == *expected_at(block, at))
        at++;
      report(block, at, "written without gpuopt_to_device");
    }
  }
}

void gpuopt_conceal(const gpuopt_residence *kept, gpuopt_extent bytes) {
  for (const gpuopt_mirror *block = kept->mirrors; block; block = block->next) {
    if (!block->expected || !gpuopt_meet(block->used, bytes))
      continue;
    open_pages(block, block->used);
    FOR_EACH_RUN(run, &kept->places, block->used) {
      if (!(ONLY_ON_DEVICE >> run.value & 1))
        continue;
      memset((char *)run.bytes.begin, POISON, gpuopt_length(run.bytes));
      gpuopt_expect(block, run.bytes);
      if (watch_faults())
        protect(pages_within(run.bytes), PROT_NONE);
    }
  }
}
