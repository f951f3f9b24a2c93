#include "os/clock.h"

#include "os/cancel.h"

#include <time.h>

void sleep_ms(double ms)
{
    const long long ns = (long long)(ms * 1e6);
    const struct timespec duration = {ns / 1000000000, ns % 1000000000};
    SCOPED_NO_CANCEL;
    nanosleep(&duration, NULL);
}
