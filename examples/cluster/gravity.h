#ifndef GRAVITY_H
#define GRAVITY_H

#include "vec3.h"

#include <cmath>

namespace stars {

// Newton's law for unit masses, softened so that close encounters need no shorter steps.
class Gravity {
public:
    explicit Gravity(double softening);

    Vec3 pull(const Vec3 &offset) const
    {
        double squared = offset.squared() + core;
        return offset * (1 / (squared * std::sqrt(squared)));
    }
    double potential(const Vec3 &offset) const;

private:
    double core;
};

} // namespace stars

#endif
