#include "gravity.h"

namespace stars {

Gravity::Gravity(double softening) : core(softening * softening) {}

double Gravity::potential(const Vec3 &offset) const
{
    return -1 / std::sqrt(offset.squared() + core);
}

} // namespace stars
