#include "agent/accesses/signals.h"

#include "agent/hang/board.h"
#include "agent/registry/shared_record.h"

enum { RING_SIZE = SPARE_MARKS / 2 };

struct ring {
    uint32_t count;
    uint32_t oldest_pending;
    struct point {
        struct mark mark;
        bool is_pending;
        uint8_t kind; /* these two are a gate's */
        struct stamp stamp;
        struct clock clock; /* before a signal; or all that may have opened a gate */
    } each[RING_SIZE];
};

struct clock host_clock, peers_clock;
static struct ring signals, gates;
static uint64_t last_lost_gate;

static struct point *add_point(struct ring *ring, uint16_t first_place, uint8_t context)
{
    const uint16_t index = ring->count++ % RING_SIZE;
    if (ring->count - ring->oldest_pending > RING_SIZE)
        ring->oldest_pending++;
    ring->each[index].mark = (struct mark){ring->count, first_place + index, context};
    ring->each[index].is_pending = true;
    return &ring->each[index];
}

struct mark add_signal(const struct clock *clock, uint8_t context)
{
    const struct point *const replaced = &signals.each[signals.count % RING_SIZE];
    if (replaced->is_pending)
        join_clock(&host_clock, &replaced->clock);
    struct point *const signal = add_point(&signals, MAX_QUEUES, context);
    signal->clock = *clock;
    return signal->mark;
}

struct mark add_gate(struct clock *clock, struct stamp stamp, enum gate_kind kind, uint8_t context)
{
    const struct point *const replaced = &gates.each[gates.count % RING_SIZE];
    if (replaced->is_pending) /* its opening would go unseen */
        join_clock(&host_clock, clock_of_all_work());
    last_lost_gate = replaced->stamp.serial;
    struct point *const gate = add_point(&gates, MAX_QUEUES + RING_SIZE, context);
    gate->kind = (uint8_t)kind;
    gate->stamp = stamp;
    if (!clock->open_gate)
        clock->open_gate = stamp.serial;
    return gate->mark;
}

static bool is_written(struct mark mark)
{
    return read_mark(mark.context, mark.place) == mark.number;
}

static const struct clock *openers_of(const struct point *gate)
{
    if (!gate->is_pending)
        return &gate->clock;
    if (gate->kind == OPENED_BY_PEERS)
        return &peers_clock;
    return gate->kind == OPENED_BY_HOST ? &host_clock : clock_of_all_work();
}

static void follow_signal(struct point *signal)
{
    if (!is_written(signal->mark))
        return;
    join_clock(&host_clock, &signal->clock);
    signal->is_pending = false;
}

static void follow_gate(struct point *gate)
{
    if (!is_written(gate->mark) && !has_passed(&host_clock, gate->stamp))
        return;
    gate->clock = *openers_of(gate);
    gate->clock.open_gate = 0;
    gate->is_pending = false;
}

static void follow_ring(struct ring *ring, void (*follow)(struct point *point))
{
    for (uint32_t i = ring->oldest_pending; i != ring->count; i++) {
        struct point *const point = &ring->each[i % RING_SIZE];
        if (point->is_pending)
            follow(point);
        if (!point->is_pending && i == ring->oldest_pending)
            ring->oldest_pending++;
    }
}

void follow_marks(void)
{
    follow_ring(&signals, follow_signal);
    follow_ring(&gates, follow_gate);
    settle_gates(&host_clock);
}

/* What opened a gate may lie behind an older one, so the newest come first. */
void settle_gates(struct clock *clock)
{
    const uint64_t oldest = clock->open_gate;
    uint64_t still_closed = 0;
    if (!oldest)
        return;
    if (oldest <= last_lost_gate)
        join_clock(clock, clock_of_all_work());
    for (uint32_t age = 1; age <= RING_SIZE && age <= gates.count; age++) {
        const struct point *const gate = &gates.each[(gates.count - age) % RING_SIZE];
        if (gate->stamp.serial < oldest)
            break;
        if (!has_passed(clock, gate->stamp))
            continue;
        join_clock(clock, openers_of(gate));
        if (gate->is_pending)
            still_closed = gate->stamp.serial;
    }
    clock->open_gate = still_closed;
}

bool has_closed_gate(uint64_t first, uint64_t last)
{
    for (uint32_t i = gates.oldest_pending; i != gates.count; i++) {
        const struct point *const gate = &gates.each[i % RING_SIZE];
        if (gate->is_pending && gate->stamp.serial >= first && gate->stamp.serial <= last)
            return true;
    }
    return false;
}

bool queue_mark(CUstream stream, struct mark mark)
{
    return write_mark(record_in_use(), mark.context, stream, mark.place, mark.number);
}
