#ifndef CLUSTER_H
#define CLUSTER_H

#include "gravity.h"

#include <vector>

namespace stars {

struct Star {
    Vec3 position, velocity;
    double mass = 0;
};

struct Energy {
    double kinetic, potential;
};

class Cluster {
public:
    Cluster(std::vector<Star> stars, Gravity gravity);

    void advance(int steps, double dt);
    Energy energy() const;

private:
    void drift(double dt);
    void kick(double dt);

    std::vector<Star> stars;
    Gravity gravity;
};

// A slowly turning ball of total mass 1, the same on every machine.
std::vector<Star> makeSphere(int count);

} // namespace stars

#endif
