#include "timer.h"

#include <time.h>

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

void timer_start(struct timer *t)
{
    t->began = now();
}

void timer_stop(struct timer *t)
{
    t->seconds += now() - t->began;
}
