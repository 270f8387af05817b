// What the host code around regions calls, once lib/Residency has been over it. An error ends the
// function as one in a region does. None of these changes `errno`.
#ifndef GPUOPT_RUNTIME_ANNOUNCEMENTS_H
#define GPUOPT_RUNTIME_ANNOUNCEMENTS_H

#include "gpuopt_runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Addresses that need no announcement until the next region or unknown call, and what to add to
/// them.
typedef struct {
  long begin, end, shift;
  /// How far past `begin` an access may start that is as long as the last.
  unsigned long play;
} gpuopt_window;

enum gpuopt_object_flag {
  GPUOPT_OBJECT_ON_STACK = 1,
  GPUOPT_OBJECT_MALLOCED = 2,
  /// No unknown call can reach it.
  GPUOPT_OBJECT_PRIVATE = 4,
  /// With neither of these, the host has its contents.
  GPUOPT_OBJECT_UNDEFINED = 8,
  GPUOPT_OBJECT_CLEARED = 16
};

/// These two precede an access, and return the address to make it at.
char *gpuopt_announce(char *address, long bytes, enum gpuopt_use use);
char *gpuopt_announce_string(char *address);
/// Precedes accesses in a loop, and makes the window hold them.
void gpuopt_move_window(gpuopt_window *window, char *address, long bytes, enum gpuopt_use use);

/// These two do the work, on whichever side suits. No window survives them.
void gpuopt_memmove(char *to, char *from, long bytes);
void gpuopt_memset(char *to, int value, long bytes);

/// `address` may be null.
void gpuopt_begin_object(char *address, long bytes, int flags);
/// A negative size is unknown.
void gpuopt_end_object(char *address, long bytes);
void gpuopt_before_free(char *address);
/// Ends the local objects below a stack pointer.
void gpuopt_end_stack(char *top);

/// Precedes an unknown call: brings the host up to date, and takes the thread out of its frame,
/// which it returns. A `longjmp` or an exception can then leave that frame behind.
gpuopt_frame gpuopt_suspend(enum gpuopt_use use);
/// Precedes that, for a pointer that the call gets and that may lead to kept memory.
void gpuopt_hand_over(char *address, enum gpuopt_use use);
gpuopt_frame gpuopt_current_frame(void);
void gpuopt_resume(gpuopt_frame frame);

#ifdef __cplusplus
}
#endif
#endif
