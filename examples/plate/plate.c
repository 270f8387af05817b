#include "plate.h"

#include <stdio.h>
#include <stdlib.h>

int plate_create(struct plate *p, int nx, int ny)
{
    p->nx = nx;
    p->ny = ny;
    p->material = (struct material){.conductivity = 1, .softening = 0.004, .cooling = 0.03};
    p->temperature = calloc((size_t)nx * ny, sizeof(double));
    p->heating = calloc((size_t)nx * ny, sizeof(double));
    if (!p->temperature || !p->heating)
        return 0;
    /* Rows of chips, of five different powers. */
    for (int j = 0; j < ny; j++)
        for (int i = 0; i < nx; i++)
            if (i % 32 >= 8 && j % 24 >= 8)
                p->heating[j * nx + i] = 1 + 0.5 * ((i / 32 + 2 * (j / 24)) % 5);
    return 1;
}

void plate_destroy(struct plate *p)
{
    free(p->temperature);
    free(p->heating);
}

void plate_report(const struct plate *p)
{
    double sum = 0, hottest = 0;
    for (int cell = 0; cell < p->nx * p->ny; cell++) {
        sum += p->temperature[cell];
        if (p->temperature[cell] > hottest)
            hottest = p->temperature[cell];
    }
    printf("mean %.6f, hottest %.6f\n", sum / (p->nx * p->ny), hottest);
}
