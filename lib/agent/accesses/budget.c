#include "agent/accesses/budget.h"

#include "agent/accesses/unchecked.h"
#include "util/hash.h"

#include <stdatomic.h>
#include <stddef.h>

enum { COUNTERS = 1 << 18, LATER_FACTOR_BITS = 3 };
static const double first_allowance_ms = 5000;
static const double share_for_first_checks = 0.25;
static const double share_for_later_checks = 0.05;
static const double allowance_for_extras_ms = 250;
static const double share_for_extras = 0.03;

static _Atomic double first_charge_ms, spent_ms, extras_ms;

static size_t slot_for(unsigned kind, uint64_t place)
{
    return (hash_number(hash_number(0, kind), place) >> 32U) % COUNTERS;
}

uint32_t count_chance(enum slow_check check, uint64_t place)
{
    static _Atomic uint32_t counters[COUNTERS];
    return atomic_fetch_add_explicit(&counters[slot_for(check, place)], 1, memory_order_relaxed) +
           1;
}

static atomic_bool *flag_for(enum lesson lesson, uint64_t place)
{
    static atomic_bool flags[COUNTERS];
    return &flags[slot_for(lesson, place)];
}

void remember(enum lesson lesson, uint64_t place)
{
    *flag_for(lesson, place) = true;
}

bool is_remembered(enum lesson lesson, uint64_t place)
{
    return *flag_for(lesson, place);
}

static bool has_time(double share)
{
    return spent_ms < first_allowance_ms + share * (monotonic_ms() - first_charge_ms);
}

bool has_time_to_check(void)
{
    return has_time(share_for_first_checks);
}

bool has_time_for_extras(void)
{
    const double run_ms = first_charge_ms == 0 ? 0 : monotonic_ms() - first_charge_ms;
    return extras_ms < allowance_for_extras_ms + share_for_extras * run_ms;
}

void charge_extra(double ms)
{
    extras_ms = extras_ms + ms;
}

bool is_due(uint32_t chance, uint32_t first)
{
    const bool is_rare =
        chance && (chance & (chance - 1)) == 0 && __builtin_ctz(chance) % LATER_FACTOR_BITS == 0;
    if (chance > first && !is_rare)
        return false;
    const bool is_in_time = has_time(chance <= 2 ? share_for_first_checks : share_for_later_checks);
    if (!is_in_time && chance == 1)
        count_unchecked(UNCHECKED_FOR_TIME);
    return is_in_time;
}

void charge_since(const double *start_ms)
{
    if (first_charge_ms == 0)
        first_charge_ms = *start_ms;
    spent_ms = spent_ms + (monotonic_ms() - *start_ms);
}

void refund_ms(double ms)
{
    spent_ms = spent_ms - ms;
}
