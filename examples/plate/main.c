/* The steady temperature of a cooled plate that carries chips: plate [CELLS [TOLERANCE]] */
#include "solver.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 2048;
    double tolerance = argc > 2 ? atof(argv[2]) : 1e-4;
    struct plate p;
    if (n < 3 || n > 30000 || !plate_create(&p, n, n)) {
        fprintf(stderr, "plate: cannot make %d x %d cells\n", n, n);
        return 2;
    }
    struct timer sweeping = {0};
    int sweeps = solve(&p, tolerance, 10000, &sweeping);
    if (sweeps < 0) {
        fprintf(stderr, "plate: no solution\n");
        return 1;
    }
    printf("%d x %d cells, %d sweeps\n", n, n, sweeps);
    plate_report(&p);
    fprintf(stderr, "the sweeps took %.3f s\n", sweeping.seconds);
    plate_destroy(&p);
    return 0;
}
