#include "agent/accesses/clock.h"

static struct clock all_work;
static uint64_t last_serial;
static uint8_t used_lanes;

void join_clock(struct clock *clock, const struct clock *other)
{
    for (uint8_t i = 0; i < used_lanes; i++)
        if (clock->lanes[i] < other->lanes[i])
            clock->lanes[i] = other->lanes[i];
    if (other->open_gate && (!clock->open_gate || other->open_gate < clock->open_gate))
        clock->open_gate = other->open_gate;
}

void join_stamp(struct clock *clock, struct stamp stamp)
{
    if (!has_passed(clock, stamp))
        clock->lanes[stamp.lane] = stamp.serial;
}

/* With none free, the work is taken to follow the oldest lane's, which can only hide a race. */
static uint8_t find_lane(const struct clock *clock)
{
    uint8_t oldest = 0;
    for (uint8_t i = 0; i < (uint8_t)LANES; i++) {
        if (clock->lanes[i] == all_work.lanes[i])
            return i;
        if (all_work.lanes[i] < all_work.lanes[oldest])
            oldest = i;
    }
    return oldest;
}

struct stamp advance_clock(struct clock *clock, uint8_t lane)
{
    if (clock->lanes[lane] != all_work.lanes[lane])
        lane = find_lane(clock);
    if (lane >= used_lanes)
        used_lanes = lane + 1;
    clock->lanes[lane] = all_work.lanes[lane] = ++last_serial;
    return (struct stamp){last_serial, lane};
}

const struct clock *clock_of_all_work(void)
{
    return &all_work;
}

bool has_work_after(struct stamp stamp)
{
    return last_serial > stamp.serial;
}
