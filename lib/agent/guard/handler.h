/* How guard.c hands a call to the file that deals with it. */
#ifndef AGENT_GUARD_HANDLER_H
#define AGENT_GUARD_HANDLER_H

#include "agent/guard/buffer.h"
#include "agent/guard/host_buffers.h"
#include "agent/guard/unguarded.h"
#include "intercept/redirect.h"

/* The guard's state for one call. */
struct guarded_call {
    bool is_heard;
    enum guarding guarding; /* of an allocation */
    union {
        struct {
            struct buffer *freed;      /* if the driver's free succeeds */
            uint64_t drained_tick;     /* at which a cache's free began; 0 for any other */
            CUdeviceptr freed_on_host; /* the start of a pinned or managed buffer, or 0 */
        };
        struct host_buffer *pinned;     /* that is being allocated */
        struct redirection redirection; /* of a copy */
    };
};

typedef void guard_handler(struct driver_call *call, struct guarded_call *state);

#endif
