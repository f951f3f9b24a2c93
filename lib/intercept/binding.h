/* Defining a hook, which stands for the one function that it is bound to. */
#ifndef INTERCEPT_BINDING_H
#define INTERCEPT_BINDING_H

#include "intercept/intercept.h"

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
/* clang-format on */

/* The first bindings are kept for launches, and the listener defines their hooks with its handler
 * inline: that saves a launch about 0.5%. Once they are taken, or if the loader has yet to bind
 * it, a launch gets an ordinary hook. */
#define EACH_LAUNCH_HOOK(X) EACH_8(X, 000) EACH_8(X, 001)
enum { LAUNCH_HOOK_COUNT = 16 };

#endif
