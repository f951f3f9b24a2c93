/* What is kept for each thread. It is not thread-local, since in a library that was loaded by
 * dlopen the first use of that calls malloc, which a signal handler must not. */
#ifndef AGENT_HOST_WATCH_THREADS_H
#define AGENT_HOST_WATCH_THREADS_H

#include "agent/host_watch/span.h"

#include <stdatomic.h>
#include <stddef.h>

enum { MAX_STEP_PAGES = 4, MAX_CALL_BUFFERS = 8 };

/* One instruction that runs with its pages open. */
struct step {
    size_t page_count; /* 0 if there is none */
    uint64_t pages[MAX_STEP_PAGES];
    uint64_t signal_mask; /* the program's */
    bool shows_old_bytes;
    uint64_t work; /* that has overwritten them */
};

struct watched_thread {
    struct watched_thread *next;
    atomic_bool is_taken;
    _Atomic uint64_t life; /* changes as the thread ends */
    uint64_t retried_at;   /* the count of protection changes, as it last tried a fault again */
    char *spare_stack;
    bool is_on_spare_stack;
    struct step step;
    atomic_size_t buffer_count; /* of the system calls that it is in */
    struct {
        _Atomic uint64_t start;
        _Atomic uint64_t end;
    } buffers[MAX_CALL_BUFFERS];
};

bool prepare_watched_threads(void);

/* NULL if there is no memory for it. */
struct watched_thread *own_watched_thread(void);

/* Keeps new watches off those bytes, until the thread lowers its `buffer_count` again. */
void announce_call_buffer(struct watched_thread *self, struct span bytes);
void visit_call_buffers(void (*visit)(struct span bytes, void *data), void *data);

/* From a signal handler, whose own stack may be tiny. */
void call_on_spare_stack(struct watched_thread *self, void (*function)(void *data), void *data);

/* In a forked child. */
void forget_other_threads(void);

#endif
