#include "agent/fault/listener.h"

#include "agent/fault/arming.h"
#include "agent/fault/late_fault.h"
#include "agent/fault/monitor.h"
#include "agent/fault/poller.h"
#include "agent/fault/probe.h"
#include "agent/fault/sleepers.h"
#include "agent/fault/state.h"
#include "agent/record/recorder.h"
#include "agent/registry/contexts.h"
#include "cuda/address_kind.h"
#include "cuda/page_fault.h"
#include "diagnose/facts.h"
#include "os/clock.h"

#include <stdlib.h>

static atomic_bool has_started READ_BY_MOST_CALLS; /* a call has found CUDA working */
static void (*at_exit)(void);

struct watched_call {
    double lag_ms; /* behind the first sign of a fault */
    unsigned epoch;
};
CHECK_CALL_STATE(struct watched_call);

void prepare_fault_listener(void (*then)(void))
{
    at_exit = then;
}

/* A program need not wait for its last kernel. If that faults soon, it is still reported. */
static void before_exit(void)
{
    if (intercept_is_listening())
        return;
    SCOPED_LISTENING;
    look_before_exit();
    at_exit();
}

static bool is_start(enum operation operation)
{
    return operation == OP_START || makes_context(operation);
}

static bool is_blocking_launch(const struct event *event)
{
    return is_launch_operation(event->operation) && do_launches_block();
}

/* Such a call waits only if it needs the GPU, and then a fault makes it a long one. */
static bool may_block(const struct event *event)
{
    return event->sync == SYNC_POSSIBLE || is_blocking_launch(event);
}

/* An asynchronous copy is complete on return if it goes to pageable memory, or from host to host.
 */
static bool may_read_results(const struct event *event)
{
    if (event->operation != OP_COPY || event->to.memory == END_DEVICE)
        return false;
    const struct driver *const driver = driver_if_loaded();
    return event->sync != SYNC_POSSIBLE || !driver ||
           kind_of_address(driver, event->to.address) == ADDRESS_PAGEABLE ||
           kind_of_address(driver, event->from.address) != ADDRESS_OF_DEVICE;
}

/* Calls that tell nothing of the GPU's work go on for as long as they would have unwatched, so that
 * the status comes from the same call. */
static bool must_wait(const struct event *event)
{
    const bool may_wait_for_work = event->sync != SYNC_NONE && event->sync != SYNC_POSSIBLE;
    return dumps_are_armed() &&
           (may_wait_for_work || is_blocking_launch(event) || may_end_context(event->operation) ||
            is_fault_due() || may_read_results(event));
}

/* Released together, a thread that polls would overtake the one that had been waiting. PyTorch's
 * watchdog, for one, would then abort the process before the program's own handler runs. */
static void hold_call(struct watched_call *state)
{
    await_fault_report();
    if (state->lag_ms > 0)
        sleep_ms(state->lag_ms < MOST_LAG_MS ? state->lag_ms : MOST_LAG_MS);
    state->lag_ms = 0;
}

__attribute__((hot)) static CUresult make_wakeable_call(const struct driver_call *call)
{
    return call_wakeably(call, context_of_call(&call->event));
}

/* Most calls neither wait nor come near a fault. */
static inline bool is_plain_call(const struct event *event)
{
    return event->sync == SYNC_NONE && fault_epoch == 0 && has_started && !do_launches_block();
}

__attribute__((hot, noinline)) static void before_other_call(struct driver_call *call,
                                                             struct watched_call *state)
{
    const struct event *const event = &call->event;
    if (is_fault_under_way()) {
        state->lag_ms = fault_age_ms();
        if (must_wait(event))
            hold_call(state);
    }
    if (!has_started)
        learn_driver_version();
    if (!has_started || (dumps_are_armed() && may_block(event)))
        call->found.began_ms = monotonic_ms();
    if (dumps_are_armed() && event->sync != SYNC_NONE)
        call->make = make_wakeable_call;
    state->epoch = atomic_load_explicit(&fault_epoch, memory_order_relaxed);
}

__attribute__((hot)) static void before(struct driver_call *call, void *state)
{
    if (!is_plain_call(&call->event))
        before_other_call(call, state);
}

static void follow_start(const struct driver_call *call)
{
    if (makes_context(call->event.operation))
        watch_page_faults();
    if (call->found.is_first_work)
        start_page_fault_poller();
    if (!has_started && !is_start(call->event.operation) && driver_if_loaded() &&
        !atomic_exchange(&has_started, true))
        atexit(before_exit); /* later than CUDA's own, so it runs before them */
}

static bool has_waited(const struct event *event, double began_ms)
{
    return event->sync == SYNC_PURE || event->sync == SYNC_STREAM || event->sync == SYNC_CONTEXT ||
           (may_block(event) && monotonic_ms() - began_ms > LATE_FAULT_MS);
}

/* The driver may have said that the call succeeded, before it had admitted a fault. */
static CUresult ask_again(const struct driver_call *call)
{
    const struct event *const event = &call->event;
    if (is_fault((int)call->status) || is_start(event->operation) ||
        may_end_context(event->operation))
        return call->status;
    const CUresult fault = await_fault_of(context_of_call(event));
    if (fault)
        return fault;
    return event->sync == SYNC_PURE ? call_driver(call) : call->status;
}

__attribute__((noinline)) static void settle_status(struct driver_call *call,
                                                    struct watched_call *state)
{
    const bool has_failed = call->status != CUDA_SUCCESS && is_fault((int)call->status);
    if (has_failed)
        note_fault_status(call->status);
    if (has_failed || (is_fault_under_way() && must_wait(&call->event)))
        hold_call(state);
    /* A whole fault may come and go during one call. */
    if (dumps_are_armed() && fault_epoch != state->epoch && !is_fault_under_way())
        call->status = ask_again(call);
    call->status = true_status(call->status);
}

__attribute__((hot, noinline)) static void after_other_call(struct driver_call *call,
                                                            struct watched_call *state)
{
    const bool has_succeeded = call->status == CUDA_SUCCESS;
    if (call->found.is_injected)
        return;
    if (has_succeeded &&
        (!has_started || call->found.is_first_work || makes_context(call->event.operation)))
        follow_start(call);
    if (call->event.sync != SYNC_NONE || call->found.began_ms > 0) {
        look_for_page_fault();
        if (has_succeeded && dumps_are_armed() && has_waited(&call->event, call->found.began_ms))
            look_after_wait(&call->event);
    }
    if (!has_succeeded || atomic_load_explicit(&fault_epoch, memory_order_relaxed) > 0)
        settle_status(call, state);
}

__attribute__((hot)) static void after(struct driver_call *call, void *state)
{
    if (call->status != CUDA_SUCCESS || !is_plain_call(&call->event) || call->found.is_first_work ||
        makes_context(call->event.operation))
        after_other_call(call, state);
}

static unsigned phases_for(const struct driver_function *function)
{
    (void)function;
    return PHASE_BEFORE | PHASE_AFTER;
}

const struct listener fault_listener = {phases_for, before, after, NULL};
