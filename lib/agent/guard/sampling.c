#include "agent/guard/sampling.h"

#include "agent/guard/options.h"
#include "os/clock.h"
#include "util/hash.h"

#include <stdatomic.h>

enum { FIRST_OF_PROCESS = 2000, FIRST_OF_SITE = 8, COUNTERS = 1 << 16 };
static const double ms_for_first_of_process = 250;
static const double first_allowance_ms = 1000;
static const double share_of_time = 0.02;

static _Atomic double first_charge_ms, spent_ms;

/* A count that two threads race for may be a little off. */
static uint32_t count(_Atomic uint32_t *counter)
{
    const uint32_t next = atomic_load_explicit(counter, memory_order_relaxed) + 1;
    atomic_store_explicit(counter, next, memory_order_relaxed);
    return next;
}

static bool has_time(void)
{
    return spent_ms < first_allowance_ms + share_of_time * (monotonic_ms() - first_charge_ms);
}

bool should_sample(uint32_t site)
{
    static _Atomic uint32_t of_process;
    static _Atomic uint32_t of_site[COUNTERS];
    const uint32_t number = count(&of_site[(hash_number(0, site) >> 32U) % COUNTERS]);
    const bool is_early =
        of_process < FIRST_OF_PROCESS && count(&of_process) && spent_ms < ms_for_first_of_process;
    const bool is_power_of_two = (number & (number - 1)) == 0;
    return guard_options.is_exact ||
           ((is_early || number <= FIRST_OF_SITE || is_power_of_two) && has_time());
}

void charge_sampling(double ms)
{
    if (first_charge_ms == 0)
        first_charge_ms = monotonic_ms();
    spent_ms = spent_ms + ms;
}
