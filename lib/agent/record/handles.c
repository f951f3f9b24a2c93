/* The calls that make streams, events and graphs that are ready to run. */
#include "agent/record/writing.h"

static enum object_kind kind_made_by(enum operation operation)
{
    if (operation == OP_MAKE_STREAM)
        return STREAM_HANDLE;
    return operation == OP_INSTANTIATE ? GRAPH_HANDLE : EVENT_HANDLE;
}

void note_handle(struct record *record, const struct driver_call *call)
{
    const struct event *const event = &call->event;
    void *const handle = *(void *const *)event->result;
    const unsigned flags = event->operation == OP_OPEN_EVENT
                               ? CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS
                               : event->flags;
    const enum object_kind kind = kind_made_by(event->operation);
    struct object made = {
        .start = (uintptr_t)handle, .kind = (uint8_t)kind, .born_site = site_of_call(record, call)};
    made.context = kind == STREAM_HANDLE ? find_context_of_stream(handle) : current_context();
    made.is_non_blocking = kind == STREAM_HANDLE && (flags & CU_STREAM_NON_BLOCKING);
    made.has_no_timing = kind == EVENT_HANDLE && (flags & CU_EVENT_DISABLE_TIMING);
    made.is_shared = kind == EVENT_HANDLE && (flags & CU_EVENT_INTERPROCESS);
    add_object(record, &made);
    /* An earlier stream with this handle may have ended with its context, during a capture. */
    if (kind == STREAM_HANDLE && has_captures(record))
        note_capture_end(record, handle, false);
    if (kind == GRAPH_HANDLE)
        note_graph(record, handle, event->definition);
}

struct object stream_as_made(struct record *record, CUstream stream)
{
    struct object made;
    return copy_object(record, (uintptr_t)stream, true, &made) ? made : (struct object){0};
}

bool is_shared_event(struct record *record, CUevent event)
{
    struct object made;
    return copy_object(record, (uintptr_t)event, true, &made) && made.is_shared;
}
