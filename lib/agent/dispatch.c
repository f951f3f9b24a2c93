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

/* A hook has a set of listeners for each phase, with a bit for each listener. */
enum { LISTENERS = COUNT_OF(listeners), SET_BITS = 16 };
enum { BEFORE, AFTER, FINISH, PHASES };
_Static_assert(LISTENERS <= (int)SET_BITS, "each listener needs a bit");

/* Copied from the listeners, which lie far apart. */
static call_handler *_Atomic handlers[PHASES][LISTENERS] READ_BY_MOST_CALLS;

static uint64_t choose_handler(unsigned phase, size_t listener, call_handler *handler,
                               bool is_wanted)
{
    handlers[phase][listener] = handler;
    return (uint64_t)is_wanted << listener << phase * SET_BITS;
}

uint64_t choose_listeners(const struct driver_function *function)
{
    uint64_t chosen = 0;
    for (size_t i = 0; i < LISTENERS; i++) {
        const struct listener *const each = listeners[i];
        const unsigned phases = each->phases_for(function);
        chosen |= choose_handler(BEFORE, i, each->before, phases & PHASE_BEFORE);
        chosen |= choose_handler(AFTER, i, each->after, phases & PHASE_AFTER);
        chosen |= choose_handler(FINISH, i, each->finish, phases & PHASE_FINISH);
    }
    return chosen;
}

static inline unsigned set_for(uint64_t chosen, unsigned phase)
{
    return (uint16_t)(chosen >> phase * SET_BITS);
}

struct call_state {
    uint64_t words[MAX_CALL_STATE / sizeof(uint64_t)];
};

static inline void tell_before(struct driver_call *call, struct call_state states[])
{
    const uint64_t chosen = call->hooked->listeners;
    decode_event(call->hooked, call->arguments, &call->event);
    call->found = (struct findings){0};
    call->status = CUDA_SUCCESS;
    call->on_failure = NULL;
    for (unsigned set = set_for(chosen, BEFORE); set; set &= set - 1) {
        const unsigned i = (unsigned)__builtin_ctz(set);
        states[i] = (struct call_state){{0}};
        handlers[BEFORE][i](call, &states[i]);
    }
    const unsigned later = set_for(chosen, AFTER) | set_for(chosen, FINISH);
    for (unsigned set = later & ~set_for(chosen, BEFORE); set; set &= set - 1)
        states[__builtin_ctz(set)] = (struct call_state){{0}};
}

static inline void tell_in_reverse(unsigned phase, struct driver_call *call,
                                   struct call_state states[])
{
    for (unsigned set = set_for(call->hooked->listeners, phase); set;) {
        const unsigned i = 31 - (unsigned)__builtin_clz(set);
        set ^= 1U << i;
        handlers[phase][i](call, &states[i]);
    }
}

static inline void tell_after(struct driver_call *call, struct call_state states[])
{
    tell_in_reverse(AFTER, call, states);
    tell_in_reverse(FINISH, call, states);
    if (call->on_failure && call->status != CUDA_SUCCESS)
        call->on_failure();
}

__attribute__((noinline)) static CUresult call_unheard(const struct driver_call *call)
{
    return call_driver(call);
}

__attribute__((hot)) CUresult dispatch_call(struct driver_call *call)
{
    struct hooked_thread *self = &hooked_thread;
    __asm__("" : "+r"(self)); /* or the compiler asks the loader for that address five times */
    /* Behind another interposer, one call may pass through two hooks. */
    if (self->call || self->is_listening)
        return call_unheard(call);
    if (!self->error_number)
        self->error_number = &errno;

    struct call_state states[LISTENERS];
    int saved_errno = *self->error_number;
    self->is_listening = true;
    call->thread = self;
    call->make = NULL;
    const bool has_record = record_in_use() || open_record();
    if (has_record) {
        self->call = call;
        tell_before(call, states);
    }
    self->is_listening = false;
    *self->error_number = saved_errno;
    if (!call->is_answered)
        call->status = call->make ? call->make(call) : call_driver(call);
    saved_errno = *self->error_number;
    self->is_listening = true;
    if (has_record)
        tell_after(call, states);
    self->call = NULL;
    self->is_listening = false;
    *self->error_number = saved_errno;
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
