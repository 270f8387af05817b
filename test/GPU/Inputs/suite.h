/* What the parts of the suite share. With SIMULATED defined, device memory is host memory. */
#include "expect.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "axpy.h"
#include "mix.h"

#define SUCCEEDS(function, call)                                                                   \
  ((call) == GPUOPT_SUCCESS                                                                        \
       ? (void)0                                                                                   \
       : (fprintf(stderr, "%s:%d: %s: %s\n", __FILE__, __LINE__, #call, function##_last_error()),  \
          exit(1)))
#define ON_HOST(function, ...) SUCCEEDS(function, function##_host(__VA_ARGS__))
#define ON_DEVICE(function, ...) SUCCEEDS(function, function##_device(__VA_ARGS__))

#ifdef SIMULATED
#define SCALED(on_gpu, on_simulator) (on_simulator)
#else
#define SCALED(on_gpu, on_simulator) (on_gpu)
#include <cuda.h>
#include <cuda_runtime_api.h>

#define CUDA(call) expect_success((int)(call), #call, __FILE__, __LINE__)
void expect_success(int error, const char *call, const char *file, int line);

/* The program does not link to the driver, so that it also starts without one. */
#define DRIVER(function) DRIVER_SYMBOL(function)
#define DRIVER_SYMBOL(function) ((__typeof__(&function))find_in_driver(#function))
void *find_in_driver(const char *name);
CUcontext current_context(void);
/* A further context on device 0, which becomes current. */
CUcontext create_context(void);
#endif

// device.c. Copies are complete when they return.
void *device_copy(const void *host, size_t bytes);
void device_read(void *host, const void *device, size_t bytes);
void device_free(void *memory);
void *create_stream(void);
void wait_for(void *stream);
size_t device_bytes_in_use(void);
/* Takes nearly all device memory, until `release_memory`. */
void exhaust_memory(void);
void release_memory(void);

// problem.c: arguments of `mix`, on both sides, and what its C makes of them.
enum { MOST_MIXED = SCALED(50000, 100) };
typedef struct {
  int weights[16], table[MOST_MIXED], dense[MOST_MIXED], sparse[2 * MOST_MIXED], sum;
} mix_arrays;
typedef struct {
  int n;
  mix_arrays given, expected, *device;
} problem;
problem *create_problem(int n, int seed);
void start_problem(const problem *p, void *stream);
/* Waits for the stream, compares, and frees the problem. */
void finish_problem(problem *p, void *stream);
/* Solves a problem with mix_host, and compares. */
void solve_on_host(int n, int seed);
/* Solves one with each of mix_host and mix_device. */
void solve(int seed, void *stream);

// The parts. Each runs in a process of its own.
void large_arrays(void), large_grids(void), unaligned_pointers(void);
void threads_and_streams(void), launch_chains(void), no_leak(void);
void kept_memory(void), kept_in_contexts(void), large_copies(void);
void no_driver(void), no_matching_chip(void), out_of_memory(void), failed_launch(void);
void kernel_fault(void), runtime_context(void), own_contexts(void), current_device(void);
void device_reset(void), after_fork(void), graph_capture(void), overhead(void);
