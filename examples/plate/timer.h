#ifndef TIMER_H
#define TIMER_H

struct timer {
    double began, seconds;
};

void timer_start(struct timer *t);
void timer_stop(struct timer *t);

#endif
