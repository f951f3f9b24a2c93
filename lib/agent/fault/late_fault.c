#include "agent/fault/late_fault.h"

#include "agent/fault/arming.h"
#include "agent/fault/monitor.h"
#include "agent/fault/probe.h"
#include "agent/registry/contexts.h"

/* A dump begins within a millisecond of the wait's end, on an idle machine. After a wait for the
 * whole context, there is seldom other work to mistake for a fault. */
static const double patience_ms = 20;
static const double patience_after_all_ms = 150;

__attribute__((hot)) uint8_t context_of_call(const struct event *event)
{
    if (event->operation == OP_WAIT_CONTEXT && event->context)
        return find_context(event->context);
    const bool has_stream = event->has_stream && event->operation != OP_DESTROY_HANDLE;
    return has_stream && has_several_contexts() ? find_context_of_stream(event->stream)
                                                : current_context();
}

static bool has_sign(void)
{
    look_for_page_fault();
    return is_fault_under_way();
}

static void probe(uint8_t context, double patience)
{
    const CUresult status = has_sign() ? CUDA_SUCCESS : probe_context(context, patience, has_sign);
    if (status)
        note_fault_status(status);
}

static void probe_all(double patience)
{
    for (uint8_t i = 1; i < context_limit(); i++)
        probe(i, patience);
}

__attribute__((hot)) void look_after_wait(const struct event *event)
{
    if (!is_any_probe_due())
        return;
    /* The driver does not say whose an event is, and a copy may involve two contexts. */
    if (event->operation == OP_WAIT_CONTEXT)
        probe(context_of_call(event), patience_after_all_ms);
    else if (event->operation == OP_WAIT_STREAM || event->sync == SYNC_CONTEXT)
        probe(context_of_call(event), patience_ms);
    else
        probe_all(patience_ms);
}

void look_before_exit(void)
{
    if (dumps_are_armed() && !has_faulted()) {
        for (uint8_t i = 1; i < context_limit(); i++)
            settle_context(i, patience_after_all_ms);
        probe_all(patience_after_all_ms);
    }
    /* The program may be ending for a status from a call that has no hook. */
    for (uint8_t i = 1; !dumps_are_armed() && i < context_limit(); i++) {
        const CUresult status = context_fault(i);
        if (status)
            note_fault_status(status);
    }
    look_for_page_fault();
    await_fault_report();
}

/* The driver deadlocks if it destroys a context whose fault it is just noticing. */
static void before_teardown(struct driver_call *call, void *state)
{
    (void)state;
    const uint8_t doomed = doomed_context(&call->event);
    if (dumps_are_armed() && context_has_work(doomed) && !has_faulted()) {
        drain_context(doomed);
        probe(doomed, patience_ms);
    }
    look_for_page_fault();
    await_fault_report();
    /* The driver would wait for ever for its thread for events. */
    if (is_context_stranded(doomed))
        answer_call(call, CUDA_SUCCESS);
}

static unsigned phases_for(const struct driver_function *function)
{
    return may_end_context(function->operation) ? PHASE_BEFORE : 0;
}

const struct listener teardown_listener = {phases_for, before_teardown, NULL, NULL};
