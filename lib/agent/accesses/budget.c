#include "agent/accesses/budget.h"

#include "agent/accesses/unchecked.h"
#include "util/hash.h"

#include <stdatomic.h>
#include <stddef.h>

enum { COUNTERS = 1 << 18, LATER_FACTOR_BITS = 3 };
static const double first_allowance_ms = 5000;
static const double share_of_time = 0.1;

static _Atomic double first_charge_ms, spent_ms;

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

bool has_time_to_check(void)
{
    return spent_ms < first_allowance_ms + share_of_time * (monotonic_ms() - first_charge_ms);
}

bool is_due(uint32_t chance, uint32_t first)
{
    const bool is_rare =
        chance && (chance & (chance - 1)) == 0 && __builtin_ctz(chance) % LATER_FACTOR_BITS == 0;
    if (chance > first && !is_rare)
        return false;
    const bool has_time = has_time_to_check();
    if (!has_time && chance == 1)
        count_unchecked(UNCHECKED_FOR_TIME);
    return has_time;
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
