#include "agent/accesses/stream_calls.h"

#include "agent/accesses/timeline.h"
#include "agent/order/host.h"
#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "util/text.h"

static bool runs_on_host(const struct event *event)
{
    return event->operation == OP_HOST_FUNCTION || event->operation == OP_CALLBACK;
}

/* Another process may pass on what it learns from such an event, or record it after any work. */
static bool is_on_shared_event(const struct event *event, enum operation operation)
{
    return event->operation == operation && is_shared_event(record_in_use(), event->event);
}

/* The graphics interface orders a resource's mapping after its last unmapping. */
static bool is_for_graphics(const struct driver_call *call)
{
    return starts_with(call->hooked->name, "cuGraphics");
}

void begin_stream_call(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    if (event->operation == OP_SIGNAL || runs_on_host(event) || is_for_graphics(call) ||
        is_on_shared_event(event, OP_RECORD_EVENT))
        note_signal(event->stream);
}

static void follow_event(const struct event *event)
{
    struct stream_state *const stream = lock_stream(event->stream);
    stream->ends_with_kernel = false;
    if (event->operation == OP_RECORD_EVENT)
        record_clock(event->event, &stream->clock);
    else
        join_event(&stream->clock, event->event);
    unlock_stream(stream);
}

static bool may_await_flag(const struct driver_call *call)
{
    return call->event.operation == OP_AWAIT_VALUE || is_for_graphics(call) ||
           is_on_shared_event(&call->event, OP_AWAIT_EVENT) ||
           starts_with(call->hooked->name, "cuStreamBatchMemOp") ||
           starts_with(call->hooked->name, "cuWaitExternal");
}

void end_stream_call(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    if (event->operation == OP_RECORD_EVENT || event->operation == OP_AWAIT_EVENT)
        follow_event(event);
    if (runs_on_host(event))
        note_gate(event->stream, OPENED_BY_HOST);
    else if (may_await_flag(call))
        note_gate(event->stream, OPENED_BY_ANY_WORK);
}

static CUevent first_event_of(const struct driver_call *call)
{
    return call->event.operation == OP_TIME_EVENTS ? as_pointer(call->arguments[1])
                                                   : call->event.event;
}

static bool waits_for_everything(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    const bool frees_nothing =
        (event->operation == OP_FREE || event->operation == OP_FREE_HOST) && !event->pointer;
    return (event->sync == SYNC_CONTEXT && !frees_nothing) ||
           event->operation == OP_ORDER_CONTEXT || event->operation == OP_SET_LIMIT ||
           (may_end_context(event->operation) && call->found.context) ||
           is_on_shared_event(event, OP_WAIT_EVENT);
}

struct host_wait begin_host_wait(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    if (event->operation != OP_WAIT_EVENT && event->operation != OP_TIME_EVENTS)
        return (struct host_wait){0};
    return (struct host_wait){{count_records(first_event_of(call)), count_records(event->event)}};
}

void end_host_wait(const struct driver_call *call, struct host_wait wait)
{
    const struct event *const event = &call->event;
    if (waits_for_everything(call)) {
        note_wait_for_everything();
    } else if (event->operation == OP_WAIT_STREAM) {
        note_stream_wait(event->stream);
    } else if (event->operation == OP_WAIT_CONTEXT) {
        note_device_wait(event->context ? find_context(event->context) : current_context());
    } else if (event->operation == OP_WAIT_EVENT || event->operation == OP_TIME_EVENTS) {
        note_event_wait(first_event_of(call), wait.records[0]);
        note_event_wait(event->event, wait.records[1]);
    } else {
        return;
    }
    end_finished_watches(event->sync == SYNC_CONTEXT || strstr(call->hooked->name, "Synchronize"));
}
