/* Vector clocks. Work is numbered as it is queued, and put in lanes: within a lane, each piece is
 * ordered after the one before. A stream usually keeps its lane. The caller holds the lock. */
#ifndef AGENT_ACCESSES_CLOCK_H
#define AGENT_ACCESSES_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

enum { LANES = 64 };

struct stamp {
    uint64_t serial;
    uint8_t lane;
};

/* All that is ordered before some point. Zero-initialise it. */
struct clock {
    uint64_t lanes[LANES];
    uint64_t open_gate; /* the serial of its oldest gate that has not been settled, or 0 */
};

static inline bool has_passed(const struct clock *clock, struct stamp stamp)
{
    return clock->lanes[stamp.lane] >= stamp.serial;
}

void join_clock(struct clock *clock, const struct clock *other);
void join_stamp(struct clock *clock, struct stamp stamp);

/* Stamps a new piece of work at that point. It gets `lane` if that is free for it. */
struct stamp advance_clock(struct clock *clock, uint8_t lane);

const struct clock *clock_of_all_work(void);
bool has_work_after(struct stamp stamp);

#endif
