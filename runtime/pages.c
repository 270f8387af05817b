// Which pages of the host's memory can be read.
#define _GNU_SOURCE
#include "process.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/// Asks the kernel to read a signal mask there. It does so before it rejects the invalid operation.
bool gpuopt_is_readable(const char *address) {
  uintptr_t aligned = (uintptr_t)address & ~(uintptr_t)7;
  int saved_errno = errno;
  bool readable =
      aligned != 0 && syscall(SYS_rt_sigprocmask, -1, aligned, NULL, 8) != 0 && errno != EFAULT;
  errno = saved_errno;
  return readable || gpuopt_is_concealed((long)address);
}

gpuopt_extent gpuopt_page_at(const char *pointer, long offset) {
  long page = sysconf(_SC_PAGESIZE);
  long begin = offset - (long)((uintptr_t)gpuopt_offset(pointer, offset) % page);
  return (gpuopt_extent){begin, begin + page};
}

/// One question for many pages. A kernel before Linux 5.14 refuses it.
static bool is_all_readable(const char *pointer, gpuopt_extent bytes) {
  enum { POPULATE_READ = 22, LEAST_BYTES = 1 << 16 };
  if (gpuopt_length(bytes) < LEAST_BYTES)
    return false;
  long first = gpuopt_page_at(pointer, bytes.begin).begin;
  int saved_errno = errno;
  bool readable = madvise(gpuopt_offset(pointer, first), bytes.end - first, POPULATE_READ) == 0;
  errno = saved_errno;
  return readable;
}

gpuopt_extent gpuopt_first_readable(const char *pointer, gpuopt_extent bytes) {
  if (is_all_readable(pointer, bytes))
    return bytes;
  while (bytes.begin < bytes.end && !gpuopt_is_readable(gpuopt_offset(pointer, bytes.begin)))
    bytes.begin = gpuopt_page_at(pointer, bytes.begin).end;
  long end = gpuopt_page_at(pointer, bytes.begin).end;
  while (end < bytes.end && gpuopt_is_readable(gpuopt_offset(pointer, end)))
    end = gpuopt_page_at(pointer, end).end;
  return (gpuopt_extent){bytes.begin, gpuopt_min(end, bytes.end)};
}

gpuopt_extent gpuopt_readable_around(const char *pointer, long offset, gpuopt_extent bytes) {
  if (!gpuopt_is_readable(gpuopt_offset(pointer, offset)))
    return gpuopt_nothing;
  gpuopt_extent run = gpuopt_first_readable(pointer, (gpuopt_extent){offset, bytes.end});
  run.begin = gpuopt_page_at(pointer, offset).begin;
  while (run.begin > bytes.begin && gpuopt_is_readable(gpuopt_offset(pointer, run.begin - 1)))
    run.begin = gpuopt_page_at(pointer, run.begin - 1).begin;
  return gpuopt_common(run, bytes);
}
