#include "agent/inject/inject.h"

#include "agent/inject/places.h"
#include "agent/inject/request.h"
#include "agent/link/notices.h"
#include "agent/record/writing.h"
#include "diagnose/facts.h"
#include "os/clock.h"
#include "os/settings.h"

struct injected_call {
    struct counted_place *place;
    bool is_match;
};
CHECK_CALL_STATE(struct injected_call);

static bool is_on;
static const struct fail_request *request; /* NULL while a sweep only counts the calls */

/* A framework's cache frees what it can and asks again, which is all one allocation to its user. */
enum { MOST_RETRIES_OF_CACHE = 2 };
static _Thread_local struct {
    int left;
    long long shortage_us; /* another time here shows that the cache has given up */
} retries;

void inject_prepare(void)
{
    request = read_fail_request();
    is_on = request || environment(RUN_SWEEP_VARIABLE);
    if (is_on)
        intercept_also(FOR_ERROR_PATHS);
}

bool has_injected_fault(void)
{
    const struct record *const record = record_in_use();
    return record && record->injection.status && is_fault(record->injection.status);
}

/* A poisoned context can still be destroyed or reset, though no new one can be made. */
static bool survives_fault(enum operation operation)
{
    return operation == OP_START || operation == OP_UNLOAD || may_end_context(operation);
}

static void answer(struct driver_call *call, int status)
{
    answer_call(call, (CUresult)status);
    call->found.is_injected = true;
}

static bool is_retry_of_cache(const struct record *record, const struct counted_place *place)
{
    const bool is_retry = retries.left > 0 && place->kind == CALL_ALLOCATION &&
                          record->shortage.time_us == retries.shortage_us &&
                          cache_behind(record, place->at.site);
    retries.left = is_retry ? retries.left - 1 : 0;
    return is_retry;
}

static void inject(struct record *record, struct driver_call *call,
                   const struct counted_place *place, int status)
{
    struct injection *const injection = &record->injection;
    injection->latest = place->at;
    injection->has_real_twin = false;
    if (atomic_exchange(&injection->status, status) == 0) {
        struct fault_notice notice = new_notice(NOTICE_INJECTED);
        notice.call = place->at;
        notice.status = status;
        ask_reporter(&notice);
    }
    injection->latest_ms = (long long)monotonic_ms();
    /* A kernel faults after its launch has returned. */
    const bool is_late = is_fault(status) && place->kind == CALL_LAUNCH && !do_launches_block();
    answer(call, is_late ? CUDA_SUCCESS : status);
    injection->refused_calls += is_fault(status) && !is_late;
}

static void consider(struct record *record, struct driver_call *call, struct injected_call *state,
                     bool is_captured)
{
    struct injection *const injection = &record->injection;
    const struct counted_place *const place = state->place;
    const int status = request->status ? request->status : fitting_status(place->kind);
    if (is_retry_of_cache(record, place)) {
        inject(record, call, place, injection->status);
        return;
    }
    if ((injection->status && !request->fails_later_calls) || (is_captured && is_fault(status)))
        return;
    state->is_match = is_place_requested(record, place, request);
    const uint64_t number = state->is_match ? ++injection->matches : 0;
    if (number != request->number && (number < request->number || !request->fails_later_calls))
        return;
    inject(record, call, place, status);
    if (status == CUDA_ERROR_OUT_OF_MEMORY && cache_behind(record, place->at.site)) {
        retries.left = MOST_RETRIES_OF_CACHE;
        retries.shortage_us = record->shortage.time_us;
    }
}

static void before(struct driver_call *call, void *given)
{
    struct record *const record = record_in_use();
    struct injection *const injection = &record->injection;
    struct injected_call *const state = given;
    const struct event *const event = &call->event;
    struct counted_place *const place = state->place = place_of_call(record, call);
    const bool is_captured = place && event->has_stream && is_capturing(record, event->stream);
    if (place) {
        place->calls++;
        place->has_run |= !is_captured;
        injection->later_calls += injection->status && place->kind != CALL_WAIT;
    }
    if (has_injected_fault() && !survives_fault(event->operation)) {
        injection->refused_calls++;
        answer(call, injection->status);
    } else if (place && request) {
        publish_fail_request(injection);
        consider(record, call, state, is_captured);
    }
}

/* The runtime then makes its context, and calls again. */
static bool lacks_context(CUresult status)
{
    return status == CUDA_ERROR_INVALID_CONTEXT || status == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
           status == CUDA_ERROR_NOT_INITIALIZED;
}

static void after(struct driver_call *call, void *given)
{
    struct injection *const injection = &record_in_use()->injection;
    const struct injected_call *const state = given;
    const enum operation operation = call->event.operation;
    if (call->status == CUDA_SUCCESS || call->found.is_injected)
        return;
    if ((int)call->status == injection->status)
        injection->has_real_twin = true;
    if (lacks_context(call->status)) {
        injection->matches -= state->is_match;
        if (state->place)
            state->place->calls--;
    } else if (is_stream_operation(operation) || operation == OP_RECORD_EVENT) {
        injection->failed_work++;
    }
}

static unsigned phases_for(const struct driver_function *function)
{
    (void)function;
    return is_on ? PHASE_BEFORE | PHASE_AFTER : 0;
}

const struct listener inject_listener = {phases_for, before, after, NULL};
