/* A hooked call of the driver, while it is under way. */
#ifndef INTERCEPT_CALL_H
#define INTERCEPT_CALL_H

#include "intercept/event.h"

/* For a variable that most hooked calls read, and that seldom changes. The driver's own work evicts
 * ours between calls, so these lie together in one cache line or two. */
#define READ_BY_MOST_CALLS __attribute__((section(".cucheck_hot")))

struct driver_call {
    const struct hooked_function *hooked;
    struct hooked_thread *thread; /* the caller's, for listeners */
    void *next;                   /* the function that the program would have called */
    const void *caller;           /* the return address in the program */
    const void *frame;            /* of the hook, for stack_walk_above */
    CUresult status;              /* a listener may change it */
    bool is_answered;
    bool is_altered;
    CUresult (*make)(const struct driver_call *call); /* NULL for call_driver */
    void (*on_failure)(void);                         /* runs at its end */

    /* What one listener finds out for the others. dispatch.c has their order. */
    struct findings {
        uint64_t launch; /* plus 1; these three are the record's numbers for a launch */
        uint32_t site;
        uint32_t kernel;
        uint32_t mark;      /* that follows the work, under a watchdog */
        uint16_t queue;     /* that the work went to */
        uint8_t context;    /* that the call made or ended */
        bool is_first_work; /* of its context */
        bool is_captured;   /* the work went into a graph */
        bool is_withheld;   /* the guard has answered a free, and keeps the buffer */
        bool is_injected;   /* its answer is made up, and says nothing of the GPU */
        double began_ms;    /* by monotonic_ms, if a listener has read that; else 0 */
        uint64_t tick;      /* of the work; 0 if it left none */
    } found;

    struct event event;
    uintptr_t arguments[MAX_ARGUMENTS]; /* the program's; those past its last mean nothing */
    uintptr_t altered[MAX_ARGUMENTS];
    uint64_t altered_details[32];
};

/* On x86-64 and Arm, a function is not harmed by more integer arguments than it takes. */
#define ANY_PARAMETERS                                                                         \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l, uintptr_t m, uintptr_t n
typedef CUresult any_function(ANY_PARAMETERS);

/* Makes the call, unheard, and returns its status. */
static inline CUresult call_driver(const struct driver_call *call)
{
    const uintptr_t *const a = call->is_altered ? call->altered : call->arguments;
    return (__extension__(any_function *) call->next)(a[0], a[1], a[2], a[3], a[4], a[5], a[6],
                                                      a[7], a[8], a[9], a[10], a[11], a[12], a[13]);
}

/* Before the call: it returns that status, and never reaches the driver. */
static inline void answer_call(struct driver_call *call, CUresult status)
{
    call->status = status;
    call->is_answered = true;
}

/* Before the call: the driver gets `value` for the first parameter of that kind. The event stays
 * as it was. False if the function has no such parameter. */
bool replace_argument(struct driver_call *call, int kind, uintptr_t value);

/* Before the call: the driver gets a copy of the event's details, which the caller may change. */
void *replace_details(struct driver_call *call, size_t size);

struct hooked_thread {
    struct driver_call *call; /* that is under way, or NULL */
    bool is_listening;
    /* These are here because each lookup of a thread's variable is a call into another library. */
    int *error_number;       /* &errno, once it is known */
    struct sleeper *sleeper; /* see agent/fault/sleepers.h */
};
extern _Thread_local struct hooked_thread hooked_thread;

static inline const struct driver_call *intercept_current_call(void)
{
    return hooked_thread.call;
}

/* Does this thread work for a listener, in a call or in the scope below? Its calls of the driver
 * are then not heard. */
bool intercept_is_listening(void);
#define SCOPED_LISTENING \
    __attribute__((cleanup(intercept_restore), unused)) const bool was_listening = intercept_mute()
bool intercept_mute(void);
void intercept_restore(const bool *was_listening);

#endif
