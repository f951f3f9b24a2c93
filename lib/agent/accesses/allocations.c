#include "agent/accesses/allocations.h"

#include "agent/accesses/budget.h"
#include "agent/accesses/buffers.h"
#include "agent/accesses/lock.h"
#include "agent/accesses/options.h"
#include "agent/accesses/queueing.h"
#include "agent/order/host.h"
#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "agent/registry/driver_use.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "agent/unwritten/pattern.h"

enum { FIRST_ARRAYS = 2 };

static _Thread_local struct {
    struct table_key bytes;
    bool wants_pattern;
} latest_array;

void track_allocation(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    const struct object made = buffer_made_by(record_in_use(), call);
    const struct buffer_name name = {made.start, made.size, site_of_call(record_in_use(), call),
                                     .kind = made.kind};
    const uint8_t context = current_context();
    lock_accesses();
    if (made.kind == GRAPH_BUFFER) /* its graph decides when it exists */
        forget_buffers(made.start, made.size);
    const bool is_tracked = made.kind != GRAPH_BUFFER && made.start && track_buffer(name, context);
    unlock_accesses();
    if (!is_tracked)
        return;
    if (made.kind == POOL_BUFFER)
        queue_buffer_work(new_buffer_work(WORK_ALLOCATION, made.start, made.size), call);
    if (access_options.checks_unwritten && made.kind == POOL_BUFFER)
        fill_in_stream_order(made.start, made.size, event->stream);
    else if (access_options.checks_unwritten &&
             (made.kind == DEVICE_BUFFER || made.kind == MANAGED_BUFFER))
        fill_fresh_memory(made.start, made.size);
}

void track_free(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    if (event->has_stream && is_capturing(record_in_use(), event->stream))
        return;
    lock_accesses();
    const struct table_key freed = event->operation == OP_UNMAP
                                       ? (struct table_key){event->pointer, event->size}
                                       : extent_of_buffer_from(event->pointer);
    unlock_accesses();
    if (!freed.size)
        return;
    if (event->has_stream)
        queue_buffer_work(new_buffer_work(WORK_FREE, freed.start, freed.size), call);
    end_watches_in(freed.start, freed.size);
    lock_accesses();
    forget_buffers(freed.start, freed.size);
    unlock_accesses();
}

static void fill_array(uint64_t start, uint64_t size)
{
    if (!may_call_driver() || has_captures(record_in_use()))
        return;
    SCOPED_LISTENING;
    fill_fresh_memory(start, size);
}

/* One of unknown size may be a graph's block that is only being counted as allocated again, with
 * data that is still needed. */
static void track_new_array(const struct cached_array *array, uint32_t site)
{
    const struct buffer_name name = {
        array->start, array->size ? array->size : array->block_size, site,
        .kind = array->framework == CUPY ? CUPY_ARRAY : PYTORCH_TENSOR};
    lock_accesses();
    const bool is_tracked = track_array(name, array->block_size) != NULL;
    unlock_accesses();
    latest_array.bytes = (struct table_key){name.start, name.size};
    latest_array.wants_pattern = is_tracked && array->size && access_options.checks_unwritten &&
                                 is_due(count_chance(CHECK_ARRAY, site), FIRST_ARRAYS);
    if (latest_array.wants_pattern)
        fill_array(name.start, name.size);
}

static void track_move(uint64_t start)
{
    lock_accesses();
    const bool is_tracked = move_tracked_array(latest_array.bytes.start, start) != NULL;
    unlock_accesses();
    if (is_tracked && latest_array.wants_pattern)
        fill_array(start, latest_array.bytes.size);
}

static void track_array_end(uint64_t block, uint32_t site)
{
    lock_accesses();
    forget_array(block, site);
    unlock_accesses();
}

void track_arrays(void)
{
    static const struct array_hearer hearer = {track_new_array, track_move, track_array_end};
    tell_arrays_to(&hearer);
}
