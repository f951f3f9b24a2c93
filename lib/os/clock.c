#include "os/clock.h"

#include "os/thread.h"

#include <time.h>

long long wall_clock_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

double monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

void sleep_ms(double ms)
{
    const long long ns = (long long)(ms * 1e6);
    const struct timespec duration = {ns / 1000000000, ns % 1000000000};
    SCOPED_NO_CANCEL;
    nanosleep(&duration, NULL);
}
