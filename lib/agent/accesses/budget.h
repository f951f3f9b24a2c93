/* How often the slow checks run. A program repeats itself, so each is made the first few times at a
 * place, then ever more rarely, and only within a share of the run's time. */
#ifndef AGENT_ACCESSES_BUDGET_H
#define AGENT_ACCESSES_BUDGET_H

#include "os/clock.h"

#include <stdbool.h>
#include <stdint.h>

enum slow_check {
    CHECK_LAUNCH,
    CHECK_PAIR,
    CHECK_HOST,
    CHECK_GRAPH,
    CHECK_DOWNLOAD,
    CHECK_ARRAY,
    CHECK_HOST_READ
};

/* Counts a chance at that place, and returns how many there have been. */
uint32_t count_chance(enum slow_check check, uint64_t place);

/* Is that chance one of the `first`, or one of the rare later ones, with time left for it? */
bool is_due(uint32_t chance, uint32_t first);

/* What only the first checks at a place can show, kept for the times when they are not made. */
enum lesson { SIGNALS_TO_HOST, IS_FLAG_DOWNLOAD };
void remember(enum lesson lesson, uint64_t place);
bool is_remembered(enum lesson lesson, uint64_t place);

bool has_time_to_check(void);

/* A check that costs little may also run when it is not due, while all such checks together have
 * taken a small share of the run. */
bool has_time_for_extras(void);
void charge_extra(double ms);

/* Charges the time until the end of the scope. */
#define SCOPED_CHARGE \
    __attribute__((cleanup(charge_since), unused)) const double charged_from = monotonic_ms()
void charge_since(const double *start_ms);
void refund_ms(double ms);

#endif
