#ifndef PLATE_H
#define PLATE_H

#include "material.h"

/* Temperatures are measured from that of the air, at which the rim is held. */
struct plate {
    int nx, ny;
    double *temperature, *heating;
    struct material material;
};

/* Returns 0 if there is no memory. */
int plate_create(struct plate *p, int nx, int ny);
void plate_destroy(struct plate *p);
void plate_report(const struct plate *p);

#endif
