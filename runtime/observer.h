// How `gpuopt check` learns which kernels a library launches.

#ifndef GPUOPT_OBSERVER_H
#define GPUOPT_OBSERVER_H

/// Is told of each launch. `symbol_of` names the library's kernels, from 0 to `count` - 1, and
/// gives null for those that are planned for other devices.
typedef void gpuopt_observer(int kernel, int count, const char *(*symbol_of)(int kernel));

#endif
