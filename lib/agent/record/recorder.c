/* Handing each call to the file that notes it. */
#include "agent/record/writing.h"

#include "os/clock.h"
#include "os/settings.h"

#include <stdlib.h>

CHECK_CALL_STATE(struct recorded_call);

atomic_bool launches_block READ_BY_MOST_CALLS;

static void note_exit(int status, void *unused)
{
    struct record *const record = record_in_use();
    (void)unused;
    if (!record || record->last.exit_us)
        return;
    record->last.exit_status = (unsigned char)status;
    record->last.exit_us = wall_clock_us();
    if (record->last.exit_status != 0)
        report_unrecovered_shortage(record, true);
}

void note_exit_later(void)
{
    on_exit(note_exit, NULL);
}

/* The program may set it at any time before CUDA starts. */
__attribute__((noinline)) static void read_drivers_settings(struct record *record)
{
    const char *const blocking = environment("CUDA_LAUNCH_BLOCKING");
    launches_block = blocking && strcmp(blocking, "1") == 0;
    record->is_marking = notes_all_waits();
}

static bool may_wait(enum operation operation, enum sync_kind sync)
{
    if (notes_all_waits())
        return operation != OP_START;
    return sync == SYNC_PURE || sync == SYNC_STREAM || sync == SYNC_CONTEXT ||
           operation == OP_RESET_CONTEXT;
}

static void await_queue(struct record *record, uint16_t queue, struct recorded_call *state)
{
    state->queue = queue;
    state->done = queue ? &record->queues[queue].done : NULL;
}

static void before_event_wait(struct record *record, CUevent handle, struct recorded_call *state)
{
    struct object event;
    if (copy_object(record, (uintptr_t)handle, true, &event) && event.size) {
        state->tick = event.mark;
        await_queue(record, (uint16_t)event.size, state);
    }
}

static bool ends_object(enum operation operation)
{
    return operation == OP_FREE || operation == OP_FREE_HOST || operation == OP_CLOSE_SHARED ||
           operation == OP_DESTROY_HANDLE;
}

static uint64_t object_to_end(const struct event *event)
{
    return event->operation == OP_DESTROY_HANDLE ? handle_of(event) : event->pointer;
}

static void before_other(struct record *record, const struct event *event,
                         struct recorded_call *state)
{
    const enum operation operation = event->operation;
    if (operation == OP_WAIT_CONTEXT || operation == OP_RECORD_EVENT || drains_stream(event)) {
        state->tick = next_tick(record);
    } else if (operation == OP_WAIT_EVENT) {
        before_event_wait(record, event->event, state);
    } else if (ends_object(operation)) {
        state->serial = object_to_end(event) ? latest_serial(record) : 0;
    } else if (operation == OP_UNLOAD || operation == OP_DESTROY_CONTEXT ||
               operation == OP_RESET_CONTEXT) {
        record->unloads++;
    }
}

__attribute__((hot)) static void before(struct driver_call *call, void *state)
{
    struct record *const record = record_in_use();
    const struct event *const event = &call->event;
    const bool is_launch = event->operation == OP_LAUNCH || event->operation == OP_LAUNCH_GRAPH;
    if (record->context_count == 1)
        read_drivers_settings(record);
    if (may_wait(event->operation, event->sync))
        note_wait_begin(record, call,
                        event->sync == SYNC_PURE || (is_launch && do_launches_block()));
    if (is_launch)
        note_launch_begin(record, call, state);
    else
        before_other(record, event, state);
}

static void after_free(struct record *record, const struct driver_call *call, uint64_t serial)
{
    const struct event *const event = &call->event;
    const bool is_handle = event->operation == OP_DESTROY_HANDLE;
    const bool is_captured = !is_handle && event->has_stream && is_capturing(record, event->stream);
    if (serial && !is_captured && !call->found.is_withheld)
        end_object(record, object_to_end(event), is_handle, serial, site_of_call(record, call));
    if (is_handle && event->has_stream)
        note_capture_end(record, event->stream, false);
}

