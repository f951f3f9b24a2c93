#include "agent/guard/sampling.h"

#include "agent/guard/options.h"
#include "os/clock.h"
#include "util/hash.h"

#include <stdatomic.h>

enum {
    FIRST_OF_PROCESS = 2000,
    FIRST_OF_SITE = 8,
    LATER_PERIOD = 9973 /* a prime, to be out of step with loops */,
    COUNTERS = 1 << 16
};
static const double ms_for_first_of_process = 250;
static const double first_allowance_ms = 1000;
static const double share_of_time = 0.02;

static _Atomic double first_charge_ms, spent_ms;

/* A count that two threads race for may be a little off. */
static uint64_t count(_Atomic uint64_t *counter)
{
    const uint64_t next = atomic_load_explicit(counter, memory_order_relaxed) + 1;
    atomic_store_explicit(counter, next, memory_order_relaxed);
    return next;
}

static bool has_time(void)
{
    return spent_ms < first_allowance_ms + share_of_time * (monotonic_ms() - first_charge_ms);
}

bool should_sample(uint32_t site)
{
    static _Atomic uint64_t of_process;
    static _Atomic uint8_t samples_of_sites[COUNTERS];
    _Atomic uint8_t *const samples = &samples_of_sites[(hash_number(0, site) >> 32U) % COUNTERS];
    const uint64_t number = count(&of_process);
    const bool is_early = number <= FIRST_OF_PROCESS && spent_ms < ms_for_first_of_process;
    const bool is_new_site = *samples < FIRST_OF_SITE;
    const bool is_picked = (is_early || is_new_site || number % LATER_PERIOD == 0) && has_time();
    if (is_picked && is_new_site)
        (*samples)++;
    return is_picked || guard_options.is_exact;
}

void charge_sampling(double ms)
{
    if (first_charge_ms == 0)
        first_charge_ms = monotonic_ms();
    spent_ms = spent_ms + ms;
}
