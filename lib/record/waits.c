/* Reading who waits, and what for. */
#include "record/reading.h"

#include "util/text.h"

#include <stdlib.h>

void find_waiters(const struct record *record, long long now, long long least_ms, struct hang *hang)
{
    hang->count = 0;
    for (const struct wait *wait = record->waits; wait < record->waits + MAX_WAITS; wait++) {
        const long long since = waiting_since(wait, now);
        if (since <= 0 || since > now - least_ms)
            continue;
        const int thread = wait->thread;
        struct waiter waiter = {.thread = thread == INT_MIN ? 0 : abs(thread),
                                .is_in_nccl = thread < 0,
                                .is_polling = is_polling(wait, now),
                                .may_load = wait->may_load != 0,
                                .site = wait->site,
                                .ms = now - since};
        FORMAT(waiter.function, "%.*s", FUNCTION_NAME_SIZE - 1, wait->function);
        /* The longest come first. */
        for (size_t i = 0; i < MAX_WAITERS && i <= hang->count; i++) {
            const struct waiter placed = hang->waiters[i];
            if (i == hang->count || waiter.ms > placed.ms) {
                hang->waiters[i] = waiter;
                waiter = placed;
            }
        }
        hang->count++;
    }
}
