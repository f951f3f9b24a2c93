#include "agent/fault/gate.h"

#include "agent/fault/arming.h"
#include "agent/fault/dump_pause.h"
#include "agent/fault/monitor.h"
#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "agent/registry/shared_record.h"
#include "agent/registry/streams.h"
#include "cuda/address_kind.h"
#include "cuda/context.h"
#include "cuda/page_fault.h"
#include "os/clock.h"

/* A gate delays a copy by up to 8 µs, so small copies get gates only while those take under 2% of
 * the time. Pausing and resuming is slow too, so a pause outlasts the need for it. */
static const double ms_for_each_gate = 0.4;
static const double most_saved_ms = 20;
static const long long least_pause_ms = 100;
static const uint64_t large_copy = 32 << 20;

static _Atomic double spent_until_ms;
static _Atomic long long paused_until_ms;
static atomic_bool do_graphs_show_results;

struct gated_call {
    bool is_ungated;
};
CHECK_CALL_STATE(struct gated_call);

static struct gate {
    atomic_uint life;
    _Atomic CUdeviceptr word;    /* 0 if it cannot be had */
    struct page_fault_flag flag; /* kept for its next life */
} gates[MAX_RECORDED_CONTEXTS];

static CUdeviceptr map_word(struct gate *gate, const struct context *context)
{
    if (!gate->flag.page)
        gate->flag = map_page_fault_flag();
    const struct page_fault_flag listed = gate->flag;
    CUdeviceptr page = 0;
    SCOPED_CONTEXT(context);
    SCOPED_RELAXED_CAPTURE(context->driver);
    if (!listed.page ||
        context->driver->host_register(listed.page, listed.page_size,
                                       CU_MEMHOSTREGISTER_DEVICEMAP) ||
        context->driver->host_address(&page, listed.page, 0))
        return 0;
    return page + listed.offset;
}

static CUdeviceptr word_in(uint8_t number)
{
    struct gate *const gate = &gates[number];
    if (gate->life != context_life(number) && hold_context(number)) {
        if (gate->life != context_life(number))
            gate->word =
                map_word(gate, &(struct context){driver_if_loaded(), context_handle(number), 0});
        gate->life = context_life(number);
        release_context(number);
    }
    return gate->life == context_life(number) ? gate->word : 0;
}

static void put_gate(CUstream stream)
{
    const CUdeviceptr word = word_in(find_context_of_stream(stream));
    if (word)
        driver_if_loaded()->stream_wait_value(stream, word, 0, CU_STREAM_WAIT_VALUE_EQ);
}

/* With `--dump`, the user takes the risk. A fault from before the pause needs the gate. */
__attribute__((hot)) static bool go_without_gate(struct gated_call *state)
{
    state->is_ungated = !are_dumps_demanded() && begin_ungated_work();
    return (state->is_ungated || are_dumps_demanded()) && !may_have_page_fault();
}

static void prolong_pause(long long now)
{
    if (paused_until_ms != now + least_pause_ms)
        paused_until_ms = now + least_pause_ms;
}

static bool is_on_device(const struct copy_end *end)
{
    return end->memory == END_DEVICE || end->memory == END_ARRAY ||
           (end->memory == END_ANY &&
            kind_of_address(driver_if_loaded(), end->address) == ADDRESS_OF_DEVICE);
}

/* The fault listener has usually read the clock for an asynchronous copy. */
static long long time_of_call(const struct driver_call *call)
{
    return call->found.began_ms > 0 ? (long long)call->found.began_ms : rough_monotonic_ms();
}

static bool copy_needs_gate(const struct driver_call *call, struct gated_call *state)
{
    const struct copy_end *const to = &call->event.to;
    const long long now = time_of_call(call);
    const double earliest = (double)now - most_saved_ms;
    const double spent_until = spent_until_ms;
    if (spent_until > (double)now && to->extent < large_copy) {
        prolong_pause(now);
        return !go_without_gate(state) && !is_on_device(to);
    }
    if (is_on_device(to))
        return false;
    spent_until_ms = (spent_until > earliest ? spent_until : earliest) + ms_for_each_gate;
    return !are_dumps_paused() || now >= paused_until_ms || !go_without_gate(state);
}

static bool needs_gate(const struct driver_call *call, struct gated_call *state)
{
    const struct event *const event = &call->event;
    if (event->operation == OP_LAUNCH_GRAPH) {
        prolong_pause(rough_monotonic_ms());
        return !go_without_gate(state);
    }
    return moment_now(record_in_use()) > 0 &&
           (event->operation != OP_COPY || copy_needs_gate(call, state));
}

/* In a graph, a gate would be a node that the program could see. On the legacy stream, it could
 * break another stream's capture. */
