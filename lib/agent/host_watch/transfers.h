/* A system call that is given the program's buffers. On a protected page it would fail with
 * EFAULT, so their pages are given up, and kept free of new watches until it returns. */
#ifndef AGENT_HOST_WATCH_TRANSFERS_H
#define AGENT_HOST_WATCH_TRANSFERS_H

#include "agent/host_watch/touches.h"

struct transfer {
    struct watched_thread *self;
    size_t outer_buffer_count; /* of a call that a signal interrupted */
    uint64_t size;             /* of its data so far */
    size_t touch_count;
    struct {
        struct host_touch touch;
        uint64_t offset; /* in the data */
    } touches[MAX_TOUCHED_WATCHES];
};

void begin_transfer(struct transfer *transfer);

/* The next piece of the call's data. */
void add_transfer_data(struct transfer *transfer, struct span bytes, bool is_write);

/* Other memory that the kernel uses, such as a socket's address. It is not judged. */
void add_transfer_detail(struct transfer *transfer, struct span bytes, bool is_write);

/* Judges only what was `moved`, since a buffer may be larger than the data that comes. */
void end_transfer(struct transfer *transfer, uint64_t moved, const void *caller);

#endif
