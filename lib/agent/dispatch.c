#include "agent/dispatch.h"

#include "agent/accesses/listener.h"
#include "agent/calls/strict.h"
#include "agent/fault/gate.h"
#include "agent/fault/host_functions.h"
#include "agent/fault/late_fault.h"
#include "agent/fault/listener.h"
#include "agent/guard/guard.h"
#include "agent/hang/marks.h"
#include "agent/inject/inject.h"
#include "agent/leaks/leaks.h"
#include "agent/record/recorder.h"
#include "agent/registry/listener.h"
#include "agent/registry/shared_record.h"
#include "util/text.h"

#include <errno.h>

/* They hear a call in this order before the driver does, and in the reverse order afterwards. */
static const struct listener *const listeners[] = {
    &inject_listener, &leak_listener,          &strict_listener, &fault_listener,
    &record_listener, &progress_listener,      &access_listener, &teardown_listener,
    &guard_listener,  &host_function_listener, &gate_listener,   &registry_listener,
};

/* A hook has a bit for each step, which is one listener in one phase. Steps run from the lowest. */
enum { LISTENERS = COUNT_OF(listeners), STEPS = 3 * LISTENERS };
_Static_assert(STEPS <= 64, "each step needs a bit");
static const uint64_t steps_before = (1U << LISTENERS) - 1;

static struct step {
    call_handler *_Atomic handler;
    _Atomic size_t listener;
} steps[STEPS];

static uint64_t choose_step(size_t step, size_t listener, call_handler *handler, bool is_wanted)
{
    steps[step].handler = handler;
    steps[step].listener = listener;
    return (uint64_t)is_wanted << step;
}

uint64_t choose_listeners(const struct driver_function *function)
{
    uint64_t chosen = 0;
    for (size_t i = 0; i < LISTENERS; i++) {
        const struct listener *const each = listeners[i];
        const unsigned phases = each->phases_for(function);
        chosen |= choose_step(i, i, each->before, phases & PHASE_BEFORE);
        chosen |= choose_step(STEPS - LISTENERS - 1 - i, i, each->after, phases & PHASE_AFTER);
        chosen |= choose_step(STEPS - 1 - i, i, each->finish, phases & PHASE_FINISH);
    }
    return chosen;
}

struct call_state {
    uint64_t words[MAX_CALL_STATE / sizeof(uint64_t)];
};

static inline void take_steps(uint64_t set, struct driver_call *call, struct call_state states[])
{
    for (; set; set &= set - 1) {
        const struct step *const step = &steps[__builtin_ctzll(set)];
        step->handler(call, &states[step->listener]);
    }
}

static void tell_before(struct driver_call *call, struct call_state states[])
{
    decode_event(call->hooked, call->arguments, &call->event);
    call->found = (struct findings){0};
    call->status = CUDA_SUCCESS;
    call->on_failure = NULL;
    /* Cleared as a whole, they would take a string instruction, which is slow to start. */
#pragma GCC unroll 16
    for (size_t i = 0; i < LISTENERS; i++)
        states[i] = (struct call_state){{0}};
    take_steps(call->hooked->listeners & steps_before, call, states);
}

static void tell_after(struct driver_call *call, struct call_state states[])
{
    take_steps(call->hooked->listeners & ~steps_before, call, states);
    if (call->on_failure && call->status != CUDA_SUCCESS)
        call->on_failure();
}

__attribute__((hot)) CUresult dispatch_call(struct driver_call *call)
{
    struct hooked_thread *self = &hooked_thread;
    __asm__("" : "+r"(self)); /* or the compiler asks the loader for that address five times */
    /* Behind another interposer, one call may pass through two hooks. */
    if (self->call || self->is_listening)
        return call_driver(call);

    struct call_state states[LISTENERS];
    int saved_errno = errno;
    self->is_listening = true;
    call->make = NULL;
    const bool has_record = record_in_use() || open_record();
    if (has_record) {
        self->call = call;
        tell_before(call, states);
    }
    self->is_listening = false;
    errno = saved_errno;
    if (!call->is_answered)
        call->status = call->make ? call->make(call) : call_driver(call);
    saved_errno = errno;
    self->is_listening = true;
    if (has_record)
        tell_after(call, states);
    *self = (struct hooked_thread){NULL, false};
    errno = saved_errno;
    return call->status;
}

bool defer_to_end_of_call(const char *function, void (*then)(void))
{
    struct driver_call *const call = hooked_thread.call;
    const bool is_that_call = call && strcmp(call->hooked->name, function) == 0;
    if (is_that_call)
        call->on_failure = then;
    return is_that_call;
}