static void before_result(const struct driver_call *call, struct gated_call *state)
{
    const struct event *const event = &call->event;
    const struct record *const record = record_in_use();
    const bool is_kernel = event->operation == OP_LAUNCH;
    if (is_capturing(record, event->stream)) {
        if (!is_kernel && (event->operation != OP_COPY || !is_on_device(&event->to)))
            do_graphs_show_results = true;
    } else if (needs_gate(call, state)) {
        if (event->stream != CU_STREAM_LEGACY || !has_captures(record))
            put_gate(event->stream);
        else if (!is_kernel && !state->is_ungated)
            go_without_gate(state);
    }
}

static bool shows_results(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    const struct kernel *const kernel = in_store(&record_in_use()->store, call->found.kernel);
    switch (event->operation) {
    case OP_LAUNCH:
        return kernel->is_collective;
    case OP_LAUNCH_GRAPH:
        return do_graphs_show_results;
    case OP_COPY:
        return event->to.memory != END_DEVICE && event->to.memory != END_ARRAY;
    case OP_RECORD_EVENT:
        return is_shared_event(record_in_use(), event->event);
    default:
        return true; /* a signal */
    }
}

static void resume_if_due(void)
{
    const long long retry_ms = 4;
    static _Atomic long long tried_ms;
    const long long now = rough_monotonic_ms();
    if (now < paused_until_ms || now < tried_ms + retry_ms || is_fault_under_way() ||
        may_have_page_fault())
        return;
    tried_ms = now;
    resume_dumps(record_in_use());
}

__attribute__((hot, noinline)) static void before_other(const struct driver_call *call,
                                                        struct gated_call *state)
{
    const struct event *const event = &call->event;
    if (call->is_answered || !has_page_fault_list() || !driver_if_loaded())
        return;
    if (shows_results(call))
        before_result(call, state);
    else if (is_launch_operation(event->operation) && are_dumps_paused())
        resume_if_due();
}

__attribute__((hot)) static void before(struct driver_call *call, void *state)
{
    if (!dumps_are_armed())
        return;
    const struct kernel *const kernel = in_store(&record_in_use()->store, call->found.kernel);
    if (call->event.operation != OP_LAUNCH || kernel->is_collective ||
        (are_dumps_paused() && may_resume_dumps(record_in_use())))
        before_other(call, state);
}

/* Mapping the word is slow, and slower once the GPU has stopped, so that is done beforehand. */
static void after_context_made(uint8_t context)
{
    watch_page_faults();
    if (has_page_fault_list())
        word_in(context);
}

static bool node_shows_results(CUgraphNode node)
{
    const struct driver *const driver = driver_if_loaded();
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUDA_MEMCPY3D copy = {0};
    driver->node_type(node, &type);
    if (type != CU_GRAPH_NODE_TYPE_MEMCPY || driver->node_copy(node, &copy) != CUDA_SUCCESS)
        return type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
               type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL;
    return copy.dstMemoryType == CU_MEMORYTYPE_HOST ||
           (copy.dstMemoryType == CU_MEMORYTYPE_UNIFIED &&
            kind_of_address(driver, copy.dstDevice) != ADDRESS_OF_DEVICE);
}

__attribute__((hot)) static void after(struct driver_call *call, void *state)
{
    const struct event *const event = &call->event;
    const bool is_new_node = event->operation == OP_ADD_NODE;
    if (((const struct gated_call *)state)->is_ungated)
        end_ungated_work(call->found.queue, event->sync == SYNC_STREAM ? 0 : call->found.tick);
    if (is_stream_operation(event->operation) || !dumps_are_armed() ||
        call->status != CUDA_SUCCESS || !driver_if_loaded())
        return;
    if (call->found.context)
        after_context_made(call->found.context);
    else if ((is_new_node || event->operation == OP_SET_NODE) &&
             node_shows_results(is_new_node ? *(const CUgraphNode *)event->result : event->node))
        do_graphs_show_results = true;
}

static unsigned phases_for(const struct driver_function *function)
{
    switch (function->operation) {
    case OP_CREATE_CONTEXT:
    case OP_RETAIN_CONTEXT:
    case OP_ADD_NODE:
    case OP_SET_NODE:
        return PHASE_AFTER;
    case OP_LAUNCH:
        return PHASE_BEFORE;
    case OP_LAUNCH_GRAPH:
    case OP_COPY:
    case OP_SIGNAL:
    case OP_RECORD_EVENT:
        return PHASE_BEFORE | PHASE_AFTER;
    default:
        return 0;
    }
}

const struct listener gate_listener = {phases_for, before, after, NULL};
