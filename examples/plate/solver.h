#ifndef SOLVER_H
#define SOLVER_H

#include "plate.h"
#include "timer.h"

/* Returns the number of sweeps, or -1 if `max_sweeps` are not enough or there is no memory. */
int solve(struct plate *p, double tolerance, int max_sweeps, struct timer *sweeping);

#endif
