/* Stepping in between a program and the driver. It needs only libc.
 *
 * A program gets a driver function by importing it, from dlsym, or from cuGetProcAddress. Each way,
 * it is given a hook that is bound to the very pointer it would have got. So every version of a
 * function works, and so does any other interposer. */
#ifndef INTERCEPT_INTERCEPT_H
#define INTERCEPT_INTERCEPT_H

#include "cuda/call.h"
#include "cuda/types.h"
#include "intercept/functions.h"

struct driver_call {
    const struct driver_function *function;
    uintptr_t arguments[MAX_ARGUMENTS]; /* those past the function's own mean nothing */
    const void *caller;                 /* the return address in the program */
    CUresult status;                    /* for `after`, which may change it */
    void *next;
};

/* Any member may be NULL. A driver call that a listener makes is not listened to. */
struct listener {
    void (*before)(const struct driver_call *call);
    void (*after)(struct driver_call *call);

    /* What the driver itself asks of libc. */
    bool (*may_load)(const char *library);
    void (*aborts)(void);
    const char *(*variable)(const char *name, const char *value); /* returns what it is to see */
};

/* Starts intercepting, if this is the first. Call it before there are other threads. */
void intercept_listen(const struct listener *listener);

/* On a cold cache, listening costs a launch 3%. So while there is no reason to, a launch is heard
 * only if it fails, and then only `after`, without its arguments or caller. */
enum launch_reason {
    REASON_START = 1,   /* the watcher has yet to see CUDA work */
    REASON_CONTEXT = 2, /* a launch may go to a context that is not watched */
    REASON_FAULT = 4,
    REASON_SETTING = 8
};
void intercept_hear_launches(enum launch_reason reason, bool applies);

/* Hooks the modules that were loaded since the last time. Each dlsym does this too. */
void intercept_new_modules(void);

/* Makes the call once more, unheard, and returns its status. */
CUresult intercept_repeat(const struct driver_call *call);

/* This thread's call that is under way, or NULL. */
const struct driver_call *intercept_current_call(void);

/* Does this thread work for a listener, in the scope below or in `before` or `after`? */
bool intercept_is_listening(void);
#define SCOPED_LISTENING \
    __attribute__((cleanup(intercept_restore), unused)) const bool was_listening = intercept_mute()
bool intercept_mute(void);
void intercept_restore(const bool *was_listening);

#endif
