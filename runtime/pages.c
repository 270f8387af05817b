// Which pages of the host's memory can be read.
#define _GNU_SOURCE
#include "process.h"

#include <errno.h>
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

gpuopt_extent gpuopt_first_readable(const char *pointer, gpuopt_extent bytes) {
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
