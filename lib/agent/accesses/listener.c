#include "agent/accesses/listener.h"

#include "agent/accesses/allocations.h"
#include "agent/accesses/copies.h"
#include "agent/accesses/graphs.h"
#include "agent/accesses/launches.h"
#include "agent/accesses/options.h"
#include "agent/accesses/stream_calls.h"
#include "agent/accesses/unchecked.h"
#include "agent/accesses/waits.h"
#include "agent/code/images.h"
#include "agent/hang/board.h"
#include "agent/host_watch/aborts.h"
#include "agent/link/notices.h"
#include "agent/order/host.h"
#include "agent/registry/contexts.h"
#include "agent/registry/driver_use.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "agent/unwritten/host_reads.h"
#include "agent/unwritten/verdict.h"
#include "os/settings.h"
#include "util/strict_checks.h"

#include <stdlib.h>

/* It is too large for a listener's state, and a thread is in one call at a time. */
static _Thread_local struct heard_call {
    bool is_heard;
    bool holds_captures_off;
    struct pending_work pending;
    struct graph_launch *graph;
    struct host_wait wait;
} heard;

static void finish_checks(int status, void *unused)
{
    (void)unused;
    if (is_forked_off())
        return;
    SCOPED_LISTENING;
    stop_awaiting_downloads(false);
    end_watches_in(0, UINT64_MAX);
    if (!may_call_driver())
        return;
    settle_doubts((unsigned char)status != 0);
    if ((unsigned char)status == 0 && !has_delivered_finding())
        print_unchecked();
}

static void report_before_abort(void)
{
    if (!may_call_driver())
        return;
    SCOPED_LISTENING;
    stop_awaiting_downloads(false);
    settle_doubts(true);
}

static bool is_on(void)
{
    return access_options.checks_order || access_options.checks_unwritten;
}

void prepare_access_checks(void)
{
    const unsigned checks = read_strict_checks();
    access_options = (struct access_options){checks & STRICT_ORDER, checks & STRICT_UNWRITTEN};
    if (!is_on())
        return;
    intercept_also(FOR_ACCESSES);
    track_arrays();
    prepare_host_races();
    call_before_abort(report_before_abort);
}

static bool makes_buffer(enum operation operation)
{
    return operation == OP_ALLOCATE || operation == OP_ALLOCATE_ROWS ||
           operation == OP_ALLOCATE_MANAGED || operation == OP_ALLOCATE_PINNED ||
           operation == OP_ALLOCATE_FROM_POOL || operation == OP_REGISTER || operation == OP_MAP ||
           operation == OP_BORROW || operation == OP_OPEN_SHARED;
}

static bool ends_buffer(enum operation operation)
{
    return operation == OP_FREE || operation == OP_FREE_HOST || operation == OP_CLOSE_SHARED ||
           operation == OP_UNMAP;
}

static bool is_queued_on_stream(enum operation operation)
{
    return is_stream_operation(operation) || operation == OP_RECORD_EVENT;
}

static void before_stream_work(const struct driver_call *call)
{
    const enum operation operation = call->event.operation;
    if (operation == OP_LAUNCH || operation == OP_LAUNCH_GRAPH)
        stop_awaiting_downloads(true);
    if (operation == OP_LAUNCH)
        begin_launch(call, &heard.pending);
    else if (operation == OP_LAUNCH_GRAPH)
        heard.graph = begin_graph_launch(call);
    else if (operation == OP_COPY || operation == OP_FILL)
        begin_copy(call, &heard.pending);
    else
        begin_stream_call(call);
}

static void before_other(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    const enum operation operation = event->operation;
    heard.wait = begin_host_wait(call);
    if (ends_buffer(operation))
        track_free(call);
    else if (may_end_context(operation) && doomed_context(event))
        end_watches_in(0, UINT64_MAX);
    else if (operation == OP_REGISTER)
        stop_awaiting_downloads(false);
    else if (operation == OP_BEGIN_CAPTURE)
        heard.holds_captures_off = keep_captures_off();
    else if (operation == OP_DESTROY_HANDLE && event->has_stream)
        forget_stream(event->stream);
    else if (operation == OP_DESTROY_HANDLE && event->event)
        forget_event(event->event);
    else if (operation == OP_DESTROY_HANDLE)
        forget_graph(event->graph);
    else if (operation == OP_UNLOAD)
        forget_image(event->data);
}

static void before(struct driver_call *call, void *unused)
{
    static atomic_bool has_exit_handler;
    const struct event *const event = &call->event;
    const enum operation operation = event->operation;
    const bool is_queued = is_queued_on_stream(operation);
    (void)unused;
    heard = (struct heard_call){0};
    if (call->is_answered || !may_call_driver() ||
        (is_queued && is_capturing(record_in_use(), event->stream)))
        return;
    note_driver_use();
    if (operation != OP_START && !has_exit_handler && !atomic_exchange(&has_exit_handler, true))
        on_exit(finish_checks, NULL);
    heard.is_heard = true;
    if (is_queued)
        before_stream_work(call);
    else
        before_other(call);
}

static void after_other(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    const enum operation operation = event->operation;
    end_host_wait(call, heard.wait);
    if (makes_buffer(operation))
        track_allocation(call);
    else if (may_end_context(operation) && call->found.context)
        forget_board(call->found.context);
    else if (operation == OP_MAKE_STREAM)
        forget_stream(*(const CUstream *)event->result);
    else if (operation == OP_MAKE_EVENT || operation == OP_OPEN_EVENT)
        forget_event(*(const CUevent *)event->result);
    else if (operation == OP_INSTANTIATE)
        learn_graph(*(const CUgraphExec *)event->result, event->definition, false);
    else if (operation == OP_UPDATE_GRAPH)
        learn_graph(event->graph, event->definition, true);
    else if (operation == OP_UPDATE_NODE || operation == OP_SWITCH_NODE)
        change_graph_node(call);
    else if (operation == OP_LOAD_IMAGE || operation == OP_LOAD_FILE || operation == OP_FIND_CODE)
        note_image(call);
}

static void after_captured_launch(const struct driver_call *call)
{
    const struct kernel *const kernel = in_store(&record_in_use()->store, call->found.kernel);
    if (kernel->is_of_library)
        note_captured_kernel((CUkernel)call->event.launch.kernel);
}

static void after(struct driver_call *call, void *unused)
{
    const enum operation operation = call->event.operation;
    (void)unused;
    if (operation == OP_LAUNCH && call->found.is_captured)
        after_captured_launch(call);
    if (!heard.is_heard)
        return;
    if (call->found.is_first_work)
        prepare_board(current_context());
    if (heard.pending.work && operation == OP_LAUNCH)
        end_launch(call, &heard.pending);
    else if (heard.pending.work)
        end_copy(call, &heard.pending);
    else if (operation == OP_LAUNCH_GRAPH)
        end_graph_launch(call, heard.graph);
    else if (call->status == CUDA_SUCCESS && is_queued_on_stream(operation))
        end_stream_call(call);
    else if (call->status == CUDA_SUCCESS)
        after_other(call);
}

/* By now the record knows of the capture. */
static void finish(struct driver_call *call, void *unused)
{
    (void)call;
    (void)unused;
    if (heard.holds_captures_off)
        allow_captures();
}

static unsigned phases_for(const struct driver_function *function)
{
    const unsigned last = function->operation == OP_BEGIN_CAPTURE ? PHASE_FINISH : 0;
    return is_on() ? PHASE_BEFORE | PHASE_AFTER | last : 0;
}

const struct listener access_listener = {phases_for, before, after, finish};
