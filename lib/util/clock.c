#include "util/clock.h"

#include <time.h>

static long long read_us(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

long long wall_clock_us(void)
{
    return read_us(CLOCK_REALTIME);
}

long long rough_wall_clock_us(void)
{
    return read_us(CLOCK_REALTIME_COARSE);
}

long long rough_monotonic_ms(void)
{
    return read_us(CLOCK_MONOTONIC_COARSE) / 1000;
}

__attribute__((hot)) double monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
