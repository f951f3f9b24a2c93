/* Reading from the record how far a process's work has got, and who waits for it. */
#ifndef PROTOCOL_PROGRESS_H
#define PROTOCOL_PROGRESS_H

#include "protocol/record.h"

/* 0 if that place holds no wait. */
static inline long long waiting_since(const struct wait *wait, long long now)
{
    if (!wait->thread)
        return 0;
    return is_polling(wait, now) ? wait->polling_since_ms : wait->began_ms;
}

/* Has a wait or a query shown that the work of that tick is done? */
static inline bool was_awaited(const struct record *record, size_t queue, uint64_t tick)
{
    const struct queue *const own = &record->queues[queue % MAX_QUEUES];
    return tick < own->done.finished ||
           tick < record->contexts[own->context % MAX_RECORDED_CONTEXTS].done.finished;
}

/* 0 for marked work that has finished; else it is lower for the earlier work of its queue. A mark
 * is passed even by a kernel that has faulted, so this is only for hangs. */
static inline uint32_t place_in_queue(const struct record *record, size_t queue, uint32_t mark,
                                      uint64_t tick)
{
    const struct queue *const own = &record->queues[queue % MAX_QUEUES];
    const uint32_t reached = own->reached;
    return mark && !was_awaited(record, queue, tick) && mark - reached <= own->marked - reached
               ? mark - reached
               : 0;
}

static inline bool has_collective_finished(const struct record *record,
                                           const struct collective *collective)
{
    if (collective->stage != COLLECTIVE_QUEUED)
        return false;
    return collective->mark
               ? !place_in_queue(record, collective->queue, collective->mark, collective->tick)
               : was_awaited(record, collective->queue, collective->tick);
}

/* It has been begun, and is not known to have finished. */
static inline bool is_collective_pending(const struct record *record,
                                         const struct collective *collective)
{
    return collective->stage != COLLECTIVE_CAPTURED && collective->stage != COLLECTIVE_REFUSED &&
           !has_collective_finished(record, collective);
}

/* Places in a group's ring, from the oldest that is kept. */
struct collective_range {
    uint64_t first;
    uint64_t first_pending; /* or `end` */
    uint64_t end;
};

static inline struct collective_range find_collectives(const struct record *record,
                                                       const struct group *group)
{
    const uint64_t end = group->count;
    const uint64_t first = end > KEPT_COLLECTIVES ? end - KEPT_COLLECTIVES : 0;
    uint64_t pending = first;
    while (pending < end && !is_collective_pending(record, collective_at(group, pending)))
        pending++;
    return (struct collective_range){first, pending, end};
}

#endif
