#include "cluster.h"

#include <random>

namespace stars {

std::vector<Star> makeSphere(int count)
{
    std::mt19937 random;
    auto coordinate = [&] { return 2.0 * random() / random.max() - 1; };
    std::vector<Star> stars(count);
    for (Star &star : stars) {
        do
            star.position = {coordinate(), coordinate(), coordinate()};
        while (star.position.squared() > 1);
        star.velocity = Vec3{-star.position.y, star.position.x, 0} * 0.5;
        star.mass = 1.0 / count;
    }
    return stars;
}

} // namespace stars
