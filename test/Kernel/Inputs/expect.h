// What the programs that run kernels share. The simulator's device memory is ordinary memory.
#include "f.h"

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition, ...)                                                                     \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      fprintf(stderr, "%s fails: ", #condition);                                                   \
      fprintf(stderr, __VA_ARGS__);                                                                \
      exit(1);                                                                                     \
    }                                                                                              \
  } while (0)

#define RUN(...) EXPECT(f_device(__VA_ARGS__, NULL) == 0, "%s", f_last_error())

#define EACH(name, ...)                                                                            \
  for (long name##_values[] = {__VA_ARGS__}, name##_at = 0, name;                                  \
       name##_at < (long)(sizeof name##_values / sizeof(long)) &&                                  \
       (name = name##_values[name##_at], 1);                                                       \
       ++name##_at)
