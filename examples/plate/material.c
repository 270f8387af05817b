#include "material.h"

double conductivity_at(const struct material *m, double temperature)
{
    return m->conductivity / (1 + m->softening * temperature);
}
