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

/* CUDA uses keys too, so their code and data are in the caches, as those of __tls_get_addr are not.
 * The key has no value until the thread has asked for its state the slow way. */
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

struct binding {
    _Alignas(64) void *_Atomic next; /* a call reads only the first cache line */
    call_handler *handler;
    struct hooked_function function;
    char unbound_symbol[FUNCTION_NAME_SIZE]; /* "" if `next` was known */
};
extern struct binding bindings[];

/* Hooks differ only in their binding, whose number they spell in octal. Every member of the call is
 * given, since clearing the rest would cost more than the hook does. */
#define DEFINE_HOOK(number, make_call)                                         \
    static CUresult hook_##number(ANY_PARAMETERS)                              \
    {                                                                          \
        struct binding *const binding = &bindings[number];                     \
        struct driver_call call = {&binding->function.is,                      \
                                   &binding->function,                         \
                                   {a, b, c, d, e, f, g, h, i, j, k, l, m, n}, \
                                   __builtin_return_address(0),                \
                                   __builtin_frame_address(0),                 \
                                   binding->next,                              \
                                   CUDA_SUCCESS,                               \
                                   {0, 0}};                                    \
        return make_call(binding, &call);                                      \
    }
#define LIST_HOOK(number) hook_##number,
/* clang-format off */
#define EACH_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define EACH_LAUNCH_HOOK(X) EACH_8(X, 000) EACH_8(X, 001)
/* clang-format on */
enum { LAUNCH_HOOK_COUNT = 16 };

#endif