static void note_change(struct record *record, const struct driver_call *call,
                        const struct recorded_call *state)
{
    const struct event *const event = &call->event;
    switch (event->operation) {
    case OP_COPY:
    case OP_FILL:
        if (call->found.is_captured)
            note_captured_work(record, call, site_of_call(record, call));
        break;
    case OP_RECORD_EVENT:
        mark_handle(record, (uintptr_t)event->event, call->found.queue, state->tick);
        break;
    case OP_AWAIT_EVENT:
        note_awaited_event(record, call);
        break;
    case OP_ALLOCATE:
    case OP_ALLOCATE_ROWS:
    case OP_ALLOCATE_MANAGED:
    case OP_ALLOCATE_PINNED:
    case OP_ALLOCATE_FROM_POOL:
    case OP_REGISTER:
    case OP_MAP:
    case OP_BORROW:
    case OP_OPEN_SHARED:
        note_allocation(record, call);
        break;
    case OP_FREE:
    case OP_FREE_HOST:
    case OP_CLOSE_SHARED:
    case OP_DESTROY_HANDLE:
        after_free(record, call, state->serial);
        break;
    case OP_UNMAP:
        note_unmapping(record, call);
        break;
    case OP_MAKE_STREAM:
    case OP_MAKE_EVENT:
    case OP_OPEN_EVENT:
    case OP_INSTANTIATE:
        note_handle(record, call);
        break;
    case OP_CREATE_CONTEXT:
    case OP_RETAIN_CONTEXT:
    case OP_CONVERT_CONTEXT:
        note_context(record, call);
        break;
    case OP_DESTROY_CONTEXT:
    case OP_RESET_CONTEXT:
    case OP_RELEASE_CONTEXT:
        note_context_end(record, call);
        break;
    case OP_SET_LIMIT:
        note_limits(record);
        break;
    case OP_UNLOAD:
        record->unloads++;
        break;
    case OP_BEGIN_CAPTURE:
        note_capture_begin(record, call);
        break;
    case OP_END_CAPTURE:
        note_capture_end(record, event->stream, true);
        break;
    case OP_ADD_NODE:
        note_node_origin(record, *(const uint64_t *)event->result, site_of_call(record, call), 0);
        note_allocation_node(record, call);
        break;
    case OP_UPDATE_GRAPH:
        note_graph(record, event->graph, event->definition);
        break;
    case OP_UPDATE_NODE:
        note_node_update(record, call);
        break;
    default:
        break;
    }
}

/* One that blocks is its own wait, and fails with its own kernel's fault. */
static void after_launch(struct record *record, const struct driver_call *call,
                         struct recorded_call *state)
{
    const bool blocks = do_launches_block();
    note_launch_end(record, call, state, blocks && !concerns_limits(call->status));
    if (call->found.is_captured)
        note_captured_work(record, call, call->found.site);
    if (blocks && call->found.tick) {
        state->tick = next_tick(record);
        await_queue(record, call->found.queue, state);
    }
}

static uint8_t awaited_context(const struct event *event)
{
    return event->context ? find_context(event->context) : current_context();
}

__attribute__((hot)) static void after(struct driver_call *call, void *given)
{
    struct record *const record = record_in_use();
    struct recorded_call *const state = given;
    const struct event *const event = &call->event;
    const bool is_launch = event->operation == OP_LAUNCH || event->operation == OP_LAUNCH_GRAPH;
    if (is_launch)
        after_launch(record, call, state);
    if (call->status != CUDA_SUCCESS) {
        if (call->status != CUDA_ERROR_NOT_READY)
            note_failure(record, call);
        return;
    }
    if (event->operation == OP_WAIT_CONTEXT)
        state->done = &record->contexts[awaited_context(event)].done;
    else if (drains_stream(event))
        await_queue(record, queue_of(record, event->stream), state);
    else if (!is_launch)
        note_change(record, call, state);
    if (state->done)
        advance(&state->done->waited, state->tick);
}

/* A wait may succeed before a fault shows, so its work counts as finished only now. */
__attribute__((hot, noinline)) static void finish_wait(const struct driver_call *call,
                                                       const struct recorded_call *state)
{
    struct record *const record = record_in_use();
    if (may_wait(call->event.operation, call->event.sync))
        note_wait_end(record, call);
    if (call->status != CUDA_SUCCESS || !state->done)
        return;
    advance(&state->done->finished, state->tick);
    if (record->awaited[state->queue].count)
        finish_awaited_work(record, state->queue);
}

__attribute__((hot)) static void finish(struct driver_call *call, void *state)
{
    if (call->event.operation != OP_LAUNCH || notes_all_waits() || do_launches_block())
        finish_wait(call, state);
}

static unsigned phases_for(const struct driver_function *function)
{
    const bool may_finish_work =
        may_wait(function->operation, function->sync) || is_launch_operation(function->operation);
    if (!may_finish_work && function->operation == OP_ALLOCATE_FROM_POOL)
        return PHASE_AFTER;
    return PHASE_BEFORE | PHASE_AFTER | (may_finish_work ? PHASE_FINISH : 0);
}

const struct listener record_listener = {phases_for, before, after, finish};
