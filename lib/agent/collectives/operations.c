#include "agent/collectives/operations.h"

#include "agent/registry/streams.h"
#include "cuda/context.h"
#include "intercept/call.h"
#include "protocol/progress.h"

/* NULL if there is no room to count for that peer. */
static uint64_t *counter_for(struct group *group, const struct collective *collective)
{
    if (!is_point_to_point(collective->kind))
        return &group->begun;
    const bool is_member = collective->peer >= 0 && collective->peer < INT32_MAX;
    for (size_t i = 0; is_member && i < MAX_PEERS; i++) {
        struct peer *const peer = &group->peers[((size_t)collective->peer + i) % MAX_PEERS];
        if (!peer->rank)
            peer->rank = collective->peer + 1;
        if (peer->rank == collective->peer + 1)
            return collective->kind == SEND ? &peer->sends : &peer->receives;
    }
    group->has_more_peers |= is_member;
    return NULL;
}

__attribute__((hot)) struct collective *add_collective(struct group *group,
                                                       const struct collective *wanted)
{
    const uint64_t place = atomic_load_explicit(&group->count, memory_order_relaxed);
    struct collective *const entry = &group->ring[place % KEPT_COLLECTIVES];
    uint64_t *const counter = counter_for(group, wanted);
    *entry = *wanted;
    entry->number = counter ? ++*counter : 0;
    atomic_store_explicit(&group->count, place + 1, memory_order_release);
    return entry;
}

void refuse_collective(struct group *group, struct collective *collective)
{
    uint64_t *const counter = counter_for(group, collective);
    if (counter)
        --*counter;
    collective->number = 0;
    collective->stage = COLLECTIVE_REFUSED;
}

static enum collective_stage tie_to_stream(struct record *record, struct group *group,
                                           struct collective *collective)
{
    SCOPED_LISTENING;
    CUstream stream = collective->stream ? as_pointer(collective->stream) : CU_STREAM_LEGACY;
    if (is_capturing(record, stream)) {
        group->has_graphs = true;
        return COLLECTIVE_CAPTURED;
    }
    /* A default stream is that of the communicator's context, which need not be current. */
    if (is_default_stream(stream) && record->context_count != 2)
        return COLLECTIVE_UNTIED;
    collective->queue = queue_of(record, stream);
    collective->tick = atomic_load_explicit(&record->clock, memory_order_relaxed);
    collective->mark = collective->queue ? record->queues[collective->queue].marked : 0;
    return COLLECTIVE_QUEUED;
}

static enum collective_stage next_stage(struct record *record, struct group *group,
                                        struct collective *collective, enum collective_stage wanted)
{
    if (wanted == COLLECTIVE_REFUSED)
        refuse_collective(group, collective);
    return wanted == COLLECTIVE_QUEUED ? tie_to_stream(record, group, collective) : wanted;
}

__attribute__((hot)) void advance_collectives(struct record *record, struct group *group,
                                              uint64_t end, enum collective_stage from,
                                              enum collective_stage to)
{
    const uint64_t unqueued = atomic_load_explicit(&group->first_unqueued, memory_order_relaxed);
    bool is_all_queued = to != COLLECTIVE_IN_PROGRESS;
    for (uint64_t i = end > unqueued + KEPT_COLLECTIVES ? end - KEPT_COLLECTIVES : unqueued;
         i < end; i++) {
        struct collective *const each = &group->ring[i % KEPT_COLLECTIVES];
        /* Two threads may ask at once whether NCCL has queued it. */
        if (atomic_compare_exchange_strong(&each->stage, &(uint8_t){(uint8_t)from},
                                           COLLECTIVE_UNTIED))
            atomic_store_explicit(&each->stage, (uint8_t)next_stage(record, group, each, to),
                                  memory_order_release);
        else
            is_all_queued &= !is_being_called(each);
    }
    if (is_all_queued && end > unqueued)
        atomic_store_explicit(&group->first_unqueued, end, memory_order_relaxed);
}

void abandon_collectives(const struct record *record, struct group *group)
{
    const struct collective_range range = find_collectives(record, group);
    for (uint64_t i = range.first_pending; i < range.end; i++) {
        struct collective *const each = &group->ring[i % KEPT_COLLECTIVES];
        if (each->stage == COLLECTIVE_QUEUED && !has_collective_finished(record, each))
            each->stage = COLLECTIVE_UNTIED;
    }
}
