/* A driver with no log, which answers as a real one does when healthy, full, poisoned or reset.
 * A test can also make any call run out of memory. */
#ifndef FAKE_DRIVER_H
#define FAKE_DRIVER_H

#include <stdbool.h>
#include <stddef.h>

struct fake_driver {
    bool poisoned;
    bool gpu_is_behind; /* events recorded now stay pending until something waits */
    size_t free_bytes;
    unsigned long long context_id; /* a reset changes it */
    int fail_in;                   /* the call this many from now runs out of memory; 0 for none */
    int live_events;
    int waits;
    float lap_ms;
};

extern struct fake_driver fake;

#endif
