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

/* A hook has a set of listeners for each phase. Each has a bit there, and the lowest runs first. */
enum { LISTENERS = COUNT_OF(listeners), SET_BITS = 16 };
enum { BEFORE, AFTER, FINISH, PHASES };
enum { ONLY_LATER = PHASES }; /* a last set, of those that first hear the call after it is made */
_Static_assert(LISTENERS <= (int)SET_BITS, "each listener needs a bit");

/* Copied from the listeners, which lie far apart. */
static call_handler *_Atomic handlers[PHASES][LISTENERS] READ_BY_MOST_CALLS;

/* It also turns a bit back into its listener. */
static inline size_t bit_of(size_t listener, unsigned phase)
{
    return phase == BEFORE ? listener : LISTENERS - 1 - listener;
}

static uint64_t choose_handler(unsigned phase, size_t listener, call_handler *handler,
                               bool is_wanted)
{
    handlers[phase][bit_of(listener, phase)] = handler;
    return (uint64_t)is_wanted << bit_of(listener, phase) << phase * SET_BITS;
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
        chosen |= (uint64_t)(phases && !(phases & PHASE_BEFORE)) << i << ONLY_LATER * SET_BITS;
    }
    return chosen;
}

static inline uint64_t set_for(const struct driver_call *call, unsigned phase)
{
    return (uint16_t)(call->hooked->listeners >> phase * SET_BITS);
}

struct call_state {
    uint64_t words[MAX_CALL_STATE / sizeof(uint64_t)];
};

static inline void tell(unsigned phase, struct driver_call *call, struct call_state states[])
{
    for (uint64_t set = set_for(call, phase); set; set &= set - 1) {
        const size_t bit = (unsigned)__builtin_ctzll(set);
        struct call_state *const state = &states[bit_of(bit, phase)];
        if (phase == BEFORE)
            *state = (struct call_state){{0}};
        handlers[phase][bit](call, state);
    }
}

static inline void tell_before(struct driver_call *call, struct call_state states[])
{
    decode_event(call->hooked, call->arguments, &call->event);
    call->found = (struct findings){0};
    call->status = CUDA_SUCCESS;
    call->on_failure = NULL;
    for (uint64_t set = set_for(call, ONLY_LATER); set; set &= set - 1)
        states[__builtin_ctzll(set)] = (struct call_state){{0}};
    tell(BEFORE, call, states);
}

static inline void tell_after(struct driver_call *call, struct call_state states[])
{
    tell(AFTER, call, states);
    tell(FINISH, call, states);
    if (call->on_failure && call->status != CUDA_SUCCESS)
        call->on_failure();
}

/* For a thread's first call, or a process's. False if there can be no record. */
__attribute__((noinline)) static bool prepare_thread(struct hooked_thread *self)
{
    const int saved_errno = errno;
    self->error_number = &errno;
    self->is_listening = true;
    const bool has_record = record_in_use() || open_record();
    self->is_listening = false;
    errno = saved_errno;
    return has_record;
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
    if (__builtin_expect(self->call || self->is_listening, false))
        return call_unheard(call);
    if (__builtin_expect(!(self->error_number && record_in_use()), false) && !prepare_thread(self))
        return call_unheard(call);

    struct call_state states[LISTENERS];
    int *const error_number = self->error_number;
    int saved_errno = *error_number;
    self->is_listening = true;
    self->call = call;
    call->thread = self;
    call->make = NULL;
    tell_before(call, states);
    self->is_listening = false;
    *error_number = saved_errno;
    if (!call->is_answered)
        call->status = call->make ? call->make(call) : call_driver(call);
    saved_errno = *error_number;
    self->is_listening = true;
    tell_after(call, states);
    self->call = NULL;
    self->is_listening = false;
    *error_number = saved_errno;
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
