/* Jacobi's iteration for div(k(T) grad T) - cooling * T + heating = 0. */
#include "solver.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void update_conductivity(const int *cells, const struct material *m, const double *t,
                                double *k)
{
    for (int cell = 0; cell < *cells; cell++)
        k[cell] = conductivity_at(m, t[cell]);
}

/* Returns the largest change. */
static double sweep(const int *nx, const int *ny, double cooling, const double *k,
                    const double *heating, const double *t, double *next)
{
    double change = 0;
    for (int j = 1; j < *ny - 1; j++)
        for (int i = 1; i < *nx - 1; i++) {
            int c = j * *nx + i;
            double west = (k[c] + k[c - 1]) / 2, south = (k[c] + k[c - *nx]) / 2;
            double east = (k[c] + k[c + 1]) / 2, north = (k[c] + k[c + *nx]) / 2;
            double inflow = west * t[c - 1] + east * t[c + 1] + south * t[c - *nx] +
                            north * t[c + *nx];
            next[c] = (inflow + heating[c]) / (west + east + south + north + cooling);
            if (fabs(next[c] - t[c]) > change)
                change = fabs(next[c] - t[c]);
        }
    return change;
}

int solve(struct plate *p, double tolerance, int max_sweeps, struct timer *sweeping)
{
    int cells = p->nx * p->ny, sweeps = 0;
    double *work = calloc(2 * (size_t)cells, sizeof *work);
    if (!work)
        return -1;
    double *t = p->temperature, *next = work, *k = work + cells, change;
    timer_start(sweeping);
    do {
        update_conductivity(&cells, &p->material, t, k);
        change = sweep(&p->nx, &p->ny, p->material.cooling, k, p->heating, t, next);
        double *old = t;
        t = next;
        next = old;
        if (++sweeps % 200 == 0)
            printf("sweep %4d: change %.4e\n", sweeps, change);
    } while (change > tolerance && sweeps < max_sweeps);
    timer_stop(sweeping);
    if (t != p->temperature)
        memcpy(p->temperature, t, cells * sizeof *t);
    free(work);
    return change > tolerance ? -1 : sweeps;
}
