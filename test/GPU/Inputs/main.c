/* Runs the named part of the suite, or without a name lists the parts. */
#include "suite.h"

#define PART(function) {#function, function}

static const struct part {
  const char *name;
  void (*run)(void);
} parts[] = {
    PART(large_arrays),        PART(large_grids),    PART(unaligned_pointers),
    PART(threads_and_streams), PART(no_leak),        PART(no_matching_chip),
    PART(out_of_memory),       PART(launch_chains),  PART(kept_memory),
    PART(large_copies),
#ifndef SIMULATED
    PART(no_driver),           PART(failed_launch),  PART(runtime_context),
    PART(own_contexts),        PART(current_device), PART(device_reset),
    PART(after_fork),          PART(graph_capture),  PART(overhead),
    PART(kept_in_contexts),    PART(kernel_fault),
#endif
};

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  for (const struct part *part = parts; part != parts + sizeof parts / sizeof *parts; part++) {
    if (argc == 1)
      puts(part->name);
    else if (strcmp(argv[1], part->name) == 0)
      return part->run(), 0;
  }
  if (argc > 1)
    fprintf(stderr, "there is no part '%s'\n", argv[1]);
  return argc > 1;
}
