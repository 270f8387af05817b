#ifndef VEC3_H
#define VEC3_H

namespace stars {

struct Vec3 {
    double x = 0, y = 0, z = 0;

    Vec3 &operator+=(const Vec3 &other)
    {
        x += other.x;
        y += other.y;
        z += other.z;
        return *this;
    }
    Vec3 operator-(const Vec3 &other) const { return {x - other.x, y - other.y, z - other.z}; }
    Vec3 operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
    double squared() const { return x * x + y * y + z * z; }
};

} // namespace stars

#endif
