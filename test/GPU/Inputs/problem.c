/* Calls of `mix`, checked against its C. */
#include "suite.h"

int reference_mix(int n, const int *weights, const int *table, int *dense, int *sparse);

static problem *pose(int n, int seed) {
  problem *p = calloc(1, sizeof *p);
  EXPECT(p && n <= MOST_MIXED);
  mix_arrays *a = &p->expected;
  memset(a, 7, sizeof *a);
  for (int i = 0; i < 16; i++)
    a->weights[i] = (seed + 3 * i) % 61;
  for (int i = 0; i < n; i++)
    a->table[i] = (seed + 5 * i) % 97;
  p->n = n;
  p->given = *a;
  a->sum = reference_mix(n, a->weights, a->table, a->dense, a->sparse);
  return p;
}

static void compare_and_free(problem *p) {
  EXPECT(p->given.sum == p->expected.sum);
  EXPECT(memcmp(&p->given, &p->expected, sizeof p->given) == 0);
  free(p);
}

problem *create_problem(int n, int seed) {
  problem *p = pose(n, seed);
  p->device = device_copy(&p->given, sizeof p->given);
  return p;
}

void start_problem(const problem *p, void *stream) {
  mix_arrays *a = p->device;
  ON_DEVICE(mix, p->n, a->weights, a->table, a->dense, a->sparse, &a->sum, stream);
}

void finish_problem(problem *p, void *stream) {
  wait_for(stream);
  device_read(&p->given, p->device, sizeof p->given);
  device_free(p->device);
  compare_and_free(p);
}

void solve_on_host(int n, int seed) {
  problem *p = pose(n, seed);
  mix_arrays *a = &p->given;
  ON_HOST(mix, n, a->weights, a->table, a->dense, a->sparse, &a->sum);
  compare_and_free(p);
}

void solve(int seed, void *stream) {
  solve_on_host(MOST_MIXED - seed % 50, seed);
  problem *p = create_problem(MOST_MIXED - seed % 50, seed + 1);
  start_problem(p, stream);
  finish_problem(p, stream);
}
