/* The clocks, and sleeping. */
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include "util/clock.h"

/* Not a cancellation point. */
void sleep_ms(double ms);

#endif
