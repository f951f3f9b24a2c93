/* Pinned buffers. Each is the guard's own pages between unmapped ones, registered with the driver.
 * The driver allocates a small substitute in the program's call, and gets that in the calls which
 * tell allocated memory from registered memory. So flags, waits and statuses are its own. */
#ifndef AGENT_GUARD_PINNED_H
#define AGENT_GUARD_PINNED_H

#include "agent/guard/handler.h"

guard_handler before_pinned_allocation, after_pinned_allocation, before_use_of_pinned,
    after_flags_query;

/* For a call whose pointer lies in that buffer. */
void redirect_to_substitute(struct driver_call *call, const struct host_buffer *buffer);

/* These end a buffer that has been taken: after the wait of its free, or after its context. */
void free_pinned(const struct host_buffer *buffer);
void forget_pinned(const struct host_buffer *buffer);

#endif
