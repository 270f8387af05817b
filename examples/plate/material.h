#ifndef MATERIAL_H
#define MATERIAL_H

struct material {
    double conductivity; /* at the temperature of the air */
    double softening;    /* how fast it falls as the plate warms */
    double cooling;      /* the loss to the air for each degree */
};

double conductivity_at(const struct material *m, double temperature);

#endif
