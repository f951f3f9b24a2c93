/* Hearing a call. It is inline, so that a handler is one straight piece of code: the driver's work
 * leaves little of ours in the CPU's caches, and each jump to another line costs nanoseconds. */
#ifndef INTERCEPT_AROUND_H
#define INTERCEPT_AROUND_H

#include "intercept/intercept.h"

#include <pthread.h>

struct hooked_thread {
    const struct driver_call *call;
    bool is_listening;
};

/* A key finds it sooner than __tls_get_addr does, and initial-exec storage could make dlopen fail.
 * The key has no value until the thread has asked the slow way. */
extern pthread_key_t hooked_thread_key;
__attribute__((cold)) struct hooked_thread *meet_hooked_thread(void);

static inline CUresult call_next(const struct driver_call *call)
{
    const uintptr_t *const a = call->arguments;
    return (__extension__(any_function *) call->next)(a[0], a[1], a[2], a[3], a[4], a[5], a[6],
                                                      a[7], a[8], a[9], a[10], a[11], a[12], a[13]);
}

/* All that a handler does. A driver call that `before` or `after` makes is not heard. */
__attribute__((always_inline)) static inline CUresult
intercept_around(struct driver_call *call, void (*before)(struct driver_call *),
                 void (*after)(struct driver_call *))
{
    struct hooked_thread *self = pthread_getspecific(hooked_thread_key);
    if (!self)
        self = meet_hooked_thread();
    /* Behind another interposer, one call may pass through two hooks. */
    if (__builtin_expect(self->call || self->is_listening, false))
        return intercept_repeat(call);

    self->call = call;
    self->is_listening = true;
    before(call);
    self->is_listening = false;
    call->status = call_next(call);
    self->is_listening = true;
    after(call);
    self->is_listening = false;
    self->call = NULL;
    return call->status;
}

#endif
