#include "cluster.h"

#include <utility>

namespace stars {

Cluster::Cluster(std::vector<Star> stars, Gravity gravity)
    : stars(std::move(stars)), gravity(gravity)
{
}

void Cluster::drift(double dt)
{
    for (Star &star : stars)
        star.position += star.velocity * dt;
}

void Cluster::kick(double dt)
{
    for (Star &star : stars) {
        Vec3 acceleration;
        for (const Star &other : stars)
            acceleration += gravity.pull(other.position - star.position) * other.mass;
        star.velocity += acceleration * dt;
    }
}

// The leapfrog method.
void Cluster::advance(int steps, double dt)
{
    for (int step = 0; step < steps; step++) {
        drift(dt / 2);
        kick(dt);
        drift(dt / 2);
    }
}

Energy Cluster::energy() const
{
    double kinetic = 0, potential = 0;
    for (std::size_t i = 0; i < stars.size(); i++) {
        kinetic += stars[i].mass * stars[i].velocity.squared() / 2;
        for (std::size_t j = 0; j < i; j++)
            potential += stars[i].mass * stars[j].mass *
                         gravity.potential(stars[j].position - stars[i].position);
    }
    return {kinetic, potential};
}

} // namespace stars
