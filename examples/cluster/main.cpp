// A ball of stars begins to collapse: cluster [STARS [STEPS]]
#include "cluster.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <iomanip>
#include <iostream>

int main(int argc, char **argv)
{
    int count = argc > 1 ? std::atoi(argv[1]) : 16384, steps = argc > 2 ? std::atoi(argv[2]) : 16;
    if (count < 1 || steps < 4) {
        std::cerr << "cluster: there must be a star, and four steps\n";
        return 2;
    }
    const double dt = 0.02;
    stars::Cluster cluster(stars::makeSphere(count), stars::Gravity(0.05));
    auto began = std::chrono::steady_clock::now();
    std::cout << std::fixed << std::setprecision(7);
    for (int done = 0; done < steps;) {
        int next = std::min(steps / 4, steps - done);
        cluster.advance(next, dt);
        done += next;
        auto [kinetic, potential] = cluster.energy();
        std::cout << "time " << done * dt << ": kinetic " << kinetic << ", total "
                  << kinetic + potential << '\n';
    }
    std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - began;
    std::cerr << "the steps took " << elapsed.count() << " s\n";
}
